package sessions

import (
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/model"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
	factspage "cairn/views/pages/facts"
)

// assistActions draw a summary or facts from the conversations.
func (t *tab) assistActions() []views.Action {
	const nothing = "There is no conversation here"
	row, found := t.selected()
	facts := func() tea.Cmd { return factspage.Open(t.env, row.Session.ID, t.detour) }
	return []views.Action{
		views.Action{
			Key:   views.Key("summarise", "s"),
			Title: "Summarise the hits, or the conversation, with a model",
			Run:   t.summarize,
		}.Unless(
			!found || t.visitor,
			nothing,
		),
		views.Action{
			Key:   views.Key("facts", "F"),
			Title: "Propose memory entries from the conversation",
			Run:   facts,
		}.Unless(
			!found || t.visitor,
			nothing,
		),
	}
}

func (t *tab) summarize() tea.Cmd {
	row, _ := t.selected()
	db, q := t.db, t.search.query
	p := &summaryPage{
		env:     t.env,
		visit:   t.detour,
		subject: row.Session.Name(),
		frame:   widget.Frame{Theme: t.env.Theme, Inside: true, Solo: true},
	}
	what := "this conversation, without the output of tools,"
	if hasWords(q) {
		p.subject, what, q.Limit = t.search.text, "the passages around the hits", pageSize
	}
	return t.env.AskModel(what, func(ctx context.Context, llm *model.Client, _ store.Progress) (_ tea.Msg, err error) {
		if !hasWords(q) {
			p.summary, err = llm.SummarizeConversation(ctx, db, row.Session.ID)
			return views.Open{Page: p}, err
		}
		results, err := db.Search(ctx, q)
		if err == nil {
			p.summary, err = llm.SummarizeHits(ctx, db, q.Text, results)
		}
		return views.Open{Page: p}, err
	})
}

// detour opens a conversation from a page of this tab. Going back restores the page and the search under it.
func (t *tab) detour(page views.View, sessionID string, message int64) tea.Cmd {
	text := t.field.Value()
	t.comeBack = func() tea.Cmd {
		reopen := tea.Batch(t.back(), views.Send(views.Open{Page: page}))
		if text == "" {
			return reopen
		}
		t.field.Set(text)
		return tea.Batch(reopen, t.find())
	}
	return views.Send(views.Goto{Tab: views.Sessions, Ref: sessionID, Message: message, From: views.Sessions})
}

// summaryPage shows a summary above the conversations that it cites.
type summaryPage struct {
	env     views.Env
	visit   factspage.Visit
	subject string
	summary model.Summary

	frame widget.Frame
	text  widget.Pager
	lines int // of the text that are in view
	cited widget.List
}

func (p *summaryPage) Init() tea.Cmd { return nil }

func (p *summaryPage) Typing() bool { return false }

func (p *summaryPage) Resize(width, height int) tea.Cmd {
	const heading = 2
	p.frame.Width, p.frame.Height = width, height
	r, rows := p.frame.Renderer(), p.frame.Rows()
	r.Width = min(r.Width, 100)
	text := r.Markdown(p.summary.Text)
	p.lines = max(1, min(len(text), rows-heading-min(len(p.summary.Citations), max(1, rows/3))))
	p.text.Set(text, p.lines)
	p.cited.Resize(len(p.summary.Citations), max(1, rows-heading-p.lines))
	return nil
}

func (p *summaryPage) Update(msg tea.Msg) tea.Cmd {
	// Past the first or the last citation, the keys go on to scroll the text.
	if key, ok := msg.(tea.KeyMsg); ok && !p.text.Move(key, false) && !p.cited.Move(key) {
		p.text.Move(key, true)
	}
	return nil
}

func (p *summaryPage) Actions() []views.Action {
	c := p.summary.Citations[p.cited.Index()]
	return []views.Action{
		{
			Key:   views.Key("open", "enter"),
			Title: "Read the cited conversation",
			Run:   func() tea.Cmd { return p.visit(p, c.SessionID, c.MessageID) },
		},
		views.Back(p),
		{
			Key:   views.Key("copy", "y"),
			Title: "Copy the summary",
			Run:   func() tea.Cmd { return views.Send(views.Clip{What: "the summary", Text: p.summary.Text}) },
		},
	}
}

func (p *summaryPage) View() string {
	theme, width := p.env.Theme, p.frame.PreviewWidth()
	pane := p.text.Pane(themes.Line(p.subject))
	pane.Lines = append(widget.Block(pane.Lines, width, p.lines), "", theme.Muted.Render("Conversations"))
	pane.Lines = append(pane.Lines, p.cited.Lines(func(i int, selected bool) []string {
		c := p.summary.Citations[i]
		label := fmt.Sprintf("[%d] %s", c.Number, themes.Line(c.Title))
		return []string{widget.Row(theme, selected, label, theme.Muted.Render(widget.Ago(c.Time.Time, p.env.Now())), min(width, 100))}
	})...)
	basis := "by a model, from " + widget.Count(p.summary.Passages, "passage", "passages") + either(p.summary.Partial, " of more", "")
	return p.frame.View(" "+widget.Spread(theme.Selected.Render("Summary"), theme.Muted.Render(basis), p.frame.Width-2), widget.Pane{}, pane)
}
