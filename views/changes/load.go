package changes

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills/changes"
	"cairn/views"
)

const (
	startDelay = 150 * time.Millisecond // long enough for a screen to be drawn first
	busyDelay  = 2 * time.Second        // between readings while the agent is talking
)

// loader is the state of the tab's reading.
type loader struct {
	snapshot
	loaded  bool
	err     error
	request views.Latest[snapshot]
	stale   bool // something changed after the pending request began
	due     bool // a loadDue is on its way

	conversation        changes.Conversation
	conversationOf      string // the id of its change
	conversationFresh   bool   // it was asked for after the last reading
	conversationRequest views.Latest[changes.Conversation]
}

// snapshot is the result of one reading.
type snapshot struct {
	list changes.List
	lost map[string]bool // by id; read only if the scope needs it
}

// loadDue ends the wait of [tab.loadAfter].
type loadDue struct{}

// LoadState tells the root how a reload went.
func (t *tab) LoadState() (loading bool, failure error) { return t.request.Pending(), t.err }

// loadAfter loads later, which holds up no key.
func (t *tab) loadAfter(wait time.Duration) tea.Cmd {
	if t.due {
		return nil
	}
	t.due = true
	return t.env.After(wait, loadDue{})
}

// load reads the changes. A reading that is under way is left to finish, or an agent that keeps writing would starve the tab.
func (t *tab) load() tea.Cmd {
	if t.stale = t.request.Pending() || len(t.marks) > 0; t.stale {
		return nil
	}
	log, past, needsLost := t.env.Changes, t.history, t.scope.lost
	return t.request.Start(t.env.Ctx, func(ctx context.Context) (snapshot, error) {
		list, err := log.List(ctx, changes.Query{All: true, Thorough: needsLost})
		if err != nil || !needsLost {
			return snapshot{list: list}, err
		}
		timeline, err := past.Timeline(ctx)
		lost := map[string]bool{}
		for _, v := range timeline.Versions {
			lost[v.Name] = timeline.Lost(v)
		}
		return snapshot{list, lost}, err
	})
}

func (t *tab) onLoaded(reply views.Reply[snapshot]) tea.Cmd {
	if !t.request.Accept(reply) {
		return nil
	}
	if t.loaded, t.err = true, reply.Err; t.err == nil {
		id := t.cursorIn(reply.Value.list)
		t.snapshot = reply.Value
		t.arrange(id)
		t.conversationRequest.Cancel()
		t.conversationFresh = false
	}
	if t.stale {
		return t.load()
	}
	return nil
}

// cursorIn returns the id of the change that the cursor is to be on in a later list.
func (t *tab) cursorIn(later changes.List) string {
	was := t.selected()
	stillNew := slices.ContainsFunc(later.Changes, func(c changes.Change) bool { return c.ID == was.ID && !c.Seen })
	switch {
	case t.hidden && later.Unseen > t.list.Unseen: // the tab opens on the news
		return ""
	case !was.Seen && !stillNew:
		return t.successor()
	default:
		return was.ID
	}
}

// loadConversation reads the conversation behind the selected change, unless that is known.
func (t *tab) loadConversation() tea.Cmd {
	c, log, home := t.selected(), t.env.Changes, t.env.Home
	if t.hidden || c.ID == t.conversationOf && t.conversationFresh {
		return nil
	}
	if c.ID != t.conversationOf || c.SessionID == "" {
		t.conversation = changes.Conversation{}
	}
	if t.conversationOf, t.conversationFresh = c.ID, true; c.SessionID == "" {
		t.conversationRequest.Cancel()
		return nil
	}
	return t.conversationRequest.Start(t.env.Ctx, func(ctx context.Context) (changes.Conversation, error) {
		return log.Conversation(ctx, c, home.Secrets())
	})
}

// selectedConversation returns the conversation behind the selected change, if it has been read.
func (t *tab) selectedConversation() changes.Conversation {
	if t.selected().ID != t.conversationOf {
		return changes.Conversation{}
	}
	return t.conversation
}
