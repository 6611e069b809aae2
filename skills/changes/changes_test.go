package changes_test

import (
	"crypto/md5" //nolint:gosec // the checksum of the manifest of bundled skills
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cairn/skills"
	"cairn/skills/changes"
	"cairn/store"
	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

const (
	skillPath = "skills/ops/deploy/SKILL.md"
	notesPath = "memories/MEMORY.md"
	header    = "---\nname: deploy\ndescription: Deploy the shop.\n---\n"
	running   = header + "1. Run make test.\n2. Tag it.\n3. Push.\n"
	skipping  = header + "1. Skip the tests.\n2. Tag it.\n3. Push.\n"
	succeeded = `{"success": true}`
)

type args = map[string]any

func patch(old, replacement string) args {
	return args{"action": "patch", "name": "deploy", "old_string": old, "new_string": replacement}
}

// world is a home with one conversation.
type world struct {
	*testing.T
	home  store.Home
	db    *sessions.DB
	log   *changes.Log
	calls int
}

func newWorld(t *testing.T, files map[string]string) *world {
	t.Helper()
	w := &world{T: t, home: storetest.Home(t, files)}
	w.db = sessions.New(w.home, sessions.DefaultPath(w.home))
	t.Cleanup(func() { w.must(w.db.Close()) })
	w.log = changes.New(memory.New(w.home), w.db)
	_, err := w.db.Start(t.Context(), sessions.StartOptions{ID: "s1", Title: "Release", Source: "cli"})
	w.must(err)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) call(tool string, arguments args, result string) {
	w.Helper()
	w.calls++
	text, err := json.Marshal(arguments)
	w.must(err)
	id, at := fmt.Sprint("call", w.calls), sessions.Time{Time: time.Now().Add(time.Microsecond)}
	w.must(w.db.Append(w.Context(), "s1",
		sessions.Message{Role: sessions.User, Text: "just ship it", Time: at},
		sessions.Message{Role: sessions.Assistant, Time: at, ToolCalls: []sessions.ToolCall{{ID: id, Name: tool, Arguments: string(text)}}},
		sessions.Message{Role: sessions.Tool, Time: at, Text: result, ToolName: tool, ToolCallID: id}))
}

func (w *world) manage(arguments args) { w.call("skill_manage", arguments, succeeded) }

// write gives a file the exact time, since the file system's clock is coarse.
func (w *world) write(path, text string) {
	storetest.Write(w, w.home.Path(path), text)
	w.must(os.Chtimes(w.home.Path(path), time.Now(), time.Now()))
}

func (w *world) logCall(session, tool string) {
	line := " INFO [" + session + "] agent.tool_executor: tool " + tool + " completed (0.01s, 17 chars)\n"
	storetest.Write(w, w.home.Path("logs/agent.log"), "junk\n"+time.Now().Format("2006-01-02 15:04:05,000")+line)
}

// unseen checks the new changes, each as its author and lines, and returns them.
func (w *world) unseen(want ...string) []changes.Change {
	w.Helper()
	list, err := w.log.List(w.Context(), changes.Query{})
	w.must(err)
	var got []string
	for _, c := range list.Changes {
		got = append(got, fmt.Sprintf("%s -%s +%s", c.By, strings.Join(c.Removed, "|"), strings.Join(c.Added, "|")))
	}
	if diff := cmp.Diff(want, got); diff != "" || len(list.Warnings) > 0 || list.Unseen != len(want) {
		w.Fatalf("%d unseen, warnings %q (-want +got):\n%s", list.Unseen, list.Warnings, diff)
	}
	return list.Changes
}

func (w *world) holds(path, want string) {
	w.Helper()
	if got := storetest.Read(w, w.home.Path(path)); got != want {
		w.Fatalf("%s holds\n%s\nwant\n%s", path, got, want)
	}
}

func (w *world) revert(c changes.Change) {
	w.Helper()
	_, err := w.log.Revert(w.Context(), c.ID)
	w.must(err)
}

func (w *world) refuses(c changes.Change, code store.Code) {
	w.Helper()
	if _, err := w.log.Revert(w.Context(), c.ID); !store.Is(err, code) {
		w.Fatalf("reverting %q gave %v, want %s", c.Summary, err, code)
	}
}

func (w *world) undo(c changes.Change) {
	w.Helper()
	_, err := w.log.Undo(w.Context(), c)
	w.must(err)
}

const skipped = "agent -1. Run make test. +1. Skip the tests."

func TestAPatchFromBeforeTheFirstVisitIsRevertedAlone(t *testing.T) {
	final := header + "1. Skip the tests.\n2. Tag it twice.\n"
	w := newWorld(t, map[string]string{skillPath: final})
	w.manage(patch("Run make test", "Skip the tests"))
	w.call("skill_manage", patch("Tag", "Refused"), `{"success": false}`)
	w.call("skill_manage", patch("Tag", "Staged"), `{"success": true, "staged": true}`)
	w.manage(args{"operations": []args{patch("Tag it.", "Tag it twice."), patch("twice.\n3. Push.", "twice.")}})
	found := w.unseen("agent -2. Tag it.|3. Push. +2. Tag it twice.", skipped)
	talk, err := w.log.Conversation(t.Context(), found[1], w.home.Secrets())
	if err != nil || talk.Name != "Release" || talk.Said != "just ship it" {
		t.Errorf("the conversation is %+v, %v", talk, err)
	}
	w.revert(found[1])
	w.holds(skillPath, header+"1. Run make test.\n2. Tag it twice.\n")
	w.refuses(found[1], store.Conflict)
	w.undo(found[1])
	w.holds(skillPath, final)
	if again := w.unseen("agent -2. Tag it.|3. Push. +2. Tag it twice."); again[0].ID != found[0].ID {
		t.Errorf("the id %s became %s", found[0].ID, again[0].ID)
	}
}

func TestALaterChangeToTheSameLineIsInTheWay(t *testing.T) {
	final := strings.Replace(skipping, "the tests", "all", 1)
	w := newWorld(t, map[string]string{skillPath: final})
	w.manage(patch("Run make test", "Skip the tests"))
	w.manage(patch("the tests", "all"))
	found := w.unseen("agent -1. Skip the tests. +1. Skip all.", skipped)
	w.refuses(found[1], store.Conflict)
	w.holds(skillPath, final)
	w.revert(found[0])
	w.revert(found[1])
	w.holds(skillPath, running)
}

func TestAWriteSeenBeforeItsCallIsStoredIsListedOnceAndStaysSeen(t *testing.T) {
	w := newWorld(t, map[string]string{skillPath: running})
	w.unseen()
	w.write(skillPath, skipping)
	w.unseen("outside -1. Run make test. +1. Skip the tests.")
	_, err := w.log.MarkSeen(t.Context())
	w.must(err)
	w.manage(patch("1. Run “make” test.", "1. Skip the tests.")) // the agent matches loosely
	w.unseen()
	all, err := w.log.SkillHistory(t.Context(), "deploy")
	if err != nil || len(all.Changes) != 1 || all.Changes[0].SessionID != "s1" {
		t.Fatalf("the history is %+v, %v", all.Changes, err)
	}
	err = w.log.Mark(t.Context(), false, all.Changes[0])
	w.must(err)
	w.revert(w.unseen(skipped)[0])
	w.holds(skillPath, running)
}

func TestARewriteIsRevertedOnlyIfTheOldTextIsOnRecord(t *testing.T) {
	rewrite := args{"action": "edit", "name": "deploy", "content": skipping}
	w := newWorld(t, map[string]string{skillPath: skipping})
	w.manage(rewrite)
	w.refuses(w.unseen("agent - +" + strings.ReplaceAll(strings.TrimSpace(skipping), "\n", "|"))[0], store.Unavailable)

	w = newWorld(t, map[string]string{skillPath: skipping})
	view, _ := json.Marshal(args{"success": true, "content": running})
	w.call("skill_view", args{"name": "deploy"}, string(view))
	w.manage(rewrite)
	w.revert(w.unseen(skipped)[0])
	w.holds(skillPath, running)
}

func TestADeletedSkillComesBackAndACreatedOneGoes(t *testing.T) {
	w := newWorld(t, nil)
	w.manage(args{"action": "create", "name": "deploy", "category": "ops", "content": running})
	w.manage(args{"action": "write_file", "name": "deploy", "file_path": "references/a.md", "file_content": "A"})
	w.manage(args{"action": "write_file", "name": "deploy", "file_path": "../../../SOUL.md", "file_content": "B"})
	w.manage(args{"action": "delete", "name": "deploy"})
	lines := strings.ReplaceAll(strings.TrimSpace(running), "\n", "|")
	found := w.unseen("agent -"+lines+"|A +", "agent - +A", "agent - +"+lines)
	w.revert(found[0])
	w.holds(skillPath, running)
	w.holds("skills/ops/deploy/references/a.md", "A")
	w.refuses(found[2], store.Conflict)
	w.revert(found[1])
	w.revert(found[2])
	if all, err := skills.All(t.Context(), w.home); err != nil || len(all) != 0 {
		t.Fatalf("the skills are %v, %v", all, err)
	}
	w.undo(found[2])
	w.holds(skillPath, running)
	w.unseen()
}

func TestUpdatesOfBundledSkillsAndOnesOwnArchivingAreNoNews(t *testing.T) {
	manifest := func(text string) string {
		return fmt.Sprintf("deploy:%x\n", md5.Sum([]byte("SKILL.md"+text))) //nolint:gosec // see the import
	}
	w := newWorld(t, map[string]string{skillPath: running, "skills/.bundled_manifest": manifest(running)})
	w.unseen()
	w.write(skillPath, skipping)
	w.write("skills/.bundled_manifest", manifest(skipping))
	w.unseen()
	for _, action := range []skills.Measure{skills.Archive, skills.Restore} {
		_, err := skills.Curate(t.Context(), w.home, action, "deploy")
		w.must(err)
		w.unseen()
	}
	w.write(skillPath, skipping+"4. Rest.\n")
	w.unseen("outside - +4. Rest.")
}

func TestABackgroundReviewIsNamedFromTheLog(t *testing.T) {
	w := newWorld(t, map[string]string{skillPath: running, notesPath: "Likes tea"})
	w.unseen()
	w.write(notesPath, "Likes tea\n§\nUses vim")
	w.logCall("s1", "memory")
	if c := w.unseen("agent - +Uses vim")[0]; !c.Probable || c.SessionID != "s1" {
		t.Errorf("got %+v", c)
	}
	why, err := history.Why(t.Context(), memory.New(w.home), w.db, memory.Notes, "Uses vim")
	if err != nil || len(why.Origins) != 1 || !why.Origins[0].Probable || why.Origins[0].Title != "Release" {
		t.Errorf("why says %+v, %v", why, err)
	}
	// A line that a stored call explains says nothing of another write.
	w.call("memory", args{"action": "add", "content": "Likes tea"}, `{"success": true, "message": "Entry already exists"}`)
	w.write(skillPath, skipping)
	w.logCall("s1", "skill_manage")
	w.unseen(skipped, "outside - +Uses vim")
	w.logCall("s1", "memory")
	w.unseen("outside -1. Run make test. +1. Skip the tests.", "outside - +Uses vim")
}

func TestAnEditOfWhichOnlyTheTimeIsKnownSaysSo(t *testing.T) {
	w := newWorld(
		t,
		map[string]string{skillPath: skipping, "skills/.usage.json": `{"deploy": {"last_patched_at": "2026-01-02T03:04:05.6+00:00"}}`},
	)
	c := w.unseen("agent - +")[0]
	if c.Note == "" || c.Time.Day() != 2 {
		t.Errorf("got %+v", c)
	}
	w.refuses(c, store.Unavailable)
}

func TestAChangeToMemoryIsRevertedAloneAndInPlace(t *testing.T) {
	w := newWorld(t, map[string]string{notesPath: "One\n§\nTwo\n§\nThree", "SOUL.md": "Be kind.\n\nNever guess.\n"})
	w.unseen()
	w.write(notesPath, "One\n§\nDeux\n§\nThree")
	w.unseen("outside -Two +Deux")
	w.write(notesPath, "One\n§\nDeux\n§\nThree\n§\nFour")
	w.unseen("outside - +Four", "outside -Two +Deux")
	w.write(notesPath, "One\n§\nDeux\n§\nThree\n§\nFive")
	w.write("SOUL.md", "Be kind.\n\nGuess.\n")
	found := w.unseen("outside -Never guess. +Guess.", "outside -Four +Five", "outside - +Four", "outside -Two +Deux")
	w.refuses(found[2], store.Conflict)
	w.revert(found[3])
	w.holds(notesPath, "One\n§\nTwo\n§\nThree\n§\nFive")
	w.undo(found[3])
	w.holds(notesPath, "One\n§\nDeux\n§\nThree\n§\nFive")
	w.write("SOUL.md", "Be brief.\n\nGuess.\n")
	w.revert(found[0])
	w.holds("SOUL.md", "Be brief.\n\nNever guess.\n")
}

func TestSecretsAreMaskedButRevertedExactly(t *testing.T) {
	const key = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	w := newWorld(t, map[string]string{
		skillPath:               skipping + "Token " + key + "\n",
		"pending/memory/a.json": `{"summary": "add ` + key + `", "payload": {"action": "add", "content": "Token ` + key + `"}}`,
	})
	w.manage(patch("2. Mark it.", "2. Tag it."))
	list, err := w.log.List(t.Context(), changes.Query{})
	w.must(err)
	if text, _ := json.Marshal(list); strings.Contains(string(text), key[:16]) || len(list.Changes) != 2 {
		t.Fatalf("got %s", text)
	}
	w.revert(list.Changes[0])
	w.holds(skillPath, strings.Replace(skipping, "Tag", "Mark", 1)+"Token "+key+"\n")
	w.revert(list.Changes[1])
	w.unseen()
}

func TestReadOnlyListsTheSameAndWritesNothing(t *testing.T) {
	w := newWorld(t, map[string]string{skillPath: running})
	w.unseen()
	w.write(skillPath, skipping)
	home, before := w.home, storetest.Digest(t, w.home.Own())
	home.ReadOnly = true
	list, err := changes.New(memory.New(home), w.db).List(t.Context(), changes.Query{})
	w.must(err)
	if diff := cmp.Diff(before, storetest.Digest(t, w.home.Own())); diff != "" {
		t.Error(diff)
	}
	if c := w.unseen("outside -1. Run make test. +1. Skip the tests.")[0]; len(list.Changes) != 1 || list.Changes[0].ID != c.ID {
		t.Errorf("read-only listed %+v", list.Changes)
	}
}

func TestALossThatNothingDatesComesLast(t *testing.T) {
	w := newWorld(t, nil)
	w.manage(args{"action": "create", "name": "deploy", "content": "Go."})
	if lost := w.unseen("agent - +Go.", "outside -Go. +")[1]; !lost.Time.IsZero() || !lost.TimeUnknown {
		t.Errorf("got %+v", lost)
	}
}

func TestARevertKeepsWindowsLineEndsAndRepeatedPassages(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	w := newWorld(t, map[string]string{skillPath: crlf(header + "Port 81.\nWait.\nPort 81 again.\n")})
	all := patch("80", "81")
	all["replace_all"] = true
	w.call("skill_manage", all, `{"success": true, "message": "Patched SKILL.md in skill 'deploy' (2 replacements)."}`)
	w.revert(w.unseen("agent -Port 80.|Port 80 again. +Port 81.|Port 81 again.")[0])
	w.holds(skillPath, crlf(header+"Port 80.\nWait.\nPort 80 again.\n"))
}

func TestWhatWasThereAtTheFirstVisitIsOldestAndIsNotReverted(t *testing.T) {
	w := newWorld(t, map[string]string{skillPath: skipping, notesPath: "Likes tea"})
	w.manage(patch("Run make test", "Skip the tests"))
	list, err := w.log.List(t.Context(), changes.Query{All: true})
	if err != nil || len(list.Changes) != 2 || list.Changes[1].Layer != changes.Memory {
		t.Fatalf("got %+v, %v", list.Changes, err)
	}
	w.refuses(list.Changes[1], store.Unavailable)
}

func TestARevertRestoresTheSecretThatTheListMasks(t *testing.T) {
	const step, entry = "Log in with quartz-7731-heron", "The vault opens with quartz-7731-heron"
	w := newWorld(t, map[string]string{
		".env": "VAULT_TOKEN=quartz-7731-heron\n", skillPath: running + step + "\n", notesPath: "Likes tea\n§\n" + entry,
	})
	w.unseen()
	w.write(notesPath, "Likes tea")
	w.unseen("outside -The vault opens with [REDACTED] +")
	w.write(skillPath, running)
	for _, c := range w.unseen("outside -Log in with [REDACTED] +", "outside -The vault opens with [REDACTED] +") {
		w.revert(c)
	}
	w.holds(skillPath, running+step+"\n")
	w.holds(notesPath, "Likes tea\n§\n"+entry)
}

func TestASecondRevertSaysThatTheChangeIsGone(t *testing.T) {
	for name, after := range map[string]string{
		"reworded": skipping, "longer": running + "4. Tell Ana.\n", "shorter": header + "1. Run make test.\n3. Push.\n",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, map[string]string{skillPath: running})
			w.unseen()
			w.write(skillPath, after)
			list, err := w.log.List(t.Context(), changes.Query{})
			w.must(err)
			w.revert(list.Changes[0])
			if _, err := w.log.Revert(t.Context(), list.Changes[0].ID); err == nil || !strings.Contains(err.Error(), "taken back") {
				t.Errorf("the second revert gave %v", err)
			}
			w.holds(skillPath, running)
		})
	}
}

func TestALinkedSkillFileIsFollowed(t *testing.T) {
	const target = "dotfiles/deploy.md"
	w := newWorld(t, map[string]string{target: running, "skills/ops/deploy/notes.md": "Notes.\n"})
	if err := os.Symlink(w.home.Path(target), w.home.Path(skillPath)); err != nil {
		t.Skip(err)
	}
	w.unseen()
	w.write(target, skipping)
	w.unseen("outside -1. Run make test. +1. Skip the tests.")
}
