// Package context is the Context tab: the blocks that the agent's next session gets, their exact
// text, and how they differ from those of a stored session.
package context

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/search/prompt"
	"cairn/store/agent"
	"cairn/store/memory"
	"cairn/views"
	"cairn/views/internal/widget"
)

type tab struct {
	widget.Browser
	env views.Env

	loader      views.Latest[loadResult]
	request     prompt.Request
	next        prompt.Context
	blocks      []agent.Block             // the rows: those of next, and the agent's own instructions
	targets     map[string]memory.Target  // the memory files, by path
	card        agent.Block               // the last reply from Honcho
	cardLoader  views.Latest[agent.Block] // separate, so that the other blocks never wait for a server
	compareWith string                    // the id of the session to compare with, if any
	diff        *prompt.Diff              // that comparison, once it has arrived
}

type loadResult struct {
	next    prompt.Context
	diff    *prompt.Diff
	targets map[string]memory.Target
}

// New returns the Context tab. It reads nothing until it is first shown, so that start-up does not scan the skills twice.
func New(env views.Env) views.View {
	t := &tab{env: env}
	t.Browser = widget.NewBrowser(env.Theme, t.layout)
	return t
}

func (t *tab) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		t.Move(msg)
	case views.Reply[loadResult]:
		if t.loader.Accept(msg) {
			return t.onLoaded(msg.Value, msg.Err)
		}
	case views.Reply[agent.Block]:
		if t.cardLoader.Accept(msg) && msg.Value != t.card {
			t.card = msg.Value
			return t.load()
		}
	case views.Callback:
		return msg.RunFor(t)
	case views.Changed:
		if msg.Tab == views.Context && t.loader.ID() > 0 {
			return tea.Batch(t.load(), t.fetchCard())
		}
	case views.Goto:
		if msg.Tab == views.Context { // a change deep in the skills is not watched, so look again
			return tea.Batch(t.load(), t.fetchCard())
		}
	}
	return nil
}

func (t *tab) load() tea.Cmd {
	env, request, compareWith := t.env, t.request, t.compareWith
	request.Card, request.Extras = t.card, request.Query != ""
	return t.loader.Start(env.Ctx, func(ctx context.Context) (r loadResult, err error) {
		r.targets = map[string]memory.Target{}
		for _, spec := range env.Memory.Specs() {
			r.targets[env.Home.Path(spec.Path)] = spec.Target
		}
		if compareWith == "" {
			r.next, err = prompt.Select(ctx, env.Memory, env.Sessions, request)
			return r, err
		}
		var diff prompt.Diff
		if r.next, diff, err = prompt.Compare(ctx, env.Memory, env.Sessions, request, compareWith); err == nil {
			r.diff = &diff
		}
		return r, err
	})
}

func (t *tab) onLoaded(msg loadResult, err error) tea.Cmd {
	var notice tea.Cmd
	newDiff := t.diff == nil || t.diff.SessionID != t.compareWith
	newQuery := msg.next.Query != t.next.Query
	t.next, t.diff, t.targets = msg.next, msg.diff, msg.targets
	t.blocks = append(slices.Clone(t.next.Blocks), t.instructions()...)
	gone := agent.Block{Name: agent.Project, Title: prompt.GoneProject}
	gone.Reason = agent.Because("gone", "that session had text that none of these files has now")
	if _, changed := t.change(gone); changed {
		t.blocks = append(t.blocks, gone)
	}
	switch {
	case err != nil:
		t.compareWith, notice = "", views.Fail(err)
	case t.diff != nil && !t.diff.Stored:
		t.compareWith, t.diff, notice = "", nil, views.Notify("That session has no stored prompt, so there is nothing to compare")
	case t.diff != nil && newDiff:
		t.selectFirst(t.List.Index(), func(b agent.Block) bool { _, changed := t.change(b); return changed })
	case newQuery:
		t.selectFirst(0, func(b agent.Block) bool { return b.Name == agent.Match || b.Reason.Cause == agent.CauseMatch })
	}
	t.layout()
	return notice
}

// selectFirst moves the cursor to the first block that matches, or else to fallback.
func (t *tab) selectFirst(fallback int, match func(agent.Block) bool) {
	t.Preview.Goto(0)
	t.List.Resize(len(t.blocks), t.listRows())
	if !t.List.SelectFound(slices.IndexFunc(t.blocks, match)) {
		t.List.Select(fallback)
	}
}

func (t *tab) selected() agent.Block { return widget.Selected(t.List, t.blocks) }

// change returns what has happened to b since the compared session, if anything has.
func (t *tab) change(b agent.Block) (prompt.Change, bool) {
	if t.diff != nil {
		for _, change := range t.diff.Changes {
			if change.Name == b.Name && change.Title == b.Title {
				return change, true
			}
		}
	}
	return prompt.Change{}, false
}

func (t *tab) layout() {
	t.List.Resize(len(t.blocks), t.listRows())
	if t.Width > 0 {
		t.Preview.Set(t.preview(), t.Rows())
	}
}

func (t *tab) fetchCard() tea.Cmd {
	return t.cardLoader.Start(t.env.Ctx, func(ctx context.Context) (agent.Block, error) {
		if card, setUp := prompt.Card(ctx, t.env.Home); setUp {
			return card, nil
		}
		return agent.Block{}, nil
	})
}

// instructions returns the row of the agent's own instructions, if a stored prompt shows them.
func (t *tab) instructions() []agent.Block {
	own := t.next.Instructions
	if own == nil {
		return nil
	}
	return []agent.Block{{
		Name: agent.Instructions, Title: "The agent's own instructions", Text: own.Prompt.Text, Tokens: own.Tokens, Included: true,
		Reason: agent.Because("measured", "in the latest stored prompt, that of “"+own.Prompt.Name+"”"),
	}}
}
