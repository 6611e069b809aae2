package skills

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/store"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// The groups of the cost page.
const (
	neverUsed = "never used"
	disabled  = "disabled"
	archived  = "archived"
)

// costPage lists the skills that cost tokens but are never used, and those that are disabled or archived.
type costPage struct {
	widget.Browser
	env views.Env

	request views.Latest[costs]
	costs
	err    error
	loaded bool
	marked map[string]bool // by folder
}

// costRow is a skill in a group or, with a count, the group's heading.
type costRow struct {
	group      string
	count      int
	skill      skills.Skill
	archiveErr error  // why it cannot be archived
	risk       string // why a scheduled job may need it
}

type costs struct {
	rows    []costRow
	listing skills.Listing
}

type curatedMsg struct {
	done   string
	result skills.Curation
}

func (t *tab) costAction() views.Action {
	return views.Action{Key: views.Key("cost", "c"), Title: "Archive, disable or restore skills by cost and use", Run: func() tea.Cmd {
		page := &costPage{env: t.env, marked: map[string]bool{}}
		page.Browser = widget.NewBrowser(t.env.Theme, func() { page.step(0) })
		return views.Send(views.Open{Page: page})
	}}
}

func (p *costPage) Init() tea.Cmd { return p.request.Start(p.env.Ctx, p.read) }

func (p *costPage) read(ctx context.Context) (c costs, err error) {
	catalog, err := skills.Load(ctx, p.env.Home, skills.Options{})
	if err != nil {
		return c, err
	}
	catalog = catalog.WithHistory(ctx, p.env.Sessions)
	inArchive, err := skills.Archived(ctx, p.env.Home)
	if err != nil {
		return c, err
	}
	groups := map[string][]skills.Skill{neverUsed: catalog.Unused(), disabled: catalog.Disabled(), archived: inArchive}
	for _, group := range []string{neverUsed, disabled, archived} {
		if n := len(groups[group]); n > 0 {
			c.rows = append(c.rows, costRow{group: group, count: n})
		}
		for _, s := range groups[group] {
			row := costRow{group: group, skill: s}
			if group == neverUsed {
				row.archiveErr, row.risk = catalog.Archivable(s), catalog.JobsAtRisk(s.Dir())
			}
			c.rows = append(c.rows, row)
		}
	}
	c.listing, err = catalog.List(false, skills.ByCost)
	return c, err
}

func (p *costPage) step(rows int) {
	p.List.Resize(len(p.rows), p.Rows())
	move(&p.List, rows, func(i int) bool { return i < len(p.rows) && p.rows[i].count > 0 })
}

func (p *costPage) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.step(widget.Step(msg, p.Rows()))
	case views.Reply[costs]:
		if p.request.Accept(msg) {
			p.costs, p.err, p.loaded = msg.Value, msg.Err, true
			p.step(0)
		}
	case curatedMsg:
		clear(p.marked)
		count := textfmt.Count(len(msg.result.Skills), "skill", "skills")
		notice := views.Notify("%s %s. The catalog is now %s", msg.done, count, tokens(msg.result.Tokens))
		if len(msg.result.Warnings) > 0 {
			notice = views.Notify("%s", msg.result.Warnings[0])
		}
		return tea.Batch(notice, views.Send(views.Changed{Tab: views.Skills}))
	case views.Changed:
		if msg.Tab == views.Skills {
			return p.Init()
		}
	}
	return nil
}

// chosen returns the marked rows of a group or, if nothing is marked, the one under the cursor.
func (p *costPage) chosen(group string) []costRow {
	var rows []costRow
	for i, r := range p.rows {
		if r.count == 0 && r.group == group && (len(p.marked) == 0 && i == p.List.Index() || p.isMarked(r)) {
			rows = append(rows, r)
		}
	}
	return rows
}

func (p *costPage) isMarked(r costRow) bool { return p.marked[r.skill.Dir()] }

func (p *costPage) Actions() []views.Action {
	none, unused := len(p.rows) == 0, p.chosen(neverUsed)
	movable := slices.DeleteFunc(slices.Clone(unused), func(r costRow) bool { return r.archiveErr != nil })
	archive := p.curateAction("a", skills.Archive, "Archived", neverUsed, movable)
	if len(movable) == 0 && len(unused) > 0 {
		archive.Why = unused[0].archiveErr.Error() + "; d disables it"
	}
	return []views.Action{
		views.Action{Key: views.Key("select", " "), Title: "Select the skill, or let it go", Run: p.toggle}.Unless(none, "nothing is listed"),
		archive,
		p.curateAction("d", skills.Disable, "Disabled", neverUsed, unused),
		p.curateAction("u", skills.Restore, "Restored", archived, p.chosen(archived)),
		p.curateAction("e", skills.Enable, "Enabled", disabled, p.chosen(disabled)),
		views.Action{Key: views.Key("all", "A"), Title: "Select the whole group, or let it go", Run: p.toggleGroup}.
			Unless(none, "nothing is listed"),
		p.curateAction("P", skills.Pin, "Pinned", neverUsed, unused),
		views.Back(p),
	}
}

func (p *costPage) curateAction(key string, measure skills.Measure, done, group string, rows []costRow) views.Action {
	home, title := p.env.Home, strings.ToUpper(string(measure[:1]))+string(measure[1:])+" the selected skills"
	run := func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		var folders []string
		for _, r := range rows {
			folders = append(folders, r.skill.Dir())
		}
		result, err := skills.Curate(ctx, home, measure, folders...)
		return curatedMsg{done, result}, err
	}
	return views.Action{Key: views.Key(string(measure), key), Title: title, Run: func() tea.Cmd {
		start := views.Sender(views.Task{Title: title, Run: run})
		if i := slices.IndexFunc(rows, func(r costRow) bool { return r.risk != "" }); i >= 0 && measure != skills.Pin {
			return views.Send(views.Confirm(p.Theme, title+"?", rows[i].risk+".", string(measure), start))
		}
		return start()
	}}.Writes(home).Unless(len(rows) == 0, "select a skill that is "+group)
}

func (p *costPage) mark(r costRow, on bool) {
	if delete(p.marked, r.skill.Dir()); on {
		p.marked[r.skill.Dir()] = true
	}
}

func (p *costPage) toggle() tea.Cmd {
	r := p.rows[p.List.Index()]
	p.mark(r, !p.isMarked(r))
	p.step(1)
	return nil
}

func (p *costPage) toggleGroup() tea.Cmd {
	group := p.rows[p.List.Index()].group
	rows := slices.DeleteFunc(slices.Clone(p.rows), func(r costRow) bool { return r.count > 0 || r.group != group })
	on := slices.ContainsFunc(rows, func(r costRow) bool { return !p.isMarked(r) })
	for _, r := range rows {
		p.mark(r, on)
	}
	return nil
}

func (p *costPage) View() string {
	switch {
	case p.err != nil:
		e := store.Explain(p.err)
		return p.Empty("The skills cannot be read", e.Message, e.Hint)
	case !p.loaded:
		return p.Frame.View("", widget.Pane{Title: "Counting uses…"}, widget.Pane{})
	case len(p.rows) == 0:
		return p.Empty("Nothing to save", "Every skill that costs tokens has been used or is pinned, and none is archived or disabled.")
	}
	list := widget.Pane{Title: "Cost against use", Lines: p.List.Lines(func(i int, selected bool) []string {
		return []string{p.drawRow(p.rows[i], selected)}
	})}
	return p.Frame.View(p.header(), list, p.card(p.rows[p.List.Index()]))
}

// header shows what the selected skills, or else all the unused ones, cost in every request.
func (p *costPage) header() string {
	theme, total, cost := p.Theme, p.listing.Tokens, 0
	for _, r := range p.rows {
		if len(p.marked) == 0 || p.isMarked(r) {
			cost += r.skill.Tokens
		}
	}
	prefix := "Unused skills cost "
	if len(p.marked) > 0 {
		prefix = widget.Number(len(p.marked)) + " selected · saves "
	}
	line := " " + prefix + theme.Accent.Render("≈"+widget.Number(min(cost, total))) + " of " + tokens(total) + " a request"
	room := min(p.Width-widget.Width(line)-3, 24)
	if room < 6 || total == 0 {
		return line
	}
	return widget.Spread(line, widget.Meter(cost, total, room, theme.Accent, theme.Border)+" ", p.Width)
}

func (p *costPage) drawRow(r costRow, selected bool) string {
	theme, width := p.Theme, p.ListWidth()
	if r.count > 0 {
		return divider(theme, width, r.group, r.count)
	}
	box, detail := "○ ", ""
	if p.isMarked(r) {
		box = theme.Accent.Render("● ")
	}
	if r.group == neverUsed {
		detail = widget.Spread("", "≈"+widget.Number(r.skill.Tokens), 4)
	}
	if r.archiveErr != nil {
		detail = "disable only " + detail
	}
	return widget.Row(theme, selected, box+themes.Line(r.skill.Name), theme.Muted.Render(detail), width)
}

func (p *costPage) card(row costRow) widget.Pane {
	r, s := p.Renderer(), row.skill
	advice := map[string]string{
		neverUsed: "Press a to move it to the archive, d to turn it off in config.yaml, or P to keep it off this list.",
		disabled:  "Press e to offer it to the agent again.",
		archived:  "Press u to put it back in its category.",
	}[row.group]
	if row.archiveErr != nil {
		advice = row.archiveErr.Error() + ". Press d to turn it off instead."
	}
	return widget.Pane{Title: themes.Line(s.Name), Lines: widget.Paragraphs(
		r.Notes("!", r.Theme.Warning, p.listing.Warnings.Messages()...),
		r.Text(widget.Cut(themes.Line(s.Description), p.Rows()/3*r.Width)),
		slices.Concat(
			fact(r, "Cost", indexCost(s)),
			fact(r, "Category", cmp.Or(string(s.Category), "none")),
			fact(r, "Origin", string(s.Origin)),
		),
		r.Styled(advice, r.Theme.Muted),
	)}
}
