package skills

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills/scan"
	"cairn/store"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// verdictMsg is the styled outcome of scanning the skill in dir.
type verdictMsg struct{ dir, verdict string }

func (t *tab) auditAction() views.Action {
	return views.Action{Key: views.Key("scan", "A"), Title: "Scan the skill's files for harm", Run: func() tea.Cmd {
		skill, theme := *t.selected(), t.env.Theme
		return views.Send(views.Task{Title: "Scanning the skill", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
			report, err := skill.Scan(ctx)
			page := &auditPage{name: themes.Line(skill.Name), report: report}
			page.Browser = widget.NewReader(theme, page.layout)
			return views.Open{Page: page}, err
		}})
	}}.Unless(t.selected() == nil, "there is no skill to scan")
}

// scanOpenSkill scans the open skill separately from reading it, so that a large folder does not delay the page.
func (t *tab) scanOpenSkill() tea.Cmd {
	if t.stage == inCatalog {
		return nil
	}
	skill, dir, env := *t.selected(), t.selected().Place(), t.env
	return func() tea.Msg {
		report, err := skill.Scan(env.Ctx)
		if err != nil {
			return verdictMsg{dir, env.Theme.Warning.Render("! not scanned")}
		}
		return verdictMsg{dir, widget.Verdict(env.Theme, report)}
	}
}

func (t *tab) showVerdict(msg verdictMsg) tea.Cmd {
	if t.stage == inCatalog || msg.dir != t.selected().Place() || msg == t.scanned {
		return nil
	}
	t.scanned = msg
	return t.read()
}

// verdict returns the selected skill's scan result, or an ellipsis while the scan is running.
func (t *tab) verdict() string {
	if t.scanned.dir != t.selected().Place() {
		return "…"
	}
	return t.scanned.verdict
}

// auditPage shows what the scan of one skill found.
type auditPage struct {
	widget.Browser
	name   string
	report scan.Report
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
	state := " " + p.Theme.Strong.Render("Safety scan › "+p.name) + "  " + widget.Verdict(p.Theme, p.report)
	return p.Draw(state, widget.Pane{}, "Findings")
}
