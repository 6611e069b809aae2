package skills

import (
	"path"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/store"
	"cairn/views"
	"cairn/views/internal/widget"
)

// draft is text from the user's editor that is not yet saved to a skill. The tab holds it until it is saved
// or the user discards it.
type draft struct {
	base           skills.Revision // of a new skill, just the file's name and the template
	name, category string          // of a new skill
	text           string
	saveErr        error
}

// draftMsg takes a draft to its next step.
type draftMsg struct {
	draft
	next draftStep
	done skills.Written
}

type draftStep int

const (
	toEditor draftStep = iota
	fromEditor
	fromSave
)

// Unsaved implements [views.Drafter].
func (t *tab) Unsaved() bool { return t.draft != nil }

// Draft returns the unsaved text.
func (t *tab) Draft() string { return t.draft.text }

func (t *tab) askName() tea.Cmd {
	if t.draft != nil {
		return t.offerDraft()
	}
	w, env := t.writer(false), t.env
	hint := "name, or category/name"
	if skills.OwnRules(env.Home) {
		hint = "name"
	}
	return views.Send(views.Prompt(env.Theme, "New skill", hint, "", func(typed string) tea.Cmd {
		category, name := path.Split(typed)
		template := skills.Template(name, "")
		d := draft{name: name, category: strings.TrimSuffix(category, "/"), text: template}
		d.base = skills.Revision{File: "SKILL.md", Text: template}
		return func() tea.Msg {
			if err := w.Vacant(env.Ctx, d.name, d.category); err != nil {
				return views.Failure{Err: err}
			}
			return draftMsg{draft: d}
		}
	}))
}

func (t *tab) askFile() tea.Cmd {
	dir := t.selected().Place()
	edit := func(file string) tea.Cmd { return t.editFile(dir, file) }
	return views.Send(views.Prompt(t.env.Theme, "New file", "under references/, templates/, assets/ or scripts/", "references/", edit))
}

func (t *tab) editFile(dir, file string) tea.Cmd {
	if t.draft != nil {
		return t.offerDraft()
	}
	w, env := t.writer(false), t.env
	return func() tea.Msg {
		base, err := w.Revise(env.Ctx, dir, file)
		if err != nil {
			return views.Failure{Err: err}
		}
		msg := draftMsg{draft: draft{base: base, text: base.Text}}
		if base.Notice == "" {
			return msg
		}
		return views.Confirm(env.Theme, "Edit a bundled skill?", base.Notice+".", "edit", views.Sender(msg))
	}
}

func (t *tab) updateDraft(msg draftMsg) tea.Cmd {
	d := msg.draft
	switch {
	case msg.next == toEditor:
		return t.env.Edit(d.base.File, d.text, func(text string) tea.Msg {
			d.text = text
			return draftMsg{draft: d, next: fromEditor}
		})
	case msg.next == fromEditor && d.text == d.base.Text:
		t.draft = nil
		return views.Notify("Nothing was changed")
	case msg.next == fromEditor:
		t.draft = &d
		return t.saveDraft(d, false, false)
	case d.saveErr != nil:
		t.draft = &d
		return t.offerDraft()
	default:
		t.draft = nil
		return t.onWritten(writtenMsg{msg.done, d.name != ""})
	}
}

// saveDraft saves d: force ignores what the scan finds, and overwrite ignores changes made since it was opened.
func (t *tab) saveDraft(d draft, force, overwrite bool) tea.Cmd {
	w, ctx := t.writer(force), t.env.Ctx
	return func() tea.Msg {
		msg := draftMsg{draft: d, next: fromSave}
		switch {
		case d.name != "":
			msg.done, msg.saveErr = w.Create(ctx, d.name, d.category, d.text)
			return msg
		case overwrite:
			now, err := w.Revise(ctx, d.base.Skill.Place(), d.base.File)
			if msg.saveErr = err; err != nil {
				return msg
			}
			msg.base = now
		}
		msg.done, msg.saveErr = w.Save(ctx, msg.base, d.text)
		return msg
	}
}

// offerDraft says why the draft was refused, and asks what to do with it.
func (t *tab) offerDraft() tea.Cmd {
	d, theme := *t.draft, t.env.Theme
	if d.saveErr == nil {
		return views.Notify("The draft is being saved")
	}
	answers := []views.Action{{Key: views.Key("edit again", "e"), Run: views.Sender(draftMsg{draft: d})}}
	failure := store.Explain(d.saveErr)
	switch {
	case failure.Code == store.Blocked:
		answers = append(answers, views.Action{Key: views.Key("save anyway", "s"), Run: func() tea.Cmd { return t.saveDraft(d, true, false) }})
	case failure.Code == store.Conflict && d.name == "":
		answers = append(answers, views.Action{Key: views.Key("keep mine", "m"), Run: func() tea.Cmd { return t.saveDraft(d, false, true) }})
	}
	if slices.Contains([]store.Code{store.Busy, store.ReadOnly, store.Unavailable, store.Damaged}, failure.Code) { // the text is not at fault
		answers = append(answers, views.Action{Key: views.Key("try again", "r"), Run: func() tea.Cmd { return t.saveDraft(d, false, false) }})
	}
	answers = append(answers,
		views.Action{Key: views.Key("copy", "y"), Run: views.Sender(views.Clip{What: "the draft", Text: d.text})},
		views.Action{Key: views.Key("discard", "x"), Run: func() tea.Cmd {
			t.draft = nil
			return views.Notify("Discarded the draft")
		}})
	return views.Send(views.Ask(theme, "Not saved", func(r widget.Renderer) []string {
		lines := append(r.Note("!", failure.Message, theme.Warning), r.Note("→", failure.Hint, theme.Text)...)
		return append(append(lines, ""), r.Styled("Your draft is kept: E returns to it.", theme.Muted)...)
	}, answers...))
}
