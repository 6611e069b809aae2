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

	"cairn/store/sessions/insights"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// periods are the lengths, in days, that the keys step through.
var periods = []int{1, 7, 30, 90, 365, 3650}

type page struct {
	widget.Browser
	env views.Env

	period  insights.Period
	metric  metric
	all     bool            // the lists show every row
	sources map[string]bool // every source seen so far, to choose from

	request views.Latest[insights.Report]
	shown   *insights.Report // nil until the first reply
	stale   bool             // the store changed during the request
}

// New returns the page, on the last 30 days.
func New(env views.Env) views.View {
	p := &page{env: env, period: insights.Period{Days: 30}, sources: map[string]bool{}}
	p.Browser = widget.NewReader(env.Theme, p.layout)
	return p
}

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.Move(msg)
	case views.Changed:
		if msg.Tab != views.Sessions {
			return nil
		}
		if !p.request.Pending() {
			return p.Init()
		}
		p.stale = true // restarting at every change would never finish while the agent is busy
	case views.Reply[insights.Report]:
		if !p.request.Accept(msg) {
			return nil
		}
		if msg.Err != nil {
			return views.Fail(msg.Err)
		}
		p.shown = &msg.Value
		for _, s := range msg.Value.BySource {
			p.sources[s.Source] = true
		}
		if p.layout(); p.stale {
			return p.Init()
		}
	}
	return nil
}

// Init cancels the pending request and starts another.
func (p *page) Init() tea.Cmd {
	p.stale, p.period.Now = false, p.env.Now()
	period := p.period
	return p.request.Start(p.env.Ctx, func(ctx context.Context) (insights.Report, error) {
		return insights.Compute(ctx, p.env.All, period)
	})
}

func (p *page) layout() {
	if p.shown == nil {
		return
	}
	rows := p.Rows()
	r := report{
		theme: p.Theme, in: *p.shown, zone: p.period.Now.Location(), width: p.PreviewWidth(),
		chartRows: min(max(rows/3-2, 3), 10), metric: p.metric, maxRows: max((rows-22)/2, 5),
	}
	if p.all {
		r.maxRows = widget.Far
	}
	var warnings []string
	for _, warning := range r.in.Warnings {
		warnings = append(warnings, p.Renderer().Styled(warning+".", p.Theme.Warning)...)
	}
	if r.in.Sessions > 0 {
		lines := slices.Concat(warnings, r.lines())
		if r.in.CostUSD != nil && r.in.CostSessions < r.in.Sessions {
			lines = widget.Paragraphs(lines, p.Renderer().Styled("A + after a cost means that some sessions recorded none.", p.Theme.Muted))
		}
		p.Preview.Set(lines, rows)
		return
	}
	text := Nothing(r.in)
	if r.in.Days < slices.Max(periods) {
		text += " Press ] for a longer period."
	}
	lines := append([]string{""}, p.Renderer().Styled(text, p.Theme.Muted)...)
	p.Preview.Set(append(lines, warnings...), rows)
}

func (p *page) View() string {
	title := "Insights"
	if p.shown != nil {
		title = heading(*p.shown, p.period.Now.Location())
	}
	return p.Draw(p.header(), widget.Pane{}, title)
}

// header draws the periods with the chosen one marked, and whether its figures are still to come.
func (p *page) header() string {
	theme := p.Theme
	var line strings.Builder
	line.WriteString(theme.Strong.Render(" Insights "))
	for _, days := range periods {
		label := strconv.Itoa(days) + "d"
		if days%365 == 0 {
			label = strconv.Itoa(days/365) + "y"
		}
		line.WriteString(widget.Option(theme, label, days == p.period.Days))
	}
	note := ""
	if p.request.Pending() && (p.shown == nil || p.shown.Days != p.period.Days || p.shown.Source != p.period.Source) {
		note = theme.Muted.Render("counting… ")
	}
	return views.Bar(line.String(), note, p.Width)
}

func (p *page) Actions() []views.Action {
	at := slices.Index(periods, p.period.Days)
	step := func(by int) func() tea.Cmd {
		return func() tea.Cmd {
			p.period.Days = periods[at+by]
			return p.Init()
		}
	}
	next, extent := (p.metric+1)%metrics, "all rows"
	if p.all {
		extent = "top rows"
	}
	return []views.Action{
		views.Action{Key: views.Key("shorter", "["), Title: "Show a shorter period", Run: step(-1)}.
			Unless(at == 0, "This is the shortest period"),
		views.Action{Key: views.Key("longer", "]"), Title: "Show a longer period", Run: step(1)}.
			Unless(at == len(periods)-1, "This is the longest period"),
		{Key: views.Key("chart "+next.String(), "m"), Title: "Chart messages, tokens or sessions", Run: p.Do(func() { p.metric = next })},
		{Key: views.Key("source", "s"), Title: "Count one source only", Run: p.pickSource},
		{Key: views.Key(extent, "."), Title: "Show every row, or only the largest", Run: p.Do(func() { p.all = !p.all })},
		views.Back(p),
	}
}

func (p *page) pickSource() tea.Cmd {
	var choices []views.Choice
	for _, source := range append([]string{""}, slices.Sorted(maps.Keys(p.sources))...) {
		choices = append(choices, views.Choice{Label: cmp.Or(themes.Line(source), "every source"), Run: func(string) tea.Cmd {
			p.period.Source = source
			return p.Init()
		}})
	}
	return views.Send(views.Pick(p.Theme, "Source", choices))
}

// SpansHomes marks the page as a [views.Spanning].
func (*page) SpansHomes() {}
