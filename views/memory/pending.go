package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

// pendingList is the staged writes, as they stood on disk.
type pendingList struct {
	writes []memory.Pending
	err    error
}

func (w pendingList) index(id string) int {
	return slices.IndexFunc(w.writes, func(p memory.Pending) bool { return p.ID == id })
}

// notices announces the writes that are new in a later list.
func (w pendingList) notices(later pendingList) string {
	if !slices.ContainsFunc(later.writes, func(p memory.Pending) bool { return w.index(p.ID) < 0 }) {
		return ""
	}
	return textfmt.Count(len(later.writes), "write waits", "writes wait") + " for your approval"
}

// pendingActions is in the footer only while there is something to decide.
func (t *tab) pendingActions() []views.Action {
	return []views.Action{{
		Key: views.Key("pending", "P"), Title: "Approve or reject the agent's pending writes", Quiet: len(t.pending.writes) == 0,
		Run: func() tea.Cmd {
			p := &pendingPage{tab: t}
			p.Browser = widget.NewBrowser(t.Theme, p.layout)
			return views.Send(views.Open{Page: p})
		},
	}}
}

// pendingPage shows the staged writes. It reads and writes through the tab, which would otherwise
// take an approval for a change made outside cairn.
type pendingPage struct {
	widget.Browser
	tab   *tab
	shown pendingList
}

func (p *pendingPage) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.Move(msg)
	case snapshot, writtenMsg:
		p.layout()
	}
	return nil
}

// layout copies the tab's latest list. The cursor stays with its write.
func (p *pendingPage) layout() {
	id := p.selected().ID
	p.shown = p.tab.pending
	p.List.Resize(len(p.shown.writes), p.Rows())
	if !p.List.SelectFound(p.shown.index(id)) {
		p.Preview.Goto(0)
	}
	p.Preview.Set(p.details(), p.Rows())
}

func (p *pendingPage) selected() memory.Pending { return widget.Selected(p.List, p.shown.writes) }

func (p *pendingPage) Actions() []views.Action {
	t, s, id := p.tab, p.tab.env.Memory, p.selected().ID
	deciding := func(action views.Action) views.Action {
		return action.Writes(t.env.Home).Unless(id == "", "No write is waiting")
	}
	back := views.Back(p)
	if p.Inside && id != "" {
		back.Title, back.Run = "Go back to the list", p.Focus(false)
	}
	approve := func(ctx context.Context) (memory.File, error) { return s.Approve(ctx, id) }
	undo := func(ctx context.Context) (memory.File, error) { return s.Undo(ctx) }
	return []views.Action{
		deciding(views.Action{Key: views.Key("approve", "a"), Title: "Approve the write", Run: t.writeAction(approve)}).
			Unless(t.writes > 0, "The last change is still being saved"),
		deciding(views.Action{Key: views.Key("reject", "d"), Title: "Reject the write", Run: p.reject}),
		views.Read(&p.Browser, views.ReadKey(), "Read what it would change").Unless(id == "", "No write is waiting"),
		views.Action{Key: views.Key("undo", "u", "z"), Title: "Undo the last saved change", Run: t.writeAction(undo)}.Writes(t.env.Home),
		back,
	}
}

func (p *pendingPage) reject() tea.Cmd {
	s, write := p.tab.env.Memory, p.selected()
	remove := func() tea.Msg {
		if _, err := s.Reject(p.tab.env.Ctx, write.ID); err != nil {
			return views.Failure{Err: err}
		}
		return tea.BatchMsg{views.Notify("Rejected; memory is unchanged"), views.Send(views.Changed{Tab: views.Memory})}
	}
	text := pendingSummary(write) + "\n\nIt leaves the queue; u puts it back."
	return views.Send(views.Confirm(p.Theme, "Reject this write?", text, "reject", func() tea.Cmd { return remove }))
}

// pendingBadge follows the names of the files while writes are waiting.
func (t *tab) pendingBadge() string {
	if len(t.pending.writes) == 0 {
		return ""
	}
	return t.Theme.Warning.Render(fmt.Sprintf(" ● %d pending", len(t.pending.writes)))
}

func (p *pendingPage) View() string {
	if len(p.shown.writes) == 0 && p.shown.err == nil {
		return p.Empty(
			"No writes are waiting",
			"With `memory.write_approval` on in its config.yaml, the agent stages each change to its memory, and it waits here until you approve or reject it.",
		)
	}
	return p.Draw(p.header(), p.listPane(), themes.Line(p.title()))
}

// header draws the budget as it would stand after the selected write.
func (p *pendingPage) header() string {
	write, meter := p.selected(), ""
	if write.Limit > 0 {
		meter = p.Forecast(write.Used, write.UsedAfter, write.Limit)
	}
	return p.Header("Pending writes", meter)
}

func (p *pendingPage) listPane() widget.Pane {
	theme, width := p.Theme, p.ListWidth()
	pane := widget.Pane{Title: widget.Number(len(p.shown.writes)) + " waiting"}
	pane.Lines = p.List.Lines(func(i int, selected bool) []string {
		write := p.shown.writes[i]
		age := widget.Age(widget.OrZero(write.Time), p.tab.env.Now())
		return []string{widget.Row(theme, selected, p.mark(write)+" "+pendingSummary(write), theme.Muted.Render(age), width)}
	})
	if p.shown.err != nil {
		pane.Lines = widget.Indent(" ", section.ErrorLines(widget.Renderer{Theme: theme, Width: width - 1}, p.shown.err))
	}
	return pane
}

func (p *pendingPage) mark(write memory.Pending) string {
	switch theme := p.Theme; {
	case len(write.Findings) > 0:
		return theme.Danger.Render("!")
	case write.Problem != nil:
		return theme.Danger.Render("✗")
	case len(write.Removed) == 0:
		return theme.Success.Render("+")
	case len(write.Added) == 0:
		return theme.Warning.Render("−")
	default:
		return theme.Accent.Render("~")
	}
}

// pendingSummary names a write in one safe line, by its own text where it has any.
func pendingSummary(write memory.Pending) string {
	const longest = 160
	texts := slices.Concat(write.Added, write.Removed, []string{write.Summary, "Record " + write.ID})
	return widget.Cut(themes.Line(cmp.Or(texts...)), longest)
}

func (p *pendingPage) title() string {
	write := p.selected()
	if write.Target == "" {
		return write.ID
	}
	verbs := map[string]string{"add": "Add to ", "replace": "Replace in ", "remove": "Remove from ", "batch": "Several changes to "}
	return verbs[write.Action] + write.File
}

// details draws what the selected write would do, and what stands in its way.
func (p *pendingPage) details() []string {
	write, r := p.selected(), p.Renderer()
	if write.ID == "" {
		return nil
	}
	lines := r.Diff(write.Removed, write.Added)
	if len(lines) > 0 {
		lines = append(lines, "")
	}
	if write.Verdict != "" && len(write.Findings) == 0 {
		lines = append(lines, r.Note("✓", "The guard found nothing.", r.Theme.Success)...)
	}
	lines = append(lines, section.Findings(r, write.Findings, "The guard refuses this")...)
	if write.HiddenReason != "" {
		lines = append(lines, hiddenNote(r, write.HiddenReason)...)
	}
	switch {
	case write.Problem != nil && write.Problem.Code != store.Blocked:
		lines = append(lines, r.Note("✗", "Cannot be approved: "+write.Problem.Message+".", r.Theme.Danger)...)
	case write.Problem == nil && len(write.Added)+len(write.Removed) == 0:
		lines = append(lines, r.Note("·", "It adds and removes nothing.", r.Theme.Muted)...)
	case write.Problem == nil:
		lines = append(lines, r.Note("✓", fmt.Sprintf("It fits the budget (%+d characters).", write.UsedAfter-write.Used), r.Theme.Success)...)
	}
	when := widget.Ago(widget.OrZero(write.Time), p.tab.env.Now())
	origins := map[string]string{"foreground": "From a conversation", "background_review": "From a background review"}
	return slices.Concat(lines, []string{""}, r.Facts(origins[write.Origin], when, "record "+write.ID))
}
