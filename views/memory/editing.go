package memory

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/memory"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

var keyForce = views.Key("save anyway", "ctrl+x")

// entryDraft starts a draft of an entry. What the filter found in it is selected, so that typing corrects it.
func (t *tab) entryDraft(entry string) *draft {
	d := &draft{Editor: widget.NewEditor(t.Theme, entry), original: entry, onDisk: entry}
	if found := t.matcher()(entry); len(found) > 0 {
		d.Select(found[0][0], found[0][1])
	}
	return d
}

func (t *tab) fileDraft() *draft {
	base := t.file().File
	return &draft{Editor: widget.NewEditor(t.Theme, base.Text()), original: base.Text(), base: &base}
}

func (t *tab) openDraft(d *draft) {
	t.draft = d
	t.layout()
}

func (t *tab) closeDraft() {
	t.draft = nil
	t.layout()
}

func (t *tab) draftActions() []views.Action {
	d := t.draft
	force := views.Action{Key: keyForce, Title: "Save a draft that was refused as unsafe", Run: t.force}
	actions := section.EditorKeys{
		Save:     func() tea.Cmd { return t.save(t.env.Memory, d.original) },
		External: func() tea.Cmd { return t.openInEditor(d) },
		NewLine:  t.Do(d.NewLine),
		Undo:     t.Do(func() { d.Undo() }),
		Redo:     t.Do(func() { d.Redo() }),
		Cancel:   func() tea.Cmd { return section.ConfirmDiscard(t.Theme, d.changed(), t.Do(t.closeDraft)) },
	}.Actions(force.Unless(!d.blocked, "This draft has not been refused; enter saves it"), t.makeRoomAction())
	views.AllUnless(actions[:len(actions)-1], d.saving, "Saving: waiting for the agent to release the file") // esc still works
	return actions
}

// save writes the draft in the place of the entry old. An untouched one is not written at all.
func (t *tab) save(s *memory.Store, old string) tea.Cmd {
	d := t.draft
	if !d.changed() && !d.changedOnDisk() {
		t.closeDraft()
		return views.Notify("Nothing changed")
	}
	if selected := t.file().selected(); selected.Text == old { // the cursor has followed the entry
		s = s.OnLine(selected.CopyLine())
	}
	d.saving = true
	return t.write(d.save(s, t.file().Target, old))
}

func (t *tab) force() tea.Cmd {
	return views.Send(views.Confirm(t.Theme, "Store it though it looks unsafe?",
		"The agent will read this text at the start of every session, and so will its model's provider.",
		"store it", func() tea.Cmd { return t.save(t.env.Memory.Force(), t.draft.onDisk) }))
}

// openInEditor opens a draft in the user's own editor.
func (t *tab) openInEditor(d *draft) tea.Cmd {
	name := "entry.md"
	if d.base != nil {
		name = d.base.Target.Name()
	}
	return t.env.Edit(name, d.Value(), func(text string) tea.Msg {
		return views.Callback{Page: t, Run: func() tea.Cmd { return t.onEdited(d, text) }}
	})
}

// onEdited puts the editor's text in the draft. One that was not open before is saved at once, and
// so is seen only if the save is refused.
func (t *tab) onEdited(d *draft, text string) tea.Cmd {
	if d.base == nil {
		text = strings.TrimRight(text, "\n")
	}
	d.Set(text)
	if t.draft == d {
		t.layout()
		return nil
	}
	if d.base == nil && !t.file().holds(d.original) {
		d.onDisk = t.file().selected().Text // the cursor has followed the entry to its new wording
		if !t.file().external[d.onDisk] {
			d.onDisk = ""
		}
	}
	t.openDraft(d)
	return t.save(t.env.Memory, d.original)
}

// conflict asks what to do about an entry that changed outside cairn while it was being edited.
func (t *tab) conflict() views.Dialog {
	d, theme, now := t.draft, t.Theme, t.file().File
	save := func(old string) func() tea.Cmd { return func() tea.Cmd { return t.save(t.env.Memory, old) } }
	mine := views.Action{Key: views.Key("keep mine", "m"), Run: save(d.onDisk)}
	theirs := views.Action{Key: views.Key("keep theirs", "t"), Run: t.Do(t.closeDraft)}
	both := views.Action{Key: views.Key("keep both", "b"), Run: save("")}.Unless(d.onDisk == "", "Their change was to remove it")
	removed, added := []string{d.original}, []string{d.onDisk}
	if d.onDisk == "" {
		added = nil
	}
	if d.base != nil {
		removed, added = missingFrom(now, *d.base), missingFrom(*d.base, now)
		both.Why = ""
		both = both.Unless(now.Markdown(), "Keep yours, then bring back theirs from Changes")
		mine.Run = func() tea.Cmd {
			d.base = &now
			return t.save(t.env.Memory, "")
		}
		both.Run = func() tea.Cmd {
			d.base = new(d.base.Without(removed))
			return t.save(t.env.Memory, "")
		}
	}
	text, whole := d.Value(), d.base != nil
	return views.Ask(theme, "Changed outside cairn while you were editing", func(r widget.Renderer) []string {
		lines := append([]string{theme.Strong.Render("Theirs")}, r.Diff(removed, added)...)
		if whole {
			return lines
		}
		return append(append(lines, "", theme.Strong.Render("Mine")), r.Diff(nil, []string{text})...)
	}, mine, theirs, both)
}
