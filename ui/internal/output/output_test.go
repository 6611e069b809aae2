package output

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"cairn/store"
)

const hostile = "a\x1b[2J\x1b]0;title\x07\u009b31m\u202eb"

type result struct {
	Text     string   `json:"text"`
	Warnings []string `json:"warnings,omitempty"`
	Count    int      `json:"count"`
}

func printer(asJSON bool) (p *Printer, stdout, stderr *strings.Builder) {
	stdout, stderr = new(strings.Builder), new(strings.Builder)
	return &Printer{In: strings.NewReader("y\n"), Out: stdout, Err: stderr, JSON: asJSON}, stdout, stderr
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWarningsFromEverySourceAreGivenOnce(t *testing.T) {
	for asJSON, want := range map[bool][2]string{
		true:  {`{"text":"<b>","count":2,"warnings":["command","store","config"]}` + "\n", ""},
		false: {"Done.\n", "A note.\nwarning: command\nwarning: store\nwarning: config\n"},
	} {
		p, stdout, stderr := printer(asJSON)
		p.Warnings = func() []string { return []string{"config", "store"} }
		p.Warn("command")
		p.Notef("A note.")
		check(t, p.Result(result{"<b>", []string{"store"}, 2}, "Done."))
		if got := [2]string{stdout.String(), stderr.String()}; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFailureAfterTheResultIsNotASecondObject(t *testing.T) {
	p, stdout, stderr := printer(true)
	check(t, p.Result(struct{}{}, ""))
	p.Fail(store.Errorf(store.Busy, "busy").Hintf("wait"))
	if stdout.String() != "{}\n" || stderr.String() != "cairn: busy\nhint: wait\n" {
		t.Errorf("stdout %q, stderr %q", stdout, stderr)
	}
}

func TestAResultMustBeAnObject(t *testing.T) {
	if p, stdout, _ := printer(true); p.Result([]int{1}, "") == nil || stdout.Len() > 0 {
		t.Errorf("a list was printed: %q", stdout)
	}
}

func TestNoStoredControlCodeIsPrinted(t *testing.T) {
	for _, asJSON := range []bool{false, true} {
		p, stdout, stderr := printer(asJSON)
		p.Warn(hostile)
		p.Notef("%s", hostile)
		p.Fail(store.Errorf(store.Damaged, "%s", hostile).Hintf("%s", hostile))
		check(t, p.Text(result{Text: hostile}, func(w io.Writer) { fmt.Fprint(w, hostile) }))
		check(t, p.Table(result{}, Table{Columns: []Column{{Name: "TEXT"}}, Rows: [][]string{{hostile}}}))
		check(t, p.Styled(result{}, func() string { return "\x1b[1mbold\x1b[0m" }))
		all := stdout.String() + stderr.String()
		if strings.ContainsFunc(all, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == '\u202e' }) {
			t.Errorf("printed %q", all)
		}
	}
}

func TestJSONKeepsStoredTextExactly(t *testing.T) {
	p, stdout, _ := printer(true)
	check(t, p.Result(result{Text: hostile}, ""))
	var got result
	check(t, json.Unmarshal([]byte(stdout.String()), &got))
	if got.Text != hostile {
		t.Errorf("got %q", got.Text)
	}
}

func TestATableIsAlignedByCellsAndCutOnlyToFit(t *testing.T) {
	table := Table{
		Columns: []Column{{Name: "ID", Whole: true}, {Name: "TITLE"}, {Name: "N", Right: true}},
		Rows:    [][]string{{"0123456789", "北京的天气很好", "7"}, {"b", "two\nlines", "120"}},
	}
	for limit, want := range map[int]string{
		0:  "ID          TITLE             N\n0123456789  北京的天气很好    7\nb           two lines       120\n",
		27: "ID          TITLE         N\n0123456789  北京的天…     7\nb           two lines   120\n",
		22: "ID          TITLE\n0123456789  北京的天…\nb           two lines\n",
	} {
		if got := table.render(limit); got != want {
			t.Errorf("in %d cells:\n%s\nwant:\n%s", limit, got, want)
		}
	}
	for limit := 10; limit < 40; limit++ {
		for line := range strings.Lines(table.render(limit)) {
			if ansi.StringWidth(line) > limit {
				t.Errorf("%q is wider than %d", line, limit)
			}
		}
	}
}

func TestAnInterruptEndsTheWaitForInput(t *testing.T) {
	silent, w := io.Pipe()
	defer w.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	input := (&Printer{In: silent}).Input(ctx)
	interrupt()
	if _, err := io.ReadAll(input); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAPipeCannotConfirm(t *testing.T) {
	p, _, _ := printer(false)
	if err := p.Confirm(t.Context(), "Delete it?"); !store.Is(err, store.BadArguments) {
		t.Errorf("without --yes: %v", err)
	}
	p.Yes = true
	check(t, p.Confirm(t.Context(), "Delete it?"))
}
