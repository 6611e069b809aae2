package sessions_test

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
	"cairn/store/storetest"
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	check(t, err)
	check(t, w.Close())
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
		b := newBench(t)
		equal(t, name+" warnings", b.imported(text).Warnings, nil)
		equal(t, name, column(t, b.agent, "SELECT concat_ws(' ', started_at, timestamp, input_tokens) FROM sessions, messages"),
			[]string{"1741165200.0 1741165200.0 12"})
	}
	for text, code := range map[string]store.Code{
		gzipped(t, plain)[:60]: store.Damaged, "[" + plain: store.Damaged, "SQLite format 3\x00": store.BadArguments,
	} {
		_, err := newBench(t).Import(t.Context(), strings.NewReader(text), nil)
		refused(t, err, code)
	}
}

func TestAnOlderHermessTranscriptFileIsImported(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.imported(`{
  "session_id": "20250305_090000_abc123", "model": "small", "platform": "telegram",
  "session_start": "2025-03-05T09:00:00.123456", "last_updated": "2025-03-05T09:05:00", "tools": [{}],
  "messages": [{"role": "user", "content": "hello"}, {"role": "assistant", "content": "hi"}]
}`)
	equal(t, "texts", textsOf(b.show("20250305_090000_abc123", sessions.ShowOptions{})), []string{"hello", "hi"})
	equal(t, "row", column(t, b.agent, "SELECT concat_ws(' ', source, model, message_count) FROM sessions"), []string{"telegram small 2"})
}

func TestAnExportThatTheFirstReleaseWroteImportsWhole(t *testing.T) {
	t.Parallel()
	text, b := storetest.Read(t, "testdata/export-format-1.jsonl"), newBench(t)
	equal(t, "result", b.imported(text), sessions.Imported{Sessions: 2, Messages: 7, BadLines: []sessions.BadLine{}})
	got, want := exportedObjects(t, b.exported(exact)), exportedObjects(t, text)
	for _, objects := range []map[string]map[string]any{got, want} {
		for _, object := range objects {
			extra, _ := object["cairn"].(map[string]any)
			inactive, _ := extra["inactive_messages"].([]any)
			object["cairn"] = append([]any{}, inactive...)
		}
	}
	equal(t, "exported again", got, want)
}

func TestMessagesWhoseIDsAreTakenKeepTheirOrder(t *testing.T) {
	t.Parallel()
	source, b := compactedLineage(t), newBench(t)
	b.start(sessions.StartOptions{ID: "here"}, "first")
	b.imported(source.exported(exact))
	const query = "SELECT concat(session_id, content, active) FROM messages WHERE session_id != 'here' ORDER BY id"
	equal(t, "order", column(t, b.agent, query), column(t, source.agent, query))
}

func TestAnExportIsWhatItsNameSays(t *testing.T) {
	t.Parallel()
	b, dir := compactedLineage(t), t.TempDir()
	_, err := b.ExportFile(t.Context(), filepath.Join(dir, "out.csv"), exact)
	refused(t, err, store.BadArguments)
	path := filepath.Join(dir, "out.jsonl.gz")
	_, err = b.ExportFile(t.Context(), path, exact)
	check(t, err)
	equal(t, "gzipped", storetest.Read(t, path), gzipped(t, b.exported(exact)))
	check(t, b.VerifyExport(t.Context(), path, []string{"a", "b"}))
}

func TestACopyThatWouldLackTheLogFails(t *testing.T) {
	t.Parallel()
	if os.Geteuid() <= 0 {
		t.Skip("a folder cannot be made read-only here")
	}
	b, frozen := compactedLineage(t), newBench(t)
	for _, name := range []string{"state.db", "state.db-wal"} {
		storetest.Write(t, frozen.home.Path(name), storetest.Read(t, b.home.Path(name)))
	}
	check(t, os.Chmod(frozen.home.Dir, 0o500))
	t.Cleanup(func() { check(t, os.Chmod(frozen.home.Dir, 0o700)) })
	_, err := frozen.Export(t.Context(), &strings.Builder{}, exact)
	refused(t, err, store.Unavailable)
}
