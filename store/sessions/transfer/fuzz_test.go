package transfer_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/sessions/transfer"
	"cairn/store/storetest"
)

func FuzzAnyExportIsImportedOrItsLinesAreNamed(f *testing.F) {
	const head = `{"id":"a","source":"cli","started_at":1,`
	for _, seed := range []string{
		head + `"title":"T","parent_session_id":"a","messages":[{"role":"user","content":"hi\u0000","timestamp":2}]}`,
		"\ufeff" + head + `"messages":[{"role":"assistant","content":[{"type":"text","text":"x"}],"tool_calls":[{}]}]}` + "\r[]\r{",
		head + `"model_config":"{","messages":[null],"cairn":{"inactive_messages":[{"role":"tool"}]}}`,
		head + `"ended_at":1e308,"title":7,"messages":[{"role":"user","content":1,"timestamp":-1e308,"token_count":1.5}]}`,
		"[{\r",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		b := dbtest.New(t)
		done, err := transfer.Import(t.Context(), b.DB, strings.NewReader(text), nil)
		if err != nil {
			if !store.Is(err, store.Damaged) || len(done.BadLines) == 0 && store.Explain(err).Hint == "" { // a list has no lines to name
				t.Fatal(err)
			}
			return
		}
		if again := b.MustImport(text); again.Sessions != 0 {
			t.Fatalf("a second import added %+v", again)
		}
		if done.Sessions == 0 {
			return
		}
		if back := b.MustImport(
			b.MustExport(transfer.ExportOptions{}),
		); back.Sessions != 0 || back.Skipped != done.Sessions ||
			back.Err() != nil {
			t.Fatalf("imported %+v, but its export gives %+v", done, back)
		}
	})
}

func TestAnExportWithAnEndlessLineIsRefused(t *testing.T) {
	dbtest.Slow(t)
	b := dbtest.New(t)
	path := b.Home.Path("huge.jsonl")
	storetest.Write(t, path, strings.Repeat("x", 1000))
	dbtest.Check(t, os.Truncate(path, 513<<20))
	if _, err := transfer.ImportFile(
		t.Context(),
		b.DB,
		path,
		nil,
	); !store.Is(err, store.TooLong) ||
		!strings.Contains(err.Error(), "512 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestALinePastALimitIsNamed(t *testing.T) {
	dbtest.Slow(t)
	var keys strings.Builder
	for i := range 200 {
		fmt.Fprintf(&keys, `,"k%d":1`, i)
	}
	for limit, message := range map[string]string{
		"200 different keys": `{"role":"user"` + keys.String() + "}",
		"10,000 deep":        strings.Repeat("[", 10_001),
	} {
		_, err := transfer.Import(
			t.Context(),
			dbtest.New(t).DB,
			strings.NewReader(`{"id":"a","source":"cli","started_at":1,"messages":[`+message+"]}"),
			nil,
		)
		if err == nil || !strings.Contains(err.Error(), limit) {
			t.Errorf("%s: %v", limit, err)
		}
	}
}
