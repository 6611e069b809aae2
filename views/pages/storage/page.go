// Package storage is the page that shows where the bytes of the session store go, and shrinks it.
package storage

import (
	"context"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/views"
	"cairn/views/internal/widget"
)

type page struct {
	env views.Env
	db  *sessions.DB

	frame widget.Frame
	pager widget.Pager

	stats  sessions.Stats
	plan   sessions.Shrinkage
	err    error
	loaded bool

	// Measuring reads the whole file, so changes that arrive meanwhile share one more measurement.
	measuring, stale bool
}

type measured struct {
	page  *page
	stats sessions.Stats
	plan  sessions.Shrinkage
	err   error
}

type shrunk struct {
	page   *page
	saving sessions.Saving
}

// New returns the page for a store.
func New(env views.Env) views.View {
	return &page{env: env, db: env.Sessions, frame: widget.Frame{Theme: env.Theme, Inside: true, Solo: true}}
}

func (p *page) Init() tea.Cmd { return p.measure() }

func (p *page) Typing() bool { return false }

func (p *page) Resize(width, height int) tea.Cmd {
	p.frame.Width, p.frame.Height = width, height
	p.layout()
	return nil
}

func (p *page) layout() { p.pager.Set(p.lines(), p.frame.Rows()) }

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.pager.Move(msg, true)
	case views.Changed:
		if msg.Tab == views.Sessions {
			return p.measure()
		}
	case measured:
		if msg.page == p {
			return p.received(msg)
		}
	case shrunk:
		if msg.page == p {
			return tea.Batch(announce(msg.saving), p.measure())
		}
	}
	return nil
}

func (p *page) measure() tea.Cmd {
	if p.stale = p.measuring; p.stale {
		return nil
	}
	p.measuring = true
	ctx, db, msg := p.env.Ctx, p.db, measured{page: p}
	return func() tea.Msg {
		if msg.stats, msg.err = db.Stats(ctx); msg.err == nil {
			msg.plan, msg.err = db.PlanShrink(ctx)
		}
		return msg
	}
}

func (p *page) received(msg measured) tea.Cmd {
	p.stats, p.plan, p.err, p.loaded, p.measuring = msg.stats, msg.plan, msg.err, true, false
	p.layout()
	if p.stale {
		return p.measure()
	}
	return nil
}

func (p *page) Actions() []views.Action {
	shrink := views.Action{Key: views.Key("shrink", "s"), Title: "Give the unused space back to the disk", Run: p.shrink}
	return []views.Action{
		shrink.Writes(p.env.Home).Unless(!p.loaded, "The store is still being measured").
			Unless(p.plan.BytesBefore == 0, "There is nothing to shrink"),
		views.Back(p),
	}
}

func (p *page) shrink() tea.Cmd {
	db := p.db
	return views.Send(views.Task{Title: "Shrinking state.db", Run: func(ctx context.Context, report store.Progress) (tea.Msg, error) {
		result, err := db.Shrink(ctx, report)
		return shrunk{p, result.Saving}, err
	}})
}

func announce(s sessions.Saving) tea.Cmd {
	switch {
	case len(s.Warnings) > 0:
		return views.Fail(store.Errorf(store.Unavailable, "%s", strings.Join(s.Warnings, "; ")).Hintf("no message was lost"))
	case s.Saved() == 0:
		return views.Notify("Nothing was saved: state.db takes %s", size(s.BytesAfter))
	default:
		return views.Notify("Saved %s: %s → %s", size(s.Saved()), size(s.BytesBefore), size(s.BytesAfter))
	}
}
