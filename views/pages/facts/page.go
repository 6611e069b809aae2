// Package facts is the page on which the user accepts, edits or skips the entries that their
// conversations suggest.
package facts

import (
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/model"
	"cairn/store/sys/textfmt"
	"cairn/store/tidy"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// Visit opens a conversation at a message, in such a way that going back returns to page.
type Visit func(page views.View, sessionID string, message int64) tea.Cmd

type page struct {
	widget.Browser
	env   views.Env
	visit Visit

	found   tidy.Facts
	pending []tidy.Fact // those not yet accepted or skipped, with the user's edits
	files   map[memory.Target]memory.File
	request views.Latest[map[memory.Target]memory.File]
	added   int
	saving  bool
}

// Open reads the conversation that ref names, or the recent ones if it is empty, and opens the page.
func Open(env views.Env, ref string, visit Visit) tea.Cmd {
	p := &page{env: env, visit: visit}
	p.Browser = widget.NewBrowser(env.Theme, p.layout)
	return views.Send(views.Task{Title: "Looking for facts", Run: func(ctx context.Context, _ store.Progress) (_ tea.Msg, err error) {
		p.found, err = tidy.SuggestFacts(ctx, p.env.Memory, env.Sessions, ref)
		p.pending = slices.Clone(p.found.Suggestions)
		return views.Open{Page: p}, err
	}})
}

// Init reads the files, for their budgets.
func (p *page) Init() tea.Cmd {
	return p.request.Start(p.env.Ctx, func(context.Context) (map[memory.Target]memory.File, error) {
		files := map[memory.Target]memory.File{}
		for _, target := range p.env.Memory.Targets() {
			file, err := p.env.Memory.Read(target)
			if err != nil {
				return nil, err
			}
			files[target] = file
		}
		return files, nil
	})
}

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.Move(msg)
	case views.Changed:
		if msg.Tab == views.Memory {
			return p.Init()
		}
	case views.Reply[map[memory.Target]memory.File]:
		if !p.request.Accept(msg) {
			return nil
		}
		if msg.Err != nil {
			return views.Fail(msg.Err)
		}
		p.files = msg.Value
		p.layout()
	case views.Callback:
		return msg.RunFor(p)
	}
	return nil
}

func (p *page) Actions() []views.Action {
	fact := p.selected()
	visit := func() tea.Cmd { return p.visit(p, fact.SessionID, fact.MessageID) }
	retarget := p.Do(func() { p.pending[p.List.Index()].Target = p.env.Memory.Next(fact.Target) })
	actions := []views.Action{
		views.Action{Key: views.Key("add", "a"), Title: "Add the fact to memory", Run: p.accept}.Writes(p.env.Home),
		{Key: views.Key("edit", "e"), Title: "Reword the fact", Run: p.edit},
		{Key: views.Key("skip", "s"), Title: "Skip the fact", Run: p.Do(func() { p.drop(fact) })},
		views.Read(&p.Browser, views.Key("details", "l", "right"), "Read the details"),
		{Key: views.Key("conversation", "enter", "w"), Title: "Read the conversation where it was said", Run: visit},
		{Key: views.Key("other file", "t"), Title: "Aim it at the other file", Run: retarget},
	}
	views.AllUnless(actions, len(p.pending) == 0, "There are no facts")
	views.AllUnless(actions, p.saving, "A fact is being saved")
	infer := views.Action{Key: views.Key("ask a model", "m"), Title: "Ask a model for more facts", Run: p.infer}
	return append(slices.Insert(actions, 3, views.BackToList(p, &p.Browser, "facts")), infer)
}

func (p *page) selected() tidy.Fact { return widget.Selected(p.List, p.pending) }

func (p *page) drop(fact tidy.Fact) {
	p.pending = slices.DeleteFunc(p.pending, func(f tidy.Fact) bool { return f.ID == fact.ID })
}

// Write asks the Memory tab to store a fact, so that it is not taken for a change made outside
// cairn. The tab runs it, passes on the message that it returns, and sends [views.Changed].
type Write func() tea.Msg

func (p *page) accept() tea.Cmd {
	fact := p.selected()
	p.saving = true
	return views.Send(Write(func() tea.Msg {
		_, err := p.env.Memory.Add(p.env.Ctx, fact.Target, fact.Text)
		return views.Callback{Page: p, Run: func() tea.Cmd { return p.onSaved(fact, err) }}
	}))
}

func (p *page) onSaved(fact tidy.Fact, err error) tea.Cmd {
	if p.saving = false; err != nil {
		return views.Fail(err)
	}
	p.added++
	p.drop(fact)
	p.layout()
	return views.Notify("Added to %s", p.name(fact.Target))
}

func (p *page) edit() tea.Cmd {
	i := p.List.Index()
	return views.Send(views.Prompt(p.Theme, "Reword the fact", "", p.pending[i].Text, func(text string) tea.Cmd {
		if text != "" {
			p.pending[i].Text = text
			p.layout()
		}
		return nil
	}))
}

func (p *page) infer() tea.Cmd {
	before := p.found
	what := "what you typed in " + textfmt.Count(before.Conversations, "conversation", "conversations")
	return p.env.AskModel(what, func(ctx context.Context, llm *model.Client, _ store.Progress) (tea.Msg, error) {
		facts, err := before.Infer(ctx, llm)
		return views.Callback{Page: p, Run: func() tea.Cmd { return p.onInferred(facts) }}, err
	})
}

func (p *page) onInferred(facts tidy.Facts) tea.Cmd {
	more, warnings := facts.Suggestions[len(p.found.Suggestions):], facts.Warnings[len(p.found.Warnings):]
	p.found, p.pending = facts, append(p.pending, more...)
	p.layout()
	if len(warnings) > 0 {
		return views.Fail(store.Errorf(store.Unavailable, "%s", warnings[0]).Hintf("the facts that are listed stand"))
	}
	return views.Notify("The model added %s", textfmt.Count(len(more), "fact", "facts"))
}

// name returns what a target is called in this home.
func (p *page) name(target memory.Target) string {
	if file, ok := p.files[target]; ok {
		return file.Name()
	}
	return target.Name()
}

// rowHeight is the lines of one fact in the list.
const rowHeight = 2

var reasons = map[tidy.Reason]string{
	tidy.Requested:  "asked to remember",
	tidy.Correction: "correction",
	tidy.Preference: "preference",
	tidy.Inferred:   "found by a model",
}

func (p *page) layout() { p.Fill(len(p.pending), rowHeight, p.details) }

func (p *page) View() string {
	const next = "Press `m` to ask a model for more, or `esc` to go back."
	theme, width, read := p.Theme, p.ListWidth(), textfmt.Count(p.found.Conversations, "conversation", "conversations")
	switch {
	case len(p.found.Suggestions) == 0:
		return p.Empty("No new facts in "+read,
			"cairn looks for corrections, preferences and “remember that …” which memory does not hold yet.", next)
	case len(p.pending) == 0:
		return p.Empty("Added "+textfmt.Count(p.added, "fact", "facts"), "The agent sees new entries in its next session.", next)
	}
	list := widget.Pane{Title: textfmt.Count(len(p.pending), "fact", "facts"), Lines: p.List.Lines(func(i int, selected bool) []string {
		f := p.pending[i]
		about := widget.Dotted(p.name(f.Target), reasons[f.Reason], widget.Age(f.Time.Time, p.env.Now()))
		return []string{
			widget.Row(theme, selected, themes.Line(f.Text), "", width),
			widget.Row(theme, false, theme.Muted.Render("  "+about), "", width),
		}
	})}
	return p.Draw(p.Header("Facts worth keeping", theme.Muted.Render("from "+read)), list, "For "+p.name(p.selected().Target))
}

// details draws the selected fact, what it would cost, and where it comes from.
func (p *page) details() []string {
	f, r := p.selected(), p.Renderer()
	if f.ID == "" || p.Width == 0 {
		return nil
	}
	lines := append(r.Diff(nil, []string{f.Text}), "")
	if err := memory.Admits(f.Text); err != nil {
		lines = append(lines, r.Note("!", err.Error(), r.Theme.Danger)...)
	} else if file, ok := p.files[f.Target]; ok {
		lines = append(lines, budget(r, file, file.UsedWith("", f.Text))...)
	}
	lines = append(lines, "", r.Theme.Muted.Render("You said"))
	lines = append(lines, r.Note("›", f.Said, r.Theme.Text)...)
	return slices.Concat(lines, []string{""}, r.Facts(widget.Ago(f.Time.Time, p.env.Now()), "in “"+f.Title+"”"))
}

func budget(r widget.Renderer, file memory.File, after int) []string {
	if file.Unlimited {
		return nil
	}
	figures := fmt.Sprintf("%s → %s / %s", widget.Number(file.Used), widget.Number(after), widget.Number(file.Limit))
	if !file.Fits(after) {
		advice := fmt.Sprintf("%s, %s over. Shorten it, or tidy the file in the Memory tab.", figures, widget.Number(after-file.Limit))
		return r.Note("!", advice, r.Theme.Danger)
	}
	style, _ := widget.Balance(r.Theme, after, file.Limit)
	return r.Wrap(widget.Meter(after, file.Limit, min(20, r.Width/3), style, r.Theme.Border) + " " + r.Theme.Muted.Render(figures))
}
