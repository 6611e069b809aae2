package memory

import (
	"fmt"
	"slices"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

func (t *tab) View() string {
	if t.isEmpty() {
		return t.Empty(
			"No memory here yet",
			"Memory is two small files that the agent reads at the start of every session: **MEMORY.md** for what it has learned about your work, and **USER.md** for what it knows about you.",
			"The agent fills them as you talk. Press `a` to write the first entry yourself.",
			"To look around a sample home, run `cairn --demo`.",
		)
	}
	return t.Frame.View(t.header(), t.listPane(), t.previewPane())
}

// isEmpty reports whether there is nothing at all to show.
func (t *tab) isEmpty() bool {
	return !t.Typing() && len(t.pending.writes) == 0 && !slices.ContainsFunc(t.files, func(f *file) bool {
		return !f.loaded || f.err != nil || len(f.Entries)+len(f.Warnings) > 0
	})
}

func (t *tab) listPane() widget.Pane {
	f, theme, width := t.file(), t.Theme, t.ListWidth()
	pane := widget.Pane{Title: textfmt.Count(len(f.Entries), "entry", "entries")}
	if t.filter.Value() != "" {
		pane.Title = fmt.Sprintf("%d of %s", len(f.rows), pane.Title)
	}
	if len(f.Warnings) > 0 {
		pane.Note = "! " + textfmt.Count(len(f.Warnings), "warning", "warnings")
	} else if f.nearlyFull() && t.draft == nil {
		pane.Note = "nearly full · c tidies"
	}
	pane.Lines = f.list.Lines(func(row int, selected bool) []string {
		entry := f.Entries[f.rows[row]]
		label := themes.Line(entry.Text[:min(len(entry.Text), 8*width)])
		detail := fmt.Sprintf("%4d", entry.Chars)
		if !t.Cramped() {
			detail = fmt.Sprintf("%4s %s", t.age(entry.Text), detail)
		}
		return []string{widget.Row(theme, selected, t.marks(entry)+label, theme.Muted.Render(detail), width)}
	})
	if len(f.rows) == 0 && f.loaded {
		pane.Lines = widget.Indent(" ", t.placeholder(widget.Renderer{Theme: theme, Width: width - 1}))
	}
	return pane
}

// placeholder says why the list is empty.
func (t *tab) placeholder(r widget.Renderer) []string {
	switch f := t.file(); {
	case f.err != nil:
		return section.ErrorLines(r, f.err)
	case len(f.Entries) > 0:
		return r.Styled("No entry holds those words.", r.Theme.Muted)
	default:
		return r.Styled(f.Name()+" is empty. Press a to add an entry.", r.Theme.Muted)
	}
}

// marks flags an entry in the list; its preview says what each flag means.
func (t *tab) marks(entry memory.Entry) string {
	var marks string
	theme := t.Theme
	if t.file().external[entry.Text] {
		marks += theme.Success.Render("+ ")
	}
	if _, ok := t.file().repeats[entry.Text]; ok {
		marks += theme.Warning.Render("≈ ")
	}
	if entry.Flagged {
		marks += theme.Danger.Render("! ")
	}
	if entry.HiddenByHermes {
		marks += theme.Warning.Render("✗ ")
	}
	return marks
}

func (t *tab) previewPane() widget.Pane {
	f, d := t.file(), t.draft
	if d == nil {
		if entry := f.selected(); entry.Text != "" {
			return t.Preview.Pane(fmt.Sprintf("Entry %d of %d", f.number(entry.Text), len(f.Entries)))
		}
		return t.Preview.Pane("")
	}
	title, status := "New entry in "+f.Name(), ""
	switch {
	case d.base != nil:
		title = "Editing " + f.Name()
	case d.onDisk != "":
		title = fmt.Sprintf("Editing entry %d", f.number(d.onDisk))
	}
	switch {
	case d.saving:
		status = "saving…"
	case d.changed():
		status = "unsaved"
	}
	return widget.Pane{Title: widget.Dotted(title, status), Lines: append(d.Lines(), d.notes...)}
}

// details draws what is wrong with the file, then the selected entry with its notes.
func (t *tab) details() []string {
	f, r := t.file(), t.Renderer()
	var lines []string
	if f.err != nil && len(f.rows) > 0 {
		lines = append(section.ErrorLines(r, f.err), "")
	}
	for _, warning := range f.Warnings {
		lines = append(append(lines, r.Note("!", warning, r.Theme.Warning)...), "")
	}
	entry := f.selected()
	if entry.Text == "" {
		return lines
	}
	lines = append(append(lines, r.Text(entry.Text)...), "")
	lines = append(lines, section.Findings(r, entry.Findings, "The guard would refuse this")...)
	if entry.HiddenByHermes {
		lines = append(lines, hiddenNote(r, entry.HiddenReason)...)
	}
	lines = append(lines, f.repeatNote(r, entry.Text)...)
	if f.external[entry.Text] {
		lines = append(lines, r.Note("+", "Written while you had this open.", r.Theme.Success)...)
	}
	share := fmt.Sprintf("%d%% of the budget", f.Percent(entry.Chars))
	if f.Unlimited {
		share = ""
	}
	if entry.Type != "" {
		lines = append(lines, r.Facts(entry.Type, entry.Delivery, entry.ID)...)
	}
	lines = append(lines, r.Facts(textfmt.Count(entry.Chars, "character", "characters"),
		share, "≈"+textfmt.Count(store.Tokens(entry.Text), "token", "tokens"))...)
	return slices.Concat(lines, t.provenance(r, entry.Text), t.honchoNote(r))
}

func hiddenNote(r widget.Renderer, reason string) []string {
	return r.Note("✗", "Hermes hides this from its model: "+reason, r.Theme.Warning)
}

// honchoNote reminds a reader of USER.md that a fact removed there lives on in Honcho.
func (t *tab) honchoNote(r widget.Renderer) []string {
	if t.file().Target != memory.Profile || !t.honcho.Available() {
		return nil
	}
	return append([]string{""}, r.Note("◆", "Honcho keeps its own conclusions about you; ] turns to them.", r.Theme.Muted)...)
}
