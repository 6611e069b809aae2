package skills

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// row is a line of the catalog: a skill, or the heading above some.
type row struct {
	skill *skills.Skill // nil for a heading
	label string        // safe to print
	marks [][2]int      // the letters of label that the filter matched
	count int           // of the skills under a heading
}

// selected returns the skill under the cursor, or nil if none is listed.
func (t *tab) selected() *skills.Skill { return widget.Selected(t.list, t.rows).skill }

// refilter rebuilds the rows, and reports whether the cursor could stay on keep. With nothing to
// keep it goes to the first skill, and otherwise to a neighbour.
func (t *tab) refilter(keep *skills.Skill) bool {
	var listed []row
	for i := range t.listing.Skills {
		if s := &t.listing.Skills[i]; s.Hidden == "" || !t.offeredOnly {
			listed = append(listed, row{skill: s, label: themes.Line(s.Name)})
		}
	}
	t.rows = groupMatches(listed, t.query.Value())
	t.list.Resize(len(t.rows), t.frame.Rows())
	at := 0
	if keep != nil {
		at = slices.IndexFunc(t.rows, func(r row) bool {
			return r.skill != nil && r.skill.Root == keep.Root && r.skill.Path == keep.Path
		})
	}
	t.list.SelectFound(at)
	t.step(0)
	return at >= 0
}

// step moves the catalog's cursor by some rows.
func (t *tab) step(rows int) {
	if move(&t.list, rows, func(i int) bool { return i < len(t.rows) && t.rows[i].skill == nil }) {
		t.card.Goto(0)
	}
	t.drawCard()
}

// move moves a cursor by some rows and then off a heading, and reports whether it ends elsewhere.
func move(list *widget.List, rows int, isHeading func(int) bool) bool {
	before := list.Index()
	list.Select(before + rows)
	switch at := list.Index(); {
	case !isHeading(at):
	case rows < 0 && at > 0:
		list.Select(at - 1)
	default:
		list.Select(at + 1)
	}
	return list.Index() != before
}

// groupMatches puts the skills that match a query under headings. Names match fuzzily and come first,
// best first. Fuzzy matching would find nearly anything in a description, so descriptions match by word.
func groupMatches(listed []row, query string) []row {
	names := make([]string, len(listed))
	for i, r := range listed {
		names[i] = r.label
	}
	var order []string
	groups, named := map[string][]row{}, make([]bool, len(listed))
	for _, match := range widget.Fuzzy(query, names) {
		r := listed[match.Index]
		r.marks, named[match.Index] = match.Ranges, true
		name := heading(r.skill)
		if groups[name] == nil {
			order = append(order, name)
		}
		groups[name] = append(groups[name], r)
	}
	var rows, described []row
	for _, name := range order {
		rows = appendGroup(rows, name, groups[name])
	}
	words := strings.Fields(query)
	for i, r := range listed {
		if !named[i] && matchesDescription(r.skill, words) {
			described = append(described, r)
		}
	}
	return appendGroup(rows, "by description", described)
}

func appendGroup(rows []row, heading string, group []row) []row {
	if len(group) == 0 {
		return rows
	}
	return append(append(rows, row{label: heading, count: len(group)}), group...)
}

func heading(s *skills.Skill) string {
	name := cmp.Or(themes.Line(string(s.Category)), "no category")
	if s.Origin == skills.External {
		return name + " (read-only)"
	}
	return name
}

// matchesDescription reports whether each of words is the start of a word in the name, description, category or tags of s.
func matchesDescription(s *skills.Skill, words []string) bool {
	about := strings.Join(append([]string{s.Name, s.Description, string(s.Category)}, s.Tags...), " ")
	return !slices.ContainsFunc(words, func(word string) bool { return findWords(about, []string{word}) == nil })
}

// findWords returns where the words of text begin with one of words, in any case. In scripts that
// have no case, and often no spaces, a word may begin anywhere.
func findWords(text string, words []string) [][2]int {
	var found [][2]int
	inWord := false
	for at, r := range text {
		cased := unicode.IsUpper(r) || unicode.IsLower(r)
		if !inWord || !cased {
			for _, word := range words {
				if end := at + len(word); end <= len(text) && strings.EqualFold(text[at:end], word) {
					found = append(found, [2]int{at, end})
				}
			}
		}
		inWord = cased
	}
	return found
}

func (t *tab) catalogPane(list widget.List) widget.Pane {
	pane := widget.Pane{Title: t.catalogTitle()}
	pane.Lines = list.Lines(func(i int, selected bool) []string { return []string{t.drawRow(t.rows[i], selected)} })
	if t.listing.Hidden > 0 {
		pane.Note = widget.Number(t.listing.Hidden) + " hidden"
	}
	if len(t.rows) == 0 {
		why := "No skill has that in its name or description. Press esc to clear the filter."
		if t.query.Value() == "" {
			why = "Every skill is hidden from the agent. Press . to see why."
		}
		r := widget.Renderer{Theme: t.env.Theme, Width: t.frame.ListWidth() - 1}
		pane.Lines = widget.Indent(" ", r.Styled(why, t.env.Theme.Muted))
	}
	return pane
}

func (t *tab) catalogTitle() string {
	shown, total := 0, len(t.listing.Skills)
	for _, r := range t.rows {
		shown += r.count
	}
	count := textfmt.Count(total, "skill", "skills")
	if shown < total {
		count = widget.Number(shown) + " of " + widget.Number(total)
	}
	if t.frame.ListWidth() < 40 {
		return widget.Dotted(count, tokens(t.listing.Tokens))
	}
	return widget.Dotted(count, "catalog "+tokens(t.listing.Tokens))
}

func (t *tab) drawRow(r row, selected bool) string {
	theme, width := t.env.Theme, t.frame.ListWidth()
	if r.skill == nil {
		return t.divider(r.label, r.count)
	}
	s, label := r.skill, r.label
	detail := theme.Muted.Render(widget.Spread("", "≈"+widget.Number(s.Tokens), 4))
	if width >= 36 {
		detail = theme.Muted.Render(t.usage(s)) + detail
	}
	if width-widget.Width(label) >= 26 && width >= 40 {
		detail = theme.Muted.Render(string(s.Origin)) + " " + detail
	}
	if s.Hidden != "" {
		cause, _, _ := strings.Cut(themes.Line(string(s.Hidden)), ": ")
		room := width - 3 - widget.Width(label)
		if widget.Width("off: "+cause) <= room {
			cause = "off: " + cause
		}
		detail = theme.Muted.Render(widget.Cut(cause, max(room, width/2)))
		if !selected {
			label = theme.Muted.Render(label)
		}
	}
	if len(s.Warnings) > 0 || len(s.MissingEnv) > 0 {
		detail = theme.Warning.Render("! ") + detail
	}
	return widget.Row(theme, selected, widget.Highlight(label, r.marks, theme.Match), detail, width)
}

// divider draws the heading of a group of rows.
func (t *tab) divider(label string, count int) string {
	return divider(t.env.Theme, t.frame.ListWidth(), label, count)
}

func divider(theme *themes.Theme, width int, label string, count int) string {
	number := widget.Number(count)
	label = widget.Cut(label, width-len(number)-4)
	rule := strings.Repeat("─", max(width-widget.Width(label)-len(number)-3, 0))
	return " " + theme.Strong.Render(label) + " " + theme.Border.Render(rule) + " " + theme.Muted.Render(number)
}

func tokens(n int) string { return "≈" + textfmt.Count(n, "token", "tokens") }

// usage is a skill's uses and the age of the last, in a column of the catalog.
func (t *tab) usage(s *skills.Skill) string {
	uses, age := "–", widget.Age(widget.OrZero(s.LastUsed), t.env.Now())
	if s.Uses > 0 {
		uses = widget.Number(s.Uses) + "×"
	}
	return widget.Spread("", uses, max(widget.Width(uses)+1, 4)) + " " + widget.Fit(age, 4)
}

// countUses reads the conversations after the catalog is on screen, because they can be large.
func (t *tab) countUses() tea.Cmd {
	if t.hidden || !t.uncounted {
		return nil
	}
	t.uncounted = false
	catalog := t.catalog
	return t.useCounter.Start(t.env.Ctx, func(ctx context.Context) (loadResult, error) {
		return listAll(catalog.WithHistory(ctx, t.env.Sessions))
	})
}
