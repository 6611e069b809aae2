package skills

import (
	tea "github.com/charmbracelet/bubbletea"

	"cairn/views"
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
		return views.AskText(env.Theme, command+" as the agent would receive it", invocation.Message,
			views.Action{Key: views.Key("copy", "y"), Run: views.Sender(views.Clip{What: "the message", Text: invocation.Message})})
	}
}
