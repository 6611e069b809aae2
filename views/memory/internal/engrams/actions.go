package engrams

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/plur"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

// draft is an engram that is being written.
type draft struct {
	*widget.Editor
	corrects    plur.Engram // the zero Engram for a new lesson
	scope, tags string
	saving      bool
	inside      bool // whether the preview had the focus before
}

// writtenMsg is the outcome of a change to the store.
type writtenMsg struct {
	draft    *draft // that was saved, if any
	reselect bool   // it was an undo or a redo
	result   plur.Result
	err      error
}

func (v *view) Actions() []views.Action {
	switch {
	case v.draft != nil:
		return v.draftActions()
	case v.filter.Focused():
		return []views.Action{{Key: views.Key("done", "enter"), Run: v.Do(func() { v.filter.Focus(false) })}, v.clearFilterAction()}
	}
	l := cmp.Or(v.selected(), &item{})
	onEngram := func(action views.Action) views.Action {
		return action.Unless(l.ID == "", "No engram is selected; a adds one")
	}
	feedback := func(binding key.Binding, title, signal string) views.Action {
		return onEngram(v.Writing(views.Action{Key: binding, Title: title, Run: func() tea.Cmd {
			return v.change(writtenMsg{}, func(ctx context.Context, s *plur.Store) (plur.Result, error) { return s.Feedback(ctx, l.ID, signal) })
		}}))
	}
	undoOrRedo := func(step func(*plur.Store, context.Context) (plur.Result, error)) func() tea.Cmd {
		write := func(ctx context.Context, s *plur.Store) (plur.Result, error) { return step(s, ctx) }
		return func() tea.Cmd { return v.change(writtenMsg{reselect: true}, write) }
	}
	showProblems := func() tea.Cmd { return views.ShowWarnings(v.Theme, "Kept, but not used", v.Data.warnings) }
	undo, redo := undoOrRedo((*plur.Store).Undo), undoOrRedo((*plur.Store).Redo)
	edit := func(old plur.Engram) func() tea.Cmd { return v.Do(func() { v.edit(old) }) }
	forget := func() tea.Cmd { return v.forget(l) }
	return slices.Concat(v.moveActions(), []views.Action{
		v.Writing(views.Action{Key: views.Key("add", "a"), Asks: true, Title: "Add an engram", Run: edit(plur.Engram{})}),
		onEngram(v.Writing(views.Action{Key: views.Key("edit", "e"), Asks: true, Title: "Correct the engram", Run: edit(l.Engram)})),
		feedback(views.Key("helped", "+", "="), "Strengthen the engram: it helped", "positive"),
		feedback(views.Key("misled", "-"), "Weaken the engram: it misled", "negative"),
		onEngram(v.Writing(views.Action{Key: views.Key("delete", "d"), Asks: true, Title: "Forget the engram", Run: forget})).
			Unless(l.Status == "retired", "It is retired already"),
		v.Writing(views.Action{Key: views.Key("undo", "u"), Title: "Undo the last change to an engram", Run: undo}),
		v.Writing(views.Action{Key: views.Key("redo", "ctrl+r"), Title: "Redo the undone change", Quiet: true, Run: redo}),
		{Key: views.Key("episodes", "t"), Title: "Show the timeline of episodes", Run: v.openEpisodes},
		{Key: views.Key("filter", "/"), Title: "Filter the engrams", Run: v.Do(func() {
			v.Inside = false
			v.filter.Focus(true)
		})},
		views.Action{Key: views.Key("problems", "!"), Title: "Show the records that cannot be used", Run: showProblems, Quiet: true}.
			Unless(len(v.Data.warnings) == 0, "Every record is in order"),
		section.CopyAction("the engram", l.Statement),
	})
}

func (v *view) moveActions() []views.Action {
	if v.Inside {
		return []views.Action{{Key: views.BackKey(), Title: "Go back to the list", Run: v.Focus(false)}}
	}
	read := views.Read(&v.Browser, views.ReadKey(), "Read the engram")
	actions := []views.Action{read.Unless(len(v.rows) == 0, "No engram is selected; a adds one")}
	if v.filter.Value() != "" {
		actions = append(actions, v.clearFilterAction())
	}
	return actions
}

func (v *view) clearFilterAction() views.Action {
	return views.Action{Key: views.Key("clear filter", "esc"), Title: "Clear the filter", Run: v.Do(func() {
		was := v.selected()
		v.filter.Focus(false)
		v.filter.Set("")
		v.applyFilter()
		v.reselect(was)
	})}
}

// Commands implements [views.Commander].
func (v *view) Commands() []views.Command {
	return []views.Command{{Name: "/engrams", Help: "Show the engrams; or words to filter by", Run: func(words string) tea.Cmd {
		v.filter.Set(words)
		v.refilter()
		return views.Send(views.Goto{Tab: views.Memory, Ref: "engrams/"})
	}}}
}

// forget retires an engram however often it was learned, since that is what the question says.
func (v *view) forget(l *item) tea.Cmd {
	text := l.Statement + "\n\nNo agent will be given it again. Its record stays in the store, as retired, and u brings it back."
	if len(l.Supersedes) > 0 {
		text += " What it corrected comes back into force."
	}
	return views.Send(views.Confirm(v.Theme, "Forget "+l.ID+"?", text, "forget it", func() tea.Cmd {
		return v.change(writtenMsg{}, func(ctx context.Context, s *plur.Store) (plur.Result, error) { return s.Forget(ctx, l.ID, true) })
	}))
}

// change runs write in the background, and delivers msg with the result filled in.
func (v *view) change(msg writtenMsg, write func(context.Context, *plur.Store) (plur.Result, error)) tea.Cmd {
	return func() tea.Msg {
		plurStore, err := v.locate()
		if msg.err = err; err == nil {
			msg.result, msg.err = write(v.Env.Ctx, plurStore)
		}
		return msg
	}
}

// onWritten reports a change. A draft that could not be saved stays open.
func (v *view) onWritten(w writtenMsg) tea.Cmd {
	if w.draft != nil {
		w.draft.saving = false
	}
	if w.err != nil {
		return views.Fail(store.WithForce(w.err, ""))
	}
	if w.draft != nil {
		v.closeDraft()
		v.filter.Set("")
	}
	// The cursor goes to what was saved or brought back, but does not follow a retired engram to the end of the list.
	if changed := w.result.Engrams; len(changed) > 0 && (w.draft != nil || w.reselect && changed[0].Status == "active") {
		v.wanted = changed[0].ID
	}
	return tea.Batch(v.Init(), views.Notify("%s", w.result.Summary))
}

func (v *view) edit(old plur.Engram) {
	v.draft = &draft{
		Editor: widget.NewEditor(v.Theme, old.Statement), corrects: old, inside: v.Inside,
		scope: cmp.Or(old.Scope, v.Data.project, "global"), tags: strings.Join(old.Tags, ", "),
	}
	v.Inside = true
}

func (v *view) closeDraft() {
	v.Inside, v.draft = v.draft.inside, nil
	v.layout()
}

// Unsaved implements [views.Drafter].
func (v *view) Unsaved() bool {
	d := v.draft
	return d != nil && (d.Value() != d.corrects.Statement || d.tags != strings.Join(d.corrects.Tags, ", ") ||
		d.corrects.ID != "" && d.scope != d.corrects.Scope)
}

func (v *view) Draft() string { return v.draft.Value() }

func (v *view) draftActions() []views.Action {
	d := v.draft
	ask := func(title, placeholder string, value *string, ifEmpty string) func() tea.Cmd {
		return func() tea.Cmd {
			return views.Send(views.Prompt(v.Theme, title, placeholder, *value, func(answer string) tea.Cmd {
				*value = cmp.Or(answer, ifEmpty)
				return nil
			}))
		}
	}
	actions := section.EditorKeys{
		Save: v.save,
		External: func() tea.Cmd {
			return v.Env.Edit("engram.md", d.Value(), func(text string) tea.Msg {
				return views.Callback{Page: v, Run: func() tea.Cmd { d.Set(strings.TrimRight(text, "\n")); return nil }}
			})
		},
		NewLine: v.Do(d.NewLine),
		Undo:    v.Do(func() { d.Undo() }),
		Redo:    v.Do(func() { d.Redo() }),
		Cancel:  func() tea.Cmd { return section.ConfirmDiscard(v.Theme, v.Unsaved(), v.Do(v.closeDraft)) },
	}.Actions(
		views.Action{
			Key:   views.Key("scope", "ctrl+g"),
			Title: "Say where the engram holds: everywhere, or in one project",
			Run:   ask("Where does it hold?", "global or project:NAME", &d.scope, d.scope),
		},
		views.Action{Key: views.Key("tags", "ctrl+t"), Title: "Change the engram's tags", Run: ask("Tags", "deploy, staging", &d.tags, "")},
	)
	return views.AllUnless(actions, d.saving, "Saving: waiting for the store")
}

func (v *view) save() tea.Cmd {
	if !v.Unsaved() {
		v.closeDraft()
		return views.Notify("Nothing changed")
	}
	d := v.draft
	d.saving = true
	lesson, old := plur.Lesson{Statement: d.Value(), Scope: d.scope}, d.corrects.ID
	if d.tags != strings.Join(d.corrects.Tags, ", ") { // or else they are inherited, commas and all
		lesson.Tags = strings.Split(d.tags, ",")
	}
	return v.change(writtenMsg{draft: d}, func(ctx context.Context, s *plur.Store) (plur.Result, error) {
		if old == "" {
			return s.Learn(ctx, lesson)
		}
		return s.Correct(ctx, old, lesson)
	})
}
