package widget

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/bubbles/textarea"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/rivo/uniseg"

	"cairn/themes"
)

// Editor edits a few paragraphs, with undo. It uses the keys of bubbles' textarea, but is not
// built on it: that rewrites tabs and drops characters, and an edit must change only what was typed.
type Editor struct {
	buffer
	undone, done []buffer
	selected     int  // how many bytes before the cursor the next edit replaces
	typing       bool // the last key added to a word, so the next letter joins its undo step

	theme         *themes.Theme
	width, height int
	rows          []row
	top           int
}

type buffer struct {
	text   string
	cursor int // a byte offset, between grapheme clusters
}

// NewEditor returns an editor with the cursor at the end of text.
func NewEditor(theme *themes.Theme, text string) *Editor {
	return &Editor{theme: theme, buffer: buffer{text, len(text)}}
}

// Value returns the text.
func (e *Editor) Value() string { return e.text }

// Select marks the text between two offsets, widened to whole characters, and puts the cursor after it.
// Typing or deleting replaces it, and any other key keeps it.
func (e *Editor) Select(from, to int) {
	start := 0
	for e.cursor = 0; e.cursor < min(to, len(e.text)); e.cursor = e.next() {
		if e.cursor <= from {
			start = e.cursor
		}
	}
	e.selected = e.cursor - start
	e.layout()
}

// Selecting reports whether any text is selected.
func (e *Editor) Selecting() bool { return e.selected > 0 }

// NewLine breaks the line at the cursor.
func (e *Editor) NewLine() { e.Edit(tea.KeyMsg{Type: tea.KeyEnter}) }

// Set replaces the text, as one step that can be undone.
func (e *Editor) Set(text string) {
	e.typing, e.selected = false, 0
	e.splice(0, len(e.text), text)
	e.layout()
}

// Undo undoes the last word or edit, and reports whether there was one.
func (e *Editor) Undo() bool { return e.swapHistory(&e.done, &e.undone) }

// Redo reverses the last [Editor.Undo], and reports whether there was one.
func (e *Editor) Redo() bool { return e.swapHistory(&e.undone, &e.done) }

func (e *Editor) swapHistory(from, to *[]buffer) bool {
	last := len(*from) - 1
	if last < 0 {
		return false
	}
	*to = append(*to, e.buffer)
	e.buffer, *from, e.typing, e.selected = (*from)[last], (*from)[:last], false, 0
	e.layout()
	return true
}

// Edit handles a key.
func (e *Editor) Edit(msg tea.KeyMsg) {
	defer e.layout()
	from := e.cursor - e.selected
	e.selected = 0
	if (msg.Type == tea.KeyRunes || msg.Type == tea.KeySpace) && !msg.Alt {
		typed := themes.Plain(string(msg.Runes))
		letter := len(msg.Runes) == 1
		e.typing = e.typing && letter
		e.splice(from, e.cursor, typed)
		e.typing = letter && typed != " "
		return
	}
	e.typing = false
	if key.Matches(msg, textarea.DefaultKeyMap.InsertNewline) {
		e.splice(e.cursor, e.cursor, "\n")
	} else if to, ok := e.deletionEnd(msg); ok {
		if from < e.cursor {
			to = from
		}
		e.splice(min(to, e.cursor), max(to, e.cursor), "")
	} else {
		e.cursor = e.motion(msg)
	}
}

func (e *Editor) splice(from, to int, text string) {
	if e.text[from:to] == text {
		return
	}
	if !e.typing {
		e.done = append(e.done, e.buffer)
	}
	e.buffer, e.undone = buffer{e.text[:from] + text + e.text[to:], from + len(text)}, nil
}

// deletionEnd returns the far end of what a key deletes, if it is one that deletes.
func (e *Editor) deletionEnd(msg tea.KeyMsg) (int, bool) {
	switch keys := textarea.DefaultKeyMap; {
	case key.Matches(msg, keys.DeleteCharacterBackward):
		return e.previous(), true
	case key.Matches(msg, keys.DeleteCharacterForward):
		return e.next(), true
	case key.Matches(msg, keys.DeleteWordBackward):
		return e.wordStart(), true
	case key.Matches(msg, keys.DeleteWordForward):
		return e.wordEnd(), true
	case key.Matches(msg, keys.DeleteBeforeCursor):
		return min(e.lineStart(), e.previous()), true
	case key.Matches(msg, keys.DeleteAfterCursor):
		return max(e.lineEnd(), e.next()), true
	default:
		return 0, false
	}
}

// motion returns where a key puts the cursor.
func (e *Editor) motion(msg tea.KeyMsg) int {
	switch keys := textarea.DefaultKeyMap; {
	case key.Matches(msg, keys.CharacterBackward):
		return e.previous()
	case key.Matches(msg, keys.CharacterForward):
		return e.next()
	case key.Matches(msg, keys.WordBackward), msg.Type == tea.KeyCtrlLeft:
		return e.wordStart()
	case key.Matches(msg, keys.WordForward), msg.Type == tea.KeyCtrlRight:
		return e.wordEnd()
	case key.Matches(msg, keys.LineStart):
		return e.lineStart()
	case key.Matches(msg, keys.LineEnd):
		return e.lineEnd()
	case key.Matches(msg, keys.InputBegin):
		return 0
	case key.Matches(msg, keys.InputEnd):
		return len(e.text)
	case MovesList(msg):
		return e.vertical(Step(msg, e.height))
	default:
		return e.cursor
	}
}

func (d buffer) lineStart() int { return strings.LastIndexByte(d.text[:d.cursor], '\n') + 1 }

func (d buffer) lineEnd() int {
	line, _, _ := strings.Cut(d.text[d.cursor:], "\n")
	return d.cursor + len(line)
}

func (d buffer) wordStart() int {
	before := strings.TrimRightFunc(d.text[:d.cursor], unicode.IsSpace)
	return len(strings.TrimRightFunc(before, inWord))
}

func (d buffer) wordEnd() int {
	after := strings.TrimLeftFunc(d.text[d.cursor:], unicode.IsSpace)
	return len(d.text) - len(strings.TrimLeftFunc(after, inWord))
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

func (d buffer) next() int {
	cluster, _, _, _ := uniseg.FirstGraphemeClusterInString(d.text[d.cursor:], -1)
	return d.cursor + len(cluster)
}

// previous walks from the start of the line, since clusters can only be told apart going forwards.
func (d buffer) previous() int {
	at := buffer{d.text, d.lineStart()}
	if at.cursor == d.cursor {
		return max(d.cursor-1, 0)
	}
	for at.next() < d.cursor {
		at.cursor = at.next()
	}
	return at.cursor
}
