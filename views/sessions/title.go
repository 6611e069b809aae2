package sessions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/model"
	"cairn/store/sessions"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// retitled says that titles have been stored. If only some were, err says why.
type retitled struct {
	notice string
	err    error
}

func (t *tab) titleActions() []views.Action {
	return []views.Action{
		t.titleAction(""),
		views.Action{Key: views.Key("title all", "T"), Asks: true, Title: "Title every untitled conversation", Run: t.offerTitles, Quiet: true}.
			Writes(t.env.Home),
	}
}

// titleAction gives the selected conversation a title, and asks for one if it is empty.
func (t *tab) titleAction(title string) views.Action {
	row, found := t.selected()
	return views.Action{Key: views.Key("title", "t"), Asks: true, Title: "Give the conversation a title", Run: t.picking(func() tea.Cmd {
		if title == "" {
			return t.askTitle(row.Session)
		}
		return t.rename(row.Session, title)
	})}.Unless(!found || t.awaitingRow, noConversation).Writes(t.env.Home)
}

// Commands implements [views.Commander].
func (t *tab) Commands() []views.Command {
	if t.db.Changeable() != nil {
		return nil
	}
	return []views.Command{
		{Name: "/title", Help: "Name the conversation that is selected in Sessions", Run: func(name string) tea.Cmd {
			return tea.Batch(views.Send(views.Goto{Tab: views.Sessions}), t.titleAction(strings.TrimSpace(name)).Do())
		}},
		{Name: "/new", Help: "Start a conversation with a name", Run: t.startNamed},
	}
}

// askTitle opens a prompt on the session's title, or on a suggestion if it has none.
func (t *tab) askTitle(s sessions.Session) tea.Cmd {
	return func() tea.Msg {
		if s.Title != "" {
			return t.titlePrompt(s, "Title", s.Title)
		}
		suggestions, err := t.db.SuggestTitles(t.env.Ctx, s.ID)
		if err != nil {
			return views.Failure{Err: err}
		}
		if len(suggestions) == 0 || suggestions[0].Title == "" {
			return t.titlePrompt(s, "Title", "")
		}
		return t.titlePrompt(s, "Title (suggested)", suggestions[0].Title)
	}
}

func (t *tab) titlePrompt(s sessions.Session, heading, draft string) views.Dialog {
	return views.Prompt(t.env.Theme, heading, "no title", draft, func(title string) tea.Cmd { return t.rename(s, title) })
}

// rename stores a title. If it is refused, the prompt opens again with it.
func (t *tab) rename(s sessions.Session, title string) tea.Cmd {
	return func() tea.Msg {
		renamed, err := t.db.Rename(t.env.Ctx, s.ID, title)
		switch {
		case store.Is(err, store.InUse), store.Is(err, store.TooLong):
			return tea.BatchMsg{views.Send(t.titlePrompt(s, "Title", title)), views.Fail(err)}
		case err != nil:
			return views.Failure{Err: err}
		case renamed.Title == "":
			return retitled{notice: fmt.Sprintf("%q now has no title", s.Name())}
		case s.Title == "":
			return retitled{notice: fmt.Sprintf("Titled %q", renamed.Title)}
		default:
			return retitled{notice: fmt.Sprintf("Renamed %q to %q", s.Title, renamed.Title)}
		}
	}
}

func (t *tab) startNamed(name string) tea.Cmd {
	return func() tea.Msg {
		s, err := t.db.Start(t.env.Ctx, sessions.StartOptions{Title: name, Time: t.env.Now()})
		if err != nil {
			return views.Failure{Err: err}
		}
		return tea.BatchMsg{
			views.Send(views.Goto{Tab: views.Sessions, Ref: s.ID}),
			views.Send(retitled{notice: fmt.Sprintf("Started %q; press o to open it in the agent", s.Name())}),
		}
	}
}

// offerTitles shows what the untitled conversations would be called, and asks.
func (t *tab) offerTitles() tea.Cmd {
	return views.Send(views.Task{Title: "Reading untitled conversations", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		suggested, err := t.db.SuggestTitles(ctx, "")
		if err != nil {
			return nil, err
		}
		suggested = slices.DeleteFunc(suggested, func(s sessions.Suggestion) bool { return s.Title == "" })
		if len(suggested) == 0 {
			return views.Notice{Text: "Nothing to title"}, nil
		}
		return views.Ask(t.env.Theme, "Title "+conversations(len(suggested))+"?",
			func(r widget.Renderer) []string { return t.sampleTitles(suggested, r.Width) },
			views.Action{Key: views.Key("use these", "y"), Run: func() tea.Cmd { return t.applyTitles(suggested) }},
			views.Action{Key: views.Key("ask a model", "m"), Run: func() tea.Cmd { return t.modelTitles(suggested) }},
		), nil
	}})
}

// sampleTitles lists the last few suggestions.
func (t *tab) sampleTitles(suggested []sessions.Suggestion, width int) []string {
	const shown = 6
	var lines []string
	for _, s := range slices.Backward(suggested[max(0, len(suggested)-shown):]) {
		lines = append(lines, views.Bar("• "+themes.Line(s.Title), "", width))
	}
	if len(suggested) > shown {
		lines = append(lines, t.env.Theme.Muted.Render(fmt.Sprintf("  and %d more", len(suggested)-shown)))
	}
	return lines
}

func (t *tab) applyTitles(suggested []sessions.Suggestion) tea.Cmd {
	return views.Send(views.Task{Title: "Storing titles", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		titled, err := t.db.ApplyTitles(ctx, suggested)
		return retitled{"Titled " + conversations(len(titled.Sessions)), err}, nil
	}})
}

// modelTitles keeps the titles that the model gave before it failed or was cancelled.
func (t *tab) modelTitles(suggested []sessions.Suggestion) tea.Cmd {
	what := "the first exchange of " + conversations(len(suggested))
	return t.env.AskModel(what, func(ctx context.Context, llm *model.Client, report store.Progress) (tea.Msg, error) {
		reworded, failure := llm.Titles(ctx, suggested, report)
		if ctx.Err() != nil {
			failure = nil
		}
		titled, err := t.db.ApplyTitles(t.env.Ctx, reworded)
		return retitled{"Titled " + conversations(len(titled.Sessions)), cmp.Or(failure, err)}, nil
	})
}

// onRetitled rereads the list at once, since the user expects to see the change.
func (t *tab) onRetitled(msg retitled) tea.Cmd {
	t.stale, t.throttled = true, false
	if msg.err != nil {
		return tea.Batch(t.refresh(), views.Fail(msg.err))
	}
	return tea.Batch(t.refresh(), views.Notify("%s", msg.notice))
}

func conversations(n int) string {
	return fmt.Sprintf("%d %s", n, either(n == 1, "conversation", "conversations"))
}
