// Package tidy is the page on which the user picks, from a diff, how to make room in a memory file.
package tidy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/store"
	"cairn/store/human"
	"cairn/store/memory"
	"cairn/store/model"
	"cairn/store/sys/textfmt"
	"cairn/store/tidy"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

type page struct {
	widget.Browser
	env    views.Env
	store  *memory.Store
	target memory.Target
	name   string // of the target
	apply  func(tidy.Plan) tea.Cmd

	plan    tidy.Plan
	entries []string // of the file that the plan is for
	loaded  bool
	goal    int // the characters that the user wants freed, or 0
	request views.Latest[proposed]
}

// proposed is a plan for the file as it was just read.
type proposed struct {
	entries []string
	plan    tidy.Plan
}

// New returns the page for one file. If goal is above 0, it starts with enough picked to free that
// many characters. It writes nothing itself: it closes, and hands the plan to apply.
func New(env views.Env, store *memory.Store, target memory.Target, goal int, apply func(tidy.Plan) tea.Cmd) views.View {
	p := &page{env: env, store: store, target: target, name: store.Name(target), goal: goal, apply: apply}
	p.Browser = widget.NewBrowser(env.Theme, p.layout)
	return p
}

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.Move(msg)
	case views.Changed:
		if msg.Tab == views.Memory || msg.Tab == views.Skills {
			return p.Init()
		}
	case views.Reply[proposed]:
		if p.request.Accept(msg) {
			return p.onProposed(msg.Value, msg.Err)
		}
	case views.Callback:
		return msg.RunFor(p)
	}
	return nil
}

// Init reads the file, and makes the first plan or brings the present one up to date.
func (p *page) Init() tea.Cmd {
	env, s, target, before, loaded := p.env, p.store, p.target, p.plan, p.loaded
	return p.request.Start(env.Ctx, func(ctx context.Context) (msg proposed, err error) {
		file, err := s.Read(target)
		switch msg.entries = file.Texts(); {
		case err != nil:
			return msg, err
		case loaded:
			msg.plan, err = before.Refresh(ctx, file)
		default:
			msg.plan, err = tidy.Propose(ctx, file, skills.TakenNames(env.Home))
		}
		return msg, err
	})
}

func (p *page) onProposed(msg proposed, err error) tea.Cmd {
	switch {
	case err != nil:
		return tea.Batch(views.Send(views.Close{Page: p}), views.Fail(err))
	case p.loaded:
		msg.plan = msg.plan.PickedAs(p.plan)
	case p.goal > 0:
		msg.plan = msg.plan.Free(p.goal)
	}
	changed := p.loaded && !slices.Equal(msg.entries, p.entries)
	p.loaded, p.entries = true, msg.entries
	p.show(msg.plan)
	if changed {
		return views.Notify("%s has changed, and the proposals with it", p.name)
	}
	return nil
}

// onReworded shows what the model added, and checks it against the file, which may have changed meanwhile.
func (p *page) onReworded(plan tidy.Plan) tea.Cmd {
	news := views.Notify("The model added %s", textfmt.Count(max(0, len(plan.Proposals)-len(p.plan.Proposals)), "proposal", "proposals"))
	if n := len(plan.Warnings); n > len(p.plan.Warnings) {
		news = views.Fail(store.Errorf(store.Unavailable, "%s", plan.Warnings[n-1]).Hintf("the proposals that are listed stand"))
	}
	p.show(plan)
	return tea.Batch(news, p.Init())
}

// show displays a plan, and keeps the cursor on the same proposal.
func (p *page) show(plan tidy.Plan) {
	id := p.selected().ID
	p.plan = plan
	p.List.Resize(len(plan.Proposals), p.Rows()/rowHeight)
	p.List.SelectFound(slices.IndexFunc(plan.Proposals, func(q tidy.Proposal) bool { return q.ID == id }))
	p.layout()
}

func (p *page) selected() tidy.Proposal { return widget.Selected(p.List, p.plan.Proposals) }

func (p *page) layout() { p.Fill(len(p.plan.Proposals), rowHeight, p.details) }

func (p *page) Actions() []views.Action {
	apply := func() tea.Cmd { return tea.Batch(views.Send(views.Close{Page: p}), p.apply(p.plan)) }
	actions := []views.Action{
		views.Action{Key: views.Key("apply", "enter"), Title: "Apply the ticked proposals", Run: apply}.
			Writes(p.env.Home).Unless(p.plan.PickedSaves == 0, "Nothing is ticked; space ticks a proposal"),
		{Key: views.Key("tick", " ", "x"), Title: "Tick or untick the proposal", Run: p.Do(func() { p.plan = p.plan.Toggle(p.List.Index()) })},
		views.Read(&p.Browser, views.Key("diff", "l", "right"), "Read the diff"),
		{Key: views.Key("all", "a"), Title: "Tick all or none", Run: p.Do(func() { p.plan = p.plan.ToggleAll() })},
		{Key: views.Key("free N", "f"), Title: "Tick enough to free a number of characters", Run: p.askGoal},
	}
	views.AllUnless(actions, len(p.plan.Proposals) == 0, "There are no proposals")
	askModel := views.Action{Key: views.Key("ask a model", "m"), Title: "Ask a model for merges and shorter wordings", Run: p.reword}
	actions = slices.Insert(actions, 2, views.BackToList(p, &p.Browser, "proposals"))
	return append(actions, askModel.Unless(len(p.entries) == 0, "There are no entries"))
}

func (p *page) askGoal() tea.Cmd {
	return views.Send(views.Prompt(p.Theme, "Free how many characters?", "300", "", func(text string) tea.Cmd {
		goal, err := human.Int(text)
		if err != nil || goal <= 0 {
			return views.Fail(store.Errorf(store.BadArguments, "%q is not a number of characters", text).Hintf("press f and type one, such as 300"))
		}
		p.goal = int(goal)
		p.show(p.plan.Free(p.goal))
		return nil
	}))
}

func (p *page) reword() tea.Cmd {
	before := p.plan
	return p.env.AskModel("the entries of "+p.name, func(ctx context.Context, llm *model.Client, _ store.Progress) (tea.Msg, error) {
		plan, err := before.Reword(ctx, llm)
		return views.Callback{Page: p, Run: func() tea.Cmd { return p.onReworded(plan.PickedAs(before)) }}, err
	})
}

// rowHeight is the lines of one proposal in the list.
const rowHeight = 2

func (p *page) View() string {
	if p.loaded && len(p.plan.Proposals) == 0 {
		return p.Empty("Nothing to tidy in "+p.name, append([]string{
			"No entry plainly repeats or replaces another, and none is a procedure that could be a skill.",
			"Press `m` to ask a model for merges and shorter wordings, or `esc` to go back and shorten an entry yourself.",
		}, p.plan.Warnings...)...)
	}
	title := ""
	if q := p.selected(); q.ID != "" {
		title = widget.Dotted(checkbox(q)+" "+q.Kind.Label(), "saves "+widget.Number(q.Saves))
	}
	return p.Draw(p.header(), p.listPane(), title)
}

// header draws the page's name, and the meter as it would be after applying the ticked proposals.
func (p *page) header() string {
	plan, forecast := p.plan, ""
	switch after := plan.Used - plan.PickedSaves; {
	case plan.Unlimited:
		forecast = widget.Number(plan.Used) + " → " + widget.Number(after)
	case p.loaded:
		forecast = p.Forecast(plan.Used, after, plan.Limit)
	}
	return p.Header("Tidy "+p.name, forecast)
}

func (p *page) listPane() widget.Pane {
	theme, width, plan := p.Theme, p.ListWidth(), p.plan
	if !p.loaded {
		return widget.Pane{}
	}
	pane := widget.Pane{Title: widget.Dotted(
		fmt.Sprintf("%d of %d ticked", len(plan.Picks().Proposals), len(plan.Proposals)),
		"frees "+widget.Number(plan.PickedSaves),
	)}
	if short := p.goal - plan.PickedSaves; short > 0 {
		pane.Note = fmt.Sprintf("%s short of %s", widget.Number(short), widget.Number(p.goal))
	}
	pane.Lines = p.List.Lines(func(i int, selected bool) []string {
		q := plan.Proposals[i]
		label, caution := checkbox(q), ""
		if q.Picked {
			label = theme.Success.Render(label)
		}
		if len(q.Lost)+len(q.Invented) > 0 {
			caution = theme.Warning.Render(" !")
		}
		excerpt := themes.Line(q.Drop[:min(len(q.Drop), 8*width)])
		return []string{
			widget.Row(theme, selected, label+" "+q.Kind.Label()+caution, theme.Muted.Render("−"+widget.Number(q.Saves)), width),
			widget.Row(theme, false, "    "+theme.Muted.Render(excerpt), "", width),
		}
	})
	return pane
}

func checkbox(q tidy.Proposal) string {
	if q.Picked {
		return "[x]"
	}
	return "[ ]"
}

// details draws the selected proposal: its reason, what it costs, and its diff.
func (p *page) details() []string {
	q, r := p.selected(), p.Renderer()
	if q.ID == "" {
		return nil
	}
	lines := append(r.Text(sentence(q.Why)), p.warnings(r, q)...)
	lines = append(lines, "")
	if q.Writes() {
		lines = append(lines, r.Diff(q.Drops, []string{q.Keep})...)
	} else {
		lines = append(lines, r.Diff(q.Drops, nil)...)
		lines = append(lines, "", r.Theme.Muted.Render("This entry stays"))
		lines = append(lines, r.Note("=", q.Keep, r.Theme.Text)...)
	}
	if q.Skill != nil {
		lines = append(append(lines, ""), r.Styled("New file "+q.Skill.Path(), r.Theme.Muted)...)
		lines = append(lines, r.Diff(nil, []string{strings.TrimSpace(q.Skill.Content)})...)
	}
	return lines
}

func (p *page) warnings(r widget.Renderer, q tidy.Proposal) []string {
	var lines []string
	if len(q.Lost) > 0 {
		lines = r.Note("!", "Loses "+strings.Join(q.Lost, ", "), r.Theme.Warning)
	} else {
		lines = r.Note("✓", "Loses no path, number or name", r.Theme.Muted)
	}
	if len(q.Invented) > 0 {
		lines = append(lines, r.Note("!", "Brings in "+strings.Join(q.Invented, ", "), r.Theme.Warning)...)
	}
	if p.plan.ConflictsWithPicks(p.List.Index()) {
		lines = append(lines, r.Note("!", "Ticking this unticks another proposal about the same entry", r.Theme.Muted)...)
	}
	for _, warning := range p.plan.Warnings {
		lines = append(lines, r.Note("!", sentence(warning), r.Theme.Warning)...)
	}
	return lines
}

// sentence capitalises a reason and ends it with a full stop.
func sentence(reason string) string {
	_, size := utf8.DecodeRuneInString(reason)
	return strings.TrimSpace(strings.ToUpper(reason[:size])+reason[size:]) + "."
}
