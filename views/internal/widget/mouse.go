package widget

import (
	"regexp"
	"strconv"

	tea "github.com/charmbracelet/bubbletea"
)

// No view handles the mouse. Whatever draws a row, a pane or an option puts an invisible mark before it, the root looks up the
// mark under the pointer with [TargetAt], and the view gets a movement key that [Step] and [Scroll] understand.
//
// A mark is a text attribute that no terminal defines, so code that measures or cuts styled text already keeps it.

// Zone is a kind of thing that the pointer can be over.
type Zone int

// The zones.
const (
	NoZone Zone = iota
	ListZone
	PreviewZone
	RowZone
	OptionZone
	MenuZone // an option on a line of its own
)

// Target is what lies under the pointer.
type Target struct {
	Zone Zone
	Step int // for a row or an option, how far it is from the selected one
}

// A target is coded as one number, in a mark and in a key. No key or attribute has a number in this range.
const (
	firstCode = 20000
	zoneCodes = 2000
	maxStep   = zoneCodes/2 - 1
)

var markPattern = regexp.MustCompile(`\x1b\[([23]\d{4})m`)

func (t Target) code() int {
	return firstCode + int(t.Zone)*zoneCodes + maxStep + max(min(t.Step, maxStep), -maxStep)
}

func decode(code int) Target {
	if code -= firstCode; code < 0 {
		return Target{}
	}
	return Target{Zone(code / zoneCodes), code%zoneCodes - maxStep}
}

func (t Target) mark() string { return "\x1b[" + strconv.Itoa(t.code()) + "m" }

// Key returns the key that moves the cursor by t.Step rows or, in the preview, scrolls by as many lines.
// It has no name and no text, so it matches no action and types nothing.
func (t Target) Key() tea.KeyMsg { return tea.KeyMsg{Type: tea.KeyType(t.code())} }

// OnList reports whether a key is a click or a turn of the wheel on the list, which takes the focus from the preview.
func OnList(msg tea.KeyMsg) bool {
	zone := decode(int(msg.Type)).Zone
	return zone == ListZone || zone == RowZone
}

// Clickable marks the lines of a row that is step rows below the cursor, or above it if step is negative.
// [List.Lines] does so already.
func Clickable(step int, lines []string) []string { return Indent(Target{RowZone, step}.mark(), lines) }

// OptionAt marks a line of a menu that is step options after the selected one. A click on it presses [ or ] that often.
func OptionAt(step int, line string) string {
	return Target{MenuZone, step}.mark() + line + Target{}.mark()
}

// TargetAt returns what is drawn at column x of a line.
func TargetAt(line string, x int) Target {
	var target Target
	options, selected := 0, 0
	for _, at := range markPattern.FindAllStringSubmatchIndex(line, -1) {
		code, _ := strconv.Atoi(line[at[2]:at[3]]) // five digits
		marked := decode(code)
		if marked.Zone == OptionZone { // its mark says only whether it is selected
			if options++; marked.Step == 0 {
				selected = options
			}
			marked.Step = options
		}
		if Width(line[:at[0]]) <= x {
			target = marked
		}
	}
	if target.Zone == OptionZone {
		target.Step -= selected
	}
	return target
}

// Unmark removes the marks from a screen.
func Unmark(screen string) string { return markPattern.ReplaceAllLiteralString(screen, "") }
