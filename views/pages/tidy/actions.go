package tidy

import (
	"context"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/human"
	"cairn/store/memory"
	"cairn/store/model"
	"cairn/store/sys/textfmt"
	"cairn/store/tidy"
	"cairn/views"
	"cairn/views/internal/widget"
)

func (p *page) Actions() []views.Action {
	switch {
	case p.editor != nil:
		return []views.Action{
			{Key: views.Key("accept", "enter", "ctrl+s"), Title: "Use this text", Run: func() tea.Cmd { return p.rewrite(p.editor.Value()) }},
			{Key: views.Key("cancel", "esc"), Title: "Go back to the question", Run: p.Do(func() { p.editor = nil })},
		}
	case len(p.remaining) == 0 && !p.touched:
		return []views.Action{views.Back(p)}
	}
	save := views.Action{Key: views.Key("save", "enter"), Title: "Save all the answers as one change", Run: p.save}.Writes(p.env.Home).
		Unless(!p.review.Changes() && len(p.review.KeptPairs()) == 0, "Nothing is chosen yet, so there is nothing to save")
	undo := views.Action{Key: views.Key("undo", "u"), Title: "Take back the last answer", Run: p.answer(tidy.Review.Back)}.
		Unless(!p.review.Changes() && len(p.review.Answered()) == 0, "Nothing is answered yet")
	list := views.Action{Key: views.Key("all entries", "l"), Title: "List every entry, to tick", Run: p.Do(func() { p.listing = !p.listing })}
	if !p.asking() {
		list.Key, list.Title = views.Key("questions", "l"), "Go back to the questions"
	}
	return append(p.answers(), save, undo,
		views.Action{Key: views.BackKey(), Title: "Leave without saving", Run: p.leave},
		list.Unless(len(p.open) == 0, "Every question is answered; u opens the last again"),
		views.Action{Key: views.Key("set a goal", "f"), Title: "Say how many " + p.unit() + " to free", Run: p.askGoal},
		views.Action{Key: views.Key("ask a model", "M"), Title: "Ask a model for merges and shorter wordings", Run: p.askModel},
	)
}

// answers returns the actions that answer what is on the screen.
func (p *page) answers() []views.Action {
	if !p.asking() {
		tick := p.answer(func(r tidy.Review) tidy.Review { return r.Tick(widget.Selected(p.List, p.remaining).Text) })
		return []views.Action{
			views.Action{Key: views.Key("tick", " "), Title: "Tick the entry to be deleted, or untick it", Run: tick}.
				Unless(len(p.remaining) == 0, "No entry is left"),
		}
	}
	q, keep := p.question(), p.answer(tidy.Review.Keep)
	drop := func(i int) func() tea.Cmd { return p.answer(func(r tidy.Review) tidy.Review { return r.Drop(i) }) }
	left, right := "left", "right"
	if p.Narrow() {
		left, right = "first", "second"
	}
	switch {
	case q.Wording != nil:
		return []views.Action{
			{Key: arrow("keep", "left"), Title: "Keep the present words", Run: keep},
			{Key: arrow("use the new", "right"), Title: "Use the model's words", Run: func() tea.Cmd { return p.rewrite(q.Wording.Keep) }},
			{Key: views.Key("edit", "e"), Title: "Edit the model's words first", Run: p.edit(q.Wording.Keep)},
		}
	case q.IsPair():
		both := p.edit(q.Entries[0].Text + " " + q.Entries[1].Text)
		return []views.Action{
			{Key: arrow("keep "+left, "left"), Title: "Keep the " + left + ", and delete the other", Run: drop(1)},
			{Key: arrow("keep "+right, "right"), Title: "Keep the " + right + ", and delete the other", Run: drop(0)},
			{Key: views.Key("merge", "m"), Title: "Merge them, in your own words", Run: both},
			{Key: views.Key("keep both", "b"), Title: "Keep both, and never ask again", Run: p.answer(tidy.Review.KeepBoth)},
			{Key: views.Key("keep for now", " "), Title: "Keep both for now", Run: keep, Quiet: true},
		}
	}
	refusal := p.review.CannotMove()
	return []views.Action{
		{Key: views.Key("keep", " "), Title: "Keep it as it is", Run: keep},
		{Key: views.Key("edit", "e"), Title: "Edit it, to make it shorter", Run: p.edit(q.Entries[0].Text)},
		views.Action{Key: views.Key("to a skill", "s"), Title: "Move it to a skill, and leave a pointer", Run: p.findSkills}.
			Unless(refusal != "", refusal),
		{Key: views.Key("delete", "d"), Title: "Delete it", Run: drop(0)},
	}
}

// arrow is the binding of the left or the right arrow key.
func arrow(label, name string) key.Binding {
	binding := views.Key(label, name)
	binding.SetHelp(map[string]string{"left": "←", "right": "→"}[name], label)
	return binding
}

// answer returns the Run function of an action that changes the review.
func (p *page) answer(change func(tidy.Review) tidy.Review) func() tea.Cmd {
	return func() tea.Cmd {
		p.touched = true
		p.show(change(p.review))
		return nil
	}
}

func (p *page) edit(text string) func() tea.Cmd {
	return p.Do(func() { p.editor = widget.NewEditor(p.Theme, text) })
}

func (p *page) rewrite(text string) tea.Cmd {
	next, err := p.review.Rewrite(text)
	if err != nil {
		return views.Fail(err)
	}
	p.touched = true
	p.show(next)
	return nil
}

// findSkills lets the user pick the skill that takes over the entry.
func (p *page) findSkills() tea.Cmd {
	review, entry := p.review, p.question().Entries
	return views.Send(views.Task{Title: "Reading the skills", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		moves, err := review.Moves(ctx)
		if err == nil && len(moves) == 0 {
			err = store.Errorf(store.BadArguments, "a pointer to a skill would be no shorter than this entry").Hintf("shorten it, or delete it")
		}
		var choices []views.Choice
		for _, move := range moves {
			choices = append(choices, views.Choice{Label: moveLabel(move), Detail: "frees " + widget.Number(move.Saves), Run: func(string) tea.Cmd {
				if len(p.open) == 0 || !slices.Equal(p.question().Entries, entry) {
					return views.Notify("The entry has changed meanwhile, and was not moved")
				}
				return p.answer(func(r tidy.Review) tidy.Review { return r.Move(move) })()
			}})
		}
		return views.Callback{Page: p, Run: func() tea.Cmd { return views.Send(views.Pick(p.Theme, "Move it to which skill?", choices)) }}, err
	}})
}

func moveLabel(move tidy.Proposal) string {
	switch {
	case move.Unchecked:
		return "Point to " + move.SkillName + ", and add nothing"
	case move.Skill == nil:
		return move.SkillName + " says this already"
	case move.Skill.AppendTo == "":
		return "New skill " + move.SkillName
	default:
		return "Add to " + move.SkillName
	}
}

func (p *page) save() tea.Cmd {
	if !p.review.Changes() {
		return tea.Batch(p.close(), views.Notify("%s is unchanged. The pairs that you kept will not be asked about again", p.name))
	}
	return tea.Batch(p.close(), p.apply(p.review.Plan()))
}

func (p *page) leave() tea.Cmd {
	if !p.Unsaved() || p.env.Home.ReadOnly {
		return p.close()
	}
	return views.Send(views.AskText(p.Theme, "Leave without saving?", "Your answers would free "+memory.Amount(p.review.Freed(), p.unit())+".",
		views.Action{Key: views.Key("discard them", "y"), Run: p.close}, views.Action{Key: views.Key("save", "s"), Run: p.save}))
}

// close closes the page, and remembers the pairs that the user kept.
func (p *page) close() tea.Cmd {
	s, pairs, closing := p.store, p.review.KeptPairs(), views.Send(views.Close{Page: p})
	if len(pairs) == 0 || p.env.Home.ReadOnly {
		return closing
	}
	return tea.Batch(closing, func() tea.Msg {
		if err := s.KeepPairs(pairs...); err != nil {
			return views.Failure{Err: err}
		}
		return nil
	})
}

func (p *page) askGoal() tea.Cmd {
	return views.Send(views.Prompt(p.Theme, "Free how many "+p.unit()+"?", "such as 300", "", func(text string) tea.Cmd {
		goal, err := human.Int(text)
		if err != nil || goal <= 0 {
			return views.Fail(
				store.Errorf(store.BadArguments, "%q is not a number of %s", text, p.unit()).Hintf("press f and type one, such as 300"),
			)
		}
		return p.Do(func() { p.goal = int(goal) })()
	}))
}

func (p *page) askModel() tea.Cmd {
	before := p.review.Plan()
	return p.env.AskModel("the entries of "+p.name, func(ctx context.Context, llm *model.Client, _ store.Progress) (tea.Msg, error) {
		plan, err := before.Reword(ctx, llm)
		return views.Callback{Page: p, Run: func() tea.Cmd {
			asked := len(p.open)
			p.listing = false
			p.show(p.review.WithWordings(plan))
			if warnings := plan.Warnings[len(before.Warnings):]; len(warnings) > 0 {
				return views.Fail(store.Errorf(store.Unavailable, "%s", strings.Join(warnings, "; ")).Hintf("your answers stand"))
			}
			return views.Notify("The model suggests %s", textfmt.Count(len(p.open)-asked, "wording", "wordings"))
		}}, err
	})
}
