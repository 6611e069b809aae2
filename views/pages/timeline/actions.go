package timeline

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/views"
	"cairn/views/internal/widget"
)

func (p *page) Actions() []views.Action {
	if p.Typing() {
		return []views.Action{{Key: views.Key("done", "enter", "esc"), Run: p.refilter(func() { p.filter.Focus(false) })}}
	}
	v, home, gone := p.selected(), p.env.Home, "only gone"
	if p.onlyGone {
		gone = "all changes"
	}
	needsRow := func(a views.Action) views.Action { return a.Unless(v.Name == "", "No change is selected") }
	return []views.Action{
		p.back(),
		needsRow(views.Action{Key: views.Key("bring back", "b"), Title: "Bring back an entry of this change", Run: p.restoreEntry}).
			Writes(home).Unless(len(p.timeline.Gone(v)) == 0, "No entry of this change is gone; . lists those that are"),
		needsRow(views.Action{
			Key: views.Key("restore version", "R"), Asks: true, Title: "Make the file what it was after this change",
			Run: p.restoreVersion,
		}).Writes(home),
		{
			Key:   views.Key(gone, "."),
			Title: "Show only the removals of entries that are still gone, or all changes",
			Run:   p.refilter(func() { p.onlyGone = !p.onlyGone }),
		},
		{Key: views.Key("filter", "/"), Title: "Filter the changes", Run: p.refilter(func() { p.Inside = false; p.filter.Focus(true) })},
		needsRow(views.Read(&p.Browser, views.ReadKey(), "Read the change")),
		views.Action{Key: views.Key("conversation", "w"), Title: "Open the conversation that made this change", Run: func() tea.Cmd {
			return views.Send(views.Goto{Tab: views.Sessions, Ref: v.By, Message: v.MessageID})
		}}.Unless(v.MessageID == 0, "No stored conversation made this change"),
		views.Action{Key: views.Key("undo", "u", "z"), Title: "Undo the last saved change", Run: func() tea.Cmd {
			return p.write(func(ctx context.Context) (memory.File, error) { return p.env.Memory.Undo(ctx) })
		}}.Writes(home),
		views.Action{
			Key:   views.Key("purge", "X"),
			Asks:  true,
			Title: "Purge a secret from memory and its history",
			Run:   p.promptPurge,
		}.Writes(
			home,
		),
	}
}

func (p *page) back() views.Action {
	back := views.Back(p)
	switch {
	case p.Inside:
		back.Run = p.Focus(false)
	case p.filter.Value() != "":
		back.Key, back.Run = views.Key("clear filter", "esc"), p.refilter(func() { p.filter.Set("") })
	}
	return back
}

// refilter returns the Run function of an action that makes a change and applies the filters again.
func (p *page) refilter(change func()) func() tea.Cmd {
	return func() tea.Cmd {
		change()
		p.applyFilters(p.selected().Name)
		return nil
	}
}

// write has the Memory tab make a change, so that it does not report it as a change by the agent.
func (p *page) write(change views.MemoryWrite) tea.Cmd { return views.Send(change) }

func (p *page) restoreEntry() tea.Cmd {
	v := p.selected()
	var choices []views.Choice
	for _, entry := range p.timeline.Gone(v) {
		choices = append(choices, views.Choice{Label: p.timeline.Mask(entry), Run: func(string) tea.Cmd {
			return p.write(func(ctx context.Context) (memory.File, error) { return p.history.RestoreEntry(ctx, v, entry) })
		}})
	}
	if len(choices) == 1 {
		return choices[0].Run("")
	}
	return views.Send(views.Pick(p.Theme, "Bring back which entry?", choices))
}

func (p *page) restoreVersion() tea.Cmd {
	v, theme := p.selected(), p.Theme
	plan, err := p.timeline.Plan(v)
	if err != nil {
		return views.Fail(err)
	}
	body := func(r widget.Renderer) []string {
		count := textfmt.Count(len(plan.Drops), "newer entry goes", "newer entries go") + " and " +
			textfmt.Count(len(plan.Returns), "comes", "come") + " back. It can be undone."
		return slices.Concat(r.Text(count), []string{""}, r.Diff(plan.Drops, plan.Returns))
	}
	return views.Send(views.Ask(theme, "Restore "+v.File+" to version "+v.Name+"?", body, views.Action{
		Key: views.Key("restore", "y"),
		Run: func() tea.Cmd {
			return p.write(func(ctx context.Context) (memory.File, error) { return p.history.Restore(ctx, plan) })
		},
	}))
}

func (p *page) promptPurge() tea.Cmd {
	v, timeline := p.selected(), p.timeline
	line, _, _ := strings.Cut(cmp.Or(slices.Concat(v.Added, v.Removed, v.Fragments)...), "\n")
	return views.Send(views.SecretPrompt(p.Theme, "Purge every entry that holds", "the secret", line, func(text string) tea.Cmd {
		return views.Send(views.Task{Title: "Looking for the text", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
			plan, err := p.history.PlanPurge(ctx, timeline.Unmask(v, text))
			return views.Callback{Page: p, Run: func() tea.Cmd { return p.askPurge(plan) }}, err
		}})
	}))
}

func (p *page) askPurge(plan history.Purge) tea.Cmd {
	theme := p.Theme
	body := func(r widget.Renderer) []string {
		if !plan.Removes() {
			return remainingCopies(r, plan)
		}
		lines := r.Text("The text is erased from these. This cannot be undone.")
		for _, place := range plan.Places() {
			lines = slices.Concat(lines, []string{"", theme.Muted.Render(place.Kind)}, r.Diff(place.Names, nil))
		}
		return slices.Concat(lines, []string{""}, remainingCopies(r, plan))
	}
	if !plan.Removes() {
		return views.Send(views.Ask(theme, "Nothing is left to purge", body))
	}
	purge := func(ctx context.Context) (memory.File, error) {
		summary := "Purged " + textfmt.Count(len(plan.Entries)+len(plan.Past), "entry", "entries") + " from memory and its history"
		if len(plan.Entries)+len(plan.Past) == 0 {
			summary = "Purged the text"
		}
		return memory.File{Summary: summary, Changed: len(plan.Entries) > 0}, p.history.Purge(ctx, plan)
	}
	yes := views.Action{Key: views.Key("purge", "y"), Run: func() tea.Cmd { return p.write(purge) }}
	return views.Send(views.Ask(theme, "Purge for good?", body, yes))
}

// remainingCopies lists what a purge does not reach.
func remainingCopies(r widget.Renderer, plan history.Purge) []string {
	places := slices.Concat(plan.Warnings, plan.Kept)
	for _, c := range plan.Conversations {
		places = append(places, widget.Dotted(c.Title, c.SessionID, c.Places()))
	}
	if len(places) == 0 {
		return r.Text("No conversation or backup holds the text.")
	}
	return append(r.Text("These go on holding the text. If it is a key or a password, change it."), r.Notes("•", r.Theme.Muted, places...)...)
}
