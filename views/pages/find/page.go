// Package find is the page that searches every layer as the user types, and goes to what they choose.
package find

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/search"
	"cairn/store/memory"
	"cairn/views"
	"cairn/views/internal/widget"
)

const (
	limit      = 50
	redrawTime = 100 * time.Millisecond // between drawings of the progress
)

type page struct {
	widget.Browser
	env    views.Env
	finder search.Across
	ctx    context.Context // ends when the page closes
	stop   context.CancelFunc

	field *widget.Field

	mode   search.Mode
	layer  search.Layer   // or "" for all
	layers []search.Layer // those to choose from

	request views.Latest[search.Results]
	found   *search.Results // nil until a query has been answered
	entered bool            // enter was pressed before the results came

	indexing, indexed bool
	progress          views.Progress
}

// redraw asks for the progress of indexing to be drawn again.
type redraw struct{ page *page }

// New returns the page, with an empty query. It builds no index until a mode needs one.
func New(env views.Env) views.View {
	p := &page{env: env, finder: env.Search(), mode: search.Keyword, field: widget.NewField(env.Theme, "/ ", "search everything")}
	p.Browser = widget.NewBrowser(env.Theme, p.layout)
	p.layers = append(slices.DeleteFunc(search.Layers(), func(l search.Layer) bool { return !p.finder.Has(l) }), "")
	p.ctx, p.stop = context.WithCancel(env.Ctx)
	p.field.Focus(true)
	return p
}

func (p *page) Typing() bool { return true }

func (p *page) Actions() []views.Action {
	_, selected := p.selected()
	return []views.Action{
		views.Action{Key: views.Key("open", "enter"), Title: "Go to the result", Run: p.open}.
			Unless(!selected && !p.request.Pending(), "there is no result to open"),
		{Key: views.Key("by "+modeLabels[next(search.Modes(), p.mode)], "tab"), Title: "Search by words, by meaning or by both", Run: p.nextMode},
		{Key: views.Key("where to look", "ctrl+f"), Title: "Search only memory, skills or conversations, or all", Run: p.nextLayer},
		{Key: views.Key("close", "esc"), Title: "Close the search", Run: p.back},
	}
}

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if p.Inside || widget.MovesList(msg) {
			p.Move(msg)
		} else if p.field.Edit(msg) {
			return p.search()
		}
	case views.Reply[search.Results]:
		if p.request.Accept(msg) {
			return p.onResults(msg)
		}
	case redraw:
		if msg.page == p && p.indexing {
			return p.env.After(redrawTime, msg)
		}
	case views.Callback:
		return msg.RunFor(p)
	}
	return nil
}

func (p *page) nextMode() tea.Cmd {
	p.mode = next(search.Modes(), p.mode)
	return tea.Batch(p.index(), p.search())
}

func (p *page) nextLayer() tea.Cmd {
	p.layer = next(p.layers, p.layer)
	return p.search()
}

func next[T comparable](cycle []T, current T) T {
	return cycle[(slices.Index(cycle, current)+1)%len(cycle)]
}

// index starts bringing the index up to date, once.
func (p *page) index() tea.Cmd {
	if p.indexing || p.indexed {
		return nil
	}
	p.indexing = true
	return tea.Batch(p.env.After(redrawTime, redraw{p}), func() tea.Msg {
		p.finder.Index(p.ctx, p.progress.Report)
		return views.Callback{Page: p, Run: func() tea.Cmd {
			p.indexing, p.indexed = false, true
			return p.search()
		}}
	})
}

// search cancels the pending search and starts another. Until the index is ready, it searches by keyword.
func (p *page) search() tea.Cmd {
	p.request.Cancel()
	p.entered, p.Inside = false, false
	q := search.Query{Text: p.field.Value(), Mode: p.mode, Limit: limit, Typing: true}
	if strings.TrimSpace(q.Text) == "" {
		p.found = nil
		p.layout()
		return nil
	}
	if p.indexing {
		q.Mode = search.Keyword
	}
	if p.layer != "" {
		q.Layers = []search.Layer{p.layer}
	}
	return p.request.Start(p.ctx, func(ctx context.Context) (search.Results, error) { return p.finder.Find(ctx, q) })
}

func (p *page) onResults(msg views.Reply[search.Results]) tea.Cmd {
	if p.found = &msg.Value; msg.Err != nil {
		p.found = nil
	}
	p.List.Select(0)
	p.Preview.Goto(0)
	p.layout()
	switch {
	case msg.Err != nil:
		return views.Fail(msg.Err)
	case p.entered:
		return p.open()
	default:
		return nil
	}
}

func (p *page) results() []search.Result {
	if p.found == nil {
		return nil
	}
	return p.found.Results
}

func (p *page) selected() (search.Result, bool) {
	return widget.Selected(p.List, p.results()), len(p.results()) > 0
}

// open goes to the selected result, or waits for the results of the pending search.
func (p *page) open() tea.Cmd {
	r, ok := p.selected()
	if p.entered = p.request.Pending(); p.entered || !ok {
		return nil
	}
	to := views.Goto{Ref: r.Ref, Message: r.MessageID}
	switch {
	case r.Layer == search.Memory && (r.Ref == string(memory.Identity) || r.Ref == string(memory.Scratchpad)):
		to.Tab, to.Passage = views.Memory, r.Text
	case r.Layer == search.Memory:
		to.Tab, to.Ref, to.Target = views.Memory, r.Text, memory.Target(r.Ref)
	case r.Layer == search.Daily:
		to.Tab, to.Ref, to.Passage = views.Memory, "daily/"+r.Ref, r.Text
	case r.Layer == search.Engrams:
		to.Tab, to.Ref = views.Memory, "engrams/"+r.Ref
	case r.Layer == search.Skills:
		to.Tab = views.Skills
	case r.MessageID != 0:
		to.Tab = views.Sessions
	default: // no tab shows Sero's transcripts
		p.Inside = true
		return nil
	}
	if home := p.env.For(r.Origin).Home; home.Dir != p.env.Home.Dir {
		return views.Send(views.Switch{Home: home, Start: to, All: true})
	}
	return tea.Batch(p.close(), views.Send(to))
}

func (p *page) back() tea.Cmd {
	if p.Inside {
		p.Inside = false
		return nil
	}
	return p.close()
}

func (p *page) close() tea.Cmd {
	p.stop()
	return views.Send(views.Close{Page: p})
}
