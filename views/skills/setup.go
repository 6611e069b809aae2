package skills

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

const secretDialogWidth = 64

// variableStates says which of a skill's variables are set.
func variableStates(s skills.Skill) string {
	var states []string
	for _, v := range s.Variables {
		switch {
		case v.Set:
			states = append(states, v.Name+" (set)")
		case v.Optional:
			states = append(states, v.Name+" (optional)")
		default:
			states = append(states, v.Name+" (missing)")
		}
	}
	return strings.Join(states, ", ")
}

// setupAction asks for the variables that are not set or, if all are, offers to replace them.
func (t *tab) setupAction() views.Action {
	var skill skills.Skill
	if s := t.selected(); s != nil {
		skill = *s
	}
	return views.Action{
		Key: views.Key("set up", "S"), Asks: true, Title: "Enter the variables that the skill needs", Quiet: len(skill.MissingEnv) == 0,
		Run: func() tea.Cmd {
			ask, refusals := skill.Questions(!slices.ContainsFunc(skill.Variables, func(v skills.Variable) bool { return !v.Set }))
			if len(ask) == 0 {
				return views.Fail(refusals[0])
			}
			return views.Send(&secretDialog{env: t.env, skill: skill.Name, queue: ask})
		},
	}.Unless(len(skill.Variables) == 0, "this skill asks for no variable").Writes(t.env.Home)
}

// secretDialog asks for variables one after another, and never draws what is typed. It stays open
// from first to last, so that no part of a secret can be taken for a command.
type secretDialog struct {
	env     views.Env
	skill   string
	queue   []skills.Variable
	typed   []rune
	answers [][2]string // a name and its value
	width   int
}

func (d *secretDialog) Takes() views.Input { return views.Text }

func (d *secretDialog) Resize(width, _ int) { d.width = min(width, secretDialogWidth) }

func (d *secretDialog) Key(msg tea.KeyMsg) (tea.Cmd, bool) {
	switch msg.Type {
	case tea.KeyEsc:
		return nil, true
	case tea.KeyEnter:
		if value := strings.TrimSpace(string(d.typed)); value != "" {
			d.answers = append(d.answers, [2]string{d.queue[0].Name, value})
		}
		if d.typed = nil; len(d.queue) == 1 {
			return d.save(), true
		}
		d.queue = d.queue[1:]
	case tea.KeyBackspace, tea.KeyCtrlH:
		d.typed = d.typed[:max(len(d.typed)-1, 0)]
	case tea.KeyCtrlU:
		d.typed = nil
	default:
		d.typed = append(d.typed, msg.Runes...)
	}
	return nil, false
}

func (d *secretDialog) save() tea.Cmd {
	if len(d.answers) == 0 {
		return views.Notify("Nothing was stored")
	}
	return func() tea.Msg {
		reload := views.Send(views.Changed{Tab: views.Skills})
		var names []string
		for _, answer := range d.answers {
			if err := d.env.Home.SetEnv(d.env.Ctx, answer[0], answer[1]); err != nil {
				return tea.BatchMsg{reload, views.Fail(err)}
			}
			names = append(names, answer[0])
		}
		return tea.BatchMsg{reload, views.Notify("Stored %s in .env", strings.Join(names, ", "))}
	}
}

func (d *secretDialog) Box() []string {
	theme, v := d.env.Theme, d.queue[0]
	r := widget.Renderer{Theme: theme, Width: d.width - 4}
	brief := func(text string) string { return widget.Cut(themes.Line(text), 2*r.Width-8) }
	note := "Hidden, and stored only in .env. Leave it empty to skip."
	if v.Set {
		note = "It is set already. Leave it empty to keep it."
	}
	lines := widget.Paragraphs(
		r.Styled(brief(v.Name), theme.Strong),
		r.Text(strings.TrimSpace(brief(v.Prompt)+"\n"+brief(v.Help))),
		[]string{theme.Accent.Render("› ") + strings.Repeat("•", min(len(d.typed), max(r.Width-3, 0))) + theme.Accent.Render("▏")},
		r.Styled(note, theme.Muted),
	)
	pane := widget.Pane{Title: "Set up " + themes.Line(d.skill), Lines: widget.Indent(" ", lines)}
	if len(d.queue) > 1 {
		pane.Note = widget.Number(len(d.queue)-1) + " more"
	}
	return widget.Box(theme, pane, d.width)
}

func (d *secretDialog) Hints() []views.Action {
	return []views.Action{{Key: views.Key("accept", "enter")}, {Key: views.Key("clear", "ctrl+u")}, {Key: views.Key("cancel", "esc")}}
}
