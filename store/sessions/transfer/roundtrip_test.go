package transfer_test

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
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/sessions/internal/jsonl"
	"cairn/store/sessions/transfer"
	"cairn/store/storetest"
)

var exact = transfer.ExportOptions{KeepSecrets: true}

func exportedObjects(t *testing.T, text string) map[string]map[string]any {
	t.Helper()
	objects := map[string]map[string]any{}
	for line := range strings.Lines(text) {
		var object map[string]any
		dbtest.Check(t, json.Unmarshal([]byte(line), &object))
		objects[fmt.Sprint(object["id"])] = object
	}
	return objects
}

func TestAnExportRestoresEveryRowHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	want := dbtest.CompactedChain(t).MustExport(transfer.ExportOptions{})
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(want)
	dbtest.Check(t, err)
	reversed := slices.Collect(strings.Lines(want))
	slices.Reverse(reversed)
	for name, text := range map[string]string{
		"UTF-16": wide, "reversed": strings.Join(reversed, ""), "CR": strings.ReplaceAll(want, "\n", "\r"),
		"BOM, CRLF and blanks": "\ufeff" + strings.ReplaceAll(want, "\n", "\r\n\r\n"),
	} {
		b := dbtest.New(t)
		dbtest.Equal(t, name, b.MustImport(text), jsonl.Imported{Sessions: 2, Messages: 10, BadLines: []jsonl.BadLine{}})
		dbtest.Equal(t, name+" again", b.MustImport(text), jsonl.Imported{Skipped: 2, BadLines: []jsonl.BadLine{}})
		dbtest.Equal(t, name+" exported", b.MustExport(transfer.ExportOptions{}), want)
	}
}

func TestMarkdownHoldsEachTurnOnce(t *testing.T) {
	t.Parallel()
	text := dbtest.CompactedChain(t).MustExport(transfer.ExportOptions{Format: transfer.Markdown, Session: "a"})
	for part, want := range map[string]int{"ask 1": 1, "ans 1": 1, "ask 2": 1, "ans 2": 1, "## Summary": 1, "onward": 1, "taken back": 0, "\x1b": 0} {
		dbtest.Equal(t, part, strings.Count(text, part), want)
	}
}

func TestAnExportMasksSecretsAndKeepsJSON(t *testing.T) {
	t.Parallel()
	b := dbtest.New(t)
	key, own := "ghp_"+strings.Repeat("aB3x", 9), "plainwordsonly77"
	storetest.Write(t, b.Home.Path(".env"), "BOT_TOKEN="+own+"\n")
	b.MustStart(sessions.StartOptions{ID: "a", Title: key, SystemPrompt: own}, "use "+key)
	b.MustAppend(
		"a",
		sessions.Message{
			Role:      sessions.Assistant,
			ToolCalls: []sessions.ToolCall{{Name: "terminal", Arguments: `{"c": "x\n` + key + `", "password": "Zk8qLm29xPw7Rt"}`}},
		},
	)
	for _, format := range []transfer.Format{transfer.JSONL, transfer.Markdown} {
		text := b.MustExport(transfer.ExportOptions{Format: format})
		if strings.Contains(text, key) || strings.Contains(text, own) || strings.Contains(text, "Zk8q") {
			t.Errorf("a secret is left in %s", text)
		}
	}
	var masked strings.Builder
	done, err := transfer.Export(t.Context(), b.DB, &masked, transfer.ExportOptions{})
	dbtest.Check(t, err)
	dbtest.Equal(t, "masked", done.Masked, 5)
	dbtest.Equal(t, "messages", dbtest.New(t).MustImport(masked.String()).Messages, 2)
	before := b.Dump()
	dbtest.Equal(t, "skipped over the real one", b.MustImport(masked.String()).Skipped, 1)
	dbtest.Equal(t, "store", b.Dump(), before)
	dbtest.Equal(t, "tokens kept", strings.Count(b.MustExport(exact), key), 3)
}

func TestAnExportFileHarmsNoOtherAndCanBeVerified(t *testing.T) {
	t.Parallel()
	b, path, ids := dbtest.CompactedChain(t), filepath.Join(t.TempDir(), "out.jsonl"), []string{"b"}
	_, err := transfer.ExportFile(t.Context(), b.DB, path, transfer.ExportOptions{Session: "missing"})
	dbtest.WantCode(t, err, store.NotFound)
	left, err := os.ReadDir(filepath.Dir(path))
	dbtest.Check(t, err)
	dbtest.Equal(t, "files after a failure", len(left), 0)

	_, err = transfer.ExportFile(t.Context(), b.DB, path, transfer.ExportOptions{IDs: ids, KeepSecrets: true})
	dbtest.Check(t, err)
	dbtest.Check(t, transfer.Verify(t.Context(), b.DB, path, ids))
	b.Say("b", "more")
	dbtest.WantCode(t, transfer.Verify(t.Context(), b.DB, path, ids), store.Conflict)
	_, err = transfer.ExportFile(t.Context(), b.DB, path, transfer.ExportOptions{})
	dbtest.WantCode(t, err, store.Conflict)

	dbtest.Check(t, os.Symlink(b.Home.Path("state.db"), path+".link"))
	for _, own := range []string{path + ".link", b.Home.Path("state.db-wal"), b.Home.Path("state.db-journal")} {
		_, err = transfer.ExportFile(t.Context(), b.DB, own, transfer.ExportOptions{Replace: true})
		dbtest.WantCode(t, err, store.BadArguments)
	}
}

func TestAnImportReportsWhatItCannotKeep(t *testing.T) {
	t.Parallel()
	b := dbtest.CompactedChain(t)
	done := b.MustImport(
		`{"id": "cut off` + "\n\n" + `{"id": "c", "source": "cli", "started_at": 1, "title": "café", "parent_session_id": "gone",` +
			`"model_config": "", "pinned": 1, "messages": [{"role": "user", "timestamp": 1, "content": [{"type": "text", "text": "a\u0000"}, {"type": "image_url"}]}]}` +
			"\n" + `{"id": "d", "source": "cli", "started_at": "soon", "messages": []}`,
	)
	dbtest.WantCode(t, done.Err(), store.Damaged)
	report := fmt.Sprint(done.Err(), done.Warnings)
	for _, part := range []string{"line 1 is not JSON", "line 4 has", "café (imported)", "gone", "model_config"} {
		if !strings.Contains(report, part) {
			t.Errorf("no %q in %s", part, report)
		}
	}
	dbtest.Equal(t, "text", dbtest.Texts(b.MustShow("c", sessions.ShowOptions{})), []string{"a\x00 [image]"})
	dbtest.Equal(t, "pinned", dbtest.Column(t, b.Agent, "SELECT id FROM sessions WHERE pinned"), []string{"c"})
}

func TestALongSessionIsImportedInStepsAndResumed(t *testing.T) {
	dbtest.Slow(t)
	t.Parallel()
	message := `{"role": "user", "timestamp": 1, "content": "` + strings.Repeat(" ", 1100<<10) + `"}`
	line := `{"id": "a", "source": "cli", "started_at": 1, "messages": [` + message + "," + message + `, {"role": "tool", "timestamp": 2}]}`
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "other"})
	b.Exec("CREATE TRIGGER fail BEFORE INSERT ON messages WHEN new.role = 'tool' BEGIN SELECT raise(ABORT, 'full'); END")
	if _, err := transfer.Import(t.Context(), b.DB, strings.NewReader(line), nil); err == nil {
		t.Fatal("the import did not fail")
	}
	b.Exec("DROP TRIGGER fail")
	dbtest.Equal(t, "messages added on resuming", b.MustImport(line).Messages, 1)
	dbtest.Equal(t, "skipped afterwards", b.MustImport(line).Skipped, 1)
}

func TestRecordedExportsAreMatchedAndHermesUsesTheirImport(t *testing.T) {
	dbtest.Slow(t)
	t.Parallel()
	for _, version := range []string{"06", "13", "21", "latest"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			folder := "hermes-sessions/schema-" + version
			recorded := storetest.Read(t, storetest.Fixture(t, folder+"/export.jsonl"))
			source := dbtest.New(t)
			storetest.CopyFixture(t, folder+"/state.db", source.Home.Path("state.db"))
			got, want := exportedObjects(t, source.MustExport(exact)), exportedObjects(t, recorded)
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
			dbtest.Equal(t, "export", got, want)
			dbtest.Equal(t, "added to its own schema", source.MustImport(strings.ReplaceAll(recorded, `"2025`, `"1925`)).Sessions > 0, true)

			b := dbtest.New(t)
			dbtest.Equal(t, "sessions", b.MustImport(recorded).Sessions, len(want))
			out, err := storetest.Hermes(t, b.Home, `
from hermes_state import SessionDB
db = SessionDB()
db.append_message(db.list_sessions_rich()[0]["id"], "user", "zzappended")
print(len(db.search_messages("zzappended")), len(db.search_messages("postgres")) > 0)
for t in ("messages_fts", "messages_fts_trigram"):
    db._conn.execute(f"INSERT INTO {t}({t}) VALUES('integrity-check')")
db.close()`).Output()
			dbtest.Equal(t, "Hermes", fmt.Sprint(string(out), err), "1 True\n<nil>")
			dbtest.Equal(t, "integrity", dbtest.Column(t, b.Agent, "PRAGMA integrity_check"), []string{"ok"})
		})
	}
}

func TestAStoreWithTheCJKIndexRefusesAnImport(t *testing.T) {
	dbtest.Slow(t)
	t.Parallel()
	b := dbtest.New(t)
	storetest.CopyFixture(t, "hermes-sessions/schema-latest/variants/cjk-tokenizer.db", b.Home.Path("state.db"))
	before := b.MustExport(transfer.ExportOptions{})
	_, err := transfer.Import(t.Context(), b.DB, strings.NewReader(`{"id": "a", "source": "cli", "started_at": 1, "messages": []}`), nil)
	dbtest.WantCode(t, err, store.Unsupported)
	dbtest.Equal(t, "store", b.MustExport(transfer.ExportOptions{}), before)
}
