// Package sessions is the Sessions tab: recent conversations, search as you type, and a reader.
//
// The tab never waits for the store. It shows the last list and the last [chunk] of a conversation
// that arrived. Each change requests new ones, and replies to older requests are dropped.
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
	// The agent may write many times a second. After a refresh the tab waits refreshDelayFactor times as
	// long as the last query took, and at least minRefreshDelay.
	minRefreshDelay    = time.Second
	refreshDelayFactor = 20

	rowHeight = 2 // lines
)

type tab struct {
	env    views.Env
	db     *sessions.DB
	field  *widget.Field
	reader *reader

	width, height int
	reading       bool // the reader has the focus
	solo          bool // the user has hidden the other pane

	sort    sessions.Order
	all     bool     // the work of subagents and tools is included
	sources []string // those seen so far, sorted
	folders []string // those seen so far, the last used first

	marked map[string]sessions.Session // by conversationID; marks outlast a search

	picker        bool // the interface was opened only to choose a conversation
	resumeWaiting bool // resume was asked for before the results of the typed text arrived

	search      search
	shown       listing
	list        widget.List
	userPicked  bool // the user picked the selected row, so new results must not move the cursor
	awaitingRow bool // another tab opened the reader, and the conversation's row is not selected yet

	openedBy views.Goto // what opened the reader, until the user leaves it

	returnToPage func() tea.Cmd // leaves the reader for the page of this tab that opened it

	lastDeleted []string // the sessions that the last delete or prune moved to the trash

	hidden    bool // another tab is on the screen
	throttled bool
	stale     bool // the store has changed since the last refresh began
}

// throttleEnded ends the wait after a refresh.
type throttleEnded struct{}

// New returns the Sessions tab.
func New(env views.Env) views.View {
	return &tab{
		env: env, db: env.Sessions, sort: sessions.Best, marked: map[string]sessions.Session{},
		field:  widget.NewField(env.Theme, "/ ", "search titles and text"),
		reader: &reader{env: env, cache: newCache(), folds: map[int64]folding{}},
	}
}

// Init leaves a hidden tab empty, since ordering by last use costs more the more sessions there are.
func (t *tab) Init() tea.Cmd {
	if t.hidden {
		return nil
	}
	return t.loadOnce()
}

// loadOnce requests the first list, once.
func (t *tab) loadOnce() tea.Cmd {
	if t.search.request.ID() > 0 {
		return nil
	}
	return t.find()
}

func (t *tab) Typing() bool { return t.field.Focused() }

func (t *tab) Resize(width, height int) tea.Cmd {
	t.width, t.height = width, height
	return t.layout()
}

func (t *tab) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return t.onKey(msg)
	case views.Reply[listing]:
		return tea.Batch(t.onListing(msg), t.layout(), t.resumeIfWaiting(), t.refresh())
	case spinMsg:
		if msg.requestID == t.search.request.ID() {
			t.search.spins++
			return t.env.After(spinnerStep, msg)
		}
	case views.Reply[chunk]:
		if t.reader.request.Accept(msg) {
			return t.onChunk(msg)
		}
	case views.Reply[hitList]:
		return t.reader.setHits(msg)
	case views.Goto:
		if msg.Tab == views.Sessions && msg.Ref != "" {
			t.openedBy = msg
			return tea.Batch(t.loadOnce(), t.openSession(msg.Ref, msg.Message))
		}
	case views.PickSession:
		t.picker = true
		t.field.Focus(true)
		t.field.Set(msg.Search)
		return t.find()
	case views.Shown:
		t.hidden = msg.Tab != views.Sessions
		return t.Init()
	case views.Changed:
		if t.search.request.ID() == 0 {
			return t.find()
		}
		t.stale = t.stale || msg.Tab == views.Sessions
		return t.refresh()
	case retitled:
		return t.onRetitled(msg)
	case views.Callback:
		return msg.RunFor(t)
	case throttleEnded:
		t.throttled = false
		return t.refresh()
	}
	return nil
}

// onKey handles the keys that are not actions: text, and movement.
func (t *tab) onKey(msg tea.KeyMsg) tea.Cmd {
	if t.Typing() && !widget.MovesList(msg) {
		if t.field.Edit(msg) {
			return t.find()
		}
		return nil
	}
	if step := widget.Scroll(msg, t.frame().Rows(), t.reading); step != 0 {
		t.userPicked = true
		return t.reader.scroll(step)
	}
	if t.reading && widget.OnList(msg) {
		t.leaveReader()
	}
	if t.reading || widget.Step(msg, 1) == 0 {
		return nil
	}
	t.list.Move(msg)
	t.userPicked = true
	return t.layout()
}

func (t *tab) frame() widget.Frame {
	f := widget.Frame{Theme: t.env.Theme, Width: t.width, Height: t.height, Inside: t.reading}
	f.Solo = t.solo || t.reading && !f.Roomy()
	return f
}

// layout fits the list and the reader to the frame, and requests any rows or messages that are now needed.
func (t *tab) layout() tea.Cmd {
	if t.width == 0 {
		return nil
	}
	f := t.frame()
	t.list.Resize(len(t.shown.rows), (f.Rows()-len(t.banner()))/rowHeight)
	if f.Single() && !t.reading {
		return t.loadMore()
	}
	t.reader.resize(f.PreviewWidth(), f.Rows())
	if row, ok := t.selected(); !t.awaitingRow && ok {
		t.reader.show(row, t.shown, !t.userPicked)
	} else if !t.awaitingRow {
		t.reader.close()
	}
	return tea.Batch(t.reader.load(), t.loadMore())
}

// refresh rereads a store that has changed, unless the tab is throttled or a query is pending.
func (t *tab) refresh() tea.Cmd {
	// The first conversations to be indexed are not kept waiting.
	waiting := t.shown.early || t.shown.partial && len(t.shown.rows) == 0 && !t.shown.searched()
	if !t.stale || t.throttled && !waiting || t.search.request.Pending() {
		return nil
	}
	t.stale, t.throttled = false, true
	t.userPicked = t.userPicked || len(t.shown.rows) > 0
	t.reader.invalidate()
	wait := t.env.After(max(minRefreshDelay, refreshDelayFactor*t.shown.took), throttleEnded{})
	return tea.Batch(t.runQuery(t.search.query), t.layout(), wait)
}

// LoadState reports whether a refresh is pending, and the error of the last one.
func (t *tab) LoadState() (pending bool, failure error) {
	return t.stale || t.search.request.Pending() || t.reader.request.Pending(), cmp.Or(t.search.err, t.reader.err)
}

// openSession opens the reader on any conversation, listed or not.
func (t *tab) openSession(sessionID string, message int64) tea.Cmd {
	var find tea.Cmd
	if t.field.Focus(false); t.field.Value() != "" {
		t.field.Set("")
		find = t.find()
	}
	t.reading, t.userPicked, t.awaitingRow = true, true, true
	t.reader.use(t.env)
	t.reader.open(sessionID, message, unfolded)
	return tea.Batch(find, t.layout())
}

func (t *tab) onChunk(msg views.Reply[chunk]) tea.Cmd {
	t.reader.setChunk(msg.Value, msg.Err)
	var report tea.Cmd
	if t.awaitingRow && msg.Err != nil {
		t.reading, t.awaitingRow, t.openedBy, report = false, false, views.Goto{}, views.Fail(msg.Err)
	}
	t.selectOpened()
	return tea.Batch(report, t.layout(), t.reader.findHits())
}

// selectOpened selects the row of the conversation that another tab opened, once it and the list have loaded.
func (t *tab) selectOpened() {
	if r := t.reader; t.awaitingRow && !r.request.Pending() && !r.needsChunk && t.shown.text == "" {
		session := r.chunk.outline.Session
		session.Origin = t.ownOrigin(session.Origin)
		t.awaitingRow, r.key = false, conversationID(session)
		t.selectOrInsert(sessions.Found{Session: session})
	}
}
