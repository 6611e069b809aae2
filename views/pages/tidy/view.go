package tidy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"cairn/store/memory"
	"cairn/store/tidy"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// layout fills the preview with the question, which then takes the whole page, or with the entry selected in the list.
func (p *page) layout() {
	p.Inside, p.Solo = p.asking(), p.asking()
	p.Fill(len(p.remaining), 1, func() []string {
		switch r := p.Renderer(); {
		case p.editor != nil:
			return p.editorLines(r)
		case p.asking():
			return p.questionLines(r)
		default:
			return p.entryLines(r)
		}
	})
}

func (p *page) View() string {
	switch {
	case !p.loaded:
		waiting := widget.Pane{Lines: []string{p.env.Theme.Muted.Render("  Comparing the entries…")}}
		return p.Draw(p.Header("Make room in "+p.name, ""), waiting, "")
	case len(p.remaining) == 0 && !p.touched:
		return p.Empty("Nothing to tidy", p.name+" is empty. Press `esc` to go back.")
	case p.asking():
		done := len(p.review.Answered())
		return p.Draw(p.header(), widget.Pane{}, fmt.Sprintf("%d of %d · %s", done+1+p.review.Cursor(), done+len(p.open), title(p.question())))
	default:
		return p.Draw(p.header(), p.listPane(), "Entry")
	}
}

// header says what the answers so far would free.
func (p *page) header() string {
	file, freed := p.review.File(p.target), p.review.Freed()
	unit := strings.TrimPrefix(" "+p.unit(), " characters") // the usual unit goes without saying
	if max(freed, p.goal) == 1 {
		unit = strings.TrimSuffix(unit, "s")
	}
	progress, after := widget.Number(freed)+unit+" freed", ""
	if p.goal > 0 {
		progress = widget.Number(freed) + " of " + widget.Number(p.goal) + unit + " freed"
	}
	if freed >= max(p.goal, 1) {
		progress = p.Theme.Success.Render(progress)
	}
	if p.Narrow() && p.review.Changes() && p.editor == nil { // the footer has no room to say so
		after = p.Theme.Muted.Render(" · enter saves")
	}
	if !file.Unlimited && !p.Narrow() {
		after = p.Theme.Muted.Render(fmt.Sprintf(" · %s of %s after this", widget.Number(file.Used-freed), widget.Number(p.review.Plan().Limit)))
	}
	return p.Header("Make room in "+p.name, progress+after)
}

func title(q tidy.Question) string {
	switch {
	case q.Wording != nil:
		return "Use the model's words?"
	case q.IsPair():
		return "Do you need both?"
	default:
		return "Do you need all of this?"
	}
}

// questionLines draws the question, its answers, and then the other questions, as far as there is room.
func (p *page) questionLines(r widget.Renderer) []string {
	var keys []string
	for _, action := range p.answers() {
		if action.Why == "" {
			name := action.Key.Help().Key
			keys = append(keys, r.Theme.Accent.Render(widget.Fit(name, 7))+action.Title+r.Theme.Muted.Render(p.saving(name)))
		}
	}
	if p.goal > 0 && p.review.Freed() >= p.goal {
		keys = append(keys, r.Theme.Accent.Render("enter  ")+r.Theme.Success.Render("That is enough room: save"))
	} else if p.review.Changes() {
		keys = append(keys, r.Theme.Accent.Render("enter  ")+"Stop here, and save")
	}
	lines := widget.Paragraphs(p.subjectLines(r), keys)
	p.overflows = len(lines) > p.Rows()
	if room := p.Rows() - len(lines) - 2; room >= 2 {
		lines = slices.Concat(lines, []string{"", r.Theme.Border.Render(strings.Repeat("─", r.Width))}, p.agenda(r, room))
	}
	return lines
}

// saving says what the answer with the given key would free, if it deletes an entry.
func (p *page) saving(key string) string {
	entry, deletes := map[string]int{"d": 0, "→": 0, "←": 1}[key]
	if !deletes || p.question().Wording != nil {
		return ""
	}
	return " · frees " + widget.Number(p.review.Drop(entry).Freed()-p.review.Freed())
}

// subjectLines draws what the question is about: one entry, or two texts side by side.
func (p *page) subjectLines(r widget.Renderer) []string {
	q := p.question()
	left := side{heading: p.describe(q.Entries[0]), text: q.Entries[0].Text, notes: p.cautions(q.Entries[0])}
	switch {
	case q.Wording != nil:
		left = side{heading: "Now", text: strings.Join(q.Wording.Drops, "\n")}
		right := side{heading: "The model's words · frees " + widget.Number(q.Wording.Saves), text: q.Wording.Keep}
		right.notes = []string{listed("Loses ", q.Wording.Lost), listed("Brings in ", q.Wording.Invented)}
		return compare(r, left, right, p.Narrow())
	case q.IsPair():
		return compare(r, left, side{heading: p.describe(q.Entries[1]), text: q.Entries[1].Text, notes: p.cautions(q.Entries[1])}, p.Narrow())
	}
	left.heading = widget.Dotted(left.heading, q.Why)
	return left.draw(r, r.Text(left.text))
}

func listed(label string, details []string) string {
	if len(details) == 0 {
		return ""
	}
	return label + strings.Join(details, ", ")
}

func (p *page) cautions(s tidy.Subject) []string {
	if p.review.Entry(s).HiddenByHermes {
		return []string{"The agent hides this entry from its model"}
	}
	return nil
}

// describe gives an entry's size and age, and its file if that is another.
func (p *page) describe(s tidy.Subject) string {
	where, age := "", ""
	if s.Target != p.target {
		where = "In " + p.store.Name(s.Target)
	}
	if at := p.written(s); !at.IsZero() {
		age = "saved " + widget.Ago(at, p.env.Now())
	}
	return widget.Dotted(where, p.size(p.review.Entry(s).Chars), age)
}

// written returns when an entry was last written, or the zero time if that is not on record.
func (p *page) written(s tidy.Subject) time.Time {
	if versions := p.origins[s].Versions; len(versions) > 0 {
		return versions[0].Time.Time
	}
	return time.Time{}
}

// unit is that of the file's limit, and so of the goal.
func (p *page) unit() string { return cmp.Or(p.review.File(p.target).Unit, "characters") }

// size gives the length of an entry.
func (p *page) size(n int) string { return memory.Amount(n, p.review.File(p.target).Rules().Unit.Name) }

// agenda draws the answers so far and the questions to come, in at most rows lines round the present one.
func (p *page) agenda(r widget.Renderer, rows int) []string {
	const labelWidth = 18
	answered := p.review.Answered()
	all := slices.Concat(answered, p.open)
	cursor := len(answered) + p.review.Cursor()
	start := max(min(cursor-rows/2, len(all)-rows), 0)
	var lines []string
	for i, q := range all[start:min(start+rows, len(all))] {
		label, text, style := "A long entry", q.Entries[0].Text, r.Theme.Muted
		if q.Dated {
			label = "Maybe outdated"
		}
		if len(q.Entries) > 1 {
			label = "Two alike"
		}
		if q.Wording != nil {
			label = "New wording"
		}
		if len(q.Cuts) > 0 {
			text, style = q.Cuts[0].Drop[0], r.Theme.Success
		}
		if q.Answer != "" {
			label = "✓ " + q.Answer
		} else {
			label = "  " + label
		}
		row := widget.Fit(label, labelWidth) + "  " + excerpt(text, r.Width)
		if start+i != cursor {
			row = style.Render(row)
		}
		lines = append(lines, widget.Clickable(start+i-cursor, []string{widget.Row(r.Theme, start+i == cursor, row, "", r.Width)})...)
	}
	return lines
}

func excerpt(text string, width int) string { return themes.Line(text[:min(len(text), 8*width)]) }

// editorLines draws the answer that is being typed, above what it replaces.
func (p *page) editorLines(r widget.Renderer) []string {
	before := 0
	for _, entry := range p.question().Entries {
		before += p.review.Entry(entry).Chars
	}
	p.editor.Resize(r.Width, max(p.Rows()-2, 1))
	heading := fmt.Sprintf("Your words · %s, in place of %s", p.size(p.review.File(p.target).Chars(p.editor.Value())), widget.Number(before))
	return widget.Paragraphs(append(r.Styled(heading, r.Theme.Accent), p.editor.Lines()...), p.subjectLines(r))
}

// listPane draws every entry that is left, to tick.
func (p *page) listPane() widget.Pane {
	pane := widget.Pane{Title: "Tick any others to delete", Note: "size · age"}
	if short := p.goal - p.review.Freed(); short > 0 {
		pane.Title = widget.Number(short) + " short · tick some to delete"
	}
	pane.Lines = p.List.Lines(func(i int, selected bool) []string {
		entry, box := p.remaining[i], "[ ]"
		if p.review.Ticked(entry.Text) {
			box = p.Theme.Danger.Render("[x]")
		}
		age := widget.Age(p.written(tidy.Subject{Target: p.target, Text: entry.Text}), p.env.Now())
		detail := p.Theme.Muted.Render(fmt.Sprintf("%s %4s", widget.Number(entry.Chars), age))
		return []string{widget.Row(p.Theme, selected, box+" "+excerpt(entry.Text, p.ListWidth()), detail, p.ListWidth())}
	})
	return pane
}

// entryLines draws the entry that is selected in the list, and what saving would do.
func (p *page) entryLines(r widget.Renderer) []string {
	var lines []string
	if len(p.remaining) > 0 {
		s := tidy.Subject{Target: p.target, Text: widget.Selected(p.List, p.remaining).Text}
		lines = side{heading: p.describe(s), notes: p.cautions(s)}.draw(r, r.Text(s.Text))
	}
	if !p.review.Changes() {
		return lines
	}
	freed := memory.Amount(p.review.Freed(), p.unit())
	return widget.Paragraphs(lines, r.Styled("Press enter to save, which frees "+freed+".", r.Theme.Success))
}
