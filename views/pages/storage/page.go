// Package storage is the page that shows where the bytes of the session store go, and shrinks it.
package storage

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/dustin/go-humanize"

	"cairn/store"
	"cairn/store/sessions/insights"
	"cairn/store/sessions/prune"
	"cairn/store/sys/textfmt"
	"cairn/themes"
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

// New returns the page for a store.
func New(env views.Env) views.View {
	p := &page{env: env}
	p.Browser = widget.NewReader(env.Theme, p.layout)
	return p
}

func (p *page) layout() { p.Preview.Set(p.lines(), p.Rows()) }

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.Move(msg)
	case views.Changed:
		if msg.Tab == views.Sessions {
			return p.Init()
		}
	case views.Reply[measurement]:
		if p.request.Accept(msg) {
			p.measurement, p.err, p.loaded = msg.Value, msg.Err, true
			if p.layout(); p.stale {
				return p.Init()
			}
		}
	case views.Callback:
		return msg.RunFor(p)
	}
	return nil
}

func (p *page) Init() tea.Cmd {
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
		return views.Callback{Page: p, Run: func() tea.Cmd { return tea.Batch(notifySaving(result.Saving), p.Init()) }}, err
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

func (p *page) View() string {
	switch {
	case !p.loaded:
		return p.Empty("Measuring state.db…")
	case p.err != nil:
		e := store.Explain(p.err)
		return p.Empty("The store cannot be measured", themes.Line(e.Message), themes.Line(e.Hint))
	case p.plan.BytesBefore == 0:
		return p.Empty("Nothing is stored yet", "Once you have talked to the agent, this page shows what takes the space.")
	}
	totals := []string{textfmt.Count(p.stats.Sessions, "session", "sessions"), textfmt.Count(p.stats.Messages, "message", "messages")}
	if p.stats.Archived > 0 {
		totals = slices.Insert(totals, 1, widget.Number(p.stats.Archived)+" archived")
	}
	header := " " + p.Theme.Strong.Render(size(p.plan.BytesBefore)) + "  " + p.Theme.Muted.Render(widget.Dotted(totals...))
	return p.Draw(header, widget.Pane{}, "Storage")
}

func (p *page) lines() []string {
	if p.plan.BytesBefore == 0 {
		return nil
	}
	theme := p.Theme
	r := widget.Renderer{Theme: theme, Width: p.contentWidth()}
	advice, style := "There is no unused space, so shrinking could only pack the file tighter. Deleting old conversations frees more.", theme.Muted
	if p.plan.Predicted > 0 {
		advice, style = "Shrinking would save about "+size(p.plan.Predicted)+" or more, and lose no message. Press s.", theme.Success
	}
	lines := r.Styled(advice, style)
	for _, warning := range p.plan.Warnings {
		lines = append(lines, r.Styled("Not now: "+themes.Line(warning), theme.Warning)...)
	}
	return slices.Concat(
		lines,
		p.bars("What takes the space", p.plan.ByCause.ByKind()),
		p.bars("Text by source", p.plan.ByCause.BySource()),
	)
}

// contentWidth keeps the bars from stretching over a very wide terminal.
func (p *page) contentWidth() int { return min(p.PreviewWidth(), 116) }

// bars draws each share as a fraction of the total.
func (p *page) bars(heading string, shares []prune.Share) []string {
	const nameWidth, figuresWidth = 16, 15
	var whole int64
	for _, share := range shares {
		whole += share.Bytes
	}
	if whole == 0 {
		return nil
	}
	theme := p.Theme
	lines := []string{"", theme.Strong.Render(heading)}
	room := max(1, p.contentWidth()-nameWidth-figuresWidth)
	for _, share := range shares {
		part := float64(share.Bytes) / float64(whole)
		stroke, percent := strings.Repeat("■", int(math.Ceil(max(part, 0)*float64(room)))), fmt.Sprintf("%.0f%%", 100*part)
		if percent == "0%" && share.Bytes > 0 {
			percent = "<1%"
		}
		lines = append(lines, widget.Fit(themes.Line(share.Name), nameWidth)+fmt.Sprintf("%8s", size(share.Bytes))+
			theme.Muted.Render(fmt.Sprintf("%5s  ", percent))+theme.Accent.Render(stroke))
	}
	return lines
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(0, bytes))) }
