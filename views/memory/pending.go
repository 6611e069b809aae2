package memory

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/memory"
	"cairn/views"
	"cairn/views/internal/widget"
)

// waiting is the staged writes, as they stood on disk.
type waiting struct {
	writes []memory.Pending
	err    error
}

func readWaiting(s *memory.Store) waiting {
	queue, err := s.Pending()
	return waiting{queue.Pending, err}
}

func (w waiting) index(id string) int {
	return slices.IndexFunc(w.writes, func(p memory.Pending) bool { return p.ID == id })
}

// news describes the writes that only a later reading has.
func (w waiting) news(later waiting) string {
	if !slices.ContainsFunc(later.writes, func(p memory.Pending) bool { return w.index(p.ID) < 0 }) {
		return ""
	}
	return widget.Count(len(later.writes), "write waits", "writes wait") + " for your approval"
}

// pendingActions is in the footer only while there is something to decide.
func (t *tab) pendingActions() []views.Action {
	return []views.Action{{
		Key: views.Key("pending", "P"), Title: "Approve or reject the agent's pending writes", Quiet: len(t.waiting.writes) == 0,
		Run: func() tea.Cmd {
			return views.Send(views.Open{Page: &pendingPage{tab: t, frame: widget.Frame{Theme: t.env.Theme}}})
		},
	}}
}

// pendingPage shows the staged writes. It reads and writes through the tab, which would otherwise
// take an approval for a change made outside cairn.
type pendingPage struct {
	tab     *tab
	frame   widget.Frame
	list    widget.List
	preview widget.Pager
	shown   waiting
}

func (p *pendingPage) Init() tea.Cmd { return nil }

func (p *pendingPage) Typing() bool { return false }

func (p *pendingPage) Resize(width, height int) tea.Cmd {
	p.frame.Width, p.frame.Height = width, height
	p.layout()
	return nil
}

func (p *pendingPage) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.frame.Browse(msg, &p.list, &p.preview)
		p.layout()
	case reading, written:
		p.layout()
	}
	return nil
}

// layout takes in the tab's last reading. The cursor stays with its write.
func (p *pendingPage) layout() {
	id := p.selected().ID
	p.shown = p.tab.waiting
	p.list.Resize(len(p.shown.writes), p.frame.Rows())
	if at := p.shown.index(id); at >= 0 {
		p.list.Select(at)
	} else {
		p.preview.Goto(0)
	}
	p.preview.Set(p.details(), p.frame.Rows())
}

func (p *pendingPage) selected() memory.Pending {
	if at := p.list.Index(); at < len(p.shown.writes) {
		return p.shown.writes[at]
	}
	return memory.Pending{}
}

func (p *pendingPage) Actions() []views.Action {
	t, s, id := p.tab, p.tab.store, p.selected().ID
	deciding := func(action views.Action) views.Action {
		return action.Writes(t.env.Home).Unless(id == "", "No write is waiting")
	}
	focus := func(inside bool) func() tea.Cmd {
		return func() tea.Cmd {
			p.frame.Inside = inside
			p.layout()
			return nil
		}
	}
	back := views.Back(p)
	if p.frame.Inside && id != "" {
		back.Title, back.Run = "Go back to the list", focus(false)
	}
	approve := func(ctx context.Context) (memory.File, error) { return s.Approve(ctx, id) }
	undo := func(ctx context.Context) (memory.File, error) { return s.Undo(ctx) }
	return []views.Action{
		deciding(views.Action{Key: views.Key("approve", "a"), Title: "Approve the write", Run: t.changing(approve)}).
			Unless(t.writes > 0, "The last change is still being saved"),
		deciding(views.Action{Key: views.Key("reject", "d"), Title: "Reject the write", Run: p.reject}),
		views.Action{
			Key: views.Key("read", "enter", "l", "right"), Title: "Read what it would change", Run: focus(true),
			Quiet: p.frame.Inside || !p.frame.Single(),
		}.Unless(id == "", "No write is waiting"),
		views.Action{Key: views.Key("undo", "u", "z"), Title: "Undo the last saved change", Run: t.changing(undo)}.Writes(t.env.Home),
		back,
	}
}

func (p *pendingPage) reject() tea.Cmd {
	s, write := p.tab.store, p.selected()
	remove := func() tea.Msg {
		if _, err := s.Reject(p.tab.env.Ctx, write.ID); err != nil {
			return views.Failure{Err: err}
		}
		return tea.BatchMsg{views.Notify("Rejected; memory is unchanged"), views.Send(views.Changed{Tab: views.Memory})}
	}
	text := gist(write) + "\n\nIt leaves the queue; u puts it back."
	return views.Send(views.Confirm(p.frame.Theme, "Reject this write?", text, "reject", func() tea.Cmd { return remove }))
}
