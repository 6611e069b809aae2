// Package context is the Context tab: the blocks that the agent's next session gets, their exact
// text, and how they differ from those of a stored session.
package context

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/search/prompt"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/views"
	"cairn/views/internal/widget"
)

type tab struct {
	env    views.Env
	memory *memory.Store
	db     *sessions.DB
	frame  widget.Frame

	loads   int                // counts requests, so that a late answer loses
	cancel  context.CancelFunc // of the latest
	request prompt.Request
	next    prompt.Context
	card    card
	against string       // the id of the session to compare with, if any
	diff    *prompt.Diff // that comparison, once it has arrived

	list widget.List
	page widget.Pager
}

type loadedMsg struct {
	seq  int
	next prompt.Context
	diff *prompt.Diff
	err  error
}

// New returns the Context tab.
func New(env views.Env) views.View {
	return &tab{env: env, memory: env.Memory, db: env.Sessions, cancel: func() {}, card: newCard(), frame: widget.Frame{Theme: env.Theme}}
}

// Init reads nothing until the tab is first shown, so that the others do not wait for a second pass
// over the skills.
func (t *tab) Init() tea.Cmd { return nil }

func (t *tab) Typing() bool { return false }

func (t *tab) Resize(width, height int) tea.Cmd {
	t.frame.Width, t.frame.Height = width, height
	t.layOut()
	return nil
}

func (t *tab) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if !t.page.Move(msg, t.frame.Inside) && t.list.Move(msg) {
			t.turnPage()
		}
	case loadedMsg:
		return t.loaded(msg)
	case cardMsg:
		return t.tookCard(msg)
	case sessionsMsg:
		return t.pick(msg)
	case views.Changed:
		if msg.Tab == views.Context && t.loads > 0 {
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
	t.loads++
	env, db, request, against, msg := t.env, t.db, t.request, t.against, loadedMsg{seq: t.loads}
	request.Card = t.card.block
	t.cancel()
	ctx, cancel := context.WithCancel(env.Ctx)
	t.cancel = cancel
	return func() tea.Msg {
		defer cancel()
		if msg.next, msg.err = prompt.Select(ctx, env.Home, db, request); msg.err != nil || against == "" {
			return msg
		}
		var diff prompt.Diff
		if diff, msg.err = msg.next.Since(ctx, db, against); msg.err == nil {
			msg.diff = &diff
		}
		return msg
	}
}

func (t *tab) loaded(msg loadedMsg) tea.Cmd {
	if msg.seq != t.loads {
		return nil
	}
	var news tea.Cmd
	fresh := t.diff == nil || t.diff.SessionID != t.against
	asked := msg.next.Query != t.next.Query
	t.next, t.diff = msg.next, msg.diff
	t.showCard()
	switch {
	case msg.err != nil:
		t.against, news = "", views.Fail(msg.err)
	case t.diff != nil && !t.diff.Stored:
		t.against, t.diff, news = "", nil, views.Notify("That session has no stored prompt, so there is nothing to compare")
	case t.diff != nil && fresh:
		t.selectFirstChange()
	case asked:
		t.selectFirstMatch()
	}
	t.layOut()
	return news
}

func (t *tab) selectFirstChange() {
	t.page = widget.Pager{}
	t.list.Resize(len(t.next.Blocks), t.listRows())
	for i, b := range t.next.Blocks {
		if _, changed := t.change(b); changed {
			t.list.Select(i)
			return
		}
	}
}

// selected returns the block under the cursor, which is the zero Block until the first load.
func (t *tab) selected() prompt.Block {
	if len(t.next.Blocks) == 0 {
		return prompt.Block{}
	}
	return t.next.Blocks[t.list.Index()]
}

// change returns what has happened to b since the compared session, if anything has.
func (t *tab) change(b prompt.Block) (prompt.Change, bool) {
	if t.diff != nil {
		for _, change := range t.diff.Changes {
			if change.Name == b.Name && change.Title == b.Title {
				return change, true
			}
		}
	}
	return prompt.Change{}, false
}

func (t *tab) layOut() {
	t.list.Resize(len(t.next.Blocks), t.listRows())
	if t.frame.Width > 0 {
		t.page.Set(t.preview(), t.frame.Rows())
	}
}

func (t *tab) turnPage() {
	t.page = widget.Pager{}
	t.layOut()
}
