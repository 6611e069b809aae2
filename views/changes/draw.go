package changes

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"cairn/skills/changes"
	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

const rowHeight = 2

// listRows returns how many changes the list has room for, beside the line that heads the seen ones.
func (t *tab) listRows() int { return (t.Rows() - 1) / rowHeight }

func (t *tab) View() string {
	switch {
	case t.err != nil:
		failure := store.Explain(t.err)
		return t.Empty("The changes cannot be read", failure.Message, cmp.Or(failure.Hint, "`r` tries again."))
	case !t.loaded || t.Typing() || t.filter.Value() != "" || len(t.rows)+len(t.list.Warnings) > 0 || t.scope.lost:
		return t.Draw(t.header(), t.listPane(), t.previewTitle())
	case t.scope.pending && t.env.Home.Layout().Guest:
		return t.Empty("No writes are waiting", t.env.Home.Agent.Name()+" writes its files at once. Each change is listed here afterwards.")
	case t.scope.pending:
		return t.Empty(
			"No writes are waiting",
			"With `write_approval` on for memory or skills in its config.yaml, the agent asks first. "+
				"Each write then waits here until you approve or reject it.",
		)
	case t.scope != scope{}:
		return t.Empty("No change to "+t.subject()+" is on record", "From now on, each one will be here to keep, fix or revert.")
	default:
		return t.Empty("No changes yet", "Whatever the agent adds to, rewrites in or removes from its memory and skills will be here, "+
			"with the conversation behind it. One key keeps, fixes or reverts it.")
	}
}

// subject names what the scope keeps.
func (t *tab) subject() string {
	s := t.scope
	switch {
	case s.name == "":
		return cmp.Or(string(s.layer), "memory and skills")
	case s.layer == changes.Skills:
		return "the skill " + themes.Line(s.name[strings.LastIndexAny(s.name, `/\`)+1:])
	default:
		return themes.Line(t.env.Memory.Name(memory.Target(s.name)))
	}
}

func (t *tab) header() string {
	theme, width := t.Theme, t.Width-2
	if t.Typing() || t.filter.Value() != "" {
		return " " + t.filter.View(width)
	}
	title, note := "Changes to "+t.subject(), ""
	switch {
	case t.scope.pending:
		title = "Writes that wait for you"
	case t.scope.lost:
		title = "Entries that were removed and are still lost"
	}
	if write := t.selected().Pending; write != nil && write.Limit > 0 && t.Roomy() {
		note = t.Forecast(write.Used, write.UsedAfter, write.Limit)
	} else if n := len(t.list.Warnings); n > 0 {
		note = theme.Warning.Render(textfmt.Count(n, "warning", "warnings") + " · ! shows")
	} else if len(t.rows) > 0 {
		note = theme.Muted.Render(widget.Number(t.unseen) + " new · " + widget.Number(len(t.rows)-t.unseen) + " seen")
	}
	return t.Header(title, note)
}

func (t *tab) listPane() widget.Pane {
	theme, width := t.Theme, t.ListWidth()
	say := func(text string) widget.Pane { return widget.Pane{Lines: []string{theme.Muted.Render("  " + text)}} }
	switch {
	case !t.loaded || t.scope.lost && t.lost == nil:
		return say("Reading the changes…")
	case len(t.rows) == 0 && t.scope.lost && t.filter.Value() == "":
		return say("Nothing is lost.")
	case len(t.rows) == 0:
		return say("No change matches.")
	}
	return widget.Pane{Title: t.since(), Lines: t.List.Lines(func(i int, selected bool) []string {
		if i != t.unseen {
			return t.row(t.rows[i], selected)
		}
		rule := theme.Border.Render("─") + theme.Muted.Render(" Seen ") + theme.Border.Render(strings.Repeat("─", max(width-7, 0)))
		return append([]string{rule}, t.row(t.rows[i], selected)...)
	})}
}

// since heads the new changes with the time from which they date: the last visit, unless one of them is older.
func (t *tab) since() string {
	if t.unseen == 0 {
		return "Nothing new"
	}
	oldest, now := t.rows[t.unseen-1], t.env.Now().Local()
	if oldest.Time.IsZero() || oldest.TimeUnknown && t.list.LastSeen.IsZero() {
		return "Since you last looked"
	}
	from := oldest.Time.Local()
	if last := t.list.LastSeen.Local(); !last.IsZero() && last.Before(from) {
		from = last
	}
	switch today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location()); {
	case !from.Before(today):
		return from.Format("Since 15:04")
	case !from.Before(today.AddDate(0, 0, -1)):
		return "Since yesterday"
	case !from.Before(today.AddDate(0, 0, -6)):
		return from.Format("Since Monday")
	case from.Year() == now.Year():
		return from.Format("Since 2 January")
	default:
		return from.Format("Since 2 January 2006")
	}
}

// row draws what happened, and below it the start of what was written or removed.
func (t *tab) row(c changes.Change, selected bool) []string {
	theme, width := t.Theme, t.ListWidth()
	label, age, remark := themes.Line(c.Summary), widget.Age(c.Time.Time, t.env.Now()), ""
	switch {
	case c.Pending != nil && c.Pending.Problem != nil:
		remark = theme.Danger.Render("blocked")
	case isOwn(c):
		remark = theme.Muted.Render("by you")
	}
	if c.Seen && !selected {
		label = theme.Muted.Render(label)
	}
	if c.TimeUnknown && c.Seen {
		age = ""
	}
	excerpt := ""
	if text := firstLine(c.Added); text != "" {
		excerpt = theme.Success.Render("+ ") + theme.Muted.Render(text)
	} else if text := firstLine(c.Removed); text != "" {
		excerpt = theme.Danger.UnsetBold().Render("− ") + theme.Muted.Render(text)
	}
	return []string{widget.Row(theme, selected, label, theme.Muted.Render(age), width), widget.Row(theme, false, excerpt, remark, width)}
}

// firstLine returns the start of the first of texts that says more than a skill's name, on one safe line.
func firstLine(texts []string) string {
	const longest = 400 // bytes; more than a row shows
	at := slices.IndexFunc(texts, func(text string) bool { return strings.Trim(text, "- \t") != "" && !strings.HasPrefix(text, "name:") })
	if at < 0 {
		return ""
	}
	return strings.TrimSpace(themes.Line(strings.ToValidUTF8(texts[at][:min(len(texts[at]), longest)], "")))
}

func (t *tab) previewTitle() string {
	c := t.selected()
	if c.Layer == changes.Skills {
		return themes.Line(widget.Dotted(c.Name, c.File))
	}
	return themes.Line(c.File)
}
