package memory

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/memory"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

// identity is the section for the file that tells the agent who it is.
type identity struct {
	noteSection[memory.Note]
	name   string         // of the file
	editor *widget.Editor // nil unless the file is being edited
	base   memory.Note    // the version that the draft began as
	saving bool
	wanted string // the passage to scroll to when the file has been read
}

// identityEditedMsg is text back from the user's own editor.
type identityEditedMsg struct {
	base memory.Note
	text string
}

func newIdentity(env views.Env) *identity {
	n := &identity{name: filepath.Base(env.Memory.Rules().Identity)}
	n.Base = section.NewBase[memory.Note](env, n.layout)
	n.Solo, n.Inside = true, true
	return n
}

func (n *identity) Label() string { return n.name }

// Available is always true, since every agent reads its identity.
func (n *identity) Available() bool { return true }

func (n *identity) Detect() tea.Cmd { return nil }

func (n *identity) Status() string {
	used := n.Data.Used
	if n.Unsaved() {
		used = n.base.Used + memory.Chars(strings.TrimSpace(n.editor.Value())) - memory.Chars(strings.TrimSpace(n.base.Content))
	}
	return n.usage(used, n.Data.Limit)
}

func (n *identity) Seek(ref, passage string) bool {
	if ref != "identity/" && ref != "identity" {
		return false
	}
	n.wanted = passage
	return true
}

func (n *identity) Init() tea.Cmd { return n.Load(n.Env.Memory.Identity) }

func (n *identity) Typing() bool { return n.editor != nil }

func (n *identity) Unsaved() bool { return n.editor != nil && n.editor.Value() != n.base.Content }

func (n *identity) Draft() string { return n.editor.Value() }

func (n *identity) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if n.editor == nil {
			n.Preview.Move(msg, true)
		} else if !n.saving {
			n.editor.Edit(msg)
		}
	case views.Reply[memory.Note]:
		if n.Accept(msg) {
			n.layout()
			n.Preview.Reveal(n.wanted)
			n.wanted = ""
		}
	case noteWritten[memory.Note]:
		return n.onWritten(msg)
	case identityEditedMsg:
		if n.editor != nil {
			n.editor.Set(msg.text)
			return nil
		}
		// Text that had no draft is saved at once, and so is seen only if the save is refused.
		n.edit(msg.base)
		n.editor.Set(msg.text)
		return n.save(n.Env.Memory)
	}
	return nil
}

func (n *identity) Actions() []views.Action {
	if n.editor != nil {
		actions := section.EditorKeys{
			Save:     func() tea.Cmd { return n.save(n.Env.Memory) },
			External: func() tea.Cmd { return n.openInEditor(n.editor.Value()) },
			NewLine:  n.Do(n.editor.NewLine),
			Undo:     func() tea.Cmd { n.editor.Undo(); return nil },
			Redo:     func() tea.Cmd { n.editor.Redo(); return nil },
			Cancel:   func() tea.Cmd { return section.ConfirmDiscard(n.Theme, n.Unsaved(), n.discard) },
		}.Actions()
		return views.AllUnless(actions, n.saving, "Saving: waiting for the file")
	}
	return slices.Concat([]views.Action{
		n.Writing(views.Action{Key: views.Key("edit", "e"), Asks: true, Title: "Edit the identity", Run: func() tea.Cmd {
			n.edit(n.Data)
			return nil
		}}),
		n.Writing(views.Action{
			Key: views.Key("$EDITOR", "E", "ctrl+o"), Asks: true, Title: "Edit the identity in $EDITOR",
			Run: func() tea.Cmd { return n.openInEditor(n.Data.Content) },
		}),
	}, undoActions(n.Env), []views.Action{section.CopyAction("the identity", n.Data.Content)})
}

func (n *identity) edit(base memory.Note) {
	n.base, n.editor = base, widget.NewEditor(n.Theme, base.Content)
	n.editor.Resize(n.PreviewWidth(), n.Rows())
}

func (n *identity) openInEditor(text string) tea.Cmd {
	base := n.Data
	return n.Env.Edit(filepath.Base(base.Path), text, func(text string) tea.Msg { return identityEditedMsg{base, text} })
}

func (n *identity) discard() tea.Cmd {
	n.editor = nil
	return nil
}

func (n *identity) save(mem *memory.Store) tea.Cmd {
	if !n.Unsaved() {
		n.editor = nil
		return views.Notify("Nothing changed")
	}
	n.saving = true
	base, text := n.base, n.editor.Value()
	return n.write("", func(ctx context.Context) (memory.File, error) {
		note, err := mem.OverwriteIdentity(ctx, base, text)
		return note.File, err
	})
}

// onWritten closes the editor or, if the save failed, keeps the draft and says how it can be saved.
func (n *identity) onWritten(w noteWritten[memory.Note]) tea.Cmd {
	n.saving = false
	switch theme := n.Theme; {
	case w.err == nil:
		n.editor = nil
	case store.Is(w.err, store.Conflict):
		return tea.Batch(n.Init(), views.Send(views.Ask(theme, "Changed outside cairn while you were editing", n.theirs,
			views.Action{Key: views.Key("keep mine", "m"), Run: func() tea.Cmd {
				n.base = n.Data
				return n.save(n.Env.Memory)
			}},
			views.Action{Key: views.Key("keep theirs", "t"), Run: n.discard})))
	case store.Is(w.err, store.Blocked):
		return views.Send(views.Confirm(theme, "Store it though it looks unsafe?", store.Explain(w.err).Message,
			"store it", func() tea.Cmd { return n.save(n.Env.Memory.Force()) }))
	case store.Is(w.err, store.OverBudget):
		refusal := *store.Explain(w.err)
		w.err = refusal.Hintf("shorten the draft")
	}
	return n.report(w)
}

// theirs draws what has changed in the file since the draft began.
func (n *identity) theirs(r widget.Renderer) []string {
	return r.Diff(missingFrom(n.Data.File, n.base.File), missingFrom(n.base.File, n.Data.File))
}

func (n *identity) layout() {
	r := n.Renderer()
	var lines []string
	for _, warning := range n.Data.Warnings {
		lines = append(append(lines, r.Note("!", warning, r.Theme.Warning)...), "")
	}
	if strings.TrimSpace(n.Data.Content) == "" {
		lines = append(lines, n.Placeholder(r, "The identity tells the agent who it is and how to speak. Press e to write one.")...)
	} else {
		lines = append(lines, section.Markdown(r, n.Data.Content)...)
	}
	n.Preview.Set(lines, n.Rows())
	if n.editor != nil {
		n.editor.Resize(n.PreviewWidth(), n.Rows())
	}
}

func (n *identity) View() string {
	pane := n.Preview.Pane("Who the agent is")
	if n.editor != nil {
		pane = widget.Pane{Title: "Editing " + n.name, Lines: n.editor.Lines()}
	}
	if n.Unsaved() {
		pane.Title += " · unsaved"
	}
	return n.Frame.View("", widget.Pane{}, pane)
}
