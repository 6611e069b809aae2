package context

import (
	"context"
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"cairn/search/prompt"
	"cairn/store"
	"cairn/store/agent"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// maxSessions is how many of the latest conversations are offered for comparing.
const maxSessions = 2000

func (t *tab) Actions() []views.Action {
	b := t.selected()
	open := views.Action{Key: views.Key("go to source", "enter"), Title: "Go to where the block comes from", Run: t.goToSource}
	if b.Name == agent.Instructions {
		open = views.Action{Key: views.Key("stored prompt", "enter"), Title: "Read the latest stored prompt", Run: t.Focus(true)}
	}
	actions := []views.Action{open.Unless(b.Name == "", "The context is still being read")}
	if target := t.target(b); target != "" {
		edit := views.Action{
			Key:   views.Key("edit", "e"),
			Title: "Edit the file's entries",
			Run:   func() tea.Cmd { return t.goToFile(target, true) },
		}
		actions = append(actions, edit)
	}
	read := views.Action{Key: views.Key("read", "l", "right"), Title: "Read the block", Run: t.Focus(true)}
	switch {
	case t.Inside:
		actions = append(actions, views.BackToList(t, &t.Browser, "blocks"))
	case t.diff != nil:
		actions = append(actions, read, views.Action{Key: views.Key("exact text", "esc"), Title: "Stop comparing", Run: t.stopComparing})
	case t.request != prompt.Request{}:
		actions = append(actions, read,
			views.Action{Key: views.Key("clear", "esc"), Title: "Drop the question and the budget", Run: t.clearRequest})
	default:
		actions = append(actions, read)
	}
	actions = append(actions, views.Action{Key: views.Key("compare", "c"), Title: "Compare with a stored session", Run: t.listSessions})
	actions = append(actions, t.requestActions()...)
	return append(actions,
		copyAction(views.Key("copy all", "y"), "the whole context", t.next.Text),
		copyAction(views.Key("copy block", "Y"), "the block", b.Text),
	)
}

func copyAction(binding key.Binding, what, text string) views.Action {
	return views.Action{Key: binding, Title: "Copy " + what, Run: views.Sender(views.Clip{What: what, Text: text})}.
		Unless(text == "", "There is no text to copy")
}

// target returns the memory file that b shows, or "".
func (t *tab) target(b agent.Block) memory.Target {
	if b.Name == agent.Match {
		return ""
	}
	return t.targets[b.Source]
}

func (t *tab) goToSource() tea.Cmd {
	b := t.selected()
	if target := t.target(b); target != "" {
		return t.goToFile(target, false)
	}
	switch b.Name {
	case agent.Skills:
		return views.Send(views.Goto{Tab: views.Skills})
	case agent.Memory, agent.User:
		return views.Send(views.Goto{Tab: views.Memory, Target: memory.Target(b.Name)})
	case agent.Engrams:
		return views.Send(views.Goto{Tab: views.Memory, Ref: "engrams/" + b.EngramID})
	case agent.Honcho:
		return views.Send(views.Goto{Tab: views.Memory, Ref: "honcho"})
	case agent.Match:
		if b.SessionID != "" {
			return views.Send(views.Goto{Tab: views.Sessions, Ref: b.SessionID, Message: b.MessageID, From: views.Context})
		}
		if b.Source == "" {
			return t.ask()
		}
		t.Inside = true
		return views.Notify("It is from %s", themes.Line(b.Source))
	default: // no tab holds it
		t.Inside = true
		return views.Notify("To change it, edit %s", themes.Line(b.Source))
	}
}

// goToFile opens a memory file at the first entry that the agent does not get, or else at its first, and edits that if asked.
func (t *tab) goToFile(target memory.Target, edit bool) tea.Cmd {
	mem := t.env.Memory
	return func() tea.Msg {
		file, err := mem.Read(target)
		if err != nil {
			return views.Failure{Err: err}
		}
		if len(file.Entries) == 0 {
			return views.Goto{Tab: views.Memory, Target: target}
		}
		hidden := slices.IndexFunc(file.Entries, func(e memory.Entry) bool { return e.HiddenByHermes || e.Cut })
		if hidden < 0 {
			hidden = slices.IndexFunc(file.Entries, func(e memory.Entry) bool { return !e.Structural })
		}
		entry := file.Entries[max(hidden, 0)].Text
		if edit {
			return views.EditEntry{Text: entry, Target: target}
		}
		return views.Goto{Tab: views.Memory, Ref: entry, Target: target}
	}
}

func (t *tab) listSessions() tea.Cmd {
	return views.Send(views.Task{Title: "Listing conversations", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		page, err := t.env.Sessions.List(ctx, sessions.Filter{Order: sessions.ByActivity, Limit: maxSessions})
		return views.Callback{Page: t, Run: func() tea.Cmd { return t.pick(page.Sessions) }}, err
	}})
}

func (t *tab) pick(list []sessions.Session) tea.Cmd {
	if len(list) == 0 {
		return views.Notify("There is no stored session to compare with")
	}
	choices := make([]views.Choice, len(list))
	for i, s := range list {
		choices[i] = views.Choice{
			Label:  s.Name(),
			Detail: widget.Dotted(themes.Line(s.Source), widget.Age(s.LastActive.Time, t.env.Now())),
			Run: func(string) tea.Cmd {
				t.compareWith = s.ID
				return t.load()
			},
		}
	}
	return views.Send(views.Pick(t.Theme, "Compare with the prompt of", choices))
}

func (t *tab) stopComparing() tea.Cmd {
	t.compareWith, t.diff = "", nil
	t.Preview.Goto(0)
	t.layout()
	return t.load() // cancels a pending comparison
}

// budgets are the steps of + and -, in tokens. Above the last there is no limit.
var budgets = []int{100, 250, 500, 750, 1000, 1500, 2000, 3000, 4000, 6000, 8000, 12_000, 16_000, 32_000}

func (t *tab) requestActions() []views.Action {
	quiet := t.request == prompt.Request{} // these only try things out, and change nothing that the agent sends
	lower := "lower budget"
	if t.request.Budget == 0 {
		lower = "set a budget"
	}
	return []views.Action{
		{Key: views.Key("try a question", "/"), Title: "Search for what a question would bring", Run: t.ask, Quiet: quiet},
		views.Action{Key: views.Key(lower, "-"), Title: "See what fits in fewer tokens", Run: t.lowerBudget, Quiet: quiet}.
			Unless(t.request.Budget == budgets[0], "This is the smallest budget"),
		views.Action{Key: views.Key("raise", "+", "="), Title: "See what fits in more tokens", Run: t.raiseBudget}.
			Unless(t.request.Budget == 0, "There is no limit; - sets a budget"),
	}
}

func (t *tab) ask() tea.Cmd {
	return views.Send(views.Prompt(t.Theme, "Try a question", "how do we deploy?", t.request.Query, func(question string) tea.Cmd {
		t.request.Query = question
		return t.load()
	}))
}

// lowerBudget goes down one step or, if there is no budget, to the smallest step that holds everything.
func (t *tab) lowerBudget() tea.Cmd {
	if i := slices.Index(budgets, t.request.Budget); i >= 0 {
		t.request.Budget = budgets[max(i-1, 0)]
	} else {
		i, _ = slices.BinarySearch(budgets, t.next.Tokens)
		t.request.Budget = budgets[min(i, len(budgets)-1)]
	}
	return t.load()
}

func (t *tab) raiseBudget() tea.Cmd {
	next := slices.Index(budgets, t.request.Budget) + 1
	if t.request.Budget = 0; next < len(budgets) {
		t.request.Budget = budgets[next]
	}
	return t.load()
}

func (t *tab) clearRequest() tea.Cmd {
	t.request = prompt.Request{}
	return t.load()
}

// requestLine shows the question, and how much of the budget is taken.
func (t *tab) requestLine() string {
	theme, c := t.Theme, t.next
	question := theme.Muted.Render("try a question")
	if c.Query != "" {
		question = theme.Strong.Render(themes.Line(c.Query))
	}
	cost := theme.Strong.Render(tokens(c.Tokens))
	if c.Budget > 0 {
		cost += theme.Muted.Render(" / " + widget.Number(c.Budget))
		if !t.Narrow() {
			cost = t.meter(c.Tokens, c.Budget) + " " + cost
		}
	}
	cost += theme.Muted.Render(" tokens ")
	return widget.Spread(widget.Cut(" "+theme.Accent.Render("/")+" "+question, max(t.Width-widget.Width(cost)-1, 0)), cost, t.Width)
}
