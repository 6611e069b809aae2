package skills

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// row is a line of the catalog: a skill, or the heading above some.
type row struct {
	skill   *skills.Skill // nil for a heading
	label   string        // safe to print
	marks   [][2]int      // the letters of label that the filter matched
	group   group
	changed time.Time
	count   int // of the skills under a heading
}

// selected returns the skill under the cursor, or nil if none is listed.
func (t *tab) selected() *skills.Skill { return widget.Selected(t.list, t.rows).skill }

// refilter rebuilds the rows, and reports whether the cursor could stay on keep. With nothing to
// keep it goes to the first skill, and otherwise to a neighbour.
func (t *tab) refilter(keep *skills.Skill) bool {
	listed := t.sorted
	if t.offeredOnly {
		listed = slices.DeleteFunc(slices.Clone(listed), func(r row) bool { return r.skill.Hidden != "" })
	}
	t.rows = groupMatches(listed, t.query.Value())
	t.list.Resize(len(t.rows), t.catalogRows())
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

// catalogRows leaves room for the caption, which a narrow frame draws on its last row.
func (t *tab) catalogRows() int {
	if t.frame.Narrow() {
		return t.frame.Rows() - 1
	}
	return t.frame.Rows()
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
		name := r.group.name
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
	return appendGroup(rows, "Found in the description", described)
}

func appendGroup(rows []row, heading string, group []row) []row {
	if len(group) == 0 {
		return rows
	}
	return append(append(rows, row{label: heading, count: len(group)}), group...)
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
	pane := widget.Pane{
		Title:   t.catalogTitle(),
		Columns: strings.TrimSpace(t.columns("changed", "uses", "tokens")),
		Caption: t.catalogCaption(),
	}
	flagged := false
	pane.Lines = list.Lines(func(i int, selected bool) []string {
		flagged = flagged || needsLook(t.rows[i].skill)
		return []string{t.drawRow(t.rows[i], selected)}
	})
	if flagged {
		pane.Note = "! needs a look"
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
	shown, total := 0, len(t.sorted)
	for _, r := range t.rows {
		shown += r.count
	}
	if shown < total {
		return widget.Number(shown) + " of " + widget.Number(total)
	}
	return textfmt.Count(total, "skill", "skills")
}

// catalogCaption gives what the catalog costs or, sorted by use, how much of that is for unused skills.
func (t *tab) catalogCaption() string {
	if _, cost := t.unused(); cost > 0 {
		return "unused: " + tokens(min(cost, t.listing.Tokens))
	}
	return tokens(t.listing.Tokens) + " a request"
}

// columns lays out the figures of a row, or their headings. A narrow list has the uses, and one of the other two.
func (t *tab) columns(changed, uses, cost string) string {
	changed, uses, cost = widget.Spread("", changed, 8), widget.Spread("", uses, 5), widget.Spread("", cost, 7)
	switch {
	case t.frame.ListWidth() >= 48:
		return changed + uses + cost
	case t.byUse:
		return uses + cost
	}
	return changed + uses
}

func needsLook(s *skills.Skill) bool {
	return s != nil && s.Hidden == "" && (len(s.Warnings) > 0 || len(s.MissingEnv) > 0)
}

func (t *tab) drawRow(r row, selected bool) string {
	theme, width := t.env.Theme, t.frame.ListWidth()
	if r.skill == nil {
		return t.divider(r.label, r.count)
	}
	s, label := r.skill, r.label
	detail := t.columns(widget.Age(r.changed, t.env.Now()), widget.Number(s.Uses), widget.Number(s.Tokens))
	if s.Hidden != "" {
		cause := themes.Line(s.HiddenCause)
		if s.Disabled() {
			cause = "turned off"
		}
		detail = widget.Cut(cause, max(width-3-widget.Width(label), width/2))
		if !selected {
			label = theme.Muted.Render(label)
		}
	}
	label = widget.Highlight(label, r.marks, theme.Match)
	if needsLook(s) {
		label += theme.Warning.Render(" !")
	}
	return widget.Row(theme, selected, label, theme.Muted.Render(strings.TrimLeft(detail, " ")), width-1) + " "
}

// divider draws the heading of a group of rows.
func (t *tab) divider(label string, count int) string {
	theme, width, number := t.env.Theme, t.frame.ListWidth(), "("+widget.Number(count)+")"
	label = widget.Cut(label, width-len(number)-4)
	rule := strings.Repeat("─", max(width-widget.Width(label)-len(number)-3, 0))
	return " " + theme.Strong.Render(label) + " " + theme.Muted.Render(number) + " " + theme.Border.Render(rule)
}

func tokens(n int) string { return "≈" + textfmt.Count(n, "token", "tokens") }

// countUses reads the conversations after the catalog is on screen, because they can be large.
func (t *tab) countUses() tea.Cmd {
	if t.hidden || !t.uncounted {
		return nil
	}
	t.uncounted = false
	catalog := t.catalog
	return tea.Batch(t.readHistory(), t.useCounter.Start(t.env.Ctx, func(ctx context.Context) (loadResult, error) {
		return listAll(catalog.WithHistory(ctx, t.env.Sessions))
	}))
}
