package transfer_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/sessions/internal/jsonl"
	"cairn/store/sessions/transfer"
	"cairn/store/storetest"
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	dbtest.Check(t, err)
	dbtest.Check(t, w.Close())
	return packed.String()
}

func TestAnImportReadsTimesNumbersAndFilesAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	session := func(when, tokens string) string {
		return fmt.Sprintf(`{"id": "a", "source": "cli", "started_at": %[1]s, "input_tokens": %s, `+
			`"messages": [{"role": "user", "content": "hi", "timestamp": %[1]s}]}`, when, tokens)
	}
	plain := session("1741165200", "12")
	local := time.Unix(1741165200, 0).Format(`"2006-01-02T15:04:05.000000"`)
	for name, text := range map[string]string{
		"milliseconds":   session("1741165200000", "12"),
		"RFC 3339":       session(`"2025-03-05T10:00:00+01:00"`, "12"),
		"local time":     session(local, "12"),
		"quoted":         session(`"1741165200"`, `"012"`),
		"list":           "\ufeff[\n  " + plain + "\n]\n",
		"indented":       strings.Replace(plain, "{", "{\r\n  ", 1),
		"version as 1.0": strings.Replace(plain, "{", `{"cairn": {"version": 1.0}, `, 1),
		"gzip":           gzipped(t, plain),
	} {
		b := dbtest.New(t)
		dbtest.Equal(t, name+" warnings", b.MustImport(text).Warnings, nil)
		dbtest.Equal(t, name, dbtest.Column(t, b.Agent, "SELECT concat_ws(' ', started_at, timestamp, input_tokens) FROM sessions, messages"),
			[]string{"1741165200.0 1741165200.0 12"})
	}
	for text, code := range map[string]store.Code{
		gzipped(t, plain)[:60]: store.Damaged, "[" + plain: store.Damaged, "SQLite format 3\x00": store.BadArguments,
	} {
		_, err := transfer.Import(t.Context(), dbtest.New(t).DB, strings.NewReader(text), nil)
		dbtest.WantCode(t, err, code)
	}
}

func TestAnOlderHermessTranscriptFileIsImported(t *testing.T) {
	t.Parallel()
	b := dbtest.New(t)
	b.MustImport(`{
  "session_id": "20250305_090000_abc123", "model": "small", "platform": "telegram",
  "session_start": "2025-03-05T09:00:00.123456", "last_updated": "2025-03-05T09:05:00", "tools": [{}],
  "messages": [{"role": "user", "content": "hello"}, {"role": "assistant", "content": "hi"}]
}`)
	dbtest.Equal(t, "texts", dbtest.Texts(b.MustShow("20250305_090000_abc123", sessions.ShowOptions{})), []string{"hello", "hi"})
	dbtest.Equal(
		t,
		"row",
		dbtest.Column(t, b.Agent, "SELECT concat_ws(' ', source, model, message_count) FROM sessions"),
		[]string{"telegram small 2"},
	)
	b.MustImport(`{"session_id": "20250306_100000_def", "messages": [{"role": "user", "content": "hello"}]}`)
	dbtest.Equal(t, "with no start", dbtest.Texts(b.MustShow("20250306_100000_def", sessions.ShowOptions{})), []string{"hello"})
}

func TestAnExportThatTheFirstReleaseWroteImportsWhole(t *testing.T) {
	t.Parallel()
	text, b := storetest.Read(t, "testdata/export-format-1.jsonl"), dbtest.New(t)
	dbtest.Equal(t, "result", b.MustImport(text), jsonl.Imported{Sessions: 2, Messages: 7, BadLines: []jsonl.BadLine{}})
	got, want := exportedObjects(t, b.MustExport(exact)), exportedObjects(t, text)
	for _, objects := range []map[string]map[string]any{got, want} {
		for _, object := range objects {
			extra, _ := object["cairn"].(map[string]any)
			inactive, _ := extra["inactive_messages"].([]any)
			object["cairn"] = append([]any{}, inactive...)
		}
	}
	dbtest.Equal(t, "exported again", got, want)
}

func TestMessagesWhoseIDsAreTakenKeepTheirOrder(t *testing.T) {
	t.Parallel()
	source, b := dbtest.CompactedChain(t), dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "here"}, "first")
	b.MustImport(source.MustExport(exact))
	const query = "SELECT concat(session_id, content, active) FROM messages WHERE session_id != 'here' ORDER BY id"
	dbtest.Equal(t, "order", dbtest.Column(t, b.Agent, query), dbtest.Column(t, source.Agent, query))
}

func TestAnExportIsWhatItsNameSays(t *testing.T) {
	t.Parallel()
	b, dir := dbtest.CompactedChain(t), t.TempDir()
	_, err := transfer.ExportFile(t.Context(), b.DB, filepath.Join(dir, "out.csv"), exact)
	dbtest.WantCode(t, err, store.BadArguments)
	path := filepath.Join(dir, "out.jsonl.gz")
	_, err = transfer.ExportFile(t.Context(), b.DB, path, exact)
	dbtest.Check(t, err)
	dbtest.Equal(t, "gzipped", storetest.Read(t, path), gzipped(t, b.MustExport(exact)))
	dbtest.Check(t, transfer.Verify(t.Context(), b.DB, path, []string{"a", "b"}))
}

func TestACopyThatWouldLackTheLogFails(t *testing.T) {
	t.Parallel()
	if os.Geteuid() <= 0 {
		t.Skip("a folder cannot be made read-only here")
	}
	b, readOnly := dbtest.CompactedChain(t), dbtest.New(t)
	for _, name := range []string{"state.db", "state.db-wal"} {
		storetest.Write(t, readOnly.Home.Path(name), storetest.Read(t, b.Home.Path(name)))
	}
	dbtest.Check(t, os.Chmod(readOnly.Home.Dir, 0o500))
	t.Cleanup(func() { dbtest.Check(t, os.Chmod(readOnly.Home.Dir, 0o700)) })
	_, err := transfer.Export(t.Context(), readOnly.DB, &strings.Builder{}, exact)
	dbtest.WantCode(t, err, store.Unavailable)
}

func TestSessionsImportedTogetherKeepTheirOwnFields(t *testing.T) {
	const (
		plain   = `{"id": "a", "source": "cli", "started_at": 1, "messages": [{"role": "user", "content": "one", "timestamp": 1}]}`
		empty   = `{"id": "b", "source": "cli", "started_at": 2, "messages": []}`
		thought = `{"id": "c", "source": "cli", "started_at": 3, "messages": [{"role": "assistant", "content": "two", "reasoning": "why", "timestamp": 3}]}`
	)
	b := dbtest.New(t)
	done, err := transfer.Import(t.Context(), b.DB, strings.NewReader(strings.Join([]string{plain, empty, thought, thought}, "\n")), nil)
	dbtest.Check(t, err)
	dbtest.Equal(t, "counts", []int{done.Sessions, done.Messages, done.Skipped, len(done.Warnings)}, []int{3, 2, 1, 0})
	dbtest.Equal(t, "texts", dbtest.Texts(b.MustShow("a", sessions.ShowOptions{})), []string{"one"})
	dbtest.Equal(t, "reasoning", b.MustShow("c", sessions.ShowOptions{})[0].Reasoning, "why")
}

func TestImportLeavesHermesItsSchemaAndNamesTheSessionThatLosesItsPin(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "here"})
	b.Exec("CREATE TABLE compression_locks (session_id TEXT PRIMARY KEY, holder TEXT, acquired_at REAL, expires_at REAL)")
	const export = `{"id":"dear","source":"cli","started_at":1,"pinned":1,"messages":[]}
{"id":"plain","source":"cli","started_at":2,"pinned":0,"messages":[]}
`
	dbtest.Equal(t, "warnings", b.MustImport(export).Warnings,
		[]string{
			"session dear was pinned, but this store's Hermes has no pins, so a prune will not spare it",
			"keep the export: only it holds what this store could not",
		})
	dbtest.Equal(t, "columns added", dbtest.Column(t, b.Agent, "SELECT name FROM pragma_table_info('sessions') WHERE name = 'pinned'"), nil)
}
