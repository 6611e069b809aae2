// Package skills is the Skills tab: the catalog, a skill's instructions and its files, which are
// the three levels at which the agent reads them.
package skills

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/store/sessions"
	"cairn/views"
	"cairn/views/internal/widget"
)

// stage is how far into a skill the person has gone.
type stage int

const (
	inCatalog stage = iota // Level 0
	inSkill                // Level 1
	inFiles                // Level 2, choosing a file
	inFile                 // Level 2, reading it
)

type tab struct {
	env   views.Env
	db    *sessions.DB
	frame widget.Frame
	stage stage

	loads   int // counts requests, so that a late answer loses
	loading bool
	cancel  context.CancelFunc // of the latest
	catalog *skills.Catalog
	listing skills.Listing
	failure error  // why there is no catalog
	wanted  string // a skill to open after the next load

	hidden    bool // another tab is on the screen
	uncounted bool // the catalog lacks the uses that conversations show

	draft    *draft        // text from the editor that is not saved yet
	followed *skills.Skill // a skill to select after the next load

	query       *widget.Field
	offeredOnly bool
	rows        []row
	list        widget.List

	reads  int // as loads
	judged verdictMsg
	doc    *skills.Document
	file   *skills.File
	tree   []branch
	files  widget.List
	source bool // show Markdown as it is written

	card, docPage, filePage widget.Pager
}

type loadedMsg struct {
	seq     int
	catalog *skills.Catalog
	listing skills.Listing
	err     error
}

// New returns the Skills tab.
func New(env views.Env) views.View {
	return &tab{
		env:    env,
		db:     env.Sessions,
		cancel: func() {},
		frame:  widget.Frame{Theme: env.Theme},
		query:  widget.NewField(env.Theme, "/ ", "filter skills"),
	}
}

func (t *tab) Init() tea.Cmd { return t.load() }

func (t *tab) Typing() bool { return t.query.Focused() }

func (t *tab) Resize(width, height int) tea.Cmd {
	t.frame.Width, t.frame.Height = width, height
	return t.layOut()
}

func (t *tab) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return t.press(msg)
	case loadedMsg:
		return t.loaded(msg)
	case verdictMsg:
		return t.showVerdict(msg)
	case writtenMsg:
		return t.written(msg)
	case draftMsg:
		return t.updateDraft(msg)
	case countedMsg:
		t.counted(msg)
	case docMsg:
		return t.showDoc(msg)
	case fileMsg:
		return t.showFile(msg)
	case views.Shown:
		t.hidden = msg.Tab != views.Skills
		return t.countUses()
	case views.Changed:
		if msg.Tab == views.Skills {
			return t.load()
		}
	case views.Goto:
		if msg.Tab == views.Skills { // a change deep in the folders is not watched, so look again
			t.wanted = msg.Ref
			return t.load()
		}
	}
	return nil
}

func (t *tab) load() tea.Cmd {
	t.loads, t.loading, t.uncounted = t.loads+1, true, false
	t.cancel()
	ctx, cancel := context.WithCancel(t.env.Ctx)
	t.cancel = cancel
	home, msg := t.env.Home, loadedMsg{seq: t.loads}
	return func() tea.Msg {
		defer cancel()
		if msg.catalog, msg.err = skills.Load(ctx, home, skills.Options{}); msg.err == nil {
			msg.listing, msg.err = msg.catalog.List(true, skills.ByName)
		}
		return msg
	}
}

// Reading reports on the latest load.
func (t *tab) Reading() (underWay bool, failure error) { return t.loading, t.failure }

func (t *tab) loaded(msg loadedMsg) tea.Cmd {
	if msg.seq != t.loads {
		return nil
	}
	if t.loading, t.failure = false, msg.err; msg.err != nil {
		if t.catalog == nil {
			return nil
		}
		return views.Fail(msg.err) // the last good catalog stays
	}
	t.catalog, t.listing, t.uncounted = msg.catalog, msg.listing, true
	before := t.selected()
	var notice tea.Cmd
	if !t.refilter(before) && t.stage != inCatalog {
		t.stage, notice = inCatalog, views.Notify("%s is no longer in this list", before.Name)
	}
	if t.followed != nil && t.stage == inCatalog {
		t.refilter(t.followed)
	}
	t.followed = nil
	return tea.Batch(notice, t.layOut(), t.judge(), t.openWanted(), t.countUses())
}

// openWanted shows the skill that another tab asked for, whatever filter was on.
func (t *tab) openWanted() tea.Cmd {
	if t.wanted == "" {
		return nil
	}
	skill, err := t.catalog.Find(t.wanted)
	if t.wanted = ""; err != nil {
		return views.Fail(err)
	}
	t.query.Set("")
	t.offeredOnly = false
	t.refilter(&skill)
	return t.openSkill()
}

// layOut fits everything to the frame, and renders what is open again.
func (t *tab) layOut() tea.Cmd {
	if t.selected() == nil {
		t.stage = inCatalog
	}
	t.frame.Inside = t.stage == inSkill || t.stage == inFile
	t.list.Resize(len(t.rows), t.frame.Rows())
	t.files.Resize(len(t.tree), t.frame.Rows())
	t.drawCard()
	return t.read()
}

// press handles the keys that are not actions: typing and moving.
func (t *tab) press(msg tea.KeyMsg) tea.Cmd {
	switch {
	case t.query.Focused() && !widget.Steers(msg):
		if t.query.Edit(msg) {
			t.refilter(nil)
		}
	case t.stage == inCatalog:
		if !t.card.Move(msg, false) {
			t.step(widget.Step(msg, t.frame.Rows()))
		}
	case t.stage == inSkill:
		t.docPage.Move(msg, true)
	case !t.filePage.Move(msg, t.stage == inFile) && move(&t.files, widget.Step(msg, t.frame.Rows()), t.isFolder):
		t.file, t.filePage = nil, widget.Pager{}
		return t.read()
	}
	return nil
}
