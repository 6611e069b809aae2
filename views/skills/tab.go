// Package skills is the Skills tab: the catalog, a skill's instructions and its files, which are
// the three levels at which the agent reads them.
package skills

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/views"
	"cairn/views/internal/widget"
)

// stage is the level of the skill that is on the screen.
type stage int

const (
	inCatalog stage = iota // Level 0
	inSkill                // Level 1
	inFiles                // Level 2, choosing a file
	inFile                 // Level 2, reading it
)

type tab struct {
	env   views.Env
	frame widget.Frame
	stage stage

	loader, useCounter views.Latest[loadResult]
	catalog            *skills.Catalog
	listing            skills.Listing
	archived           []skills.Skill
	failure            error  // why there is no catalog
	openNext           string // a skill to open after the next load

	historian views.Latest[history]
	history   history

	hidden    bool // another tab is on the screen
	uncounted bool // the uses in conversations have not been counted yet

	draft      *draft        // text from the editor that is not saved yet
	selectNext *skills.Skill // a skill to select after the next load

	curated *curatedMsg // the last change, if it was a measure

	query       *widget.Field
	offeredOnly bool
	byUse       bool
	sorted      []row // every skill, with no headings
	rows        []row
	list        widget.List

	reader  views.Latest[rendered]
	scanned verdictMsg
	doc     *skills.Document
	file    *skills.File
	tree    []fileRow
	files   widget.List
	source  bool // show Markdown as it is written

	card, docPage, filePage widget.Pager
}

type loadResult struct {
	catalog  *skills.Catalog
	listing  skills.Listing
	archived []skills.Skill
	counted  bool // it has the uses in conversations
}

// New returns the Skills tab.
func New(env views.Env) views.View {
	return &tab{env: env, frame: widget.Frame{Theme: env.Theme}, query: widget.NewField(env.Theme, "/ ", "filter skills")}
}

func (t *tab) Typing() bool { return t.query.Focused() }

func (t *tab) Resize(width, height int) tea.Cmd {
	t.frame.Width, t.frame.Height = width, height
	return t.layout()
}

func (t *tab) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return t.onKey(msg)
	case views.Reply[loadResult]:
		if t.loader.Accept(msg) {
			return t.onLoaded(msg.Value, msg.Err)
		}
		if t.useCounter.Accept(msg) && msg.Err == nil {
			keep := t.selected()
			t.catalog, t.listing = msg.Value.catalog, msg.Value.listing
			t.regroup(keep)
		}
	case views.Reply[history]:
		if t.historian.Accept(msg) && msg.Err == nil { // the Changes tab reports a failure
			t.history = msg.Value
			t.regroup(t.selected())
		}
	case verdictMsg:
		return t.showVerdict(msg)
	case writtenMsg:
		return t.onWritten(msg)
	case curatedMsg:
		return t.onCurated(msg)
	case draftMsg:
		return t.updateDraft(msg)
	case views.Reply[rendered]:
		if t.reader.Accept(msg) {
			return t.onRendered(msg.Value)
		}
	case views.Shown:
		t.hidden = msg.Tab != views.Skills
		return t.countUses()
	case views.Changed:
		if msg.Tab == views.Skills {
			return t.Init()
		}
	case views.EditSkill:
		return t.editFile(msg.Dir, msg.File)
	case views.Goto:
		if msg.Tab == views.Skills { // a change deep in the folders is not watched, so look again
			t.openNext = msg.Ref
			return t.Init()
		}
	}
	return nil
}

func (t *tab) Init() tea.Cmd {
	t.uncounted = false
	t.useCounter.Cancel()
	// Uses decide the order, so once they have been counted a reload includes them, and the rows stay in place.
	counted := t.catalog != nil && !t.hidden
	return t.loader.Start(t.env.Ctx, func(ctx context.Context) (loadResult, error) {
		catalog, err := skills.Load(ctx, t.env.Home, skills.Options{})
		if err != nil {
			return loadResult{}, err
		}
		if counted {
			catalog = catalog.WithHistory(ctx, t.env.Sessions)
		}
		result, err := listAll(catalog)
		result.counted = counted
		if err != nil || skills.OwnRules(t.env.Home) {
			return result, err
		}
		if result.archived, err = skills.Archived(ctx, t.env.Home); err != nil {
			result.listing.Warnings.Addf(skills.Unreadable, "the archive cannot be read: %v", err)
		}
		return result, nil
	})
}

func listAll(catalog *skills.Catalog) (loadResult, error) {
	listing, err := catalog.List(true, skills.ByName)
	return loadResult{catalog: catalog, listing: listing}, err
}

// LoadState reports whether a load is pending, and the error of the last one.
func (t *tab) LoadState() (pending bool, failure error) { return t.loader.Pending(), t.failure }

func (t *tab) onLoaded(msg loadResult, err error) tea.Cmd {
	if t.failure = err; err != nil {
		if t.catalog == nil {
			return nil
		}
		return views.Fail(err) // the last good catalog stays
	}
	t.catalog, t.listing, t.archived, t.uncounted = msg.catalog, msg.listing, msg.archived, !msg.counted
	before := t.selected()
	var notice tea.Cmd
	if !t.regroup(before) && t.stage != inCatalog {
		t.stage, notice = inCatalog, views.Notify("%s is no longer in this list", before.Name)
	}
	if t.selectNext != nil && t.stage == inCatalog {
		t.refilter(t.selectNext)
	}
	t.selectNext = nil
	if msg.counted {
		notice = tea.Batch(notice, t.readHistory())
	}
	return tea.Batch(notice, t.layout(), t.scanOpenSkill(), t.openRequested(), t.countUses())
}

// openRequested shows the skill that another tab asked for, whatever filter was on.
func (t *tab) openRequested() tea.Cmd {
	if t.openNext == "" {
		return nil
	}
	skill, err := t.catalog.Find(t.openNext)
	if t.openNext = ""; err != nil {
		return views.Fail(err)
	}
	t.query.Set("")
	t.offeredOnly = false
	t.refilter(&skill)
	return t.openSkill()
}

// layout fits everything to the frame, and renders what is open again.
func (t *tab) layout() tea.Cmd {
	if t.selected() == nil {
		t.stage = inCatalog
	}
	t.frame.Inside = t.stage == inSkill || t.stage == inFile
	t.list.Resize(len(t.rows), t.catalogRows())
	t.files.Resize(len(t.tree), t.frame.Rows())
	t.drawCard()
	return t.read()
}

// onKey handles the keys that are not actions: typing and moving.
func (t *tab) onKey(msg tea.KeyMsg) tea.Cmd {
	switch {
	case t.query.Focused() && !widget.MovesList(msg):
		if t.query.Edit(msg) {
			t.refilter(nil)
		}
	case t.stage == inSkill && widget.OnList(msg):
		t.step(widget.Step(msg, t.frame.Rows()))
		return t.goTo(inCatalog)()
	case t.stage == inFile && widget.OnList(msg):
		return tea.Batch(t.goTo(inFiles)(), t.onKey(msg))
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
