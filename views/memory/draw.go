package memory

import (
	"fmt"
	"slices"
	"strings"

	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

// An entry is drawn between a bullet and two columns of figures.
const (
	bulletWidth  = 3
	figuresWidth = 11
)

// layout scrolls to the selected entry or the draft, and draws the pane that View shows.
func (t *tab) layout() {
	t.Width = t.fullWidth - t.sidebarWidth()
	f, rows := t.file(), t.Rows()
	if t.Narrow() {
		rows = max(rows-1, 1) // there is no bottom border, so the caption takes a line
	}
	notes := widget.Clip(t.fileNotes(), t.PreviewWidth(), rows/2)
	rows -= len(notes)

	r := widget.Renderer{Theme: t.Theme, Width: max(t.ListWidth()-bulletWidth-figuresWidth, 2)}
	count, focus := len(f.rows), f.cursor
	if d := t.draft; d != nil {
		d.layout(r, rows, f.File)
		if focus = f.rowOf(d.onDisk); d.base != nil {
			count, focus = 1, 0
		} else if focus < 0 {
			count, focus = count+1, count
		}
	}
	r.Match = t.matcher()
	drawn := map[int][]string{}
	draw := func(row int) []string {
		if drawn[row] == nil {
			if t.draft != nil && row == focus {
				drawn[row] = t.draftLines(r)
			} else {
				drawn[row] = t.entryLines(r, f.rows[row], row == focus)
			}
		}
		return drawn[row]
	}
	f.window.count, f.window.rows, f.window.height = count, rows, func(row int) int { return len(draw(row)) }
	f.window.reveal(focus)
	lines, above, below := f.window.lines(func(row int) []string { return widget.Clickable(row-focus, draw(row)) })

	t.pane = widget.Pane{
		Title: t.title(),
		Note:  outOfView(above, below, count > 0 && f.window.overflow(focus) > 0),
		Lines: append(widget.Indent(" ", notes), lines...),
	}
	if count > 0 {
		t.pane.Columns = strings.Replace(f.Rules().Unit.Name, "characters", "chars", 1) + "   age"
		// The footer has no room for the keys that change what is listed.
		if keys := "] next file · / filter · s sort ─── "; !t.Typing() && !f.Markdown() && widget.Width(t.pane.Title+keys)+22 <= t.Width {
			t.pane.Columns = keys + t.pane.Columns
		}
		t.pane.Caption = t.caption(t.Width - widget.Width(t.pane.Note) - 9)
	}
}

func (t *tab) View() string {
	if t.isEmpty() && t.markdown() {
		whole := t.Frame
		whole.Width = t.fullWidth
		return whole.Empty(
			"No memory here yet",
			t.env.Home.Agent.Name()+" finds no file of instructions or memory for this folder.",
			"Press `a` to write the first entry of "+themes.Line(t.file().Name())+", or start cairn in another project.",
		)
	}
	if t.isEmpty() {
		return t.Empty(
			"No memory here yet",
			"Memory is two small files that the agent reads at the start of every session: **MEMORY.md** for what it has learned "+
				"about your work, and **USER.md** for what it knows about you.",
			"The agent fills them as you talk. Press `a` to write the first entry yourself.",
			"To look around a sample home, run `cairn --demo`.",
		)
	}
	return t.withSidebar(t.Frame.View("", t.pane, widget.Pane{}))
}

// isEmpty reports whether there is nothing at all to show.
func (t *tab) isEmpty() bool {
	return !t.Typing() && !slices.ContainsFunc(t.files, func(f *file) bool {
		return !f.loaded || f.err != nil || len(f.Entries)+len(f.Warnings) > 0
	})
}

func (t *tab) title() string {
	f, d := t.file(), t.draft
	if d != nil {
		return d.title(f.Name())
	}
	title := textfmt.Count(len(f.Entries), "entry", "entries")
	if t.filter.Value() != "" {
		title = widget.Number(len(f.rows)) + " of " + title
	}
	if t.order != fileOrder {
		title = widget.Dotted(title, t.order.String())
	}
	if len(f.Warnings) > 0 {
		title = widget.Dotted(title, textfmt.Count(len(f.Warnings), "warning", "warnings"))
	}
	if f.Markdown() {
		title = widget.Dotted(f.place(t.Width-widget.Width(title)-24), title)
	}
	return title
}

// caption says where the selected entry came from, or when a draft will take effect.
func (t *tab) caption(width int) string {
	if t.draft != nil {
		return "Applies from the agent's next session"
	}
	return t.origin(t.file().selected(), width)
}

// outOfView counts the entries that are off the screen, or says that the one that fills it goes on.
func outOfView(above, below int, tall bool) string {
	switch {
	case tall && below > 0:
		return "more ↓"
	case tall:
		return "more ↑"
	case below > 0:
		return widget.Number(below) + " more ↓"
	case above > 0:
		return widget.Number(above) + " more ↑"
	default:
		return ""
	}
}

// fileNotes draws what holds for the whole file, above its entries.
func (t *tab) fileNotes() []string {
	f, r := t.file(), t.Renderer()
	if f.err != nil {
		return section.ErrorLines(r, f.err)
	}
	lines := r.Notes("!", r.Theme.Warning, f.Warnings...)
	say := func(text string) { lines = append(lines, r.Styled(text, r.Theme.Muted)...) }
	switch {
	case f.Cut:
		lines = append(lines, r.Notes("!", r.Theme.Warning, f.Shortfall())...)
	case f.Markdown() && f.Loading != memory.AtStart:
		say(f.Shortfall())
	case f.loaded && !f.Enabled:
		say("The agent does not load this file: its settings turn it off.")
	}
	if f.Generated {
		say("Generated: " + t.env.Home.Agent.Name() + " rewrites this file by itself, so an edit may not last.")
	}
	if f.Target == memory.Profile && t.honcho.Available() {
		say("Honcho keeps its own conclusions about you, which an edit here does not change.")
	}
	switch {
	case !f.loaded || len(f.rows) > 0 || t.draft != nil:
	case len(f.Entries) > 0:
		say("No entry holds those words.")
	case f.Markdown() && !f.Exists:
		say(f.Name() + " does not exist yet. Press a to start it.")
	default:
		say(f.Name() + " is empty. Press a to add an entry.")
	}
	return lines
}

// entryLines draws the whole of an entry, and under it whatever is wrong with it.
func (t *tab) entryLines(r widget.Renderer, index int, selected bool) []string {
	theme, style, entry := r.Theme, r.Theme.Text, t.file().Entries[index]
	switch {
	case selected:
		style = theme.Accent
	case strings.HasPrefix(entry.Text, "#") && entry.Structural:
		style = theme.Strong
	}
	bullet, marker := " • ", ""
	if t.file().Markdown() { // its own markers show what is a list, and how it is nested
		bullet, marker = "   ", widget.Cut(strings.ReplaceAll(entry.Marker, "\t", "  "), r.Width/2)
	}
	if marker != "" {
		marker += " "
	}
	r.Width -= widget.Width(marker)
	lines, head := r.Styled(entry.Text, style), 0
	if entry.Cut {
		lines, head = t.cutLines(r, index, style)
	}
	for i := range lines {
		switch {
		case i == head:
			lines[i] = theme.Muted.Render(marker) + lines[i]
		case i > head && widget.Width(lines[i]) <= r.Width: // a wider one is a rule
			lines[i] = strings.Repeat(" ", widget.Width(marker)) + lines[i]
		}
	}
	r.Match = nil
	lines = slices.Concat(lines, section.Findings(r, entry.Findings, "Unsafe"))
	if entry.HiddenByHermes {
		lines = append(lines, hiddenNote(r, entry.HiddenReason)...)
	}
	age := theme.Muted.Render(fmt.Sprintf("%6s", t.age(entry.Text)))
	if t.file().external[entry.Text] {
		age = theme.Success.Render(fmt.Sprintf("%6s", "new"))
	}
	return append(
		widget.Indent("   ", lines[:head]),
		t.decorate(lines[head:], bullet, selected, theme.Muted.Render(widget.Number(entry.Chars))+age)...)
}

func (t *tab) draftLines(r widget.Renderer) []string {
	d, size := t.draft, ""
	if d.base == nil {
		size = r.Theme.Strong.Render(widget.Number(t.file().Chars(d.Value()))) + fmt.Sprintf("%6s", "")
	}
	return t.decorate(append(d.Lines(), d.notes...), "", true, size)
}

// decorate puts a bullet before an entry's lines, or a bar if it is selected, and its figures after the first.
func (t *tab) decorate(lines []string, bullet string, selected bool, figures string) []string {
	first, rest := t.Theme.Muted.Render(bullet), "   "
	if selected {
		first = t.Theme.Selected.Render(" ▌ ")
		rest = first
	}
	head := widget.Spread(first+lines[0], figures, t.ListWidth())
	return append([]string{head}, widget.Indent(rest, lines[1:])...)
}

func hiddenNote(r widget.Renderer, reason string) []string {
	return r.Note("✗", "Hermes hides this from its model: "+reason, r.Theme.Warning)
}
