// Package tidy is the page on which a person picks, from a diff, how to make room in a memory file.
package tidy

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/search/assist"
	"cairn/store"
	"cairn/store/human"
	"cairn/store/memory"
	"cairn/views"
	"cairn/views/internal/consent"
	"cairn/views/internal/widget"
)

type page struct {
	env    views.Env
	store  *memory.Store
	target memory.Target
	name   string // of the target
	apply  func(assist.Plan) tea.Cmd

	frame   widget.Frame
	list    widget.List
	preview widget.Pager

	plan     assist.Plan
	entries  []string // of the file that the plan is for
	loaded   bool
	goal     int // the characters that the person wants freed, or 0
	requests int // numbers each plan that is asked for, so that a late one loses
}

// proposed is a plan for the file as it was just read.
type proposed struct {
	page    *page
	request int
	entries []string
	plan    assist.Plan
	err     error
}

// reworded is the plan with a model's proposals.
type reworded struct {
	page *page
	plan assist.Plan
}

// New returns the page for one file. If goal is above 0, it starts with enough picked to free that
// many characters. It writes nothing itself: it closes, and hands the plan to apply.
func New(env views.Env, store *memory.Store, target memory.Target, goal int, apply func(assist.Plan) tea.Cmd) views.View {
	return &page{
		env:    env,
		store:  store,
		target: target,
		name:   store.Name(target),
		goal:   goal,
		apply:  apply,
		frame:  widget.Frame{Theme: env.Theme},
	}
}

func (p *page) Init() tea.Cmd { return p.propose() }

func (p *page) Typing() bool { return false }

func (p *page) Resize(width, height int) tea.Cmd {
	p.frame.Width, p.frame.Height = width, height
	p.layout()
	return nil
}

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if p.frame.Browse(msg, &p.list, &p.preview) {
			p.layout()
		}
	case views.Changed:
		if msg.Tab == views.Memory || msg.Tab == views.Skills {
			return p.propose()
		}
	case proposed:
		if msg.page == p && msg.request == p.requests {
			return p.received(msg)
		}
	case reworded:
		if msg.page == p {
			return p.answered(msg.plan)
		}
	}
	return nil
}

// propose reads the file, and makes the first plan or brings the present one up to date.
func (p *page) propose() tea.Cmd {
	p.requests++
	env, s, target, before, loaded := p.env, p.store, p.target, p.plan, p.loaded
	msg := proposed{page: p, request: p.requests}
	return func() tea.Msg {
		file, err := s.Read(target)
		switch msg.entries = file.Texts(); {
		case err != nil:
			msg.err = err
		case loaded:
			msg.plan, msg.err = before.Again(env.Ctx, file)
		default:
			msg.plan, msg.err = assist.Tidy(env.Ctx, env.Home, file)
		}
		return msg
	}
}

func (p *page) received(msg proposed) tea.Cmd {
	switch {
	case msg.err != nil:
		return tea.Batch(views.Send(views.Close{Page: p}), views.Fail(msg.err))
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

// answered shows what the model added, and checks it against the file, which may have changed meanwhile.
func (p *page) answered(plan assist.Plan) tea.Cmd {
	news := views.Notify("The model added %s", widget.Count(max(0, len(plan.Proposals)-len(p.plan.Proposals)), "proposal", "proposals"))
	if n := len(plan.Warnings); n > len(p.plan.Warnings) {
		news = views.Fail(store.Errorf(store.Unavailable, "%s", plan.Warnings[n-1]).Hintf("the proposals that are listed stand"))
	}
	p.show(plan)
	return tea.Batch(news, p.propose())
}

// show adopts a plan. The cursor stays on its proposal.
func (p *page) show(plan assist.Plan) {
	id := p.selected().ID
	p.plan = plan
	p.list.Resize(len(plan.Proposals), p.listRows())
	if i := slices.IndexFunc(plan.Proposals, func(q assist.Proposal) bool { return q.ID == id }); i >= 0 {
		p.list.Select(i)
	}
	p.layout()
}

// selected returns the proposal under the cursor, which is the zero one if there is none.
func (p *page) selected() assist.Proposal {
	if len(p.plan.Proposals) == 0 {
		return assist.Proposal{}
	}
	return p.plan.Proposals[p.list.Index()]
}

func (p *page) layout() {
	p.list.Resize(len(p.plan.Proposals), p.listRows())
	p.preview.Set(p.details(), p.frame.Rows())
}

func (p *page) Actions() []views.Action {
	do := func(change func()) func() tea.Cmd {
		return func() tea.Cmd {
			change()
			p.layout()
			return nil
		}
	}
	back := views.Back(p)
	if p.frame.Inside {
		back = views.Action{
			Key:   views.Key("back", "esc", "h", "left"),
			Title: "Go back to the proposals",
			Run:   do(func() { p.frame.Inside = false }),
		}
	}
	tick := views.Key("tick", " ", "x")
	tick.SetHelp("space", "tick")
	actions := []views.Action{
		views.Action{Key: views.Key("apply", "enter"), Title: "Apply the ticked proposals", Run: p.finish}.
			Writes(p.env.Home).Unless(p.plan.PickedSaves == 0, "Nothing is ticked; space ticks a proposal"),
		{Key: tick, Title: "Tick or untick the proposal", Run: do(func() { p.plan = p.plan.Toggle(p.list.Index()) })},
		{
			Key:   views.Key("diff", "l", "right"),
			Title: "Read the diff",
			Quiet: p.frame.Inside || !p.frame.Single(),
			Run:   do(func() { p.frame.Inside = true }),
		},
		{Key: views.Key("all", "a"), Title: "Tick all or none", Run: do(func() { p.plan = p.plan.ToggleAll() })},
		{Key: views.Key("free N", "f"), Title: "Tick enough to free a number of characters", Run: p.askGoal},
	}
	for i := range actions {
		actions[i] = actions[i].Unless(len(p.plan.Proposals) == 0, "There are no proposals")
	}
	model := views.Action{Key: views.Key("ask a model", "m"), Title: "Ask a model for merges and shorter wordings", Run: p.reword}
	return slices.Concat(
		actions[:2],
		[]views.Action{back},
		actions[2:],
		[]views.Action{model.Unless(len(p.entries) == 0, "There are no entries")},
	)
}

func (p *page) finish() tea.Cmd {
	return tea.Batch(views.Send(views.Close{Page: p}), p.apply(p.plan))
}

func (p *page) askGoal() tea.Cmd {
	return views.Send(views.Prompt(p.env.Theme, "Free how many characters?", "300", "", func(text string) tea.Cmd {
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
	return consent.Run(p.env, "the entries of "+p.name, func(ctx context.Context, model *assist.Model, _ store.Progress) (tea.Msg, error) {
		plan, err := before.Reword(ctx, model)
		return reworded{p, plan.PickedAs(before)}, err
	})
}
