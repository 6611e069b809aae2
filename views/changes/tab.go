// Package changes is the Changes tab: what was added to, rewritten in or removed from memory and skills, and the writes that
// wait for approval. Each can be kept, fixed or reverted. Whole versions of memory are restored here too, and secrets purged.
package changes

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills/changes"
	"cairn/store/history"
	"cairn/views"
	"cairn/views/internal/widget"
)

type tab struct {
	widget.Browser
	env     views.Env
	history *history.History

	loader
	rows   []changes.Change // those that pass the filters, the unseen first
	unseen int              // how many of rows are
	filter *widget.Field
	scope  scope
	from   views.Tab // the tab that set the scope, to which esc returns
	hidden bool

	marks []mark  // those that are on the screen but not yet saved; the first is being saved
	steps []*step // what u takes back, the latest last
}

// scope limits the list to some changes. The zero value has them all.
type scope struct {
	layer   changes.Layer
	name    string // a memory target, or a skill's name or folder
	pending bool   // only the writes that wait
	lost    bool   // only the removals of entries that have not come back
}

// New returns the Changes tab.
func New(env views.Env) views.View {
	t := &tab{
		env: env, history: history.New(env.Memory, env.Sessions), hidden: true,
		filter: widget.NewField(env.Theme, "/ ", "a file, a skill, or words of a change"),
	}
	t.Browser = widget.NewBrowser(env.Theme, t.layout)
	return t
}

// Init leaves the first moments to the tab that is on the screen.
func (t *tab) Init() tea.Cmd { return t.loadAfter(startDelay) }

func (t *tab) Typing() bool { return t.filter.Focused() }

// Count implements [views.Counter].
func (t *tab) Count() int { return t.list.Unseen }

func (t *tab) Update(msg tea.Msg) tea.Cmd {
	return tea.Batch(t.update(msg), t.loadConversation())
}

func (t *tab) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if !t.Typing() || widget.MovesList(msg) {
			t.Move(msg)
		} else if t.filter.Edit(msg) {
			t.arrange("")
		}
	case views.Goto:
		if msg.Tab == views.Changes && msg.Ref != "" {
			layer, name, _ := strings.Cut(msg.Ref, "/")
			if msg.Ref == views.PendingRef {
				t.limit(scope{pending: true}, msg.From)
			} else {
				t.limit(scope{layer: changes.Layer(layer), name: name}, msg.From)
			}
			return t.load()
		}
	case views.Shown:
		return t.onShown(msg.Tab)
	case views.Changed:
		if msg.Tab == views.Changes || msg.Tab == views.Memory {
			return t.load()
		}
		return t.loadAfter(busyDelay) // a conversation is stored after the write that it explains
	case loadDue:
		t.due = false
		return t.load()
	case views.Reply[snapshot]:
		return t.onLoaded(msg)
	case views.Reply[changes.Conversation]:
		if t.conversationRequest.Accept(msg) {
			t.conversation = msg.Value // the change can be judged without one that cannot be read
			t.layout()
		}
	case views.Callback:
		return msg.RunFor(t)
	}
	return nil
}

func (t *tab) onShown(shown views.Tab) tea.Cmd {
	t.hidden = shown != views.Changes
	switch {
	case !t.hidden && !t.loaded && !t.request.Pending():
		return t.load()
	case !t.hidden && t.loaded: // an edit deep in a skill's folder is not watched
		return t.loadAfter(startDelay)
	case shown == views.Memory || shown == views.Skills: // the person's last edit may no longer be one made here
		t.steps = slices.DeleteFunc(t.steps, func(s *step) bool { return s.wrote })
	}
	if t.from != "" && t.hidden && shown != views.Sessions { // reading a conversation keeps the place
		t.limit(scope{}, "")
	}
	return nil
}

// limit replaces the filters with a scope.
func (t *tab) limit(to scope, from views.Tab) {
	t.scope, t.from, t.Inside = to, from, false
	t.filter.Set("")
	t.arrange("")
}

// arrange applies the filters, and puts the cursor on the change with the given id, or else on the first.
func (t *tab) arrange(id string) {
	was, words := t.selected().ID, strings.Fields(strings.ToLower(t.filter.Value()))
	var unseen, seen, undated []changes.Change
	for _, c := range t.list.Changes {
		switch {
		case !t.inScope(c) || !matches(c, words):
		case c.Seen && c.TimeUnknown:
			undated = append(undated, c)
		case c.Seen:
			seen = append(seen, c)
		default:
			unseen = append(unseen, c)
		}
	}
	t.rows, t.unseen = slices.Concat(unseen, seen, undated), len(unseen)
	t.List.Resize(len(t.rows), t.listRows())
	t.List.Select(t.index(id))
	if t.selected().ID != was {
		t.Preview.Goto(0)
	}
	t.layout()
}

func (t *tab) inScope(c changes.Change) bool {
	s := t.scope
	return (s.layer == "" || c.Layer == s.layer) && (s.name == "" || c.Name == s.name || c.Dir == s.name) &&
		(!s.pending || c.Pending != nil) && (!s.lost || t.lost[c.ID])
}

// matches reports whether c holds all of words, which are in lower case.
func matches(c changes.Change, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join(slices.Concat([]string{c.Summary, c.Name, c.File}, c.Added, c.Removed), "\n"))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func (t *tab) index(id string) int {
	return slices.IndexFunc(t.rows, func(c changes.Change) bool { return c.ID == id })
}

func (t *tab) selected() changes.Change { return widget.Selected(t.List, t.rows) }

// successor returns the id of the row that takes the cursor when the selected one has been dealt with: the next unseen
// change, or the one before. After the last of them, it is the selected one.
func (t *tab) successor() string {
	switch at := t.List.Index(); {
	case at+1 < t.unseen:
		return t.rows[at+1].ID
	case at > 0 && at < t.unseen:
		return t.rows[at-1].ID
	default:
		return t.selected().ID
	}
}

func (t *tab) layout() {
	t.List.Resize(len(t.rows), t.listRows())
	t.Preview.Set(t.details(), t.Rows())
}
