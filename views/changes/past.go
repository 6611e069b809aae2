package changes

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills/changes"
	"cairn/store"
	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/views"
	"cairn/views/internal/widget"
)

// pastActions work on the versions of memory. They are rare, so only the help lists them.
func (t *tab) pastActions() []views.Action {
	c, home := t.selected(), t.env.Home
	onVersion := func(a views.Action) views.Action {
		return t.onRow(a).Writes(home).Unless(c.Layer != changes.Memory || c.Pending != nil, "This works on a change that was made to memory")
	}
	return []views.Action{
		onVersion(views.Action{
			Key: views.Key("bring back", "b"), Title: "Bring back one entry of this change", Quiet: !t.scope.lost,
			Run: t.withVersion(t.restoreEntry),
		}),
		onVersion(views.Action{
			Key: views.Key("restore version", "R"), Title: "Make the file what it was after this change", Quiet: true, Asks: true,
			Run: t.withVersion(t.restoreVersion),
		}),
		views.Action{
			Key: views.Key("purge", "X"), Title: "Purge a secret from memory and its history", Quiet: true, Asks: true, Run: t.promptPurge,
		}.Writes(home),
	}
}

// withVersion returns the Run function of an action that needs the selected change as a version of its file.
func (t *tab) withVersion(do func(changes.Change, history.Timeline, history.Version) tea.Cmd) func() tea.Cmd {
	c := t.selected()
	return views.Sender(views.Task{Title: "Reading the history", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		timeline, err := t.history.Timeline(ctx)
		if err != nil {
			return nil, err
		}
		v, err := timeline.Find(c.ID)
		return views.Callback{Page: t, Run: func() tea.Cmd { return do(c, timeline, v) }}, err
	}})
}

func (t *tab) restoreEntry(c changes.Change, timeline history.Timeline, v history.Version) tea.Cmd {
	gone := timeline.Gone(v)
	if len(gone) == 0 {
		return views.Notify("No entry of this change is lost; . lists those that are")
	}
	masked := make([]string, len(gone))
	for i, entry := range gone {
		masked[i] = timeline.Mask(entry)
	}
	return t.pickEntry("Bring back which entry?", masked, func(i int) tea.Cmd {
		return writeMemory(t.record(c, mark{}), func(ctx context.Context) (memory.File, error) { return t.history.RestoreEntry(ctx, v, gone[i]) })
	})
}

func (t *tab) restoreVersion(c changes.Change, timeline history.Timeline, v history.Version) tea.Cmd {
	plan, err := timeline.Plan(v)
	if err != nil {
		return views.Fail(err)
	}
	body := func(r widget.Renderer) []string {
		count := textfmt.Count(len(plan.Drops), "newer entry goes", "newer entries go") + " and " +
			textfmt.Count(len(plan.Returns), "comes", "come") + " back. It can be undone."
		return slices.Concat(r.Text(count), []string{""}, r.Diff(plan.Drops, plan.Returns))
	}
	return views.Send(views.Ask(t.Theme, "Restore "+v.File+" as it was after this change?", body, views.Action{
		Key: views.Key("restore", "y"),
		Run: func() tea.Cmd {
			return writeMemory(t.record(c, mark{}), func(ctx context.Context) (memory.File, error) { return t.history.Restore(ctx, plan) })
		},
	}))
}

func (t *tab) promptPurge() tea.Cmd {
	c, line := t.selected(), ""
	if c.Layer == changes.Memory {
		line, _, _ = strings.Cut(cmp.Or(slices.Concat(c.Added, c.Removed)...), "\n")
	}
	return views.Send(views.SecretPrompt(t.Theme, "Purge every entry that holds", "the secret", line, func(text string) tea.Cmd {
		return views.Send(views.Task{Title: "Looking for the text", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
			timeline, _ := t.history.Timeline(ctx) // without a version, the text is taken as typed
			if v, err := timeline.Find(c.ID); err == nil {
				text = timeline.Unmask(v, text)
			}
			plan, err := t.history.PlanPurge(ctx, text)
			return views.Callback{Page: t, Run: func() tea.Cmd { return t.askPurge(plan) }}, err
		}})
	}))
}

func (t *tab) askPurge(plan history.Purge) tea.Cmd {
	theme := t.Theme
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
		return memory.File{Summary: summary, Changed: len(plan.Entries) > 0}, t.history.Purge(ctx, plan)
	}
	yes := views.Action{Key: views.Key("purge", "y"), Run: func() tea.Cmd { return views.Send(views.MemoryWrite(purge)) }}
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
