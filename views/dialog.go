package views

import (
	"math"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/themes"
	"cairn/views/internal/widget"
)

// maxDialogWidth keeps a dialog's lines short enough to read at a glance.
const maxDialogWidth = 84

// Dialog is a box over the active tab that takes every key until it closes. Send one to open it.
type Dialog interface {
	// Resize gives the most room that the box may take. It is called before the first Box.
	Resize(width, height int)
	// Key handles a key press, and reports whether the dialog is finished.
	Key(tea.KeyMsg) (cmd tea.Cmd, closed bool)
	// Box returns the lines of the box, all of one width.
	Box() []string
	// Hints describes its keys, for the footer.
	Hints() []Action
	// Takes returns the kind of input, which decides whether keys typed before the dialog opened reach it.
	Takes() Input
}

// Input is the kind of keys that a [Dialog] takes.
type Input int

// The kinds of input.
const (
	Answer Input = iota // a key makes a decision, so keys typed before the dialog was drawn are dropped
	Text                // keys are typed into a field
	Browse              // keys only scroll or close it
)

// question is a dialog with scrollable text and a set of answers.
type question struct {
	theme   *themes.Theme
	title   string
	body    func(widget.Renderer) []string
	answers []Action
	pager   widget.Pager
	width   int
}

// Ask returns a dialog that shows the lines that body draws, and closes on the key of
// one of the answers, or on esc, which does nothing. An answer's Run may be nil.
func Ask(theme *themes.Theme, title string, body func(widget.Renderer) []string, answers ...Action) Dialog {
	leave := "cancel"
	if len(answers) == 0 {
		leave = "close"
	}
	answers = append(answers, Action{Key: Key(leave, "esc", "n", "q", "enter", "?")})
	return &question{theme: theme, title: themes.Line(title), body: body, answers: answers}
}

// Confirm returns a dialog in which y does what verb says, and the default is to do nothing.
func Confirm(theme *themes.Theme, title, text, verb string, run func() tea.Cmd) Dialog {
	return AskText(theme, title, text, Action{Key: Key(verb, "y", "Y"), Run: run})
}

// AskText is [Ask] with plain text as the body.
func AskText(theme *themes.Theme, title, text string, answers ...Action) Dialog {
	return Ask(theme, title, func(r widget.Renderer) []string { return r.Text(text) }, answers...)
}

// ShowWarnings opens a dialog that lists warnings.
func ShowWarnings(theme *themes.Theme, title string, warnings []string) tea.Cmd {
	return Send(Ask(theme, title, func(r widget.Renderer) []string { return r.Notes("!", theme.Warning, warnings...) }))
}

func (q *question) Resize(width, height int) {
	q.width = min(width, maxDialogWidth)
	q.pager.Set(widget.Indent(" ", q.body(widget.Renderer{Theme: q.theme, Width: q.width - 4})), height-3-len(q.answerLines()))
}

// answerLines draws the answers on as many lines as they need, since no other place lists them.
func (q *question) answerLines() []string {
	var lines []string
	for rest := q.answers; len(rest) > 0; {
		n := len(rest)
		for n > 1 && widget.Width(Hints(q.theme, rest[:n], math.MaxInt)) > q.width-4 {
			n--
		}
		lines, rest = append(lines, " "+Hints(q.theme, rest[:n], q.width-4)), rest[n:]
	}
	return lines
}

func (q *question) Key(msg tea.KeyMsg) (tea.Cmd, bool) {
	answer, ok := Find(q.answers, msg)
	switch {
	case !ok:
		q.pager.Move(msg, true)
		return nil, false
	case answer.Run == nil:
		return nil, true
	default:
		return answer.Do(), answer.Why == ""
	}
}

func (q *question) Takes() Input {
	if len(q.answers) == 1 { // only the key that closes it
		return Browse
	}
	return Answer
}

func (q *question) Box() []string {
	pane := q.pager.Pane(q.title)
	pane.Lines = append(append(pane.Lines, ""), q.answerLines()...)
	return widget.Box(q.theme, pane, q.width)
}

func (q *question) Hints() []Action {
	if q.pager.Pane("").Note == "" {
		return nil
	}
	return []Action{{Key: Key("scroll", "↑↓")}}
}

// prompt asks for one line of text.
type prompt struct {
	theme  *themes.Theme
	title  string
	field  *widget.Field
	submit func(string) tea.Cmd
	width  int

	initial string
	secret  bool
}

// Prompt returns a dialog that asks for a line of text, starting from value.
func Prompt(theme *themes.Theme, title, placeholder, value string, submit func(string) tea.Cmd) Dialog {
	field := widget.NewField(theme, "› ", placeholder)
	field.Focus(true)
	field.Set(value)
	return &prompt{theme: theme, title: themes.Line(title), field: field, submit: submit, initial: field.Value()}
}

// SecretPrompt is a [Prompt] whose text is never saved to a file after a crash.
func SecretPrompt(theme *themes.Theme, title, placeholder, value string, submit func(string) tea.Cmd) Dialog {
	p := Prompt(theme, title, placeholder, value, submit).(*prompt)
	p.secret = true
	return p
}

func (p *prompt) Takes() Input { return Text }

// Unsaved implements [Drafter].
func (p *prompt) Unsaved() bool { return !p.secret && p.Draft() != "" && p.Draft() != p.initial }

func (p *prompt) Draft() string { return p.field.Value() }

func (p *prompt) Resize(width, _ int) { p.width = min(width, maxDialogWidth) }

func (p *prompt) Key(msg tea.KeyMsg) (tea.Cmd, bool) {
	if msg.Type == tea.KeyEnter {
		return p.submit(strings.TrimSpace(p.field.Value())), true
	}
	p.field.Edit(msg)
	return nil, msg.Type == tea.KeyEsc
}

func (p *prompt) Box() []string {
	return widget.Box(p.theme, widget.Pane{Title: p.title, Lines: []string{" " + p.field.View(p.width-4)}}, p.width)
}

func (p *prompt) Hints() []Action {
	return []Action{{Key: Key("accept", "enter")}, {Key: Key("cancel", "esc")}}
}
