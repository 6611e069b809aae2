package widget

import (
	"math"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"cairn/themes"
)

// Far is a step that reaches the end of any list or text.
const Far = math.MaxInt32

// Step returns how far a key moves, given the height of a page, or 0 if it is not a key that moves.
func Step(msg tea.KeyMsg, page int) int {
	switch {
	case key.Matches(msg, keyUp):
		return -1
	case key.Matches(msg, keyDown):
		return 1
	case key.Matches(msg, keyPageUp):
		return -max(page-1, 1)
	case key.Matches(msg, keyPageDown):
		return max(page-1, 1)
	case key.Matches(msg, keyFirst):
		return -Far
	case key.Matches(msg, keyLast):
		return Far
	default:
		return decode(int(msg.Type)).Step
	}
}

// List is a cursor and a scroll position over items that the caller keeps and draws.
type List struct {
	count, rows int
	index, top  int
}

// Resize sets the number of items, and how many are visible at once.
func (l *List) Resize(count, rows int) {
	l.count, l.rows = count, max(rows, 1)
	l.Select(l.index)
}

// Index returns the item under the cursor, which is 0 in an empty list.
func (l *List) Index() int { return l.index }

// Select moves the cursor to the item nearest to index, and keeps its neighbours in view.
func (l *List) Select(index int) {
	l.index = max(min(index, l.count-1), 0)
	margin := min(1, (l.rows-1)/2)
	l.top = max(min(l.top, l.index-margin), l.index+margin+1-l.rows)
	l.top = max(min(l.top, l.count-l.rows), 0)
}

// SelectFound is [List.Select] for the result of a search. If index is negative, the cursor stays and it reports false.
func (l *List) SelectFound(index int) bool {
	if index >= 0 {
		l.Select(index)
	}
	return index >= 0
}

// Move handles a key, and reports whether the cursor moved.
func (l *List) Move(msg tea.KeyMsg) bool {
	before := l.index
	l.Select(before + Step(msg, l.rows))
	return l.index != before
}

// Lines calls draw for each visible item, and joins what it returns.
func (l *List) Lines(draw func(index int, selected bool) []string) []string {
	var lines []string
	for i := l.top; i < min(l.top+l.rows, l.count); i++ {
		lines = append(lines, Clickable(i-l.index, draw(i, i == l.index))...)
	}
	return lines
}

// Row draws a list row of width cells: the cursor, a label, and a detail on the right. The label
// may be styled; on the selected row, its unstyled parts take the selection's style.
func Row(theme *themes.Theme, selected bool, label, detail string, width int) string {
	cursor := "  "
	if selected {
		cursor = theme.Selected.Render("> ")
		s, codes := parse(label), styleCodes(theme.Selected)
		for i := range s.runs {
			if s.runs[i].codes == "" {
				s.runs[i].codes = codes
			}
		}
		label = s.slice(0, len(s.text))
	}
	return cursor + Spread(label, detail, width-2)
}

// Option draws one label in a row of alternatives, in brackets if it is the selected one.
// A click on it presses [ or ] until it is.
func Option(theme *themes.Theme, label string, selected bool) string {
	if selected {
		return Target{OptionZone, 0}.mark() + theme.Selected.Render("["+label+"]") + Target{}.mark()
	}
	return Target{OptionZone, 1}.mark() + theme.Muted.Render(" "+label+" ") + Target{}.mark()
}

// The keys that move about in every list and pager.
var (
	keyUp       = binding("↑ k", "Move up", "up", "k", "ctrl+p")
	keyDown     = binding("↓ j", "Move down", "down", "j", "ctrl+n")
	keyPageUp   = binding("pgup", "Move a page up", "pgup")
	keyPageDown = binding("pgdown", "Move a page down", "pgdown")
	keyFirst    = binding("g", "Go to the top", "g", "home")
	keyLast     = binding("G", "Go to the end", "G", "end")
	keyHalfUp   = binding("ctrl+u", "Scroll the preview up", "ctrl+u")
	keyHalfDown = binding("ctrl+d", "Scroll the preview down", "ctrl+d")
)

// Movement lists the keys that [List] and [Pager] handle, for the help.
func Movement() []key.Binding {
	return []key.Binding{keyUp, keyDown, keyPageUp, keyPageDown, keyFirst, keyLast, keyHalfUp, keyHalfDown}
}

func binding(label, help string, keys ...string) key.Binding {
	return key.NewBinding(key.WithKeys(keys...), key.WithHelp(label, help))
}
