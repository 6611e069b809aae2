// Package sessions is the Sessions tab: recent conversations, search as you type, and a reader.
//
// The tab never waits for the store. It shows the last list and the last [sheet] of a conversation
// that arrived, and each change asks for new ones; an answer to an older request is dropped.
package sessions

import (
	"cmp"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/sessions"
	"cairn/views"
	"cairn/views/internal/widget"
)

const (
	// The agent may write many times a second. After a refresh the tab rests for restFactor times as
	// long as the last query took, and for at least minRest.
	minRest    = time.Second
	restFactor = 20
)

type tab struct {
	env    views.Env
	db     *sessions.DB
	field  *widget.Field
	reader *reader

	width, height int
	reading       bool // the reader has the keys
	solo          bool // the person has hidden the other pane

	order   sessions.Order
	all     bool     // the work of subagents and tools is included
	sources []string // those met so far, sorted

	search  search
	shown   listing
	list    widget.List
	chosen  bool // the person picked the selected row, so no answer may move it
	visitor bool // another tab opened the reader, and its row has yet to be selected

	errand views.Goto // what opened the reader, until the person leaves it

	comeBack func() tea.Cmd // ends an errand from one of the tab's own pages

	lastDeleted []string // the sessions that the last delete or prune moved to the trash

	hidden  bool // another tab is on the screen
	resting bool
	stale   bool // the store has changed since the last refresh began
}

// rested ends the pause after a refresh.
type rested struct{}

// New returns the tab, which reads db.
func New(env views.Env) views.View {
	return &tab{
		env: env, db: env.Sessions, order: sessions.Best,
		field:  widget.NewField(env.Theme, "/ ", "search every conversation"),
		reader: newReader(env),
	}
}

// Init leaves a hidden tab empty, since ordering by last use costs more the more sessions there are.
func (t *tab) Init() tea.Cmd {
	if t.hidden {
		return nil
	}
	return t.begin()
}

// begin asks for the first list, unless that has been done.
func (t *tab) begin() tea.Cmd {
	if t.search.serial > 0 {
		return nil
	}
	return t.find()
}

func (t *tab) Typing() bool { return t.field.Focused() }

func (t *tab) Resize(width, height int) tea.Cmd {
	t.width, t.height = width, height
	return t.settle()
}

func (t *tab) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return t.press(msg)
	case answer:
		return tea.Batch(t.answered(msg), t.settle(), t.refresh())
	case spin:
		return t.spun(msg)
	case drawn:
		return t.drawn(msg)
	case hitList:
		return t.reader.setHits(msg)
	case views.Goto:
		if msg.Tab == views.Sessions && msg.Ref != "" {
			t.errand = msg
			return tea.Batch(t.begin(), t.visit(msg.Ref, msg.Message))
		}
	case views.Shown:
		t.hidden = msg.Tab != views.Sessions
		return t.Init()
	case views.Changed:
		if t.search.serial == 0 {
			return t.find()
		}
		t.stale = t.stale || msg.Tab == views.Sessions
		return t.refresh()
	case retitled:
		return t.retitled(msg)
	case removed:
		return t.removed(msg)
	case restored:
		return t.restored(msg)
	case rested:
		t.resting = false
		return t.refresh()
	}
	return nil
}

// press handles the keys that are not actions: text, and movement.
func (t *tab) press(msg tea.KeyMsg) tea.Cmd {
	if t.Typing() && !widget.Steers(msg) {
		if t.field.Edit(msg) {
			return t.find()
		}
		return nil
	}
	if step := widget.Scroll(msg, t.frame().Rows(), t.reading); step != 0 {
		t.chosen = true
		return t.reader.scroll(step)
	}
	if t.reading || widget.Step(msg, 1) == 0 {
		return nil
	}
	t.list.Move(msg)
	t.chosen = true
	return t.settle()
}

func (t *tab) frame() widget.Frame {
	f := widget.Frame{Theme: t.env.Theme, Width: t.width, Height: t.height, Inside: t.reading}
	f.Solo = t.solo || t.reading && !f.Roomy()
	return f
}

// settle fits the list and the reader to the frame, and asks for whatever they now lack.
func (t *tab) settle() tea.Cmd {
	if t.width == 0 {
		return nil
	}
	f := t.frame()
	t.list.Resize(len(t.shown.rows), (f.Rows()-len(t.banner()))/t.rowHeight())
	if f.Single() && !t.reading {
		return t.turnPage()
	}
	t.reader.resize(f.PreviewWidth(), f.Rows())
	if row, ok := t.selected(); !t.visitor && ok {
		t.reader.show(row, t.shown, !t.chosen)
	} else if !t.visitor {
		t.reader.close()
	}
	return tea.Batch(t.reader.load(), t.turnPage())
}

// refresh rereads a store that has changed, once the tab has rested and its own queries are done.
func (t *tab) refresh() tea.Cmd {
	if !t.stale || t.resting || t.search.busy {
		return nil
	}
	t.stale, t.resting = false, true
	t.chosen = t.chosen || len(t.shown.rows) > 0
	t.reader.expire()
	rest := t.env.After(max(minRest, restFactor*t.shown.took), rested{})
	return tea.Batch(t.ask(t.search.query), t.settle(), rest)
}

// Reading reports on the latest refresh.
func (t *tab) Reading() (underWay bool, failure error) {
	return t.stale || t.search.busy || t.reader.loading, cmp.Or(t.search.err, t.reader.err)
}

// visit opens the reader on any conversation, listed or not.
func (t *tab) visit(sessionID string, message int64) tea.Cmd {
	var find tea.Cmd
	if t.field.Focus(false); t.field.Value() != "" {
		t.field.Set("")
		find = t.find()
	}
	t.reading, t.chosen, t.visitor = true, true, true
	t.reader.open(sessionID, message, unfolded)
	return tea.Batch(find, t.settle())
}

func (t *tab) drawn(msg drawn) tea.Cmd {
	if msg.serial != t.reader.serial {
		return nil
	}
	t.reader.drawn(msg)
	var report tea.Cmd
	if t.visitor && msg.err != nil {
		t.reading, t.visitor, t.errand, report = false, false, views.Goto{}, views.Fail(msg.err)
	}
	t.selectVisited()
	return tea.Batch(report, t.settle(), t.reader.findHits())
}

// selectVisited gives the conversation that another tab opened its row, once both are known.
func (t *tab) selectVisited() {
	if r := t.reader; t.visitor && !r.loading && !r.needsSheet && !t.shown.searched() {
		session := r.sheet.outline.Session
		t.visitor, r.key = false, conversation(session)
		t.keep(sessions.Found{Session: session})
	}
}
