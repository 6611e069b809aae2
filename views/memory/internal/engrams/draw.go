package engrams

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"cairn/store/guard"
	"cairn/store/plur"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

const (
	strengthCells = 8
	lowStrength   = 0.2 // the strength below which an engram's bar warns
	curveRows     = 4
	curveCells    = 48
	draftNotes    = 3 // lines above the editor
)

func (v *view) Status() string {
	if v.Narrow() {
		return ""
	}
	return v.Theme.Muted.Render(widget.Cut(themes.Line(v.Data.project), v.Width/4))
}

func (v *view) filtering() bool { return v.filter.Focused() || v.filter.Value() != "" }

// listRows is how many engrams fit, at two lines each.
func (v *view) listRows() int {
	if v.filtering() {
		return max((v.Rows()-1)/2, 1)
	}
	return max(v.Rows()/2, 1)
}

func (v *view) layout() {
	v.List.Resize(len(v.rows), v.listRows())
	if v.draft != nil {
		v.draft.Resize(v.PreviewWidth(), max(v.Rows()-draftNotes, 1))
		return
	}
	var lines []string
	if l := v.selected(); l != nil {
		lines = l.details(v.Renderer(), v.Env.Now())
	}
	v.Preview.Set(lines, v.Rows())
}

func (v *view) View() string { return v.Frame.View("", v.listPane(), v.previewPane()) }

func (v *view) listPane() widget.Pane {
	width := v.ListWidth()
	pane := widget.Pane{Title: textfmt.Count(len(v.Data.all), "engram", "engrams")}
	if !v.Loaded || v.Err != nil {
		pane.Title = ""
	}
	if v.filtering() {
		pane.Title, pane.Lines = widget.Number(len(v.rows))+" of "+pane.Title, []string{" " + v.filter.View(width-1)}
	}
	if n := len(v.Data.invalid); n > 0 {
		pane.Note = textfmt.Count(n, "invalid record", "invalid records") + " · ! shows why"
	} else if n := len(v.Data.warnings); n > 0 {
		pane.Note = textfmt.Count(n, "warning", "warnings") + " · ! shows why"
	}
	pane.Lines = append(pane.Lines, v.List.Lines(func(i int, selected bool) []string { return v.rows[i].row(v.Frame, selected) })...)
	if len(v.rows) == 0 {
		hint := "An engram is a lesson that your agents share, and that fades unless it is used. Press a to teach one."
		if len(v.Data.all) > 0 {
			hint = "No engram holds those words."
		}
		pane.Lines = append(pane.Lines, v.EmptyList(hint)...)
	}
	return pane
}

func (l *item) row(frame widget.Frame, selected bool) []string {
	theme, width := frame.Theme, frame.ListWidth()
	text, bar, state := themes.Line(l.Statement[:min(len(l.Statement), 8*width)]), theme.Success, theme.Accent
	switch {
	case l.validity != current:
		text, bar, state = theme.Muted.Render(text), theme.Muted, theme.Warning
	case l.Strength < lowStrength:
		bar = theme.Warning
	}
	percent := percentOf(l.Strength)
	under := theme.Muted.Render(fmt.Sprintf(" %3d%%  %s", percent, themes.Line(l.Scope)))
	if !frame.Cramped() {
		under = " " + widget.ThinMeter(percent, 100, strengthCells, bar, theme.Border) + under
	}
	return []string{widget.Row(theme, selected, text, "", width), widget.Spread(" "+under, state.Render(l.state()), width)}
}

func percentOf(strength float64) int { return int(math.Round(100 * strength)) }

func (v *view) previewPane() widget.Pane {
	d := v.draft
	if d == nil {
		return v.Preview.Pane(themes.Line(cmp.Or(v.selected(), &item{}).ID))
	}
	title, status := "New engram", ""
	if d.corrects.ID != "" {
		title = "Correcting " + themes.Line(d.corrects.ID)
	}
	if d.saving {
		status = "saving…"
	} else if v.Unsaved() {
		status = "unsaved"
	}
	r := v.Renderer()
	about := func(name, value string) []string { return widget.Clip(r.Labelled(name, value), r.Width, 1) }
	lines := slices.Concat(about("Scope", cmp.Or(d.scope, "none")), about("Tags", cmp.Or(d.tags, "none")), []string{""}, d.Lines())
	return widget.Pane{Title: widget.Dotted(title, status), Lines: lines}
}

// details draws the statement, its notes, and how it fades.
func (l *item) details(r widget.Renderer, now time.Time) []string {
	lines := r.Text(l.Statement)
	if l.Rationale != "" {
		lines = append(lines, r.Styled(l.Rationale, r.Theme.Muted)...)
	}
	notes := section.Findings(r, guard.Scan(l.Statement).Findings, "Unsafe, so no agent is given this")
	switch l.validity {
	case superseded:
		notes = append(notes, r.Note("→", "Superseded by "+strings.Join(l.SupersededBy, ", "), r.Theme.Warning)...)
	case inactive:
		notes = append(notes, r.Note("✗", "No agent is given this: its status is "+l.state()+".", r.Theme.Warning)...)
	case current:
	}
	return widget.Paragraphs(lines, notes, l.facts(r, now), decayCurve(r, l.Engram, now))
}

func (l *item) facts(r widget.Renderer, now time.Time) (lines []string) {
	add := func(name, value string) { lines = append(lines, r.Labelled(name, value)...) }
	add("Scope", widget.Dotted(l.Scope, l.Visibility))
	add("Type", widget.Dotted(l.Type, l.Commitment))
	add("Tags", widget.Dotted(strings.Join(l.Tags, ", "), l.Domain))
	add("Corrects", strings.Join(l.Supersedes, ", "))
	add("From", widget.Dotted(l.Origin, l.Source))
	add("Learned", widget.Ago(widget.OrZero(l.Created), now))
	recalls := textfmt.Count(l.Recalls, "recall", "recalls")
	add("Use", fmt.Sprintf("%s · %d helped · %d misled", recalls, l.Feedback.Positive, l.Feedback.Negative))
	return lines
}

// decayCurve draws an engram's strength from its last use, past today, to a month or more from now.
func decayCurve(r widget.Renderer, e plur.Engram, now time.Time) []string {
	const day, month = 24 * time.Hour, 30
	theme, width := r.Theme, min(r.Width, curveCells)
	heading := theme.Strong.Render(fmt.Sprintf("Strength %d%%", percentOf(e.Strength)))
	later := percentOf(e.StrengthAt(now.Add(month * day)))
	if e.LastAccessed == nil || width < curveCells/2 {
		return []string{heading}
	}
	idle := max(int(now.Sub(*e.LastAccessed)/day), 0)
	span := max(idle+month, 2*month)
	today := idle * width / span
	lines := []string{heading + theme.Muted.Render(fmt.Sprintf(" · %d%% if unused for a month", later))}
	eighths := []rune(" ▁▂▃▄▅▆▇█")
	for row := curveRows - 1; row >= 0; row-- {
		cells := make([]rune, width)
		for x := range cells {
			height := int(math.Ceil(e.StrengthAt(e.LastAccessed.AddDate(0, 0, x*span/width)) * curveRows * 8))
			cells[x] = eighths[min(max(height-8*row, 0), 8)]
		}
		lines = append(lines, theme.Accent.Render(string(cells[:today+1]))+theme.Border.Render(string(cells[today+1:])))
	}
	marker, used := "▲ today", "used today"
	if idle > 0 {
		used = "last used " + textfmt.Count(idle, "day", "days") + " ago"
	}
	if indent := today - len("today "); today+widget.Width(marker) > width {
		marker = strings.Repeat(" ", indent) + "today ▲"
	} else {
		marker = strings.Repeat(" ", today) + marker
	}
	return append(lines, theme.Accent.Render(marker), theme.Muted.Render(used))
}
