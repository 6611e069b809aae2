package transcript_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cairn/store/storetest"
	"cairn/store/transcript"
)

func TestLinesResumeAndWaitForAWholeLine(t *testing.T) {
	long := strings.Repeat("x", 600<<10)
	text := "\ufeff{a}\r\n\n{skip" + long + "}\n\x00\x00{" + long + "}\n{b}\n{half"
	path := filepath.Join(t.TempDir(), "a.jsonl")
	for _, cut := range []int{0, 3, 8, 9, 300 << 10, 900 << 10, len(text) - 6, len(text) - 1} {
		var got []string
		lines := transcript.Lines{
			Skip: func(head []byte) bool { return strings.HasPrefix(string(head), "{skip") },
			Each: func(line []byte, offset int64) error {
				if got = append(got, string(line)); offset > 0 && text[offset-1] != '\n' {
					t.Errorf("no line starts at %d", offset)
				}
				return nil
			},
		}
		var at transcript.Position
		for _, end := range []int{cut, len(text)} {
			storetest.Write(t, path, text[:end])
			var err error
			if at, err = lines.ReadFile(t.Context(), path, at); err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(got, []string{"{a}", "{" + long + "}", "{b}"}) || text[at.Offset:] != "{half" {
			t.Errorf("cut at %d: got %.20q, up to %d", cut, got, at.Offset)
		}
	}
}

func TestLinesNoticeARewrite(t *testing.T) {
	filler := strings.Repeat("{filler}\n", 5000)
	before := "{first}\n" + filler + "{middle}\n" + filler + "{last}\n"
	for name, after := range map[string]string{
		"shortened":       strings.TrimSuffix(before, "{last}\n"),
		"first changed":   strings.Replace(before, "first", "FIRST", 1) + "{more}\n",
		"line taken out":  strings.Replace(before, "{middle}\n", "", 1) + "{more}\n{more}\n",
		"edited in place": strings.Replace(before, "middle", "MIDDLE", 1),
	} {
		path := filepath.Join(t.TempDir(), "a.jsonl")
		storetest.Write(t, path, before)
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
		at, err := transcript.Lines{Each: func([]byte, int64) error { return nil }}.ReadFile(t.Context(), path, transcript.Position{})
		if err != nil {
			t.Fatal(err)
		}
		storetest.Write(t, path, after)
		none := transcript.Lines{Each: func([]byte, int64) error { return errors.New("a line was passed on") }}
		if _, err := none.ReadFile(t.Context(), path, at); !errors.Is(err, transcript.ErrRewritten) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLinesRefuseUTF16(t *testing.T) {
	lines := transcript.Lines{Each: func([]byte, int64) error { return nil }}
	if _, err := lines.Read(t.Context(), strings.NewReader("\xff\xfe{\x00}\x00\n\x00"), 0); !strings.Contains(fmt.Sprint(err), "UTF-16") {
		t.Errorf("got %v", err)
	}
}

// FuzzValue checks that no input panics, and that the fields of a valid object are those that encoding/json finds.
func FuzzValue(f *testing.F) {
	for _, seed := range []string{
		`{"a":"x\\","b":"q\"}","c":[1,{"a":"]"}],"d":null,"e":-12}`, `{ "a" : "\ud83d\ude80 \ud83d" , "b" : true }`, `{"a":"cut`, `{"a":1`, `[{]`,
		"{\"a\":\"\xff\\n\"}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got := map[string]transcript.Value{}
		for name, value := range transcript.Value(data).Fields() {
			var decoded string
			_ = json.Unmarshal([]byte(`"`+string(name)+`"`), &decoded) // it is compared only if all of data is valid
			got[decoded] = value
			for item := range value.Items() {
				_ = item.Text()
			}
		}
		var want map[string]json.RawMessage
		if json.Unmarshal(data, &want) != nil || data[0] != '{' {
			return
		}
		for name, raw := range want {
			var text string
			_ = json.Unmarshal(raw, &text) // another type reads as empty
			if string(got[name]) != string(raw) || got[name].Text() != text {
				t.Errorf("%q: got %s, which reads %q; want %s", name, got[name], got[name].Text(), raw)
			}
		}
	})
}
