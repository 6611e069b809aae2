package memory

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/views"
	"cairn/views/internal/widget"
)

// pendingList is the staged writes, as they stood on disk.
type pendingList struct {
	writes []memory.Pending
	err    error
}

func readPending(s *memory.Store) pendingList {
	queue, err := s.Pending()
	return pendingList{queue.Pending, err}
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
	if at := p.shown.index(id); at >= 0 {
		p.List.Select(at)
	} else {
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
		views.Action{
			Key: views.Key("read", "enter", "l", "right"), Title: "Read what it would change", Run: p.Focus(true),
			Quiet: p.Inside || !p.Single(),
		}.Unless(id == "", "No write is waiting"),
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
