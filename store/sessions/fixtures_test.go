package sessions_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

// answers is what a version of Hermes said about its own store.
type answers struct {
	List         []listedRow
	ListBySource map[string][]string `json:"list_by_source"`
	Continue     string
	Resolve      []struct {
		Input, Resume string
		IDOrPrefix    string `json:"id_or_prefix"`
	}
	Recap map[string]struct {
		UserMessages  int `json:"user_messages"`
		TotalMessages int `json:"total_messages"`
		Text          string
	}
}

type listedRow struct {
	ID, Title, Source, Preview string
	StartedAt                  float64 `json:"started_at"`
	LastActive                 float64 `json:"last_active"`
	MessageCount               int     `json:"message_count"`
	RootID                     string  `json:"root_id"`
}

const (
	recordedBranch     = "20250410_093000_b4a002"
	recordedMultimodal = "20250428_133000_1a6e5501"
	recordedClockStep  = "20250405_183000_caf3e0"
	recordedTip        = "20250602_083000_0c33cc"
)

// onRecordedStores runs a test on a copy of each recorded store.
func onRecordedStores(t *testing.T, test func(t *testing.T, version string, db *sessions.DB, want answers)) {
	t.Helper()
	for _, file := range []string{
		"06/state.db", "13/state.db", "21/state.db", "latest/state.db",
		"latest/variants/cjk-tokenizer.db", "latest/variants/fts-stale.db", "latest/variants/rebuild-pending.db",
	} {
		t.Run(file, func(t *testing.T) {
			version, _, _ := strings.Cut(file, "/")
			var want answers
			storetest.FixtureJSON(t, "hermes-sessions/schema-"+version+"/expected.json", &want)
			home := storetest.Home(t, nil)
			storetest.CopyFixture(t, "hermes-sessions/schema-"+file, home.Path("state.db"))
			before := storetest.Digest(t, home.Dir)["state.db"]
			db := sessions.New(home, sessions.DefaultPath(home))
			test(t, version, db, want)
			check(t, db.Close())
			if storetest.Digest(t, home.Dir)["state.db"] != before {
				t.Error("reading changed state.db")
			}
		})
	}
}

func TestListGivesHermessRowsInItsOrder(t *testing.T) {
	onRecordedStores(t, func(t *testing.T, version string, db *sessions.DB, want answers) {
		t.Helper()
		list := func(source string) []sessions.Session {
			rows := listed(t, db, sessions.Filter{Source: source})
			if version == "06" { // that Hermes hides branches; cairn lists them, as every later one does
				rows = slices.DeleteFunc(rows, func(s sessions.Session) bool { return s.ID == recordedBranch })
			}
			return rows
		}
		var got []listedRow
		for _, s := range list("") {
			// The latest answers have no previews, and 13 and 21 cannot preview a message with a picture.
			if version == "latest" || version != "06" && s.ID == recordedMultimodal {
				s.Preview = ""
			}
			got = append(got, listedRow{
				s.ID, s.Title, s.Source, s.Preview, float64(s.StartedAt.UnixMicro()) / 1e6,
				float64(s.LastActive.UnixMicro()) / 1e6, s.MessageCount, s.RootID,
			})
		}
		sameMoment := cmp.Comparer(func(a, b float64) bool { return math.Abs(a-b) < 1e-5 })
		equal(t, "list", got, want.List, sameMoment)
		for source, ids := range want.ListBySource {
			equal(t, source, idsOf(list(source)), ids)
		}
	})
}

func TestResolveOpensWhatHermesOpens(t *testing.T) {
	// Hermes finds nothing for these; cairn goes on to titles in any case, and their starts.
	further := map[string]string{
		"Refactoring Auth":   "20250305_091523_a1b2c3",
		"tax paperwork 100%": "20250301_100000_10e6aa",
	}
	onRecordedStores(t, func(t *testing.T, _ string, db *sessions.DB, want answers) {
		t.Helper()
		for _, c := range want.Resolve {
			id := c.Resume
			if id == "" {
				id = c.IDOrPrefix + further[c.Input]
			}
			got, err := db.Resolve(t.Context(), c.Input)
			if got.ID != id || id == "" && !store.Is(err, store.NotFound) && !store.Is(err, store.Ambiguous) {
				t.Errorf("Resolve(%q) = %q, %v; want %q", c.Input, got.ID, err, id)
			}
		}
	})
}

func TestLatestIsWhatHermesContinues(t *testing.T) {
	onRecordedStores(t, func(t *testing.T, version string, db *sessions.DB, want answers) {
		t.Helper()
		if version == "06" { // that Hermes goes by start time; cairn by last use, as every later one does
			want.Continue = recordedTip
		}
		got, err := db.Latest(t.Context())
		check(t, err)
		equal(t, "latest", got.ID, want.Continue)
	})
}

func TestRecapHasTheTextOfHermessPanel(t *testing.T) {
	onRecordedStores(t, func(t *testing.T, version string, db *sessions.DB, want answers) {
		t.Helper()
		for id, panel := range want.Recap {
			if version == "06" && id == recordedClockStep { // that Hermes orders by time, and so scrambles it
				continue
			}
			got, err := db.Recap(t.Context(), id)
			check(t, err)
			if version != "21" {
				// Older versions show turns that only call tools, and the agent's review of the conversation.
				var reviews int
				panel.Text, reviews = asLaterVersionsShow(panel.Text)
				panel.UserMessages -= reviews
				panel.TotalMessages -= 2 * reviews
			}
			equal(t, id, panelText(got), panel.Text)
			equal(t, id+" counts", []int{got.UserMessages, got.TotalMessages}, []int{panel.UserMessages, panel.TotalMessages})
		}
	})
}

var (
	toolOnlyEntry = regexp.MustCompile(`(?m)^  ◆ Hermes: \[\d+ tool calls?: .*\]\n`)
	reviewEntries = regexp.MustCompile(`  ● You: Review the conversation above[^◆]*◆[^●]*?(  ●|$)`)
)

func asLaterVersionsShow(panel string) (text string, reviews int) {
	panel = toolOnlyEntry.ReplaceAllString(panel, "")
	return reviewEntries.ReplaceAllString(panel, "$1"), len(reviewEntries.FindAllString(panel, -1))
}

// panelText lays a recap out as Hermes does.
func panelText(r sessions.Recap) string {
	var b strings.Builder
	if r.Earlier > 0 {
		fmt.Fprintf(&b, "  ... %d earlier messages ...\n\n", r.Earlier)
	}
	for _, turn := range r.Turns {
		label, indent := "  ● You: ", 9
		if turn.Role == sessions.Assistant {
			label, indent = "  ◆ Hermes: ", 12
		}
		b.WriteString(label + strings.ReplaceAll(turn.Text, "\n", "\n"+strings.Repeat(" ", indent)) + "\n")
	}
	return b.String()
}

func TestEveryRecordedConversationCanBeRead(t *testing.T) {
	onRecordedStores(t, func(t *testing.T, _ string, db *sessions.DB, _ answers) {
		t.Helper()
		for _, s := range listed(t, db, sessions.Filter{All: true, Order: sessions.ByActivity}) {
			got, err := db.Show(t.Context(), s.ID, sessions.ShowOptions{})
			check(t, err)
			if len(got.Messages) == 0 && s.MessageCount > 0 {
				t.Errorf("%s shows none of its %d messages", s.ID, s.MessageCount)
			}
			for _, m := range got.Messages {
				if m.Undone || m.Role == "session_meta" || m.Role == sessions.Tool && m.ToolName == "" {
					t.Errorf("%s shows %+v", s.ID, m)
				}
			}
		}
	})
}
