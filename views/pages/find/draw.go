package find

import (
	"cmp"
	"fmt"
	"strings"

	"cairn/search"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

const rowHeight = 2

// modeLabels says what each mode searches by.
var modeLabels = map[search.Mode]string{search.Keyword: "words", search.Semantic: "meaning", search.Deep: "both"}

// foundBy names what found a result. A model or a program keeps its name, since the user chose it.
func foundBy(backend string) string {
	return strings.ReplaceAll(themes.Line(backend), search.KeywordBackend, "your words")
}

// SpansHomes marks the page as a [views.Spanning].
func (*page) SpansHomes() {}

func (p *page) layout() {
	p.List.Resize(len(p.results()), max((p.Rows()-len(p.warnings()))/rowHeight, 1))
	r, ok := p.selected()
	if !ok {
		return
	}
	render := p.Renderer()
	render.Match = p.found.Matcher.Ranges
	lines := append(render.Text(r.Text), "")
	render.Match = nil
	lines = append(lines, render.Styled("Found by "+foundBy(r.Backend), p.Theme.Muted)...)
	if r.Layer == search.Sessions {
		lines = append(lines, render.Styled(r.Ref, p.Theme.Muted)...)
	}
	p.Preview.Set(lines, p.Rows())
}

func (p *page) View() string {
	r, ok := p.selected()
	if !ok {
		_, body, _ := strings.Cut(p.empty(), "\n")
		return widget.Fit(p.header(), p.Width) + "\n" + body
	}
	list := widget.Pane{
		Title: textfmt.Count(len(p.results()), "result", "results"),
		Lines: append(p.warnings(), p.List.Lines(p.row)...),
	}
	return p.Draw(p.header(), list, widget.Dotted(string(r.Layer), themes.Line(r.Title)))
}

func (p *page) empty() string {
	if p.found == nil {
		return p.Empty("Search everything",
			"Type to look in memory, daily logs, skills and conversations at once.",
			"It looks for your words. Press tab to search by their meaning, or by both.")
	}
	advice := "Try other words."
	if p.mode == search.Keyword {
		advice = "Try fewer words, or press tab to search by meaning."
	}
	paragraphs := []string{advice}
	for _, warning := range p.found.Warnings {
		paragraphs = append(paragraphs, themes.Line(warning))
	}
	scope := "this home"
	if p.env.All.Merged() {
		scope = "any home"
	}
	return p.Empty("Nothing found in "+cmp.Or(string(p.layer), scope), paragraphs...)
}

// header draws the query, and beside it the layer, the progress of indexing and the modes.
func (p *page) header() string {
	theme := p.Theme
	var parts []string
	if done, total, layer := p.progress.Load(); p.indexing && layer != "" {
		note := fmt.Sprintf("indexing %d%%", 100*done/max(total, 1))
		if p.Roomy() {
			parts = append(parts, widget.Meter(done, total, 12, theme.Accent, theme.Border))
			note += " of " + layer
		}
		parts = append(parts, theme.Muted.Render(note))
	}
	if p.layer != "" {
		parts = append(parts, theme.Accent.Render("in "+string(p.layer)))
	}
	parts = append(parts, theme.Muted.Render("by"))
	for _, mode := range search.Modes() {
		if mode == p.mode {
			parts = append(parts, theme.Selected.Render("["+modeLabels[mode]+"]"))
		} else if !p.Narrow() {
			parts = append(parts, theme.Muted.Render(modeLabels[mode]))
		}
	}
	right := strings.Join(parts, " ") + " "
	return widget.Spread(" "+p.field.View(max(p.Width-widget.Width(right)-3, 8)), right, p.Width)
}

// warnings draws the first warning, in a few lines above the list.
func (p *page) warnings() []string {
	const most = 3
	if p.found == nil || len(p.found.Warnings) == 0 {
		return nil
	}
	render := widget.Renderer{Theme: p.Theme, Width: p.ListWidth()}
	return widget.Clip(render.Note("!", p.found.Warnings[0], p.Theme.Warning), render.Width, most)
}

func (p *page) row(index int, selected bool) []string {
	r, theme, width := p.results()[index], p.Theme, p.ListWidth()
	text := p.excerpt(themes.Line(strings.Join(strings.Fields(r.Text), " ")), width)
	text = widget.Highlight(theme.Muted.Render(text), p.found.Matcher.Ranges(text), theme.Match)
	title := themes.Line(r.Title)
	title = widget.Highlight(title, p.found.Matcher.Ranges(title), theme.Match)
	where := widget.Dotted(themes.Line(r.Label), string(r.Layer))
	return []string{widget.Row(theme, selected, title, theme.Muted.Render(where), width), widget.Cut("    "+text, width)}
}

// excerpt cuts the start of a line if its first match would otherwise not be visible.
func (p *page) excerpt(line string, width int) string {
	matches := p.found.Matcher.Ranges(line)
	if len(matches) == 0 || widget.Width(line[:matches[0][1]]) < width-6 {
		return line
	}
	before := strings.TrimRight(line[:matches[0][0]], " ")
	if start := strings.LastIndexByte(before, ' ') + 1; widget.Width(before[start:]) < width/3 {
		return "…" + line[start:]
	}
	return "…" + line[matches[0][0]:]
}
