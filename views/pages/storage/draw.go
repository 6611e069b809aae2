package storage

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"cairn/store"
	"cairn/store/sessions/prune"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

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
	advice, style := "There are no free pages, so shrinking could only pack the file tighter. Pruning old conversations frees more.", theme.Muted
	if p.plan.Predicted > 0 {
		advice, style = "Shrinking would save about "+size(p.plan.Predicted)+" or more, and lose no message. Press s.", theme.Success
	}
	lines := r.Styled(advice, style)
	for _, warning := range p.plan.Warnings {
		lines = append(lines, r.Styled("Not now: "+themes.Line(warning), theme.Warning)...)
	}
	return slices.Concat(lines, p.bars("Bytes by cause", p.plan.ByCause.ByKind()), p.bars("Text by source", p.plan.ByCause.BySource()))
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
