// Package timeline is the page of memory's history: every change with its diff, from which entries
// and whole versions are restored, and secrets purged.
package timeline

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/history"
	"cairn/store/memory"
	"cairn/views"
	"cairn/views/internal/widget"
)

type page struct {
	env     views.Env
	mem     *memory.Store
	history *history.History
	frame   widget.Frame
	list    widget.List
	preview widget.Pager
	filter  *widget.Field

	timeline history.Timeline
	rows     []history.Version // those that pass the filter
	onlyGone bool
	loaded   bool
	readings int // numbers each reading, so that a late one loses
}

type reading struct {
	page     *page
	number   int
	timeline history.Timeline
	err      error
}

// New returns the page.
func New(env views.Env) views.View {
	return &page{
		env: env, mem: env.Memory, history: history.New(env.Memory, env.Sessions),
		frame: widget.Frame{Theme: env.Theme}, filter: widget.NewField(env.Theme, "/ ", "words of an entry"),
	}
}

func (p *page) Init() tea.Cmd { return p.read() }

func (p *page) Typing() bool { return p.filter.Focused() }

func (p *page) Resize(width, height int) tea.Cmd {
	p.frame.Width, p.frame.Height = width, height
	p.layout()
	return nil
}

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.press(msg)
	case views.Changed:
		if msg.Tab == views.Memory {
			return p.read()
		}
	case reading:
		if msg.page == p && msg.number == p.readings {
			return p.received(msg)
		}
	case purgePlanned:
		return p.askPurge(history.Purge(msg))
	}
	return nil
}

func (p *page) read() tea.Cmd {
	p.readings++
	ctx, hist, number := p.env.Ctx, p.history, p.readings
	return func() tea.Msg {
		timeline, err := hist.Timeline(ctx)
		return reading{p, number, timeline, err}
	}
}

func (p *page) received(r reading) tea.Cmd {
	p.loaded = true
	if r.err != nil {
		return views.Fail(r.err)
	}
	selected := p.selected().Name
	p.timeline = r.timeline
	p.narrow(selected)
	return nil
}

func (p *page) press(msg tea.KeyMsg) {
	switch {
	case p.filter.Focused() && !widget.Steers(msg):
		if p.filter.Edit(msg) {
			p.narrow("")
		}
	case p.frame.Browse(msg, &p.list, &p.preview):
		p.layout()
	}
}

// narrow applies the filters, and puts the cursor on the version called name, or else on the first.
func (p *page) narrow(name string) {
	p.rows = slices.DeleteFunc(slices.Clone(p.timeline.Versions), func(v history.Version) bool {
		return !v.Holds(p.filter.Value()) || p.onlyGone && !p.timeline.Lost(v)
	})
	p.list.Resize(len(p.rows), p.frame.Rows()/rowHeight)
	p.list.Select(max(slices.IndexFunc(p.rows, func(v history.Version) bool { return v.Name == name }), 0))
	p.layout()
}

// selected returns the version under the cursor. Its name is empty if there is none.
func (p *page) selected() history.Version {
	if len(p.rows) == 0 {
		return history.Version{}
	}
	return p.rows[p.list.Index()]
}

func (p *page) layout() {
	p.list.Resize(len(p.rows), p.frame.Rows()/rowHeight)
	p.preview.Set(p.details(), p.frame.Rows())
}
