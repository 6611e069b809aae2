// Package memory is the Memory tab: the entries of the agent's memory files, an editor for them,
// and a meter that shows the budget as it is spent; then the identity, the scratchpad and daily logs.
package memory

import (
	"cmp"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/memory"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/engrams"
	"cairn/views/memory/internal/honcho"
	"cairn/views/memory/internal/section"
	"cairn/views/pages/facts"
)

// tab shows the entries of the memory files.
type tab struct {
	widget.Browser // for its frame only, since each file has its own window

	env      views.Env
	sections *sections // lists the files in the header, and switches between them

	fullWidth int // the Browser's is less the list of files

	files   []*file // in the order of [loadings], then as the agent loads them; never empty
	shown   int     // index into files
	filter  *widget.Field
	draft   *draft // nil unless the editor is open
	origins origins
	order   order
	honcho  section.Section

	pane widget.Pane // as layout drew it

	requestID int           // replies with an older id are dropped
	shownID   int           // the id of the reply on the screen
	writes    int           // how many are in flight; each reloads the files when it ends
	wanted    string        // an entry to select when the files have been read
	wantedIn  memory.Target // and the file to show, if that is known
	toEdit    string        // if it is the wanted entry, the editor then opens on it
}

// New returns the Memory tab.
func New(env views.Env) views.View {
	t := &tab{env: env, honcho: honcho.New(env), filter: widget.NewField(env.Theme, "/ ", "filter the entries")}
	for _, target := range t.env.Memory.Targets() {
		t.files = append(t.files, &file{File: memory.File{Target: target}})
	}
	if len(t.files) == 0 {
		t.files = []*file{{File: memory.File{Target: memory.Notes}}}
	}
	t.Browser = widget.NewBrowser(env.Theme, t.layout)
	t.Solo = true
	t.sections = &sections{entries: t, all: []section.Section{t.honcho}}
	if env.Memory.Has(memory.Identity) {
		t.sections.all = []section.Section{newIdentity(env), t.honcho}
	}
	if env.Memory.Has(memory.Scratchpad) {
		t.sections.all = append(t.sections.all, newScratchpad(env))
	}
	if env.Memory.Has(memory.Daily) {
		t.sections.all = append(t.sections.all, newDaily(env))
	}
	t.sections.all = append(t.sections.all, engrams.New(env))
	return t.sections
}

func (t *tab) Init() tea.Cmd { return t.read() }

func (t *tab) Resize(width, height int) tea.Cmd {
	t.fullWidth = width
	return t.Browser.Resize(width, height)
}

func (t *tab) Typing() bool { return t.draft != nil || t.filter.Focused() }

func (t *tab) Unsaved() bool { return t.draft != nil && t.draft.changed() }

func (t *tab) Draft() string { return t.draft.Value() }

func (t *tab) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		t.press(msg)
	case views.Changed:
		if msg.Tab == views.Memory && t.writes == 0 {
			return t.read()
		}
	case views.Goto:
		if msg.Tab == views.Memory && (msg.Ref != "" || msg.Target != "") && t.draft == nil {
			t.wanted, t.wantedIn = msg.Ref, msg.Target
			return t.read()
		}
	case views.EditEntry:
		t.toEdit = msg.Text
		return views.Send(views.Goto{Tab: views.Memory, Ref: msg.Text, Target: msg.Target})
	case snapshot:
		return tea.Batch(t.onLoaded(msg), t.trace())
	case writtenMsg:
		return tea.Batch(t.onWritten(msg), t.trace())
	case views.MemoryWrite:
		return t.write(change(msg))
	case facts.Write:
		return t.storeFact(msg)
	case views.Callback:
		return msg.RunFor(t)
	}
	return t.updateOrigins(msg)
}

func (t *tab) press(msg tea.KeyMsg) {
	switch f := t.file(); {
	case t.draft != nil:
		if !t.draft.saving {
			t.draft.Edit(msg)
		}
	case widget.OnList(msg) && len(f.rows) > 0 && f.window.overflow(f.cursor) == 0: // the mouse counts entries, not lines
		f.cursor = max(min(f.cursor+widget.Step(msg, 1), len(f.rows)-1), 0)
	case t.filter.Focused() && !widget.MovesList(msg):
		if t.filter.Edit(msg) {
			t.rearrange()
		}
	default:
		f.cursor = f.window.move(f.cursor, cmp.Or(widget.Step(msg, f.window.rows), widget.Scroll(msg, f.window.rows, true)))
	}
	t.layout()
}

func (t *tab) file() *file { return t.files[t.shown] }

// show switches to the file of a target.
func (t *tab) show(target memory.Target) {
	t.shown = max(slices.IndexFunc(t.files, func(f *file) bool { return f.Target == target }), 0)
	t.layout()
}
