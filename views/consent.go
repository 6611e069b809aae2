package views

import (
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/model"
	"cairn/themes"
)

// AskModel runs work with the home's model as a [Task]. It is the only way from a view to a model, and asks for consent
// the first time that a host would be used; what completes "cairn will send …", as in "the 14 entries of MEMORY.md".
func (env Env) AskModel(what string, work func(context.Context, *model.Client, store.Progress) (tea.Msg, error)) tea.Cmd {
	return func() tea.Msg {
		llm, err := model.New(env.Home)
		if err != nil {
			return Failure{Err: err}
		}
		host := llm.Host()
		task := Task{
			Title: themes.Line("Asking " + host),
			Run:   func(ctx context.Context, report store.Progress) (tea.Msg, error) { return work(ctx, llm, report) },
		}
		if _, agreed := env.Hosts.Load(host); agreed {
			return task
		}
		text := fmt.Sprintf("cairn will send %s to the model %s at %s. Keys and passwords that it recognises are removed first.\n\n"+
			"It will not ask about this host again until you quit.", what, llm.Name(), host)
		return Confirm(env.Theme, "Send to "+host+"?", text, "send", func() tea.Cmd {
			env.Hosts.Store(host, true)
			return Send(task)
		})
	}
}
