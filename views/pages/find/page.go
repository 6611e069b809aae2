// Package find is the page that searches every layer as a person types, and goes to what they choose.
package find

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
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
	env    views.Env
	finder *search.Finder
	ctx    context.Context // ends when the page closes
	stop   context.CancelFunc

	frame widget.Frame
	field *widget.Field
	list  widget.List
	pager widget.Pager

	mode   search.Mode
	layer  search.Layer   // or "" for all
	layers []search.Layer // those to choose from

	found    *search.Results    // nil until a query has been answered
	cancel   context.CancelFunc // of the search under way, or nil
	searches int                // numbers each search, so that a late one loses
	entered  bool               // enter was pressed before the answer came

	indexing, indexed bool
	progress          atomic.Pointer[progress]
}

type progress struct {
	done, total int
	note        string
}

type (
	answer struct {
		page   *page
		number int
		found  search.Results
		err    error
	}
	indexDone struct{ page *page }
	redraw    struct{ page *page }
)

// New returns the page, with an empty query. It builds no index until a mode needs one.
func New(env views.Env) views.View {
	p := &page{
		env: env, finder: env.Finder(), mode: search.Keyword, frame: widget.Frame{Theme: env.Theme},
		field: widget.NewField(env.Theme, "/ ", "search everything"),
	}
	p.layers = append(slices.DeleteFunc(search.Layers(), func(l search.Layer) bool { return !p.finder.Has(l) }), "")
	p.ctx, p.stop = context.WithCancel(env.Ctx)
	p.field.Focus(true)
	return p
}

func (p *page) Init() tea.Cmd { return nil }

func (p *page) Typing() bool { return true }

func (p *page) Resize(width, height int) tea.Cmd {
	p.frame.Width, p.frame.Height = width, height
	p.layout()
	return nil
}

func (p *page) Actions() []views.Action {
	_, chosen := p.chosen()
	return []views.Action{
		views.Action{Key: views.Key("open", "enter"), Title: "Go to the result", Run: p.open}.
			Unless(!chosen && p.cancel == nil, "there is no result to open"),
		{Key: views.Key("mode", "tab"), Title: "Search by words, by meaning or by both", Run: p.nextMode},
		{Key: views.Key("layer", "ctrl+f"), Title: "Search one layer, or all", Run: p.nextLayer},
		{Key: views.Key("close", "esc"), Title: "Close the search", Run: p.back},
	}
}

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return p.press(msg)
	case answer:
		if msg.page == p && msg.number == p.searches {
			return p.received(msg)
		}
	case redraw:
		if msg.page == p && p.indexing {
			return p.env.After(redrawTime, msg)
		}
	case indexDone:
		if msg.page == p {
			p.indexing, p.indexed = false, true
			return p.search()
		}
	}
	return nil
}

func (p *page) press(msg tea.KeyMsg) tea.Cmd {
	switch {
	case p.frame.Inside:
		p.pager.Move(msg, true)
	case widget.Steers(msg):
		if p.list.Move(msg) {
			p.pager.Goto(0)
			p.layout()
		}
	case p.field.Edit(msg):
		return p.search()
	}
	return nil
}

func (p *page) nextMode() tea.Cmd {
	p.mode = after(search.Modes(), p.mode)
	return tea.Batch(p.index(), p.search())
}

func (p *page) nextLayer() tea.Cmd {
	p.layer = after(p.layers, p.layer)
	return p.search()
}

func after[T comparable](cycle []T, current T) T {
	return cycle[(slices.Index(cycle, current)+1)%len(cycle)]
}

// index starts bringing the index up to date, once.
func (p *page) index() tea.Cmd {
	if p.indexing || p.indexed {
		return nil
	}
	p.indexing = true
	return tea.Batch(p.env.After(redrawTime, redraw{p}), func() tea.Msg {
		// The search that follows meets any trouble again, and reports it.
		_, _ = p.finder.Index(p.ctx, func(done, total int, note string) { p.progress.Store(&progress{done, total, note}) })
		return indexDone{p}
	})
}

// search supersedes the search under way. Until the index is ready, it goes by keyword.
func (p *page) search() tea.Cmd {
	if p.cancel != nil {
		p.cancel()
	}
	p.cancel, p.entered, p.frame.Inside, p.searches = nil, false, false, p.searches+1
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
	ctx, cancel := context.WithCancel(p.ctx)
	p.cancel = cancel
	number := p.searches
	return func() tea.Msg {
		defer cancel()
		found, err := p.finder.Find(ctx, q)
		return answer{p, number, found, err}
	}
}

func (p *page) received(a answer) tea.Cmd {
	p.cancel, p.found = nil, &a.found
	if a.err != nil {
		p.found = nil
	}
	p.list.Select(0)
	p.pager.Goto(0)
	p.layout()
	switch {
	case a.err != nil:
		return views.Fail(a.err)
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

func (p *page) chosen() (search.Result, bool) {
	if results := p.results(); len(results) > 0 {
		return results[p.list.Index()], true
	}
	return search.Result{}, false
}

// open goes to the chosen result, or waits for the answer to what was typed last.
func (p *page) open() tea.Cmd {
	r, ok := p.chosen()
	if p.entered = p.cancel != nil; p.entered || !ok {
		return nil
	}
	to := views.Goto{Ref: r.Ref, Message: r.MessageID}
	switch {
	case r.Layer == search.Memory && (r.Ref == string(memory.Identity) || r.Ref == string(memory.Scratchpad)):
		to.Tab, to.Passage = views.Memory, r.Text
	case r.Layer == search.Memory:
		to.Tab, to.Ref = views.Memory, r.Text
	case r.Layer == search.Daily:
		to.Tab, to.Ref, to.Passage = views.Memory, "daily/"+r.Ref, r.Text
	case r.Layer == search.Engrams:
		to.Tab, to.Ref = views.Memory, "engrams/"+r.Ref
	case r.Layer == search.Skills:
		to.Tab = views.Skills
	case r.MessageID != 0:
		to.Tab = views.Sessions
	default: // no tab shows Sero's transcripts
		p.frame.Inside = true
		return nil
	}
	return tea.Batch(p.close(), views.Send(to))
}

func (p *page) back() tea.Cmd {
	if p.frame.Inside {
		p.frame.Inside = false
		return nil
	}
	return p.close()
}

func (p *page) close() tea.Cmd {
	p.stop()
	return views.Send(views.Close{Page: p})
}
