package findings

import (
	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills/scan"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

type page struct {
	name   string
	report scan.Report
	frame  widget.Frame
	pager  widget.Pager
}

// Page returns the page that shows the report on the skill called name.
func Page(theme *themes.Theme, name string, report scan.Report) views.View {
	return &page{name: themes.Line(name), report: report, frame: widget.Frame{Theme: theme, Inside: true, Solo: true}}
}

func (p *page) Init() tea.Cmd           { return nil }
func (p *page) Typing() bool            { return false }
func (p *page) Actions() []views.Action { return []views.Action{views.Back(p)} }

func (p *page) Update(msg tea.Msg) tea.Cmd {
	if key, ok := msg.(tea.KeyMsg); ok {
		p.pager.Move(key, true)
	}
	return nil
}

func (p *page) Resize(width, height int) tea.Cmd {
	p.frame.Width, p.frame.Height = width, height
	r := p.frame.Renderer()
	lines := append(r.Text(advice[p.report.Verdict]), "")
	p.pager.Set(append(lines, Lines(r, p.report.Findings)...), p.frame.Rows())
	return nil
}

var advice = map[string]string{
	scan.Safe:      "No rule objected to this skill. That is not a proof: a scan knows wordings, not intentions.",
	scan.Caution:   "Look at these before the agent uses this skill.",
	scan.Dangerous: "Keep this skill from the agent unless you can explain each critical finding.",
}

func (p *page) View() string {
	state := " " + p.frame.Theme.Strong.Render("Audit › "+p.name) + "  " + Verdict(p.frame.Theme, p.report)
	return p.frame.View(state, widget.Pane{}, p.pager.Pane("Findings"))
}
