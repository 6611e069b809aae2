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
)

// identity is the section for the file that tells the agent who it is.
type identity struct {
	sheet[memory.Note]
	pager  widget.Pager
	editor *widget.Editor // nil unless the file is being edited
	base   memory.Note    // the version that the draft began as
	saving bool
	wanted string // the passage to scroll to when the file has been read
}

// identityEdited is text back from the person's own editor.
type identityEdited struct {
	base memory.Note
	text string
}

func (n *identity) label() label { return label{"Identity", "Identity", "Identity"} }

func (n *identity) gauge() string {
	used := n.data.Used
	if n.Unsaved() {
		used = n.base.Used + memory.Chars(strings.TrimSpace(n.editor.Value())) - memory.Chars(strings.TrimSpace(n.base.Content))
	}
	return n.capacity(used, n.data.Limit)
}

func (n *identity) seek(ref, passage string) bool {
	if ref != "identity/" && ref != "identity" {
		return false
	}
	n.wanted = passage
	return true
}

func (n *identity) Init() tea.Cmd { return n.read(n.store.Identity) }

func (n *identity) Typing() bool { return n.editor != nil }

func (n *identity) Unsaved() bool { return n.editor != nil && n.editor.Value() != n.base.Content }

func (n *identity) Draft() string { return n.editor.Value() }

func (n *identity) Resize(width, height int) tea.Cmd {
	n.frame.Width, n.frame.Height, n.frame.Solo, n.frame.Inside = width, height, true, true
	n.layout()
	return nil
}

func (n *identity) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if n.editor == nil {
			n.pager.Move(msg, true)
		} else if !n.saving {
			n.editor.Edit(msg)
		}
	case sheetRead[memory.Note]:
		if n.adopt(msg) {
			n.layout()
			n.pager.Reveal(n.wanted)
			n.wanted = ""
		}
	case sheetWritten[memory.Note]:
		return n.finished(msg)
	case identityEdited:
		if n.editor != nil {
			n.editor.Set(msg.text)
			return nil
		}
		// Text that had no draft is saved at once, and so is seen only if the save is refused.
		n.edit(msg.base)
		n.editor.Set(msg.text)
		return n.save(n.store)
	}
	return nil
}

func (n *identity) Actions() []views.Action {
	if n.editor != nil {
		actions := draftKeys{
			save:   func() tea.Cmd { return n.save(n.store) },
			lend:   func() tea.Cmd { return n.lend(n.editor.Value()) },
			undo:   func() tea.Cmd { n.editor.Undo(); return nil },
			redo:   func() tea.Cmd { n.editor.Redo(); return nil },
			cancel: func() tea.Cmd { return abandon(n.env.Theme, n.Unsaved(), n.discard) },
		}.actions()
		suspend(actions, n.saving, "Saving: waiting for the file")
		return actions
	}
	return slices.Concat([]views.Action{
		n.writing(views.Action{Key: views.Key("edit", "e"), Asks: true, Title: "Edit the identity", Run: func() tea.Cmd {
			n.edit(n.data)
			return nil
		}}),
		n.writing(views.Action{
			Key: views.Key("$EDITOR", "E", "ctrl+o"), Asks: true, Title: "Edit the identity in $EDITOR",
			Run: func() tea.Cmd { return n.lend(n.data.Content) },
		}),
	}, n.undoActions(), []views.Action{copyAction("the identity", n.data.Content)})
}

func (n *identity) edit(base memory.Note) {
	n.base, n.editor = base, widget.NewEditor(n.env.Theme, base.Content)
	n.editor.Resize(n.frame.PreviewWidth(), n.frame.Rows())
}

func (n *identity) lend(text string) tea.Cmd {
	base := n.data
	return n.env.Edit(filepath.Base(base.Path), text, func(edited string) tea.Msg { return identityEdited{base, edited} })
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

// finished closes the editor, or keeps the draft and offers the ways on.
func (n *identity) finished(w sheetWritten[memory.Note]) tea.Cmd {
	n.saving = false
	switch theme := n.env.Theme; {
	case w.err == nil:
		n.editor = nil
	case store.Is(w.err, store.Conflict):
		return tea.Batch(n.Init(), views.Send(views.Ask(theme, "Changed outside cairn while you were editing", n.theirs,
			views.Action{Key: views.Key("keep mine", "m"), Run: func() tea.Cmd {
				n.base = n.data
				return n.save(n.store)
			}},
			views.Action{Key: views.Key("keep theirs", "t"), Run: n.discard})))
	case store.Is(w.err, store.Blocked):
		return views.Send(views.Confirm(theme, "Store it against the guard?", store.Explain(w.err).Message,
			"store it", func() tea.Cmd { return n.save(n.store.Force()) }))
	case store.Is(w.err, store.OverBudget):
		refusal := *store.Explain(w.err)
		w.err = refusal.Hintf("shorten the draft")
	}
	return n.report(w)
}

// theirs draws what has changed in the file since the draft began.
func (n *identity) theirs(width int) []string {
	return widget.Renderer{Theme: n.env.Theme, Width: width}.Diff(missingFrom(n.data.File, n.base.File), missingFrom(n.base.File, n.data.File))
}

func (n *identity) layout() {
	r := n.frame.Renderer()
	var lines []string
	for _, warning := range n.data.Warnings {
		lines = append(append(lines, r.Note("!", warning, r.Theme.Warning)...), "")
	}
	if strings.TrimSpace(n.data.Content) == "" {
		lines = append(lines, n.nothing(r, "The identity tells the agent who it is and how to speak. Press e to write one.")...)
	} else {
		lines = append(lines, prose(r, n.data.Content)...)
	}
	n.pager.Set(lines, n.frame.Rows())
	if n.editor != nil {
		n.editor.Resize(n.frame.PreviewWidth(), n.frame.Rows())
	}
}

func (n *identity) View() string {
	_, name := filepath.Split(n.data.Path)
	pane := n.pager.Pane(name)
	if n.editor != nil {
		pane = widget.Pane{Title: "Editing " + name, Lines: n.editor.Lines()}
	}
	if n.Unsaved() {
		pane.Title += " · unsaved"
	}
	return n.frame.View("", widget.Pane{}, pane)
}
