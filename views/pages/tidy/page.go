// Package tidy is the page that makes room in a memory file by asking: about its longest and dated entries, about
// the most alike pairs, and then about every other entry.
package tidy

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/store/history"
	"cairn/store/memory"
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
	goal   int // how much the user wants freed, in the file's unit, or 0

	review    tidy.Review
	open      []tidy.Question // of review
	remaining []tidy.Sized    // of review
	loaded    bool
	overflows bool           // the question is taller than the page, so the movement keys scroll it
	touched   bool           // the user has answered or ticked something
	listing   bool           // the user went to the list before the questions ran out
	editor    *widget.Editor // set while an answer is being typed

	origins map[tidy.Subject]history.Answer

	planning views.Latest[tidy.Plan]
	tracing  views.Latest[[]history.Answer]
}

// New returns the page for one file. Goal is how much to free, or 0. The page writes no memory itself:
// it closes, and hands the plan to apply.
func New(env views.Env, store *memory.Store, target memory.Target, goal int, apply func(tidy.Plan) tea.Cmd) views.View {
	p := &page{env: env, store: store, target: target, name: store.Name(target), goal: goal, apply: apply}
	p.Browser = widget.NewBrowser(env.Theme, p.layout)
	return p
}

// Init reads the files and ranks their entries.
func (p *page) Init() tea.Cmd {
	env, s, target := p.env, p.store, p.target
	return p.planning.Start(env.Ctx, func(ctx context.Context) (tidy.Plan, error) {
		file, err := s.Read(target)
		if err != nil {
			return tidy.Plan{}, err
		}
		return tidy.Propose(ctx, s, file, skills.Shelf(env.Home), env.Now())
	})
}

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.onKey(msg)
	case views.Changed:
		if msg.Tab == views.Memory {
			return p.Init()
		}
	case views.Reply[tidy.Plan]:
		if p.planning.Accept(msg) {
			return p.onPlanned(msg.Value, msg.Err)
		}
	case views.Reply[[]history.Answer]:
		if p.tracing.Accept(msg) { // after a failure, entries are shown without an age
			p.origins = map[tidy.Subject]history.Answer{}
			for _, origin := range msg.Value {
				p.origins[tidy.Subject{Target: origin.Target, Text: origin.Stored()}] = origin
			}
			p.layout()
		}
	case views.Callback:
		return msg.RunFor(p)
	}
	return nil
}

func (p *page) onKey(key tea.KeyMsg) {
	switch step := widget.Step(key, p.Rows()); {
	case p.editor != nil:
		p.editor.Edit(key)
		p.layout()
	case p.asking() && !p.overflows && step != 0:
		p.show(p.review.Select(p.review.Cursor() + step))
	default:
		p.Move(key)
	}
}

func (p *page) onPlanned(plan tidy.Plan, err error) tea.Cmd {
	if err != nil {
		return tea.Batch(views.Send(views.Close{Page: p}), views.Fail(err))
	}
	next := p.review.Refresh(plan)
	var files []memory.File
	changed := false
	for _, target := range p.store.Targets() {
		if file := next.File(target); len(file.Entries) > 0 {
			files = append(files, file)
		}
		changed = changed || !slices.Equal(next.File(target).Texts(), p.review.File(target).Texts())
	}
	var news tea.Cmd
	switch {
	case p.loaded && (!changed || p.editor != nil): // a question stays put while its answer is typed; saving checks the file again
		return nil
	case p.loaded:
		news = views.Notify("Memory has changed, and the questions with it")
	case len(plan.Warnings) > 0:
		news = views.Notify("Note: %s", plan.Warnings[0])
	}
	if file := next.File(p.target); !p.loaded && p.goal == 0 && file.Cut {
		p.goal = max(plan.Used-plan.Limit, 0)
	}
	p.loaded = true
	p.show(next)
	s, db := p.store, p.env.Sessions
	return tea.Batch(news, p.tracing.Start(p.env.Ctx, func(ctx context.Context) ([]history.Answer, error) {
		return history.TraceRecent(ctx, s, db, files...)
	}))
}

func (p *page) show(review tidy.Review) {
	p.review, p.open, p.remaining, p.editor = review, review.Open(), review.Remaining(), nil
	p.Preview.Goto(0)
	p.layout()
}

// asking reports whether a question is on the screen, and not the list of all entries.
func (p *page) asking() bool { return len(p.open) > 0 && !p.listing }

func (p *page) question() tidy.Question { return p.open[p.review.Cursor()] }

func (p *page) Typing() bool { return p.editor != nil }

// Unsaved implements [views.Drafter].
func (p *page) Unsaved() bool { return p.editor != nil || p.touched && p.review.Changes() }

// Draft implements [views.Drafter]. It returns the text that the user has typed on this page.
func (p *page) Draft() string {
	var typed []string
	for _, q := range p.review.Answered() {
		for _, cut := range q.Cuts {
			typed = append(typed, cut.Add)
		}
	}
	if p.editor != nil {
		typed = append(typed, p.editor.Value())
	}
	return memory.Join(memory.Distinct(typed))
}
