package sessions_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
)

// gatewayStore returns a store with the columns and the ledger of a Hermes whose gateway owns local chats.
func gatewayStore(t *testing.T) *dbtest.Store {
	t.Helper()
	b := dbtest.New(t)
	dbtest.Check(t, b.Create(t.Context()))
	b.Exec(`ALTER TABLE sessions ADD COLUMN created_source; ALTER TABLE messages ADD COLUMN display_kind;
		ALTER TABLE messages ADD COLUMN display_metadata; ALTER TABLE messages ADD COLUMN message_uid;
		CREATE TABLE session_admissions (target_session_id, status)`)
	return b
}

func startLocal(b *dbtest.Store, o sessions.StartOptions, owner string, lines ...string) {
	b.MustStart(o, lines...)
	b.Exec("UPDATE sessions SET created_source = source, source = 'local', chat_id = ? WHERE id = ?", owner, o.ID)
}

func TestALocalChatIsListedOnceAndResumedFromItsLastNew(t *testing.T) {
	b := gatewayStore(t)
	owner, twin := "local-"+strings.Repeat("a", 64), "local-"+strings.Repeat("a", 9)+strings.Repeat("b", 55)
	startLocal(b, sessions.StartOptions{ID: owner, Title: "bicycles"}, owner, "gears")
	b.MustEnd(owner, sessions.Compressed)
	startLocal(b, sessions.StartOptions{ID: "compressed", Parent: owner}, owner, "chains")
	b.MustEnd("compressed", "session_reset")
	startLocal(b, sessions.StartOptions{ID: "new", Parent: "compressed"}, owner, "bread")
	b.Exec(`UPDATE sessions SET model_config = '{"_reset_from": "compressed"}' WHERE id = 'new'`)
	startLocal(b, sessions.StartOptions{ID: twin, Source: "desktop"}, twin, "hello")

	for f, want := range map[sessions.Filter][]string{
		{}: {twin, "new"}, {Order: sessions.ByActivity}: {twin, "new"}, {Source: "cli"}: {"new"}, {Source: "local"}: {twin, "new"},
		{BeforeNew: true}: {twin, "new", "compressed"},
	} {
		dbtest.Equal(t, "list", dbtest.IDs(dbtest.Listed(t, b.DB, f)), want)
	}
	first := dbtest.Listed(t, b.DB, sessions.Filter{})[0]
	dbtest.Equal(t, "source and short id", []string{first.Source, first.ShortID}, []string{"desktop", "local-aaaaaaaaabbb"})
	found, err := b.Resolve(t.Context(), first.ShortID)
	dbtest.Check(t, err)
	current, err := b.Current(t.Context(), owner)
	dbtest.Check(t, err)
	latest, err := b.Latest(t.Context())
	dbtest.Check(t, err)
	dbtest.Equal(t, "by short id, current, latest", []string{found.ID, current.ID, latest.ID}, []string{twin, "new", "new"})
}

func TestLatestPrefersTheCurrentRepository(t *testing.T) {
	b, repo := gatewayStore(t), t.TempDir()
	dbtest.Check(t, os.MkdirAll(filepath.Join(repo, ".git", "deep"), 0o700))
	startLocal(b, sessions.StartOptions{ID: "here", Cwd: filepath.Join(repo, "docs")}, "here", "hello")
	startLocal(b, sessions.StartOptions{ID: "queued", Cwd: repo + "-other"}, "queued")
	b.Exec("INSERT INTO session_admissions VALUES ('queued', 'queued')")
	b.MustStart(sessions.StartOptions{ID: "launch", Cwd: repo})
	for dir, want := range map[string]string{filepath.Join(repo, ".git", "deep"): "here", t.TempDir(): "queued"} {
		t.Chdir(dir)
		got, err := b.Latest(t.Context())
		dbtest.Check(t, err)
		dbtest.Equal(t, dir, got.ID, want)
	}
}

func TestAProjectHoldsTheSessionsInOrBelowItsFolder(t *testing.T) {
	b, shop := dbtest.New(t), filepath.Join(t.TempDir(), "shop")
	b.MustStart(sessions.StartOptions{ID: "below", Cwd: filepath.Join(shop, "api")})
	b.MustStart(sessions.StartOptions{ID: "beside", Cwd: shop + "s"})
	b.MustStart(sessions.StartOptions{ID: "nowhere"})
	b.MustStart(sessions.StartOptions{ID: "new", SystemPrompt: "Host: Linux\nCurrent working directory: " + shop + "\n\nMore"})
	for _, order := range []sessions.ListOrder{sessions.ByStart, sessions.ByActivity} {
		list := dbtest.Listed(t, b.DB, sessions.Filter{Project: shop, Order: order})
		dbtest.Equal(t, "list", dbtest.IDs(list), []string{"new", "below"})
		dbtest.Equal(t, "the folder in the prompt", list[0].Cwd, shop)
	}
	dbtest.Equal(t, "another", dbtest.IDs(dbtest.Listed(t, b.DB, sessions.Filter{Project: shop + "x"})), []string{})
}

func TestAChildThatIsNoContinuationOrSubagentIsListed(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "P"}, "hello")
	b.MustStart(sessions.StartOptions{ID: "Q", Title: "mine", Parent: "P"}, "hello")
	b.MustStart(sessions.StartOptions{ID: "A"}, "hello")
	b.MustStart(sessions.StartOptions{ID: "unmarked subagent", Parent: "A"}, "hello")
	b.MustEnd("A", "session_reset")
	b.MustStart(sessions.StartOptions{ID: "B", Parent: "A"}, "hello")
	dbtest.Equal(t, "list", dbtest.IDs(dbtest.Listed(t, b.DB, sessions.Filter{})), []string{"B", "A", "Q", "P"})
}

// saidIn returns the words of each message that has some.
func saidIn(b *dbtest.Store, id string) (said []string) {
	for _, m := range b.MustShow(id, sessions.ShowOptions{}) {
		if m.Words() != "" {
			said = append(said, m.Words())
		}
	}
	return said
}

func TestCompactionInPlaceShowsEachTurnOnce(t *testing.T) {
	const merged = "[PRIOR CONTEXT — for reference only; not a new message]\nq2\n\n" +
		"[END OF PRIOR CONTEXT — COMPACTION SUMMARY BELOW]\n\n" + summary
	const hideSummary = "UPDATE messages SET display_kind = 'hidden' WHERE content LIKE '[%';"
	for name, c := range map[string]struct {
		rewritten []string
		change    string
	}{
		"linked by uid": {
			[]string{summary, "", "q2", "a2"},
			"UPDATE messages SET message_uid = content, active = id > 4, compacted = id <= 2",
		},
		"not linked":                {[]string{merged, "a2"}, "UPDATE messages SET active = id > 4, compacted = id <= 4"},
		"merged into its only copy": {[]string{merged, "a2"}, "UPDATE messages SET message_uid = content, active = id > 4, compacted = id <= 2"},
	} {
		b := gatewayStore(t)
		b.MustStart(sessions.StartOptions{ID: "a"}, append([]string{"q1", "a1", "q2", "a2", "q1", "a1"}, c.rewritten...)...)
		b.Exec(hideSummary + c.change)
		want := []string{"q1", "a1", "q2", "a2"}
		dbtest.Equal(t, name, saidIn(b, "a"), want)
		r, err := b.Recap(t.Context(), "a")
		dbtest.Check(t, err)
		var turns []string
		for _, turn := range r.Turns {
			turns = append(turns, turn.Text)
		}
		dbtest.Equal(t, name+": recap", turns, want)
		dbtest.Equal(t, name+": counts", []int{r.UserMessages, r.Prompts}, []int{2, 2})
	}
}

func TestTheAgentsMarksSayWhoSpoke(t *testing.T) {
	b := gatewayStore(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "Job done", "Noted", "Rotate the logs\nInjected", "Done", "Faster", "It failed")
	b.Exec(`UPDATE messages SET display_kind = CASE id WHEN 1 THEN 'process_complete' WHEN 5 THEN 'steer' WHEN 6 THEN 'failed_turn' END,
		display_metadata = iif(id = 3, '{"typed_ask": "Rotate the logs"}', NULL)`)
	dbtest.Equal(t, "words", saidIn(b, "a"), []string{"Noted", "Rotate the logs", "Done", "Faster"})
	r, err := b.Recap(t.Context(), "a")
	dbtest.Check(t, err)
	dbtest.Equal(t, "recap", []any{r.UserMessages, r.Turns[0].Automatic, r.Turns[3].Full, r.Turns[5].Automatic}, []any{2, true, true, true})
	s, err := b.AutoTitle(t.Context(), "a")
	dbtest.Check(t, err)
	dbtest.Equal(t, "preview and title", []string{s.Preview, s.Title}, []string{"Rotate the logs", "Rotate the logs"})
}

func TestAnEndedEmptySessionGivesUpItsTitle(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "empty", Title: "plan"})
	b.MustStart(sessions.StartOptions{ID: "a"}, "hello")
	_, err := b.Rename(t.Context(), "a", "plan")
	dbtest.WantCode(t, err, store.InUse)
	b.MustEnd("empty", "cli_close")
	s, err := b.Rename(t.Context(), "a", "plan")
	dbtest.Check(t, err)
	dbtest.Equal(t, "title", s.Title, "plan")
}

func TestTheSampleOfACurrentHomeIsReadAsLabelled(t *testing.T) {
	root := os.Getenv("CAIRN_FIXTURES")
	if root == "" {
		t.Skip("CAIRN_FIXTURES is not set")
	}
	b := dbtest.New(t)
	dbtest.Check(t, os.CopyFS(b.Home.Dir, os.DirFS(filepath.Join(root, "hermes-current"))))
	var want struct {
		Typed           map[string][]string `json:"typed_by_person"`
		Continue        string              `json:"continue_cli"`
		List            []string
		Resume, Surface map[string]string
	}
	data, err := os.ReadFile(b.Home.Path("expected.json"))
	dbtest.Check(t, err)
	dbtest.Check(t, json.Unmarshal(data, &want))

	list := dbtest.Listed(t, b.DB, sessions.Filter{})
	dbtest.Equal(t, "list", dbtest.IDs(list), want.List)
	for _, s := range list {
		dbtest.Equal(t, "source", s.Source, cmp.Or(want.Surface[s.ID], "cli"))
	}
	latest, err := b.Latest(t.Context())
	dbtest.Check(t, err)
	dbtest.Equal(t, "latest", latest.ID, want.Continue)
	for title, id := range want.Resume {
		s, err := b.Resolve(t.Context(), title)
		dbtest.Check(t, err)
		dbtest.Equal(t, title, s.ID, id)
	}
	for id, words := range want.Typed {
		messages := slices.DeleteFunc(b.MustShow(id, sessions.ShowOptions{}), func(m sessions.Message) bool { return !m.FromPerson() })
		dbtest.Equal(t, "typed", dbtest.Texts(messages), words)
	}
}
