// Package consent is the one way from the interface to a language model. Nothing is sent to a host
// until the person has been told of it and has agreed.
package consent

import (
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/search/assist"
	"cairn/store"
	"cairn/themes"
	"cairn/views"
)

// Work is what is done with the model. The message that it returns is delivered, or its error shown.
type Work func(ctx context.Context, model *assist.Model, report store.Progress) (tea.Msg, error)

// Run finds the home's model and does work as a [views.Task]. The first time in a run that a host
// would be used, it asks; what completes "cairn will send …", as in "the 14 entries of MEMORY.md".
// If no model is set up, it shows how to set one up.
func Run(env views.Env, what string, work Work) tea.Cmd {
	return func() tea.Msg {
		model, err := assist.NewModel(env.Home)
		if err != nil {
			return views.Failure{Err: err}
		}
		host := model.Host()
		task := views.Task{
			Title: themes.Line("Asking " + host),
			Run:   func(ctx context.Context, report store.Progress) (tea.Msg, error) { return work(ctx, model, report) },
		}
		if _, agreed := env.Hosts.Load(host); agreed {
			return task
		}
		text := fmt.Sprintf("cairn will send %s to the model %s at %s. Keys and passwords that it recognises are removed first.\n\n"+
			"It will not ask about this host again until you quit.", what, model.Name(), host)
		return views.Confirm(env.Theme, "Send to "+host+"?", text, "send", func() tea.Cmd {
			env.Hosts.Store(host, true)
			return views.Send(task)
		})
	}
}
