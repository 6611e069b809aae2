// Package tidy is the page on which the user picks, from a diff, how to make room in a memory file.
package tidy

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/store"
	"cairn/store/human"
	"cairn/store/memory"
	"cairn/store/model"
	"cairn/store/sys/textfmt"
	"cairn/store/tidy"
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
	actions := []views.Action{
		views.Action{Key: views.Key("apply", "enter"), Title: "Apply the ticked proposals", Run: p.finish}.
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

func (p *page) finish() tea.Cmd {
	return tea.Batch(views.Send(views.Close{Page: p}), p.apply(p.plan))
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
