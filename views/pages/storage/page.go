// Package storage is the page that shows where the bytes of the session store go, and shrinks it.
package storage

import (
	"context"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/sessions/insights"
	"cairn/store/sessions/prune"
	"cairn/views"
	"cairn/views/internal/widget"
)

type page struct {
	widget.Browser
	env views.Env

	request views.Latest[measurement]
	stale   bool // the store changed during the request; measuring reads the whole file, so it is not restarted
	measurement
	err    error
	loaded bool
}

type measurement struct {
	stats insights.Stats
	plan  prune.ShrinkResult
}

type shrunk struct {
	page   *page
	saving prune.Saving
}

// New returns the page for a store.
func New(env views.Env) views.View {
	p := &page{env: env}
	p.Browser = widget.NewReader(env.Theme, p.layout)
	return p
}

func (p *page) Init() tea.Cmd { return p.measure() }

func (p *page) layout() { p.Preview.Set(p.lines(), p.Rows()) }

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.Move(msg)
	case views.Changed:
		if msg.Tab == views.Sessions {
			return p.measure()
		}
	case views.Reply[measurement]:
		if p.request.Accept(msg) {
			p.measurement, p.err, p.loaded = msg.Value, msg.Err, true
			if p.layout(); p.stale {
				return p.measure()
			}
		}
	case shrunk:
		if msg.page == p {
			return tea.Batch(notifySaving(msg.saving), p.measure())
		}
	}
	return nil
}

func (p *page) measure() tea.Cmd {
	if p.stale = p.request.Pending(); p.stale {
		return nil
	}
	return p.request.Start(p.env.Ctx, func(ctx context.Context) (m measurement, err error) {
		if m.stats, err = insights.ReadStats(ctx, p.env.Sessions); err == nil {
			m.plan, err = prune.PlanShrink(ctx, p.env.Sessions)
		}
		return m, err
	})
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
	return views.Send(views.Task{Title: "Shrinking state.db", Run: func(ctx context.Context, report store.Progress) (tea.Msg, error) {
		result, err := prune.Shrink(ctx, p.env.Sessions, report)
		return shrunk{p, result.Saving}, err
	}})
}

func notifySaving(s prune.Saving) tea.Cmd {
	switch {
	case len(s.Warnings) > 0:
		return views.Fail(store.Errorf(store.Unavailable, "%s", strings.Join(s.Warnings, "; ")).Hintf("no message was lost"))
	case s.Saved() == 0:
		return views.Notify("Nothing was saved: state.db takes %s", size(s.BytesAfter))
	default:
		return views.Notify("Saved %s: %s → %s", size(s.Saved()), size(s.BytesBefore), size(s.BytesAfter))
	}
}
