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
	sectionCount
)

type page struct {
	widget.Browser
	env     views.Env
	hub     *hub.Hub
	sources *source.Client

	section section
	lists   [sectionCount]widget.List // the cursors of the other sections
	rows    []row                     // of the section in view

	query      source.Query
	found      *source.Results // nil until the first search
	inspection *hub.Inspection // if set, it is shown in place of the lists

	request views.Latest[records]
	records
	checked map[string]hub.Skill // what the sources last said, by path
	wanted  string               // a name to select after the next load
}

// records is what the home holds. A read error affects only its own section.
type records struct {
	installed []hub.Skill
	held      []hub.Held
	taps      []source.Tap
	failures  [sectionCount]error
}

// New returns the hub's page.
func New(env views.Env) views.View {
	p := &page{env: env, hub: env.Hub(), sources: source.New(env.Home), checked: map[string]hub.Skill{}}
	p.Browser = widget.NewBrowser(env.Theme, p.layout)
	return p
}

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.Move(msg)
	case views.Reply[records]:
		if p.request.Accept(msg) {
			p.records = msg.Value
			p.selectWanted()
		}
	case views.Changed:
		if msg.Tab == views.Skills {
			return p.Init()
		}
	case views.Callback:
		return msg.RunFor(p)
	}
	return nil
}

// task runs work behind a progress dialog, and gives its result to then, which may change the page.
func task[T any](p *page, title string, work func(context.Context, store.Progress) (T, error), then func(T) tea.Cmd) tea.Cmd {
	return views.Send(views.Task{Title: title, Run: func(ctx context.Context, report store.Progress) (tea.Msg, error) {
		result, err := work(ctx, report)
		return views.Callback{Page: p, Run: func() tea.Cmd {
			defer p.layout()
			return then(result)
		}}, err
	}})
}

// Init reads the local records. It contacts no source.
func (p *page) Init() tea.Cmd {
	return p.request.Start(p.env.Ctx, func(context.Context) (records, error) {
		installed, listErr := p.hub.List()
		held, heldErr := p.hub.Quarantine()
		taps, tapsErr := p.sources.Taps()
		return records{installed.Skills, held.Skills, taps.Taps, [sectionCount]error{nil, listErr, heldErr, tapsErr}}, nil
	})
}

func (p *page) selectWanted() {
	p.layout()
	if p.wanted != "" && p.List.SelectFound(slices.IndexFunc(p.rows, func(r row) bool { return r.name == p.wanted })) {
		p.layout()
	}
	p.wanted = ""
}

// show puts a section's list in view.
func (p *page) show(s section) {
	p.lists[p.section] = p.List
	p.section = (s + sectionCount) % sectionCount
	p.List, p.Preview, p.inspection, p.Inside = p.lists[p.section], widget.Pager{}, nil, false
	p.layout()
}

func (p *page) layout() {
	p.rows = p.listRows()
	p.List.Resize(len(p.rows), p.Rows())
	p.Solo = p.inspection != nil
	p.Inside = p.inspection != nil || p.Inside && len(p.rows) > 0
	var lines []string
	if r := p.Renderer(); p.inspection != nil {
		lines = p.inspectionLines(r, p.inspection)
	} else if len(p.rows) > 0 {
		lines = widget.Selected(p.List, p.rows).preview(r)
	}
	p.Preview.Set(lines, p.Rows())
}

func (p *page) Actions() []views.Action {
	show := func(s section) func() tea.Cmd { return p.Do(func() { p.show(s) }) }
	back := views.Back(p)
	if p.Inside {
		back.Title, back.Run = "Go back to the list", show(p.section)
	}
	if p.inspection != nil {
		return append(p.inspectionActions(), back)
	}
	var own []views.Action
	switch p.section {
	case inInstalled:
		own = append(p.installedActions(), p.readAction())
	case inQuarantine:
		own = append([]views.Action{p.readAction()}, p.quarantineActions()...)
	case inTaps:
		own = p.tapActions()
	default:
		own = p.findActions()
	}
	return slices.Concat(own, []views.Action{
		{Key: views.Key("next list", "]"), Title: "Go to the hub's next list", Run: show(p.section + 1)},
		{Key: views.Key("previous", "["), Title: "Go to the hub's previous list", Run: show(p.section - 1), Quiet: true},
		{Key: views.Key("search", "/"), Title: "Search the sources", Run: p.askQuery, Quiet: true},
		back,
	})
}

func (p *page) readAction() views.Action {
	return views.Action{Key: views.ReadKey(), Title: "Read the details", Run: p.Focus(true)}.
		Unless(len(p.rows) == 0, "the list is empty").Unless(p.Inside, "the details are open; esc goes back")
}

// rowAction makes an action that changes the home and needs a row under the cursor.
func (p *page) rowAction(key, label, title string, run func() tea.Cmd) views.Action {
	return views.Action{Key: views.Key(label, key), Title: title, Run: run}.Unless(len(p.rows) == 0, "the list is empty").Writes(p.env.Home)
}

func (p *page) confirm(title, text, verb string, run tea.Cmd) tea.Cmd {
	return views.Send(views.Confirm(p.Theme, title, text, verb, func() tea.Cmd { return run }))
}
