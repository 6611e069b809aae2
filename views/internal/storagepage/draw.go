package storagepage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/themes"
	"cairn/views/internal/widget"
)

func (p *page) View() string {
	switch {
	case !p.loaded:
		return p.frame.Empty("Measuring state.db…")
	case p.err != nil:
		e := store.Explain(p.err)
		return p.frame.Empty("The store cannot be measured", themes.Line(e.Message), themes.Line(e.Hint))
	case p.plan.BytesBefore == 0:
		return p.frame.Empty("Nothing is stored yet", "Once you have talked to the agent, this page shows what takes the space.")
	}
	totals := []string{widget.Count(p.stats.Sessions, "session", "sessions"), widget.Count(p.stats.Messages, "message", "messages")}
	if p.stats.Archived > 0 {
		totals = slices.Insert(totals, 1, widget.Number(p.stats.Archived)+" archived")
	}
	state := " " + p.env.Theme.Strong.Render(size(p.plan.BytesBefore)) + "  " + p.env.Theme.Muted.Render(widget.Dotted(totals...))
	return p.frame.View(state, widget.Pane{}, p.pager.Pane("Storage"))
}

func (p *page) lines() []string {
	if p.plan.BytesBefore == 0 {
		return nil
	}
	theme := p.env.Theme
	lines := p.paragraph(theme.Muted, "There are no free pages, so shrinking could only pack the file tighter. Pruning old conversations frees more.")
	if p.plan.Predicted > 0 {
		lines = p.paragraph(theme.Success, fmt.Sprintf("Shrinking would save about %s or more, and lose no message. Press s.", size(p.plan.Predicted)))
	}
	for _, warning := range p.plan.Warnings {
		lines = append(lines, p.paragraph(theme.Warning, "Not now: "+themes.Line(warning))...)
	}
	return slices.Concat(lines, p.bars("Bytes by cause", p.plan.ByCause.ByKind()), p.bars("Text by source", p.plan.ByCause.BySource()))
}

// width is that of the content, which is not stretched over a very wide terminal.
func (p *page) width() int { return min(p.frame.PreviewWidth(), 116) }

func (p *page) paragraph(style lipgloss.Style, text string) []string {
	var lines []string
	for line := range strings.SplitSeq(ansi.Wrap(text, p.width(), ""), "\n") {
		lines = append(lines, style.Render(line))
	}
	return lines
}

// bars draws each share as a part of them all.
func (p *page) bars(heading string, shares []sessions.Share) []string {
	const nameWidth, figuresWidth = 16, 15
	var whole int64
	for _, share := range shares {
		whole += share.Bytes
	}
	if whole == 0 {
		return nil
	}
	theme := p.env.Theme
	lines := []string{"", theme.Strong.Render(heading)}
	for _, share := range shares {
		part := float64(share.Bytes) / float64(whole)
		lines = append(lines, widget.Fit(themes.Line(share.Name), nameWidth-1)+" "+
			widget.Meter(int(part*1000), 1000, max(1, p.width()-nameWidth-figuresWidth), theme.Accent, theme.Border)+
			fmt.Sprintf("%10s", size(share.Bytes))+theme.Muted.Render(fmt.Sprintf("%4.0f%%", 100*part)))
	}
	return lines
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(0, bytes))) }
