package widget

import (
	"strings"
	"testing"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"pgregory.net/rapid"

	"cairn/store/storetest"
)

func editorOn(text string) *Editor {
	e := NewEditor(dark, text)
	e.Resize(12, 3)
	return e
}

func (e *Editor) press(kinds ...tea.KeyType) {
	for _, kind := range kinds {
		e.Edit(tea.KeyMsg{Type: kind})
	}
}

func (e *Editor) write(text string) {
	for _, r := range text {
		e.Edit(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}})
	}
}

func wantValue(t *testing.T, e *Editor, want string) {
	t.Helper()
	if got := e.Value(); got != want {
		t.Errorf("the text is %q, want %q", got, want)
	}
}

func TestAnEditChangesOnlyWhatWasTyped(t *testing.T) {
	e := editorOn("a\tb \ufffd \x1b")
	e.write("!")
	wantValue(t, e, "a\tb \ufffd \x1b!")
}

func TestBackspaceTakesAWholeEmoji(t *testing.T) {
	e := editorOn("go 🧑\u200d🚀")
	e.press(tea.KeyBackspace)
	wantValue(t, e, "go ")
}

func TestAPasteKeepsItsLines(t *testing.T) {
	e := editorOn("")
	e.Edit(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("one\r\ntwo\rthree"), Paste: true})
	wantValue(t, e, "one\ntwo\nthree")
}

func TestUndoGoesAWordAtATime(t *testing.T) {
	e := editorOn("")
	e.write("one two")
	e.press(tea.KeyCtrlU)
	for _, want := range []string{"one two", "one ", ""} {
		e.Undo()
		wantValue(t, e, want)
	}
	e.Redo()
	e.write("2")
	if e.Redo() {
		t.Error("typing did not end the redo history")
	}
	wantValue(t, e, "one 2")
}

func TestUpAndDownKeepTheColumnAcrossWrappedRows(t *testing.T) {
	e := editorOn("北京上海 wrapped")
	e.press(tea.KeyLeft, tea.KeyLeft, tea.KeyLeft, tea.KeyUp)
	e.write("^")
	wantValue(t, e, "北京^上海 wrapped")
}

func TestAnyKeysFitAndUndoToTheStart(t *testing.T) {
	piece := rapid.SampledFrom([]string{"word", " ", "  ", "\n", "\t", "北", "🧑\u200d🚀", "\u0301", "\x1b", "\u009b", "\u202e"})
	kind := rapid.SampledFrom([]tea.KeyType{
		tea.KeyLeft, tea.KeyRight, tea.KeyUp, tea.KeyDown, tea.KeyPgUp, tea.KeyHome, tea.KeyEnd, tea.KeyBackspace,
		tea.KeyDelete, tea.KeyCtrlW, tea.KeyCtrlK, tea.KeyCtrlU, tea.KeyCtrlLeft, tea.KeyEnter, tea.KeyRunes,
	})
	storetest.Property(t, func(t *rapid.T) {
		start := strings.Join(rapid.SliceOf(piece).Draw(t, "text"), "")
		e := editorOn(start)
		for _, k := range rapid.SliceOfN(kind, 10, 40).Draw(t, "keys") {
			e.Edit(tea.KeyMsg{Type: k, Runes: []rune(piece.Draw(t, "typed"))})
			for _, line := range e.Lines() {
				if Width(line) > 12 || strings.ContainsFunc(parse(line).text, unicode.IsControl) {
					t.Fatalf("drew %q", line)
				}
			}
		}
		for e.Undo() {
			e.Lines()
		}
		if e.Value() != start {
			t.Fatalf("undo ended at %q, want %q", e.Value(), start)
		}
	})
}

func TestTypingReplacesASelectionOfWholeCharacters(t *testing.T) {
	const text = "a cafe\u0301 here"
	e := NewEditor(dark, text)
	e.Select(2, 6) // ends before the accent
	e.Edit(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("bar")})
	if got := e.Value(); got != "a bar here" || e.Selecting() {
		t.Errorf("the text is %q, and selecting is %v", got, e.Selecting())
	}
	if e.Undo(); e.Value() != text {
		t.Errorf("after undo, the text is %q", e.Value())
	}
}
