package skills

import (
	tea "github.com/charmbracelet/bubbletea"

	"cairn/views"
	"cairn/views/internal/widget"
)

// Commands gives the palette the slash command of every skill that the agent is offered.
func (t *tab) Commands() []views.Command {
	var commands []views.Command
	for _, s := range t.listing.Skills {
		if name := string(s.Slash); name != "" && s.Hidden == "" {
			commands = append(commands, views.Command{Name: name, Help: s.Description, Run: func(text string) tea.Cmd {
				return t.invoke(name, text)
			}})
		}
	}
	return commands
}

// invoke shows the message that a command would give the agent.
func (t *tab) invoke(command, text string) tea.Cmd {
	env, catalog := t.env, t.catalog
	return func() tea.Msg {
		invocation, err := catalog.Invoke(env.Home, command+" "+text)
		if err != nil {
			return views.Failure{Err: err}
		}
		body := func(width int) []string {
			return widget.Renderer{Theme: env.Theme, Width: width}.Text(invocation.Message)
		}
		return views.Ask(env.Theme, command+" as the agent would receive it", body, views.Action{
			Key: views.Key("copy", "y"),
			Run: func() tea.Cmd { return views.Send(views.Clip{What: "the message", Text: invocation.Message}) },
		})
	}
}
