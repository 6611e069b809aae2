package views

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/themes"
	"cairn/views/internal/widget"
)

// pickerRows is the most choices that a picker shows at once.
const pickerRows = 12

// Choice is one line of a picker. If its label starts with a slash, what the user types after the
// first space is not matched but given to Run.
type Choice struct {
	Label  string
	Detail string
	Run    func(argument string) tea.Cmd
}

type picker struct {
	theme       *themes.Theme
	title       string
	choices     []Choice
	labels      []string
	matches     []widget.Match
	field       *widget.Field
	list        widget.List
	width, rows int

	typed func(text string) (Choice, bool) // see [PickOrType]
}

// Pick returns a dialog in which typing narrows the choices by fuzzy matching, and enter runs one.
func Pick(theme *themes.Theme, title string, choices []Choice) Dialog {
	p := &picker{theme: theme, title: themes.Line(title), choices: choices, field: widget.NewField(theme, "› ", "type to narrow the list")}
	for _, choice := range choices {
		p.labels = append(p.labels, themes.Line(choice.Label))
	}
	p.field.Focus(true)
	p.matches = widget.Fuzzy("", p.labels)
	return p
}

// PickOrType is [Pick] with one more choice, shown first, which typed may make of the text in the field.
func PickOrType(theme *themes.Theme, title, placeholder string, choices []Choice, typed func(text string) (Choice, bool)) Dialog {
	p := Pick(theme, title, append(choices, Choice{})).(*picker)
	p.typed, p.field = typed, widget.NewField(theme, "› ", placeholder)
	p.field.Focus(true)
	p.narrow()
	return p
}

// narrow finds the choices that match the field.
func (p *picker) narrow() {
	pattern, _ := p.query()
	if p.typed == nil {
		p.matches = widget.Fuzzy(pattern, p.labels)
		return
	}
	last := len(p.choices) - 1
	p.matches = widget.Fuzzy(p.field.Value(), p.labels[:last])
	if choice, ok := p.typed(p.field.Value()); ok {
		p.choices[last], p.labels[last] = choice, themes.Line(choice.Label)
		p.matches = slices.Insert(p.matches, 0, widget.Match{Index: last})
	}
}

// listed returns the number of choices, without the one that is made of typed text.
func (p *picker) listed() int {
	if p.typed != nil {
		return len(p.choices) - 1
	}
	return len(p.choices)
}

func (p *picker) Resize(width, height int) {
	p.width, p.rows = min(width, maxDialogWidth), max(min(height-3, pickerRows, p.listed()), 1)
	p.list.Resize(len(p.matches), p.rows)
}

func (p *picker) query() (pattern, argument string) {
	if pattern = p.field.Value(); strings.HasPrefix(pattern, "/") {
		pattern, argument, _ = strings.Cut(pattern, " ")
	}
	return pattern, strings.TrimSpace(argument)
}

func (p *picker) Key(msg tea.KeyMsg) (tea.Cmd, bool) {
	switch {
	case msg.Type == tea.KeyEsc:
		return nil, true
	case msg.Type == tea.KeyEnter && len(p.matches) > 0:
		_, argument := p.query()
		return p.choices[p.matches[p.list.Index()].Index].Run(argument), true
	case widget.MovesList(msg):
		p.list.Move(msg)
	case p.field.Edit(msg):
		p.narrow()
		p.list.Resize(len(p.matches), p.rows)
		p.list.Select(0)
	}
	return nil, false
}

func (p *picker) Takes() Input { return Text }

func (p *picker) Box() []string {
	rows := p.list.Lines(func(i int, selected bool) []string {
		match := p.matches[i]
		label := widget.Highlight(p.labels[match.Index], match.Ranges, p.theme.Match)
		detail := widget.Cut(themes.Line(p.choices[match.Index].Detail), max(p.width-7-widget.Width(label), p.width/4))
		return []string{widget.Row(p.theme, selected, label, p.theme.Muted.Render(detail), p.width-3)}
	})
	if len(rows) == 0 {
		rows = []string{p.theme.Muted.Render("  Nothing matches.")}
	}
	return widget.Box(p.theme, widget.Pane{
		Title: p.title,
		Note:  fmt.Sprintf("%d of %d", len(p.matches), max(p.listed(), len(p.matches))),
		Lines: append([]string{p.field.View(p.width - 3)}, widget.Block(rows, p.width-2, p.rows)...),
	}, p.width)
}

func (p *picker) Hints() []Action {
	return []Action{{Key: Key("move", "↑↓")}, {Key: Key("choose", "enter")}, {Key: Key("cancel", "esc")}}
}
