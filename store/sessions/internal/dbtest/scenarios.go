package dbtest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/prune"
	"cairn/store/sessions/transfer"
	"cairn/store/sessions/trash"
	"cairn/store/storetest"
)

// Open returns home's store, which is closed when the test ends.
func Open(t *testing.T, home store.Home) *sessions.DB {
	t.Helper()
	sdb := sessions.New(home, sessions.DefaultPath(home))
	t.Cleanup(func() { Check(t, sdb.Close()) })
	return sdb
}

// Delete plans a deletion and carries it out.
func (b *Store) Delete(d prune.DeleteOptions) (prune.Removal, error) {
	b.TB.Helper()
	plan, err := prune.PlanDelete(b.TB.Context(), b.DB, d)
	if err != nil {
		return plan, err
	}
	return prune.Remove(b.TB.Context(), b.DB, plan, "", nil)
}

// Dump returns every value of the tables that hold sessions, with its type, by table, row and column.
// It leaves out NULLs, so that stores which differ only in unused columns compare equal.
func (b *Store) Dump() map[string]string {
	b.TB.Helper()
	values := map[string]string{}
	for table, key := range map[string]string{
		"sessions": "id", "messages": "id", "session_model_usage": "session_id || ' ' || model",
		"system_prompts": "hash",
	} {
		for _, name := range Column(b.TB, b.Agent, "SELECT name FROM pragma_table_info('"+table+"')") {
			query := fmt.Sprintf(`SELECT %[1]s || '=' || typeof(%[2]s) || ' ' || iif(typeof(%[2]s) = 'real', quote(%[2]s), hex(%[2]s))
				FROM %[3]s WHERE %[2]s IS NOT NULL`, key, name, table)
			for _, cell := range Column(b.TB, b.Agent, query) {
				row, value, _ := strings.Cut(cell, "=")
				values[table+" "+row+" "+name] = value
			}
		}
	}
	return values
}

// MoveToTrash moves a conversation to the trash, and returns the ids that went.
func (b *Store) MoveToTrash(id string) []string {
	b.TB.Helper()
	plan, err := prune.PlanDelete(b.TB.Context(), b.DB, prune.DeleteOptions{ID: id, Force: true})
	Check(b.TB, err)
	done, err := prune.Remove(b.TB.Context(), b.DB, plan, "", nil)
	Check(b.TB, err)
	return done.Deleted
}

// MustRestore restores conversations from the trash.
func (b *Store) MustRestore(ids ...string) trash.Restored {
	b.TB.Helper()
	done, err := trash.Restore(b.TB.Context(), b.DB, ids, nil)
	Check(b.TB, err)
	return done
}

// MustExport returns an export.
func (b *Store) MustExport(o transfer.ExportOptions) string {
	b.TB.Helper()
	var out strings.Builder
	_, err := transfer.Export(b.TB.Context(), b.DB, &out, o)
	Check(b.TB, err)
	return out.String()
}

// MustImport imports an export.
func (b *Store) MustImport(text string) transfer.Imported {
	b.TB.Helper()
	done, err := transfer.Import(b.TB.Context(), b.DB, strings.NewReader(text), nil)
	Check(b.TB, err)
	return done
}

// CompactedChain has a session with compacted, undone and copied turns, and its continuation.
func CompactedChain(t *testing.T) *Store {
	t.Helper()
	b := New(t)
	b.MustStart(sessions.StartOptions{ID: "a", Title: "café"}, "ask 1", "ans 1", "ask 2", "ans 2")
	b.Exec("UPDATE messages SET active = 0, compacted = 1")
	b.MustAppend("a", sessions.Message{Role: sessions.User, Text: "[CONTEXT SUMMARY]: so far"})
	b.Say("a", "ask 2", "ans 2", "taken back")
	b.Exec("UPDATE messages SET active = 0 WHERE content = 'taken back'")
	b.MustEnd("a", sessions.Compressed)
	b.MustStart(sessions.StartOptions{ID: "b", Parent: "a"}, "onward\x1b[2J")
	b.MustAppend(
		"b",
		sessions.Message{Role: sessions.Assistant, ToolCalls: []sessions.ToolCall{{ID: "1", Name: "terminal", Arguments: `{"c": "é"}`}}},
	)
	return b
}

// Answers is what a version of Hermes said about its own store.
type Answers struct {
	List         []ListedRow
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

// ListedRow is a session as Hermes listed it.
type ListedRow struct {
	ID, Title, Source, Preview string
	StartedAt                  float64 `json:"started_at"`
	LastActive                 float64 `json:"last_active"`
	MessageCount               int     `json:"message_count"`
	RootID                     string  `json:"root_id"`
}

// The ids of some sessions in the recorded stores.
const (
	RecordedBranch     = "20250410_093000_b4a002"
	RecordedMultimodal = "20250428_133000_1a6e5501"
	RecordedClockStep  = "20250405_183000_caf3e0"
	RecordedTip        = "20250602_083000_0c33cc"
)

// OnRecordedStores runs a test on a copy of each recorded store.
func OnRecordedStores(t *testing.T, test func(t *testing.T, version string, sdb *sessions.DB, want Answers)) {
	t.Helper()
	for _, file := range []string{
		"06/state.db", "13/state.db", "21/state.db", "latest/state.db",
		"latest/variants/cjk-tokenizer.db", "latest/variants/fts-stale.db", "latest/variants/rebuild-pending.db",
	} {
		t.Run(file, func(t *testing.T) {
			version, _, _ := strings.Cut(file, "/")
			var want Answers
			storetest.FixtureJSON(t, "hermes-sessions/schema-"+version+"/expected.json", &want)
			home := storetest.Home(t, nil)
			storetest.CopyFixture(t, "hermes-sessions/schema-"+file, home.Path("state.db"))
			before := storetest.Digest(t, home.Dir)["state.db"]
			sdb := sessions.New(home, sessions.DefaultPath(home))
			test(t, version, sdb, want)
			Check(t, sdb.Close())
			if storetest.Digest(t, home.Dir)["state.db"] != before {
				t.Error("reading changed state.db")
			}
		})
	}
}

// StartAndEnd adds a short, ended session for each id.
func (b *Store) StartAndEnd(ids ...string) {
	b.TB.Helper()
	for _, id := range ids {
		b.MustStart(sessions.StartOptions{ID: id}, "about "+id)
		b.MustEnd(id, "")
	}
}

// Bloated returns a store from which a long conversation was deleted, and that no agent has open.
func Bloated(t *testing.T) *Store {
	t.Helper()
	b := New(t)
	b.Agent.SetMaxIdleConns(0)
	b.MustStart(sessions.StartOptions{ID: "kept"}, "the quokka", "smiles")
	b.MustStart(sessions.StartOptions{ID: "gone"}, strings.Repeat("a long answer ", 10000))
	b.Exec("DELETE FROM messages WHERE session_id = 'gone'")
	return b
}

// InTrash returns the ids of the sessions in the trash.
func (b *Store) InTrash(now time.Time) []string {
	b.TB.Helper()
	contents, err := trash.List(b.TB.Context(), b.DB, now)
	Check(b.TB, err)
	ids := []string{}
	for _, s := range contents.Sessions {
		ids = append(ids, s.ID)
	}
	return ids
}
