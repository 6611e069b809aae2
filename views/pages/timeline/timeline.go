// Package timeline is the page of memory's history: every change with its diff, from which entries
// and whole versions are restored, and secrets purged.
package timeline

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/history"
	"cairn/views"
	"cairn/views/internal/widget"
)

type page struct {
	widget.Browser
	env     views.Env
	history *history.History
	filter  *widget.Field

	timeline history.Timeline
	rows     []history.Version // those that pass the filter
	onlyGone bool
	loaded   bool
	request  views.Latest[history.Timeline]
}

// New returns the page.
func New(env views.Env) views.View {
	p := &page{env: env, history: history.New(env.Memory, env.Sessions), filter: widget.NewField(env.Theme, "/ ", "words of an entry")}
	p.Browser = widget.NewBrowser(env.Theme, p.layout)
	return p
}

func (p *page) Init() tea.Cmd { return p.request.Start(p.env.Ctx, p.history.Timeline) }

func (p *page) Typing() bool { return p.filter.Focused() }

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if !p.Typing() || widget.MovesList(msg) {
			p.Move(msg)
		} else if p.filter.Edit(msg) {
			p.applyFilters("")
		}
	case views.Changed:
		if msg.Tab == views.Memory {
			return p.Init()
		}
	case views.Reply[history.Timeline]:
		if !p.request.Accept(msg) {
			return nil
		}
		if p.loaded = true; msg.Err != nil {
			return views.Fail(msg.Err)
		}
		p.timeline = msg.Value
		p.applyFilters(p.selected().Name)
	case views.Callback:
		return msg.RunFor(p)
	}
	return nil
}

// applyFilters applies the filters, and puts the cursor on the version called name, or else on the first.
func (p *page) applyFilters(name string) {
	p.rows = slices.DeleteFunc(slices.Clone(p.timeline.Versions), func(v history.Version) bool {
		return !v.Matches(p.filter.Value()) || p.onlyGone && !p.timeline.Lost(v)
	})
	p.List.Resize(len(p.rows), p.Rows()/rowHeight)
	p.List.Select(max(slices.IndexFunc(p.rows, func(v history.Version) bool { return v.Name == name }), 0))
	p.layout()
}

func (p *page) selected() history.Version { return widget.Selected(p.List, p.rows) }

func (p *page) layout() { p.Fill(len(p.rows), rowHeight, p.details) }
