// Package facts is the page on which a person accepts, edits or skips the entries that their
// conversations suggest.
package facts

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/model"
	"cairn/store/tidy"
	"cairn/views"
	"cairn/views/internal/widget"
)

// Visit opens a conversation at a message, in such a way that going back returns to page.
type Visit func(page views.View, sessionID string, message int64) tea.Cmd

type page struct {
	env   views.Env
	store *memory.Store
	visit Visit

	frame   widget.Frame
	list    widget.List
	preview widget.Pager

	found  tidy.Facts
	open   []tidy.Fact // those that await a decision, as the person has edited them
	files  map[memory.Target]memory.File
	added  int
	saving bool
}

type measured struct {
	page  *page
	files map[memory.Target]memory.File
}

type saved struct {
	page *page
	fact tidy.Fact
	err  error
}

type inferred struct {
	page  *page
	facts tidy.Facts
}

// Open reads the conversation that ref names, or the recent ones if it is empty, and opens the page.
func Open(env views.Env, ref string, visit Visit) tea.Cmd {
	p := &page{env: env, store: env.Memory, visit: visit, frame: widget.Frame{Theme: env.Theme}}
	return views.Send(views.Task{Title: "Looking for facts", Run: func(ctx context.Context, _ store.Progress) (_ tea.Msg, err error) {
		p.found, err = tidy.SuggestFacts(ctx, p.store, env.Sessions, ref)
		p.open = slices.Clone(p.found.Suggestions)
		return views.Open{Page: p}, err
	}})
}

// Init reads the files, for their budgets.
func (p *page) Init() tea.Cmd {
	return func() tea.Msg {
		files := map[memory.Target]memory.File{}
		for _, target := range memory.Targets() {
			file, err := p.store.Read(target)
			if err != nil {
				return views.Failure{Err: err}
			}
			files[target] = file
		}
		return measured{p, files}
	}
}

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
		if msg.Tab == views.Memory {
			return p.Init()
		}
	case measured:
		if msg.page == p {
			p.files = msg.files
			p.layout()
		}
	case saved:
		if msg.page == p {
			return p.settled(msg)
		}
	case inferred:
		if msg.page == p {
			return p.extend(msg.facts)
		}
	}
	return nil
}

func (p *page) Actions() []views.Action {
	fact := p.selected()
	change := func(do func()) func() tea.Cmd {
		return func() tea.Cmd {
			do()
			p.layout()
			return nil
		}
	}
	back := views.Back(p)
	if p.frame.Inside {
		back = views.Action{
			Key:   views.Key("back", "esc", "h", "left"),
			Title: "Go back to the facts",
			Run:   change(func() { p.frame.Inside = false }),
		}
	}
	actions := []views.Action{
		views.Action{Key: views.Key("accept", "a"), Title: "Add the fact to memory", Run: p.accept}.Writes(p.env.Home),
		{Key: views.Key("edit", "e"), Title: "Reword the fact", Run: p.edit},
		{Key: views.Key("skip", "s", "d"), Title: "Skip the fact", Run: change(func() { p.drop(fact) })},
		{
			Key:   views.Key("details", "l", "right"),
			Title: "Read the details",
			Quiet: p.frame.Inside || !p.frame.Single(),
			Run:   change(func() { p.frame.Inside = true }),
		},
		{
			Key:   views.Key("conversation", "enter"),
			Title: "Read where it was said",
			Run:   func() tea.Cmd { return p.visit(p, fact.SessionID, fact.MessageID) },
		},
		{
			Key:   views.Key("other file", "t"),
			Title: "Aim it at the other file",
			Run:   change(func() { p.open[p.list.Index()].Target = fact.Target.Other() }),
		},
	}
	for i := range actions {
		actions[i] = actions[i].Unless(len(p.open) == 0, "There are no facts").Unless(p.saving, "A fact is being saved")
	}
	return append(
		slices.Insert(actions, 3, back),
		views.Action{Key: views.Key("ask a model", "m"), Title: "Ask a model for more facts", Run: p.infer},
	)
}

// selected returns the fact under the cursor, which is the zero one if there is none.
func (p *page) selected() tidy.Fact {
	if len(p.open) == 0 {
		return tidy.Fact{}
	}
	return p.open[p.list.Index()]
}

func (p *page) drop(fact tidy.Fact) {
	p.open = slices.DeleteFunc(p.open, func(f tidy.Fact) bool { return f.ID == fact.ID })
}

// Write asks the Memory tab to store a fact, so that it is not taken for a change made outside
// cairn. The tab runs it, passes on the message that it returns, and sends [views.Changed].
type Write func() tea.Msg

func (p *page) accept() tea.Cmd {
	fact := p.selected()
	p.saving = true
	return views.Send(Write(func() tea.Msg {
		_, err := p.store.Add(p.env.Ctx, fact.Target, fact.Text)
		return saved{p, fact, err}
	}))
}

func (p *page) settled(msg saved) tea.Cmd {
	if p.saving = false; msg.err != nil {
		return views.Fail(msg.err)
	}
	p.added++
	p.drop(msg.fact)
	p.layout()
	return views.Notify("Added to %s", p.name(msg.fact.Target))
}

func (p *page) edit() tea.Cmd {
	i := p.list.Index()
	return views.Send(views.Prompt(p.env.Theme, "Reword the fact", "", p.open[i].Text, func(text string) tea.Cmd {
		if text = strings.TrimSpace(text); text != "" {
			p.open[i].Text = text
			p.layout()
		}
		return nil
	}))
}

func (p *page) infer() tea.Cmd {
	before := p.found
	what := "what you typed in " + widget.Count(before.Conversations, "conversation", "conversations")
	return p.env.AskModel(what, func(ctx context.Context, llm *model.Client, _ store.Progress) (tea.Msg, error) {
		facts, err := before.Infer(ctx, llm)
		return inferred{p, facts}, err
	})
}

func (p *page) extend(facts tidy.Facts) tea.Cmd {
	more, warnings := facts.Suggestions[len(p.found.Suggestions):], facts.Warnings[len(p.found.Warnings):]
	p.found, p.open = facts, append(p.open, more...)
	p.layout()
	if len(warnings) > 0 {
		return views.Fail(store.Errorf(store.Unavailable, "%s", warnings[0]).Hintf("the facts that are listed stand"))
	}
	return views.Notify("The model added %s", widget.Count(len(more), "fact", "facts"))
}

// name returns what a target is called in this home.
func (p *page) name(target memory.Target) string {
	if file, ok := p.files[target]; ok {
		return file.Name()
	}
	return target.Name()
}
