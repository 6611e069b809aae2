// Package memory is the Memory tab: the entries of MEMORY.md and USER.md, an editor for them,
// and a meter that shows the budget as it is spent; then the identity, the scratchpad and daily logs.
package memory

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/views"
	"cairn/views/internal/widget"
	factspage "cairn/views/pages/facts"
	"cairn/views/pages/timeline"
)

type tab struct {
	env   views.Env
	store *memory.Store
	db    *sessions.DB
	frame widget.Frame
	book  *book // which names the files, and turns from one to the next

	files   []*file
	shown   int // index into files
	filter  *widget.Field
	preview widget.Pager
	draft   *draft // nil unless the editor is open
	origins origins
	waiting waiting
	beliefs *beliefs

	readings int    // numbers each reading, so that a late one loses
	adopted  int    // the number of the one on the screen
	writes   int    // in flight; the reading that follows them is the one to trust
	wanted   string // an entry to select when the files have been read
}

// New returns the Memory tab.
func New(env views.Env) views.View {
	t := &tab{
		env:    env,
		store:  env.Memory,
		db:     env.Sessions,
		frame:  widget.Frame{Theme: env.Theme},
		filter: widget.NewField(env.Theme, "/ ", "filter the entries"),
	}
	for _, target := range memory.Targets() {
		t.files = append(t.files, &file{File: memory.File{Target: target}})
	}
	t.beliefs = newBeliefs(env)
	t.book = &book{entries: t, sections: []section{
		t.beliefs,
		&identity{sheet: newSheet[memory.Note](env, env.Memory)},
		&scratchpad{sheet: newSheet[memory.Checklist](env, env.Memory)},
		&daily{sheet: newSheet[days](env, env.Memory)},
		newEngrams(env),
	}}
	return t.book
}

func (t *tab) Init() tea.Cmd { return t.read() }

func (t *tab) Typing() bool { return t.draft != nil || t.filter.Focused() }

func (t *tab) Unsaved() bool { return t.draft != nil && t.draft.changed() }

func (t *tab) Draft() string { return t.draft.Value() }

func (t *tab) Resize(width, height int) tea.Cmd {
	t.frame.Width, t.frame.Height = width, height
	t.layout()
	return nil
}

func (t *tab) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		t.press(msg)
	case views.Changed:
		if msg.Tab == views.Memory && t.writes == 0 {
			return t.read()
		}
	case views.Goto:
		if msg.Tab == views.Memory && msg.Ref != "" && t.draft == nil {
			t.wanted = msg.Ref
			return t.read()
		}
	case reading:
		return tea.Batch(t.received(msg), t.trace())
	case written:
		return tea.Batch(t.finished(msg), t.trace())
	case timeline.Write:
		return t.write(change(msg))
	case factspage.Write:
		return t.storeFact(msg)
	case factStored:
		return t.tookFact(msg)
	case edited:
		return t.returned(msg)
	}
	return t.updateOrigins(msg)
}

func (t *tab) press(msg tea.KeyMsg) {
	switch {
	case t.draft != nil:
		t.draft.press(msg)
	case t.filter.Focused() && !widget.Steers(msg):
		t.filter.Edit(msg)
	case t.preview.Move(msg, t.frame.Inside):
		return
	case t.file().list.Move(msg):
		t.preview.Goto(0)
	}
	t.layout()
}

func (t *tab) file() *file { return t.files[t.shown] }

// show turns to the file of a target.
func (t *tab) show(target memory.Target) {
	t.shown = max(slices.IndexFunc(t.files, func(f *file) bool { return f.Target == target }), 0)
	t.preview.Goto(0)
	t.layout()
}

// layout brings everything that View draws into line with the state.
func (t *tab) layout() {
	for _, f := range t.files {
		f.narrow(t.filter.Value(), t.frame.Rows())
	}
	if t.draft != nil {
		t.draft.layout(t.frame, t.file().File)
	} else {
		t.preview.Set(t.details(), t.frame.Rows())
	}
}

// do makes an action of a change to the tab's own state.
func (t *tab) do(change func()) func() tea.Cmd {
	return func() tea.Cmd {
		change()
		t.layout()
		return nil
	}
}
