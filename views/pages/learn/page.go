// Package learn is the page on which the user adds, edits or drops the skills that their
// conversations suggest.
package learn

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/skills/learn"
	"cairn/store"
	"cairn/store/model"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

type page struct {
	widget.Browser
	env views.Env

	read    int             // conversations
	drafts  []learn.Draft   // those not yet saved or skipped
	revised map[string]bool // by session, the drafts that leaving the page would lose
	decided bool
}

// Open reads the recent conversations and opens the page.
func Open(env views.Env) tea.Cmd {
	return views.Send(views.Task{Title: "Looking for skills to learn", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		found, err := learn.Suggest(ctx, env.Home, env.Sessions, "")
		p := &page{env: env, read: found.Conversations, drafts: found.Suggestions, revised: map[string]bool{}}
		p.Browser = widget.NewBrowser(env.Theme, p.layout)
		return views.Open{Page: p}, err
	}})
}

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.Move(msg)
	case views.Callback:
		return msg.RunFor(p)
	}
	return nil
}

func (p *page) Actions() []views.Action {
	d := p.selected()
	actions := []views.Action{
		{Key: views.Key("open the draft", "enter", "e"), Title: "Edit the draft in $EDITOR", Run: p.edit},
		views.Action{Key: views.Key("add", "a"), Title: "Add the draft to the skills", Run: p.save}.Writes(p.env.Home),
		{Key: views.Key("conversation", "w"), Title: "Read the conversation that it comes from", Run: func() tea.Cmd {
			return views.Send(views.Goto{Tab: views.Sessions, Ref: d.SessionID, Message: d.MessageID, From: views.Skills})
		}},
		{Key: views.Key("drop", "d"), Title: "Drop the suggestion from this list", Run: p.Do(func() { p.drop(d) })},
		views.Read(&p.Browser, views.Key("read", "l", "right"), "Read the suggestion"),
		views.Action{Key: views.Key("similar skill", "i"), Title: "Go to the existing skill that is similar", Run: p.openSimilar}.
			Unless(d.Similar == "", "no existing skill is similar"),
		{Key: views.Key("polish", "m"), Title: "Have a model polish the draft", Run: p.polish},
	}
	views.AllUnless(actions, len(p.drafts) == 0, "There are no suggestions")
	return slices.Insert(actions, 4, p.back())
}

func (p *page) back() views.Action {
	back := views.BackToList(p, &p.Browser, "suggestions")
	if !p.Inside {
		back.Run = p.leaving(back.Run)
	}
	return back
}

func (p *page) openSimilar() tea.Cmd {
	return p.leaving(views.Sender(views.Goto{Tab: views.Skills, Ref: p.selected().Similar}))()
}

// leaving wraps an action that closes the page, so that it asks first if a revised draft would be lost.
func (p *page) leaving(run func() tea.Cmd) func() tea.Cmd {
	if !p.Unsaved() {
		return run
	}
	return views.Sender(views.Confirm(p.Theme, "Leave without saving?", "The changes to the drafts will be lost.", "leave", run))
}

// Unsaved implements [views.Drafter].
func (p *page) Unsaved() bool { return len(p.revised) > 0 }

// Draft returns the drafts that the user has revised.
func (p *page) Draft() string {
	var texts []string
	for _, d := range p.drafts {
		if p.revised[d.SessionID] {
			texts = append(texts, d.Draft)
		}
	}
	return strings.Join(texts, "\n")
}

func (p *page) selected() learn.Draft { return widget.Selected(p.List, p.drafts) }

func (p *page) index(d learn.Draft) int {
	return slices.IndexFunc(p.drafts, func(other learn.Draft) bool { return other.SessionID == d.SessionID })
}

func (p *page) drop(d learn.Draft) {
	if i := p.index(d); i >= 0 {
		p.drafts = slices.Delete(p.drafts, i, i+1)
	}
	delete(p.revised, d.SessionID)
	p.decided, p.Inside = true, false
	p.Preview.Goto(0)
	p.layout()
}

func (p *page) save() tea.Cmd {
	d := p.selected()
	return views.Send(views.Task{Title: "Saving " + d.Name, Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		done, err := d.Save(ctx, p.env.Home)
		if len(done.Warnings) > 0 {
			done.Message += "; " + done.Warnings[0]
		}
		return views.Callback{Page: p, Run: func() tea.Cmd {
			p.drop(d)
			return tea.Batch(views.Send(views.Changed{Tab: views.Skills}), views.Notify("%s", done.Message))
		}}, err
	}})
}

func (p *page) edit() tea.Cmd {
	d := p.selected()
	return p.env.Edit("SKILL.md", d.Draft, func(edited string) tea.Msg {
		d.Draft = store.UnixLines(edited)
		return views.Callback{Page: p, Run: func() tea.Cmd { return p.revise(d) }}
	})
}

// revise keeps a draft that the user or a model has reworded.
func (p *page) revise(d learn.Draft) tea.Cmd {
	i := p.index(d)
	if i < 0 || p.drafts[i].Draft == d.Draft {
		return nil
	}
	p.drafts[i], p.revised[d.SessionID] = d, true
	p.layout()
	return views.Notify("Changed the draft; a adds it to the skills")
}

func (p *page) polish() tea.Cmd {
	d := p.selected()
	return p.env.AskModel("the draft of "+d.Name, func(ctx context.Context, llm *model.Client, _ store.Progress) (tea.Msg, error) {
		polished, err := d.Polish(ctx, llm)
		return views.Callback{Page: p, Run: func() tea.Cmd { return p.revise(polished) }}, err
	})
}

// rowHeight is the lines of one suggestion in the list.
const rowHeight = 2

func (p *page) layout() { p.Fill(len(p.drafts), rowHeight, p.details) }

func (p *page) View() string {
	const next = "Press `esc` to go back."
	theme, width, read := p.Theme, p.ListWidth(), textfmt.Count(p.read, "conversation", "conversations")
	switch {
	case len(p.drafts) == 0 && p.decided:
		return p.Empty("No suggestions are left", "The agent is offered a new skill in its next session.", next)
	case len(p.drafts) == 0:
		return p.Empty("Nothing new to learn from "+read,
			"cairn looks for five or more tool calls, an error that was overcome, a correction, or a workflow that recurs.", next)
	}
	list := widget.Pane{
		Title: textfmt.Count(len(p.drafts), "suggestion", "suggestions"),
		Lines: p.List.Lines(func(i int, selected bool) []string {
			d := p.drafts[i]
			return []string{
				widget.Row(theme, selected, themes.Line(d.Name), "", width),
				widget.Row(theme, false, "  "+theme.Muted.Render(widget.Dotted(d.Reasons()...)), "", width),
			}
		}),
	}
	return p.Draw(p.Header("Skills worth learning", theme.Muted.Render("from "+read)), list, themes.Line(p.selected().Title))
}

// details draws where the selected draft comes from, and what saving it would write.
func (p *page) details() []string {
	d, r := p.selected(), p.Renderer()
	if d.SessionID == "" || p.Width == 0 {
		return nil
	}
	lines := slices.Concat(r.Labelled("Why", widget.Dotted(d.Reasons()...)), r.Labelled("When", widget.Ago(d.Time.Time, p.env.Now())))
	lines = append(lines, r.Labelled("You asked", d.Request)...)
	for _, said := range d.Corrections {
		lines = append(lines, r.Labelled("Then said", said)...)
	}
	if d.Similar != "" {
		lines = append(lines, "")
		lines = append(
			lines,
			r.Note("!", "The skill "+d.Similar+" is similar, and may be a better place for this. Press i to go to it.", r.Theme.Warning)...)
	}
	lines = append(append(lines, ""), r.Styled("Draft of a new skill", r.Theme.Strong)...)
	if d.Polished {
		lines = append(lines, r.Note("!", "A model worded this. Read it before you save it.", r.Theme.Warning)...)
	}
	if _, _, err := skills.Check(d.Draft); err != nil {
		lines = append(lines, r.Note("!", err.Error(), r.Theme.Danger)...)
	}
	header, body, found := strings.Cut(strings.TrimPrefix(d.Draft, "---\n"), "\n---\n")
	if !found {
		return append(lines, r.Text(d.Draft)...)
	}
	lines = append(append(lines, r.Styled(header, r.Theme.Muted)...), "")
	return append(lines, r.Markdown(body)...)
}
