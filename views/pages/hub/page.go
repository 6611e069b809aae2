// Package hub is the page on which skills are found elsewhere, inspected, installed and kept up
// to date. It contacts no source until a key asks it to.
package hub

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills/hub"
	"cairn/skills/hub/source"
	"cairn/store"
	"cairn/views"
	"cairn/views/internal/widget"
)

// section is one of the page's lists.
type section int

const (
	inFind section = iota
	inInstalled
	inQuarantine
	inTaps
	sections // how many there are
)

type page struct {
	env     views.Env
	hub     *hub.Hub
	sources *source.Client

	frame   widget.Frame
	section section
	lists   [sections]widget.List
	rows    []row // of the section in view
	pager   widget.Pager

	query      source.Query
	found      *source.Results // nil until the first search
	inspection *hub.Inspection // if set, it covers the lists

	loads int // counts requests, so that a late answer loses
	records
	checked map[string]hub.Skill // what the sources last said, by path
	wanted  string               // a name to select after the next load
}

// records is what the home holds. One that cannot be read spoils only its own section.
type records struct {
	installed []hub.Skill
	held      []hub.Held
	taps      []source.Tap
	failures  [sections]error
}

// finished carries the end of slow work back to the page that started it.
type finished struct {
	page *page
	then func() tea.Cmd
}

// New returns the hub's page.
func New(env views.Env) views.View {
	return &page{
		env: env, hub: env.Hub(), sources: source.New(env.Home),
		frame: widget.Frame{Theme: env.Theme}, checked: map[string]hub.Skill{},
	}
}

func (p *page) Init() tea.Cmd { return p.load() }

func (p *page) Typing() bool { return false }

func (p *page) Resize(width, height int) tea.Cmd {
	p.frame.Width, p.frame.Height = width, height
	p.layOut()
	return nil
}

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if !p.pager.Move(msg, p.frame.Inside) && !p.frame.Inside && p.lists[p.section].Move(msg) {
			p.pager = widget.Pager{}
			p.layOut()
		}
	case views.Changed:
		if msg.Tab == views.Skills {
			return p.load()
		}
	case finished:
		if msg.page == p {
			defer p.layOut()
			return msg.then()
		}
	}
	return nil
}

// task runs work behind a progress dialog, and gives its result to then, which may change the page.
func task[T any](p *page, title string, work func(context.Context, store.Progress) (T, error), then func(T) tea.Cmd) tea.Cmd {
	return views.Send(views.Task{Title: title, Run: func(ctx context.Context, report store.Progress) (tea.Msg, error) {
		result, err := work(ctx, report)
		return finished{p, func() tea.Cmd { return then(result) }}, err
	}})
}

// load reads the home, and nothing else.
func (p *page) load() tea.Cmd {
	p.loads++
	seq := p.loads
	return func() tea.Msg {
		installed, listErr := p.hub.List()
		held, heldErr := p.hub.Quarantine()
		taps, tapsErr := p.sources.Taps()
		return finished{p, func() tea.Cmd {
			if seq == p.loads {
				p.records = records{installed.Skills, held.Skills, taps.Taps, [sections]error{nil, listErr, heldErr, tapsErr}}
				p.selectWanted()
			}
			return nil
		}}
	}
}

func (p *page) selectWanted() {
	p.layOut()
	if i := slices.IndexFunc(p.rows, func(r row) bool { return r.name == p.wanted }); i >= 0 && p.wanted != "" {
		p.lists[p.section].Select(i)
	}
	p.wanted = ""
}

// show puts a section's list in view.
func (p *page) show(s section) tea.Cmd {
	p.section, p.inspection, p.frame.Inside, p.pager = (s+sections)%sections, nil, false, widget.Pager{}
	p.layOut()
	return nil
}

func (p *page) layOut() {
	p.rows = p.listRows()
	p.lists[p.section].Resize(len(p.rows), p.frame.Rows())
	p.frame.Solo = p.inspection != nil
	p.frame.Inside = p.inspection != nil || p.frame.Inside && len(p.rows) > 0
	var lines []string
	if r := p.frame.Renderer(); p.inspection != nil {
		lines = inspectionLines(r, p.inspection)
	} else if len(p.rows) > 0 {
		lines = selected(p, p.rows).preview(r)
	}
	p.pager.Set(lines, p.frame.Rows())
}

// selected returns the item under the cursor of the section in view, or the zero value.
func selected[T any](p *page, items []T) (item T) {
	if i := p.lists[p.section].Index(); i < len(items) {
		item = items[i]
	}
	return item
}
