package skills

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills/scan"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// auditPage shows what the scan of one skill found.
type auditPage struct {
	widget.Browser
	name   string
	report scan.Report
}

func newAuditPage(theme *themes.Theme, name string, report scan.Report) views.View {
	p := &auditPage{name: themes.Line(name), report: report}
	p.Browser = widget.NewReader(theme, p.layout)
	return p
}

func (p *auditPage) Actions() []views.Action { return []views.Action{views.Back(p)} }

func (p *auditPage) Update(msg tea.Msg) tea.Cmd {
	if key, ok := msg.(tea.KeyMsg); ok {
		p.Move(key)
	}
	return nil
}

func (p *auditPage) layout() {
	r := p.Renderer()
	p.Preview.Set(slices.Concat(r.Text(auditAdvice[p.report.Verdict]), []string{""}, r.Findings(p.report.Findings)), p.Rows())
}

var auditAdvice = map[string]string{
	scan.Safe:      "No rule objected to this skill. That is not a proof: a scan knows wordings, not intentions.",
	scan.Caution:   "Look at these before the agent uses this skill.",
	scan.Dangerous: "Keep this skill from the agent unless you can explain each critical finding.",
}

func (p *auditPage) View() string {
	state := " " + p.Theme.Strong.Render("Audit › "+p.name) + "  " + widget.Verdict(p.Theme, p.report)
	return p.Draw(state, widget.Pane{}, "Findings")
}
