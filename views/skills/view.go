package skills

import (
	"fmt"
	"path"
	"strings"

	"cairn/store"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

func (t *tab) View() string {
	switch {
	case t.catalog == nil && t.failure != nil:
		e := store.Explain(t.failure)
		return t.frame.Empty("The skills cannot be read", e.Message, e.Hint)
	case t.catalog == nil:
		return t.frame.View("", widget.Pane{Title: "Reading skills…"}, widget.Pane{})
	case len(t.sorted) == 0:
		return t.frame.Empty(
			"No skills yet",
			"Skills are the procedures that the agent has learnt. It always sees their names, and loads one when a task calls for it.",
			fmt.Sprintf(
				"Ask the agent to save one after a task, press `a` to write one or `i` to install one, or put a folder with a `SKILL.md` in `%s`.",
				t.env.Home.SkillPath(),
			),
			"To look around first, run `cairn --demo`.",
		)
	}
	list, preview := t.panes()
	return t.frame.View(t.header(), list, preview)
}

func (t *tab) panes() (list, preview widget.Pane) {
	skill := t.selected()
	switch {
	case skill == nil:
		return t.catalogPane(t.list), widget.Pane{}
	case t.stage == inCatalog:
		return t.catalogPane(t.list), t.card.Pane(themes.Line(skill.Name))
	case t.stage == inSkill:
		return t.catalogWithFiles(), t.docPage.Pane(widget.Dotted(themes.Line(path.Base(skill.Path)), tokens(skill.FullTokens)))
	}
	list = t.filesPane()
	title := themes.Line(path.Base(t.entry().Path))
	if t.file != nil && !t.file.Binary {
		title = widget.Dotted(title, tokens(t.file.Tokens))
	}
	return list, t.filePage.Pane(title)
}

// catalogWithFiles draws the catalog with the open skill's files below it.
func (t *tab) catalogWithFiles() widget.Pane {
	room := t.frame.Rows()/3 - 1
	if t.doc == nil || len(t.doc.Files) == 0 || room < 1 {
		return t.catalogPane(t.list)
	}
	files := t.doc.Files
	foot := []string{t.divider("Its other files", len(files))}
	for _, entry := range files[:min(len(files), room)] {
		foot = append(foot, t.drawFile(entry.Path, entry.Size, false))
	}
	list, rows := t.list, t.frame.Rows()-len(foot) // a copy, so that esc finds the catalog as it was
	list.Resize(len(t.rows), rows)
	pane := t.catalogPane(list)
	pane.Lines = append(widget.Block(pane.Lines, t.frame.ListWidth(), rows), foot...)
	return pane
}

// header draws the filter, the breadcrumb and the level.
func (t *tab) header() string {
	theme, right := t.env.Theme, t.levels()+" "
	if n := len(t.listing.Warnings); n > 0 && t.stage == inCatalog {
		right = theme.Warning.Render("! "+textfmt.Count(n, "warning", "warnings")) + "   " + right
	}
	room := t.frame.Width - widget.Width(right) - 3
	if t.stage == inCatalog {
		return widget.Spread(" "+t.query.View(room), right, t.frame.Width)
	}
	return widget.Spread(" "+t.breadcrumb(room), right, t.frame.Width)
}

// breadcrumb draws the path to what is open, dropping leading parts until it fits.
func (t *tab) breadcrumb(width int) string {
	skill := t.selected()
	steps := []string{"Skills"}
	if skill.Category != "" {
		steps = append(steps, themes.Line(string(skill.Category)))
	}
	steps = append(steps, themes.Line(skill.Name))
	if t.stage >= inFiles {
		steps = append(steps, themes.Line(path.Base(t.entry().Path)))
	}
	for len(steps) > 1 && widget.Width(strings.Join(steps, " › ")) > width {
		steps = steps[1:]
	}
	last := len(steps) - 1
	outer := strings.Join(append(steps[:last:last], ""), " › ")
	return widget.Cut(t.env.Theme.Muted.Render(outer)+t.env.Theme.Strong.Render(steps[last]), width)
}

// levels names the three levels at which the agent reads a skill or, where there is no room, the one on the screen.
func (t *tab) levels() string {
	theme, at := t.env.Theme, int(min(t.stage, inFiles))
	names := []string{"Catalog (level 0)", "SKILL.md (1)", "Files (2)"}
	for level, name := range names {
		if names[level] = theme.Muted.Render(name); level == at {
			names[level] = widget.Option(theme, name, true)
		}
	}
	if t.frame.Narrow() {
		return names[at]
	}
	return strings.Join(names, theme.Muted.Render(" › "))
}
