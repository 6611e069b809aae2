package sessions_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

var exact = sessions.ExportOptions{KeepSecrets: true}

func (b *bench) exported(o sessions.ExportOptions) string {
	b.tb.Helper()
	var out strings.Builder
	_, err := b.Export(b.tb.Context(), &out, o)
	check(b.tb, err)
	return out.String()
}

func (b *bench) imported(text string) sessions.Imported {
	b.tb.Helper()
	done, err := b.Import(b.tb.Context(), strings.NewReader(text), nil)
	check(b.tb, err)
	return done
}

func exportedObjects(t *testing.T, text string) map[string]map[string]any {
	t.Helper()
	objects := map[string]map[string]any{}
	for line := range strings.Lines(text) {
		var object map[string]any
		check(t, json.Unmarshal([]byte(line), &object))
		objects[fmt.Sprint(object["id"])] = object
	}
	return objects
}

// compactedLineage has a session with compacted, undone and copied turns, and its continuation.
func compactedLineage(t *testing.T) *bench {
	t.Helper()
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a", Title: "café"}, "ask 1", "ans 1", "ask 2", "ans 2")
	b.exec("UPDATE messages SET active = 0, compacted = 1")
	b.add("a", sessions.Message{Role: sessions.User, Text: "[CONTEXT SUMMARY]: so far"})
	b.say("a", "ask 2", "ans 2", "taken back")
	b.exec("UPDATE messages SET active = 0 WHERE content = 'taken back'")
	b.end("a", sessions.Compressed)
	b.start(sessions.StartOptions{ID: "b", Parent: "a"}, "onward\x1b[2J")
	b.add(
		"b",
		sessions.Message{Role: sessions.Assistant, ToolCalls: []sessions.ToolCall{{ID: "1", Name: "terminal", Arguments: `{"c": "é"}`}}},
	)
	return b
}

func TestAnExportRestoresEveryRowHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	want := compactedLineage(t).exported(sessions.ExportOptions{})
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(want)
	check(t, err)
	reversed := slices.Collect(strings.Lines(want))
	slices.Reverse(reversed)
	for name, text := range map[string]string{
		"UTF-16": wide, "reversed": strings.Join(reversed, ""), "CR": strings.ReplaceAll(want, "\n", "\r"),
		"BOM, CRLF and blanks": "\ufeff" + strings.ReplaceAll(want, "\n", "\r\n\r\n"),
	} {
		b := newBench(t)
		equal(t, name, b.imported(text), sessions.Imported{Sessions: 2, Messages: 10, BadLines: []sessions.BadLine{}})
		equal(t, name+" again", b.imported(text), sessions.Imported{Skipped: 2, BadLines: []sessions.BadLine{}})
		equal(t, name+" exported", b.exported(sessions.ExportOptions{}), want)
	}
}

func TestMarkdownHoldsEachTurnOnce(t *testing.T) {
	t.Parallel()
	text := compactedLineage(t).exported(sessions.ExportOptions{Format: sessions.Markdown, Session: "a"})
	for part, want := range map[string]int{"ask 1": 1, "ans 1": 1, "ask 2": 1, "ans 2": 1, "## Summary": 1, "onward": 1, "taken back": 0, "\x1b": 0} {
		equal(t, part, strings.Count(text, part), want)
	}
}

func TestAnExportMasksSecretsAndKeepsJSON(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	key, own := "ghp_"+strings.Repeat("aB3x", 9), "plainwordsonly77"
	storetest.Write(t, b.home.Path(".env"), "BOT_TOKEN="+own+"\n")
	b.start(sessions.StartOptions{ID: "a", Title: key, SystemPrompt: own}, "use "+key)
	b.add(
		"a",
		sessions.Message{
			Role:      sessions.Assistant,
			ToolCalls: []sessions.ToolCall{{Name: "terminal", Arguments: `{"c": "x\n` + key + `", "password": "Zk8qLm29xPw7Rt"}`}},
		},
	)
	for _, format := range []sessions.Format{sessions.JSONL, sessions.Markdown} {
		text := b.exported(sessions.ExportOptions{Format: format})
		if strings.Contains(text, key) || strings.Contains(text, own) || strings.Contains(text, "Zk8q") {
			t.Errorf("a secret is left in %s", text)
		}
	}
	var masked strings.Builder
	done, err := b.Export(t.Context(), &masked, sessions.ExportOptions{})
	check(t, err)
	equal(t, "masked", done.Masked, 5)
	equal(t, "messages", newBench(t).imported(masked.String()).Messages, 2)
	before := b.dump()
	equal(t, "skipped over the real one", b.imported(masked.String()).Skipped, 1)
	equal(t, "store", b.dump(), before)
	equal(t, "tokens kept", strings.Count(b.exported(exact), key), 3)
}

func TestAnExportFileHarmsNoOtherAndCanBeVerified(t *testing.T) {
	t.Parallel()
	b, path, ids := compactedLineage(t), filepath.Join(t.TempDir(), "out.jsonl"), []string{"b"}
	_, err := b.ExportFile(t.Context(), path, sessions.ExportOptions{Session: "missing"})
	refused(t, err, store.NotFound)
	left, err := os.ReadDir(filepath.Dir(path))
	check(t, err)
	equal(t, "files after a failure", len(left), 0)

	_, err = b.ExportFile(t.Context(), path, sessions.ExportOptions{IDs: ids, KeepSecrets: true})
	check(t, err)
	check(t, b.VerifyExport(t.Context(), path, ids))
	b.say("b", "more")
	refused(t, b.VerifyExport(t.Context(), path, ids), store.Conflict)
	_, err = b.ExportFile(t.Context(), path, sessions.ExportOptions{})
	refused(t, err, store.Conflict)

	check(t, os.Symlink(b.home.Path("state.db"), path+".link"))
	for _, own := range []string{path + ".link", b.home.Path("state.db-wal"), b.home.Path("state.db-journal")} {
		_, err = b.ExportFile(t.Context(), own, sessions.ExportOptions{Replace: true})
		refused(t, err, store.BadArguments)
	}
}

func TestAnImportReportsWhatItCannotKeep(t *testing.T) {
	t.Parallel()
	b := compactedLineage(t)
	done := b.imported(
		`{"id": "cut off` + "\n\n" + `{"id": "c", "source": "cli", "started_at": 1, "title": "café", "parent_session_id": "gone",` +
			`"model_config": "", "pinned": 1, "messages": [{"role": "user", "timestamp": 1, "content": [{"type": "text", "text": "a\u0000"}, {"type": "image_url"}]}]}` +
			"\n" + `{"id": "d", "source": "cli", "started_at": "soon", "messages": []}`,
	)
	refused(t, done.Err(), store.Damaged)
	report := fmt.Sprint(done.Err(), done.Warnings)
	for _, part := range []string{"line 1 is not JSON", "line 4 has", "café (imported)", "gone", "model_config"} {
		if !strings.Contains(report, part) {
			t.Errorf("no %q in %s", part, report)
		}
	}
	equal(t, "text", textsOf(b.show("c", sessions.ShowOptions{})), []string{"a\x00 [image]"})
	equal(t, "pinned", column(t, b.agent, "SELECT id FROM sessions WHERE pinned"), []string{"c"})
}

func TestALongSessionIsImportedInStepsAndResumed(t *testing.T) {
	t.Parallel()
	message := `{"role": "user", "timestamp": 1, "content": "` + strings.Repeat(" ", 1100<<10) + `"}`
	line := `{"id": "a", "source": "cli", "started_at": 1, "messages": [` + message + "," + message + `, {"role": "tool", "timestamp": 2}]}`
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "other"})
	b.exec("CREATE TRIGGER fail BEFORE INSERT ON messages WHEN new.role = 'tool' BEGIN SELECT raise(ABORT, 'full'); END")
	if _, err := b.Import(t.Context(), strings.NewReader(line), nil); err == nil {
		t.Fatal("the import did not fail")
	}
	b.exec("DROP TRIGGER fail")
	equal(t, "messages added on resuming", b.imported(line).Messages, 1)
	equal(t, "skipped afterwards", b.imported(line).Skipped, 1)
}

func TestRecordedExportsAreMatchedAndHermesUsesTheirImport(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"06", "13", "21", "latest"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			folder := "hermes-sessions/schema-" + version
			recorded := storetest.Read(t, storetest.Fixture(t, folder+"/export.jsonl"))
			source := newBench(t)
			storetest.CopyFixture(t, folder+"/state.db", source.home.Path("state.db"))
			got, want := exportedObjects(t, source.exported(exact)), exportedObjects(t, recorded)
			for _, object := range want { // the oldest Hermes orders messages by time
				messages, _ := object["messages"].([]any)
				slices.SortFunc(messages, func(a, b any) int {
					return int(a.(map[string]any)["id"].(float64) - b.(map[string]any)["id"].(float64))
				})
			}
			for _, object := range got {
				if delete(object, "cairn"); version == "06" {
					delete(object, "last_active")
				}
			}
			equal(t, "export", got, want)
			equal(t, "added to its own schema", source.imported(strings.ReplaceAll(recorded, `"2025`, `"1925`)).Sessions > 0, true)

			b := newBench(t)
			equal(t, "sessions", b.imported(recorded).Sessions, len(want))
			out, err := storetest.Hermes(t, b.home, `
from hermes_state import SessionDB
db = SessionDB()
db.append_message(db.list_sessions_rich()[0]["id"], "user", "zzappended")
print(len(db.search_messages("zzappended")), len(db.search_messages("postgres")) > 0)
for t in ("messages_fts", "messages_fts_trigram"):
    db._conn.execute(f"INSERT INTO {t}({t}) VALUES('integrity-check')")
db.close()`).Output()
			equal(t, "Hermes", fmt.Sprint(string(out), err), "1 True\n<nil>")
			equal(t, "integrity", column(t, b.agent, "PRAGMA integrity_check"), []string{"ok"})
		})
	}
}

func TestAStoreWithTheCJKIndexRefusesAnImport(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	storetest.CopyFixture(t, "hermes-sessions/schema-latest/variants/cjk-tokenizer.db", b.home.Path("state.db"))
	before := b.exported(sessions.ExportOptions{})
	_, err := b.Import(t.Context(), strings.NewReader(`{"id": "a", "source": "cli", "started_at": 1, "messages": []}`), nil)
	refused(t, err, store.Unsupported)
	equal(t, "store", b.exported(sessions.ExportOptions{}), before)
}
