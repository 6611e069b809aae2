package sessions_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/agent/claude"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

func transcriptHome(t *testing.T) store.Home {
	t.Helper()
	return store.Home{Dir: filepath.Join(storetest.Isolate(t), ".claude"), Agent: claude.Agent{}}
}

func openIndexed(t *testing.T, home store.Home) *sessions.DB {
	t.Helper()
	sdb := sessions.Open(home)
	t.Cleanup(func() { _ = sdb.Close() }) // a test may have closed it
	return sdb
}

func writeTranscript(t *testing.T, home store.Home, id, prompt string) {
	t.Helper()
	storetest.Write(
		t,
		home.Path("projects", "p", id+".jsonl"),
		fmt.Sprintf(`{"type":"user","uuid":%q,"message":{"content":%q}}`+"\n", id, prompt),
	)
}

func countHits(ctx context.Context, t *testing.T, sdb *sessions.DB, text string) int {
	t.Helper()
	results, err := sdb.Search(ctx, sessions.Query{Text: text})
	if err != nil {
		t.Fatal(err)
	}
	return len(results.Hits)
}

func TestAnIndexIsUpdatedOnceUntilItIsMarkedStale(t *testing.T) {
	home := transcriptHome(t)
	writeTranscript(t, home, "a", "walrus")
	sdb, waits := openIndexed(t, home), 0
	ctx := sessions.WithProgress(t.Context(), func(string) (store.Progress, func()) { return nil, func() { waits++ } })
	first := countHits(ctx, t, sdb, "walrus")
	writeTranscript(t, home, "b", "walrus")
	second := countHits(ctx, t, sdb, "walrus")
	sdb.MarkStale()
	if third := countHits(ctx, t, sdb, "walrus"); first != 1 || second != 1 || third != 2 || waits != 2 {
		t.Errorf("got %d, %d and %d hits after %d waits", first, second, third, waits)
	}
}

func TestADeletedConversationIsErasedAfterTheFirstReadButBeforeALaterOne(t *testing.T) {
	for _, resident := range []bool{false, true} {
		home := transcriptHome(t)
		writeTranscript(t, home, "a", "walrus")
		writeTranscript(t, home, "b", "pelican")
		earlier := openIndexed(t, home)
		countHits(t.Context(), t, earlier, "walrus")
		if err := errors.Join(earlier.Close(), os.Remove(home.Path("projects", "p", "a.jsonl"))); err != nil {
			t.Fatal(err)
		}
		sdb := openIndexed(t, home)
		if resident {
			sdb.MarkStale()
		}
		hasTrace := func() bool {
			return slices.ContainsFunc(sdb.Watched(), func(path string) bool {
				data, _ := os.ReadFile(path) // there may be no log
				return strings.Contains(string(data), "walrus")
			})
		}
		if hits := countHits(t.Context(), t, sdb, "walrus"); hits != 0 || hasTrace() == resident {
			t.Errorf("resident %t: %d hits, and a trace is %t", resident, hits, hasTrace())
		}
		if err := sdb.Close(); err != nil || hasTrace() {
			t.Errorf("resident %t: after closing, a trace is %t: %v", resident, hasTrace(), err)
		}
	}
}

func TestAFollowedIndexGainsAndLosesConversations(t *testing.T) {
	home := transcriptHome(t)
	writeTranscript(t, home, "a", "walrus")
	sdb := openIndexed(t, home)
	changes := sdb.Follow(t.Context())
	for countHits(t.Context(), t, sdb, "walrus") != 1 || len(sdb.Warnings()) > 0 {
		<-changes
	}
	writeTranscript(t, home, "b", "pelican")
	if err := os.Remove(home.Path("projects", "p", "a.jsonl")); err != nil {
		t.Fatal(err)
	}
	for countHits(t.Context(), t, sdb, "walrus") != 0 || countHits(t.Context(), t, sdb, "pelican") != 1 {
		<-changes
	}
	if warnings := sdb.Warnings(); len(warnings) > 0 {
		t.Errorf("a running agent's turn gave the warnings %q", warnings)
	}
}

func TestAFollowedIndexThatIsLostDoesNotReadAsEmpty(t *testing.T) {
	home := transcriptHome(t)
	sdb := openIndexed(t, home)
	sdb.Follow(t.Context())
	countHits(t.Context(), t, sdb, "walrus")
	for _, lose := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 0) }} {
		if err := lose(sdb.Path); err != nil {
			t.Skip(err) // Windows refuses
		}
		countHits(t.Context(), t, sdb, "walrus")
		if info, err := os.Stat(sdb.Path); err != nil || info.Size() == 0 {
			t.Errorf("the search did not wait for a new index: %v", err)
		}
	}
}

func TestAnIndexIsMadeAnewWhereverItIsDamaged(t *testing.T) {
	const page = 8192
	home := transcriptHome(t)
	writeTranscript(t, home, "a", "walrus")
	sdb := openIndexed(t, home)
	countHits(t.Context(), t, sdb, "walrus")
	if err := sdb.Close(); err != nil {
		t.Fatal(err)
	}
	whole := storetest.Read(t, sdb.Path)
	for at := 0; at < len(whole); at += page {
		damaged := []byte(whole)
		clear(damaged[at : at+page])
		storetest.Write(t, sdb.Path, string(damaged))
		again := sessions.Open(home)
		if n := countHits(t.Context(), t, again, "walrus"); n != 1 {
			t.Errorf("with page %d damaged there are %d hits", at/page, n)
		}
		if err := again.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNothingIsWrittenToAnIndex(t *testing.T) {
	home := transcriptHome(t)
	writeTranscript(t, home, "a", "walrus")
	sdb := openIndexed(t, home)
	_, started := sdb.Start(t.Context(), sessions.StartOptions{})
	_, renamed := sdb.Rename(t.Context(), "a", "Title")
	for _, err := range []error{started, renamed, sdb.Append(t.Context(), "a", sessions.Message{Role: sessions.User})} {
		if !store.Is(err, store.Unsupported) {
			t.Errorf("got %v, want unsupported", err)
		}
	}
}

func TestCallsDoNotHideWhatWasSaidLongAgo(t *testing.T) {
	home := transcriptHome(t)
	lines := []string{
		`{"type":"user","uuid":"0","message":{"content":"Never use grep 🦀 here` + strings.Repeat(" I said", 50) + `"}}`,
		`{"type":"user","uuid":"1","parentUuid":"0","message":{"content":[{"type":"tool_result","tool_use_id":"x","content":"✅ NullPointer"}]}}`,
	}
	for i := 2; i < 4400; i++ {
		lines = append(lines, fmt.Sprintf(`{"type":"assistant","uuid":"%[1]d","parentUuid":"%d","message":{"id":"m%[1]d","content":`+
			`[{"type":"tool_use","id":"c%[1]d","name":"Bash","input":{"command":"grep x"}}]}}`, i, i-1))
	}
	storetest.Write(t, home.Path("projects", "p", "a.jsonl"), strings.Join(lines, "\n")+"\n")
	sdb := openIndexed(t, home)
	for text, role := range map[string]string{
		"grep": sessions.User, "grep NOT walrus": sessions.User, "🦀": sessions.User, "walrus OR 🦀": sessions.User,
		`"grep here"`: sessions.User, "✅": sessions.Tool, "ullpoint": sessions.Tool,
	} {
		results, err := sdb.Search(t.Context(), sessions.Query{Text: text, Limit: 5})
		if hits := results.Hits; err != nil || len(hits) == 0 || hits[0].Role != role {
			t.Errorf("%s finds %v, %v; want a message of the %s first", text, hits, err, role)
		}
	}
}

func TestTheDotenvOfAGuestIsNotRead(t *testing.T) {
	home := transcriptHome(t)
	storetest.Write(t, home.EnvPath(), "CAIRN_TEST_VALUE=1\n")
	if _, set := home.Env().Lookup("CAIRN_TEST_VALUE"); set {
		t.Error("it was read")
	}
}

func TestAFailureToWriteTheIndexIsExplainedOnce(t *testing.T) {
	home := transcriptHome(t)
	sdb := openIndexed(t, home)
	countHits(t.Context(), t, sdb, "walrus")
	file, err := sql.Open("sqlite", sdb.Path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	const refuse = "CREATE TRIGGER refuse BEFORE INSERT ON blocks BEGIN SELECT raise(FAIL, 'no'); END"
	if _, err := file.ExecContext(t.Context(), refuse); err != nil {
		t.Fatal(err)
	}
	writeTranscript(t, home, "a", "walrus")
	sdb.MarkStale()
	if _, err := sdb.Search(t.Context(), sessions.Query{Text: "walrus"}); err == nil || strings.Contains(err.Error(), "cannot be read") {
		t.Errorf("got %v, want only that it cannot be written", err)
	}
}
