package skills

import (
	"context"
	"fmt"
	"path"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/store"
	"cairn/store/agent"
	"cairn/views"
	"cairn/views/internal/widget"
)

// writtenMsg says that a change was made. Follow moves the cursor to its skill.
type writtenMsg struct {
	skills.Written
	follow bool
}

func (t *tab) writer(force bool) skills.Writer { return skills.Writer{Home: t.env.Home, Force: force} }

func (t *tab) writeActions() []views.Action {
	skill := t.selected()
	ifWritable := func(a views.Action) views.Action {
		return a.Unless(skill == nil, "no skill is selected").
			Unless(skill != nil && skill.Origin == skills.External, "this skill is in an external folder, which cairn only reads").
			Unless(skill != nil && skill.ReadOnly(), "this skill comes with the agent, and cairn only reads it").
			Unless(t.isArchived(), "this skill is archived; z restores it")
	}
	add := views.Action{Key: views.Key("add", "a"), Asks: true, Title: "Write a new skill from the template", Run: t.askName}
	what := "the skill"
	if t.stage >= inFiles {
		add = ifWritable(views.Action{Key: views.Key("add file", "a"), Asks: true, Title: "Add a file to the skill", Run: t.askFile}).
			Unless(skill != nil && skill.IsFile(), "this skill is a single file")
		what = "the file"
	}
	actions := []views.Action{
		ifWritable(views.Action{
			Key: views.Key("edit", "e"), Asks: true, Title: "Edit " + what + " in $EDITOR",
			Run: func() tea.Cmd { return t.editFile(t.selected().Place(), t.chosenFile()) },
		}),
		add,
		ifWritable(views.Action{Key: views.Key("delete", "d"), Asks: true, Title: "Delete " + what, Run: t.confirmDelete}),
		ifWritable(views.Action{Key: views.Key("fix", "F"), Asks: true, Title: "Fix what the agent reads differently", Run: t.planFix}).
			Unless(skill != nil && len(skill.Warnings) == 0 && skill.HiddenCause != agent.CauseBroken, "the agent reads this skill as it is meant"),
		{Key: views.Key("undo", "u"), Title: "Undo the last change to a skill", Quiet: true, Run: t.undoLast},
		{Key: views.Key("redo", "ctrl+r"), Title: "Redo the change that was undone", Quiet: true, Run: t.undo(skills.Writer.Redo, false)},
	}
	for i, action := range actions {
		actions[i] = action.Writes(t.env.Home)
	}
	back := views.Action{Key: views.Key("unsaved draft", "E"), Title: "Return to the draft that was not saved", Run: t.offerDraft}
	return append([]views.Action{back.Unless(t.draft == nil, "there is no unsaved draft")}, actions...)
}

// chosenFile returns the file that an action is about, or "" for the skill itself.
func (t *tab) chosenFile() string {
	if t.stage < inFiles || t.entry().Path == path.Base(t.selected().Path) {
		return ""
	}
	return t.entry().Path
}

func (t *tab) onWritten(msg writtenMsg) tea.Cmd {
	if t.curated = nil; msg.follow {
		t.selectNext = &msg.Skill
	}
	notice := msg.Message
	if len(msg.Warnings) > 0 {
		notice += ", but " + msg.Warnings[0]
	} else if msg.Changed && !msg.Undone {
		notice += " · u undoes it"
	}
	return tea.Batch(views.Notify("%s", notice), t.Init())
}

func writeResult(done skills.Written, err error) tea.Msg {
	if err != nil {
		return views.Failure{Err: err}
	}
	return writtenMsg{Written: done}
}

func (t *tab) confirmDelete() tea.Cmd {
	skill, file, w, ctx := *t.selected(), t.chosenFile(), t.writer(false), t.env.Ctx
	if file != "" {
		text := "It is removed from " + skill.Name + ". u brings it back."
		return views.Send(views.Confirm(t.env.Theme, "Delete "+file+"?", text, "delete", func() tea.Cmd {
			return func() tea.Msg { return writeResult(w.RemoveFile(ctx, skill.Place(), file)) }
		}))
	}
	text := "Its folder is removed, with every file in it. u brings it back."
	if skill.IsFile() {
		text = "Its file is removed. u brings it back."
	}
	if need := skill.NeededBy(); need != "" {
		text, w.Force = "Still in use: "+need+".\n\n"+text, true
	}
	return views.Send(views.Confirm(t.env.Theme, "Delete "+skill.Name+"?", text, "delete", func() tea.Cmd {
		return tea.Batch(t.goTo(inCatalog)(), func() tea.Msg { return writeResult(w.Delete(ctx, skill.Place())) })
	}))
}

// undo returns the Run function that undoes or redoes a change. If the skill has changed since, it asks before forcing.
func (t *tab) undo(step func(skills.Writer, context.Context) (skills.Written, error), force bool) func() tea.Cmd {
	run := func() tea.Msg {
		done, err := step(t.writer(force), t.env.Ctx)
		if store.Is(err, store.Conflict) && !force {
			text := fmt.Sprintf("%v. What is replaced stays in the journal.", err)
			return views.Confirm(t.env.Theme, "Changed since", text, "do it anyway", t.undo(step, true))
		}
		if err != nil {
			return views.Failure{Err: err}
		}
		return writtenMsg{done, true}
	}
	return func() tea.Cmd { return run }
}

func (t *tab) planFix() tea.Cmd {
	dir, w, env := t.selected().Place(), t.writer(false), t.env
	return func() tea.Msg {
		repair, err := w.PlanFix(env.Ctx, dir)
		if err != nil {
			return views.Failure{Err: err}
		}
		if len(repair.Steps) == 0 {
			return views.Notice{Text: "Only its author can mend this; e edits it"}
		}
		body := func(r widget.Renderer) []string { return drawRepair(r, repair) }
		return views.Ask(env.Theme, "Fix "+repair.Skill.Name+"?", body, views.Action{Key: views.Key("fix", "y"), Run: func() tea.Cmd {
			return func() tea.Msg { return writeResult(w.Fix(env.Ctx, repair)) }
		}})
	}
}

func drawRepair(r widget.Renderer, repair skills.Repair) []string {
	lines := append(r.Notes("•", r.Theme.Text, repair.Steps...), r.Notes("!", r.Theme.Warning, repair.Notice)...)
	_, hunks, found := strings.Cut(repair.Diff, "\n@@")
	if found {
		lines = append(lines, "")
	}
	for line := range strings.SplitSeq(hunks, "\n") {
		if removed, ok := strings.CutPrefix(line, "-"); ok {
			lines = append(lines, r.Diff([]string{removed}, nil)...)
		} else if added, ok := strings.CutPrefix(line, "+"); ok {
			lines = append(lines, r.Diff(nil, []string{added})...)
		}
	}
	return lines
}
