package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/plur"
	"cairn/views"
	"cairn/views/internal/widget"
)

// lessonDraft is an engram that is being written.
type lessonDraft struct {
	*widget.Editor
	corrects    plur.Engram // the zero Engram for a new lesson
	scope, tags string
	saving      bool
	inside      bool // whether the preview had the focus before
}

// engramEdited is text back from the person's own editor.
type engramEdited struct {
	draft *lessonDraft
	text  string
}

// engramWritten is the outcome of a change to the store.
type engramWritten struct {
	draft  *lessonDraft // that was saved, if any
	follow bool         // it was an undo or a redo
	result plur.Result
	err    error
}

func (g *engrams) Actions() []views.Action {
	switch {
	case g.draft != nil:
		return g.draftActions()
	case g.filter.Focused():
		return []views.Action{{Key: views.Key("done", "enter", "esc"), Run: g.do(func() { g.filter.Focus(false) })}}
	}
	l := cmp.Or(g.selected(), &lesson{})
	onEngram := func(action views.Action) views.Action {
		return action.Unless(l.ID == "", "No engram is selected; a learns one")
	}
	feedback := func(signal string) func() tea.Cmd {
		return func() tea.Cmd {
			return g.change(nil, func(ctx context.Context, s *plur.Store) (plur.Result, error) { return s.Feedback(ctx, l.ID, signal) })
		}
	}
	travel := func(step func(*plur.Store, context.Context) (plur.Result, error)) func() tea.Cmd {
		return func() tea.Cmd {
			write := g.change(nil, func(ctx context.Context, s *plur.Store) (plur.Result, error) { return step(s, ctx) })
			return func() tea.Msg {
				written, _ := write().(engramWritten)
				written.follow = true
				return written
			}
		}
	}
	return slices.Concat(g.moveActions(), []views.Action{
		g.writing(views.Action{
			Key: views.Key("learn", "a"), Asks: true, Title: "Learn an engram",
			Run: g.do(func() { g.edit(plur.Engram{}) }),
		}),
		onEngram(g.writing(views.Action{
			Key: views.Key("correct", "e"), Asks: true, Title: "Correct the engram",
			Run: g.do(func() { g.edit(l.Engram) }),
		})),
		onEngram(
			g.writing(views.Action{Key: views.Key("helped", "+", "="), Title: "Strengthen the engram: it helped", Run: feedback("positive")}),
		),
		onEngram(g.writing(views.Action{Key: views.Key("misled", "-"), Title: "Weaken the engram: it misled", Run: feedback("negative")})),
		onEngram(g.writing(views.Action{
			Key: views.Key("forget", "d"), Asks: true, Title: "Forget the engram",
			Run: func() tea.Cmd { return g.forget(l) },
		})).
			Unless(l.Status == "retired", "It is retired already"),
		g.writing(views.Action{Key: views.Key("undo", "u"), Title: "Undo the last change to an engram", Run: travel((*plur.Store).Undo)}),
		g.writing(views.Action{Key: views.Key("redo", "ctrl+r"), Title: "Redo the undone change", Quiet: true, Run: travel((*plur.Store).Redo)}),
		{Key: views.Key("episodes", "t"), Title: "Show the timeline of episodes", Run: func() tea.Cmd {
			return views.Send(views.Open{Page: &episodes{sheet: newSheet[plur.Timeline](g.env, g.store), locate: g.locate}})
		}},
		{Key: views.Key("filter", "/"), Title: "Filter the engrams", Run: g.do(func() {
			g.frame.Inside = false
			g.filter.Focus(true)
		})},
		views.Action{Key: views.Key("problems", "!"), Title: "Show the records that cannot be used", Run: g.showProblems, Quiet: true}.
			Unless(len(g.data.warnings) == 0, "Every record is in order"),
		copyAction("the engram", l.Statement),
	})
}

func (g *engrams) moveActions() []views.Action {
	if g.frame.Inside {
		return []views.Action{
			{Key: views.Key("back", "esc", "h", "left"), Title: "Go back to the list", Run: g.do(func() { g.frame.Inside = false })},
		}
	}
	read := views.Action{
		Key:   views.Key("read", "enter", "l", "right"),
		Title: "Read the engram",
		Quiet: !g.frame.Single(),
		Run:   g.do(func() { g.frame.Inside = true }),
	}
	actions := []views.Action{read.Unless(len(g.rows) == 0, "No engram is selected; a learns one")}
	if g.filter.Value() != "" {
		actions = append(actions, views.Action{Key: views.Key("clear filter", "esc"), Title: "Clear the filter", Run: g.do(func() {
			was := g.selected()
			g.filter.Set("")
			g.narrow()
			g.follow(was)
		})})
	}
	return actions
}

// do makes an action of a change to the section's own state.
func (g *engrams) do(change func()) func() tea.Cmd {
	return func() tea.Cmd {
		change()
		g.layout()
		return nil
	}
}

// Commands implements [views.Commander].
func (g *engrams) Commands() []views.Command {
	return []views.Command{{Name: "/engrams", Help: "Show the engrams; or words to filter by", Run: func(words string) tea.Cmd {
		g.filter.Set(words)
		g.refilter()
		return views.Send(views.Goto{Tab: views.Memory, Ref: "engrams/"})
	}}}
}

func (g *engrams) showProblems() tea.Cmd {
	theme, warnings := g.env.Theme, g.data.warnings
	return views.Send(views.Ask(theme, "Kept, but not used", func(width int) (lines []string) {
		for _, warning := range warnings {
			lines = append(lines, widget.Renderer{Theme: theme, Width: width}.Note("!", warning, theme.Warning)...)
		}
		return lines
	}))
}

// forget retires an engram however often it was learned, since that is what the question says.
func (g *engrams) forget(l *lesson) tea.Cmd {
	text := l.Statement + "\n\nNo agent will be given it again. Its record stays in the store, as retired, and u brings it back."
	if len(l.Supersedes) > 0 {
		text += " What it corrected comes back into force."
	}
	return views.Send(views.Confirm(g.env.Theme, "Forget "+l.ID+"?", text, "forget it", func() tea.Cmd {
		return g.change(nil, func(ctx context.Context, s *plur.Store) (plur.Result, error) { return s.Forget(ctx, l.ID, true) })
	}))
}

func (g *engrams) change(d *lessonDraft, write func(context.Context, *plur.Store) (plur.Result, error)) tea.Cmd {
	return func() tea.Msg {
		shared, err := g.locate()
		if err != nil {
			return engramWritten{draft: d, err: err}
		}
		result, err := write(g.env.Ctx, shared)
		return engramWritten{draft: d, result: result, err: err}
	}
}

// finished reports a change. A draft that could not be saved stays open.
func (g *engrams) finished(w engramWritten) tea.Cmd {
	if w.draft != nil {
		w.draft.saving = false
	}
	if w.err != nil {
		refusal := *store.Explain(w.err)
		if strings.Contains(refusal.Hint, "--force") {
			refusal.Hint = "reword it"
		}
		return views.Fail(&refusal)
	}
	if w.draft != nil {
		g.closeDraft()
		g.filter.Set("")
	}
	// The cursor goes to what was saved or brought back, but does not follow a retired engram to the end of the list.
	if changed := w.result.Engrams; len(changed) > 0 && (w.draft != nil || w.follow && changed[0].Status == "active") {
		g.wanted = changed[0].ID
	}
	return tea.Batch(g.Init(), views.Notify("%s", w.result.Summary))
}

func (g *engrams) edit(old plur.Engram) {
	g.draft = &lessonDraft{
		Editor: widget.NewEditor(g.env.Theme, old.Statement), corrects: old, inside: g.frame.Inside,
		scope: cmp.Or(old.Scope, g.data.project, "global"), tags: strings.Join(old.Tags, ", "),
	}
	g.frame.Inside = true
}

func (g *engrams) closeDraft() {
	g.frame.Inside, g.draft = g.draft.inside, nil
	g.layout()
}

// Unsaved implements [views.Drafter].
func (g *engrams) Unsaved() bool {
	d := g.draft
	return d != nil && (d.Value() != d.corrects.Statement || d.tags != strings.Join(d.corrects.Tags, ", ") ||
		d.corrects.ID != "" && d.scope != d.corrects.Scope)
}

func (g *engrams) Draft() string { return g.draft.Value() }

func (g *engrams) draftActions() []views.Action {
	d := g.draft
	ask := func(title, placeholder string, value *string, ifEmpty string) func() tea.Cmd {
		return func() tea.Cmd {
			return views.Send(views.Prompt(g.env.Theme, title, placeholder, *value, func(answer string) tea.Cmd {
				*value = cmp.Or(answer, ifEmpty)
				return nil
			}))
		}
	}
	actions := draftKeys{
		save: g.save,
		lend: func() tea.Cmd {
			return g.env.Edit("engram.md", d.Value(), func(text string) tea.Msg { return engramEdited{d, text} })
		},
		undo:   g.do(func() { d.Undo() }),
		redo:   g.do(func() { d.Redo() }),
		cancel: func() tea.Cmd { return abandon(g.env.Theme, g.Unsaved(), g.do(g.closeDraft)) },
	}.actions(
		views.Action{
			Key:   views.Key("scope", "ctrl+g"),
			Title: "Say where the engram holds: everywhere, or in one project",
			Run:   ask("Where does it hold?", "global or project:NAME", &d.scope, d.scope),
		},
		views.Action{Key: views.Key("tags", "ctrl+t"), Title: "Change the engram's tags", Run: ask("Tags", "deploy, staging", &d.tags, "")},
	)
	suspend(actions, d.saving, "Saving: waiting for the store")
	return actions
}

func (g *engrams) save() tea.Cmd {
	if !g.Unsaved() {
		g.closeDraft()
		return views.Notify("Nothing changed")
	}
	d := g.draft
	d.saving = true
	taught, old := plur.Lesson{Statement: d.Value(), Scope: d.scope}, d.corrects.ID
	if d.tags != strings.Join(d.corrects.Tags, ", ") { // or else they are inherited, commas and all
		taught.Tags = strings.Split(d.tags, ",")
	}
	return g.change(d, func(ctx context.Context, s *plur.Store) (plur.Result, error) {
		if old == "" {
			return s.Learn(ctx, taught)
		}
		return s.Correct(ctx, old, taught)
	})
}
