package memory

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/plur"
	"cairn/themes"
	"cairn/views/internal/widget"
)

const (
	strengthCells = 8
	faint         = 0.2 // the strength below which an engram's bar warns
	curveRows     = 4
	curveCells    = 48
	draftNotes    = 3 // lines above the editor
)

func (g *engrams) gauge() string {
	if g.frame.Narrow() {
		return ""
	}
	return g.env.Theme.Muted.Render(widget.Cut(themes.Line(g.data.project), g.frame.Width/4))
}

func (g *engrams) filtering() bool { return g.filter.Focused() || g.filter.Value() != "" }

// listRows is how many engrams fit, at two lines each.
func (g *engrams) listRows() int {
	if g.filtering() {
		return max((g.frame.Rows()-1)/2, 1)
	}
	return max(g.frame.Rows()/2, 1)
}

func (g *engrams) layout() {
	g.list.Resize(len(g.rows), g.listRows())
	if g.draft != nil {
		g.draft.Resize(g.frame.PreviewWidth(), max(g.frame.Rows()-draftNotes, 1))
		return
	}
	var lines []string
	if l := g.selected(); l != nil {
		lines = l.details(g.frame.Renderer(), g.env.Now())
	}
	g.preview.Set(lines, g.frame.Rows())
}

func (g *engrams) View() string { return g.frame.View("", g.listPane(), g.previewPane()) }

func (g *engrams) listPane() widget.Pane {
	width := g.frame.ListWidth()
	pane := widget.Pane{Title: widget.Count(len(g.data.all), "engram", "engrams")}
	if !g.loaded || g.err != nil {
		pane.Title = ""
	}
	if g.filtering() {
		pane.Title, pane.Lines = widget.Number(len(g.rows))+" of "+pane.Title, []string{" " + g.filter.View(width-1)}
	}
	if n := len(g.data.invalid); n > 0 {
		pane.Note = widget.Count(n, "invalid record", "invalid records") + " · ! shows why"
	} else if n := len(g.data.warnings); n > 0 {
		pane.Note = widget.Count(n, "warning", "warnings") + " · ! shows why"
	}
	pane.Lines = append(pane.Lines, g.list.Lines(func(i int, selected bool) []string { return g.rows[i].row(g.frame, selected) })...)
	if len(g.rows) == 0 {
		invitation := "An engram is a lesson that your agents share, and that fades unless it is used. Press a to teach one."
		if len(g.data.all) > 0 {
			invitation = "No engram holds those words."
		}
		pane.Lines = append(pane.Lines, widget.Indent(" ", g.nothing(widget.Renderer{Theme: g.env.Theme, Width: width - 1}, invitation))...)
	}
	return pane
}

func (l *lesson) row(frame widget.Frame, selected bool) []string {
	theme, width := frame.Theme, frame.ListWidth()
	text, bar, state := themes.Line(l.Statement[:min(len(l.Statement), 8*width)]), theme.Success, theme.Accent
	switch {
	case l.standing != inForce:
		text, bar, state = theme.Muted.Render(text), theme.Muted, theme.Warning
	case l.Strength < faint:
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

func (g *engrams) previewPane() widget.Pane {
	d := g.draft
	if d == nil {
		return g.preview.Pane(themes.Line(cmp.Or(g.selected(), &lesson{}).ID))
	}
	title, status := "New engram", ""
	if d.corrects.ID != "" {
		title = "Correcting " + themes.Line(d.corrects.ID)
	}
	if d.saving {
		status = "saving…"
	} else if g.Unsaved() {
		status = "unsaved"
	}
	r := g.frame.Renderer()
	about := func(name, value string) []string { return widget.Clip(r.Labelled(name, value), r.Width, 1) }
	lines := slices.Concat(about("Scope", cmp.Or(d.scope, "none")), about("Tags", cmp.Or(d.tags, "none")), []string{""}, d.Lines())
	return widget.Pane{Title: widget.Dotted(title, status), Lines: lines}
}

// details draws the statement, what there is to say of it, and how it fades.
func (l *lesson) details(r widget.Renderer, now time.Time) []string {
	lines := r.Text(l.Statement)
	if l.Rationale != "" {
		lines = append(lines, r.Styled(l.Rationale, r.Theme.Muted)...)
	}
	notes := findings(r, store.Scan(l.Statement).Findings, "The guard keeps this out of the context")
	switch l.standing {
	case superseded:
		notes = append(notes, r.Note("→", "Superseded by "+strings.Join(l.SupersededBy, ", "), r.Theme.Warning)...)
	case setAside:
		notes = append(notes, r.Note("✗", "No agent is given this: its status is "+l.state()+".", r.Theme.Warning)...)
	case inForce:
	}
	for _, part := range [][]string{notes, l.facts(r, now), decayCurve(r, l.Engram, now)} {
		if len(part) > 0 {
			lines = slices.Concat(lines, []string{""}, part)
		}
	}
	return lines
}

func (l *lesson) facts(r widget.Renderer, now time.Time) (lines []string) {
	add := func(name, value string) { lines = append(lines, r.Labelled(name, value)...) }
	add("Scope", widget.Dotted(l.Scope, l.Visibility))
	add("Type", widget.Dotted(l.Type, l.Commitment))
	add("Tags", widget.Dotted(strings.Join(l.Tags, ", "), l.Domain))
	add("Corrects", strings.Join(l.Supersedes, ", "))
	add("From", widget.Dotted(l.Origin, l.Source))
	if l.Created != nil {
		add("Learned", widget.Ago(*l.Created, now))
	}
	add(
		"Use",
		fmt.Sprintf("%s · %d helped · %d misled", widget.Count(l.Recalls, "recall", "recalls"), l.Feedback.Positive, l.Feedback.Negative),
	)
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
		used = "last used " + widget.Count(idle, "day", "days") + " ago"
	}
	if indent := today - len("today "); today+widget.Width(marker) > width {
		marker = strings.Repeat(" ", indent) + "today ▲"
	} else {
		marker = strings.Repeat(" ", today) + marker
	}
	return append(lines, theme.Accent.Render(marker), theme.Muted.Render(used))
}
