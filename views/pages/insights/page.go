// Package insights draws what the agent did and consumed in a period, as a page of the interface and
// as a report for the command line.
package insights

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/sessions"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// periods are the lengths, in days, that the keys step through.
var periods = []int{1, 7, 30, 90, 365, 3650}

type page struct {
	env   views.Env
	db    *sessions.DB
	frame widget.Frame
	pager widget.Pager

	period  sessions.Period
	measure measure
	all     bool            // the lists are not cut to their leaders
	sources map[string]bool // every source seen so far, to choose from

	shown    *sessions.Insights // nil until the first reading
	cancel   context.CancelFunc // of the reading under way, or nil
	readings int                // numbers each reading, so that a late one loses
	outdated bool               // the store changed during the reading
}

type reading struct {
	page     *page
	number   int
	insights sessions.Insights
	err      error
}

// New returns the page, on the last 30 days.
func New(env views.Env) views.View {
	return &page{
		env: env, db: env.Sessions, frame: widget.Frame{Theme: env.Theme, Solo: true, Inside: true},
		period: sessions.Period{Days: 30}, sources: map[string]bool{},
	}
}

func (p *page) Init() tea.Cmd { return p.read() }

func (p *page) Typing() bool { return false }

func (p *page) Resize(width, height int) tea.Cmd {
	p.frame.Width, p.frame.Height = width, height
	p.layout()
	return nil
}

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.pager.Move(msg, true)
	case views.Changed:
		if msg.Tab != views.Sessions {
			return nil
		}
		if p.cancel == nil {
			return p.read()
		}
		p.outdated = true // starting over each time would never finish beside a busy agent
	case reading:
		if msg.page == p && msg.number == p.readings {
			return p.received(msg)
		}
	}
	return nil
}

// read starts a reading, and supersedes the one under way.
func (p *page) read() tea.Cmd {
	if p.cancel != nil {
		p.cancel()
	}
	ctx, cancel := context.WithCancel(p.env.Ctx)
	p.cancel, p.outdated, p.readings, p.period.Now = cancel, false, p.readings+1, p.env.Now()
	db, period, number := p.db, p.period, p.readings
	return func() tea.Msg {
		defer cancel()
		in, err := db.Insights(ctx, period)
		return reading{p, number, in, err}
	}
}

func (p *page) received(r reading) tea.Cmd {
	p.cancel = nil
	if r.err != nil {
		return views.Fail(r.err)
	}
	p.shown = &r.insights
	for _, s := range r.insights.BySource {
		p.sources[s.Source] = true
	}
	p.layout()
	if p.outdated {
		return p.read()
	}
	return nil
}

func (p *page) layout() {
	if p.shown == nil {
		return
	}
	rows := p.frame.Rows()
	r := report{
		theme: p.env.Theme, in: *p.shown, zone: p.period.Now.Location(), width: p.frame.PreviewWidth(),
		chartRows: min(max(rows/3-2, 3), 10), measure: p.measure, leaders: max((rows-22)/2, 5),
	}
	if p.all {
		r.leaders = widget.Far
	}
	if r.in.Sessions > 0 {
		p.pager.Set(r.lines(), rows)
		return
	}
	text := Nothing(r.in)
	if r.in.Days < slices.Max(periods) {
		text += " Press ] for a longer period."
	}
	lines := append([]string{""}, p.frame.Renderer().Styled(text, p.env.Theme.Muted)...)
	p.pager.Set(lines, rows)
}

func (p *page) View() string {
	title := "Insights"
	if p.shown != nil {
		title = heading(*p.shown, p.period.Now.Location())
	}
	return p.frame.View(p.state(), widget.Pane{}, p.pager.Pane(title))
}

// state draws the periods with the chosen one marked, and whether its figures are still to come.
func (p *page) state() string {
	theme := p.env.Theme
	var line strings.Builder
	line.WriteString(theme.Strong.Render(" Insights "))
	for _, days := range periods {
		label := strconv.Itoa(days) + "d"
		if days%365 == 0 {
			label = strconv.Itoa(days/365) + "y"
		}
		if days == p.period.Days {
			line.WriteString(theme.Selected.Render("[" + label + "]"))
		} else {
			line.WriteString(theme.Muted.Render(" " + label + " "))
		}
	}
	note := ""
	if p.cancel != nil && (p.shown == nil || p.shown.Days != p.period.Days || p.shown.Source != p.period.Source) {
		note = theme.Muted.Render("counting… ")
	}
	return views.Bar(line.String(), note, p.frame.Width)
}

func (p *page) Actions() []views.Action {
	at := slices.Index(periods, p.period.Days)
	step := func(by int) func() tea.Cmd {
		return func() tea.Cmd {
			p.period.Days = periods[at+by]
			return p.read()
		}
	}
	redraw := func(change func()) func() tea.Cmd {
		return func() tea.Cmd {
			change()
			p.layout()
			return nil
		}
	}
	next, extent := (p.measure+1)%measures, "all rows"
	if p.all {
		extent = "top rows"
	}
	return []views.Action{
		views.Back(p),
		views.Action{Key: views.Key("shorter", "["), Title: "Show a shorter period", Run: step(-1)}.
			Unless(at == 0, "This is the shortest period"),
		views.Action{Key: views.Key("longer", "]"), Title: "Show a longer period", Run: step(1)}.
			Unless(at == len(periods)-1, "This is the longest period"),
		{Key: views.Key("chart "+next.String(), "m"), Title: "Chart messages, tokens or sessions", Run: redraw(func() { p.measure = next })},
		{Key: views.Key("source", "s"), Title: "Count one source only", Run: p.pickSource},
		{Key: views.Key(extent, "a"), Title: "Show every row, or only the largest", Run: redraw(func() { p.all = !p.all })},
	}
}

func (p *page) pickSource() tea.Cmd {
	var choices []views.Choice
	for _, source := range append([]string{""}, slices.Sorted(maps.Keys(p.sources))...) {
		choices = append(choices, views.Choice{Label: cmp.Or(themes.Line(source), "every source"), Run: func(string) tea.Cmd {
			p.period.Source = source
			return p.read()
		}})
	}
	return views.Send(views.Pick(p.env.Theme, "Source", choices))
}
