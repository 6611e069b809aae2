package sessions

import (
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/model"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/pages/facts"
)

// assistActions summarise a conversation, or propose facts from it.
func (t *tab) assistActions() []views.Action {
	row, found := t.selected()
	propose := func() tea.Cmd { return facts.Open(t.env, row.Session.ID, t.openFromPage) }
	return views.AllUnless([]views.Action{
		{Key: views.Key("summarise", "s"), Title: "Summarise the hits, or the conversation, with a model", Run: t.summarize},
		{Key: views.Key("facts", "F"), Title: "Propose memory entries from the conversation", Run: propose},
	}, !found || t.awaitingRow, noConversation)
}

func (t *tab) summarize() tea.Cmd {
	row, _ := t.selected()
	db, q := t.db, t.search.query
	p := &summaryPage{env: t.env, openAt: t.openFromPage, subject: row.Session.Name()}
	p.Browser = widget.NewReader(t.env.Theme, p.layout)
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

// openFromPage opens a conversation from a page of this tab. Going back restores the page and the search under it.
func (t *tab) openFromPage(page views.View, sessionID string, message int64) tea.Cmd {
	text := t.field.Value()
	t.returnToPage = func() tea.Cmd {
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
	widget.Browser // the preview holds the summary, and the list its citations
	env            views.Env
	openAt         facts.Visit
	subject        string
	summary        model.Summary
	lines          int // of the text that are in view
}

func (p *summaryPage) layout() {
	const heading = 2
	r, rows := p.Renderer(), p.Rows()
	r.Width = min(r.Width, 100)
	text := r.Markdown(p.summary.Text)
	p.lines = max(1, min(len(text), rows-heading-min(len(p.summary.Citations), max(1, rows/3))))
	p.Preview.Set(text, p.lines)
	p.List.Resize(len(p.summary.Citations), max(1, rows-heading-p.lines))
}

func (p *summaryPage) Update(msg tea.Msg) tea.Cmd {
	// Past the first or the last citation, the keys go on to scroll the text.
	if key, ok := msg.(tea.KeyMsg); ok && !p.Preview.Move(key, false) && !p.List.Move(key) {
		p.Preview.Move(key, true)
	}
	return nil
}

func (p *summaryPage) Actions() []views.Action {
	c := p.summary.Citations[p.List.Index()]
	open := func() tea.Cmd { return p.openAt(p, c.SessionID, c.MessageID) }
	return []views.Action{
		{Key: views.Key("open", "enter"), Title: "Read the cited conversation", Run: open},
		views.Back(p),
		{Key: views.Key("copy", "y"), Title: "Copy the summary", Run: views.Sender(views.Clip{What: "the summary", Text: p.summary.Text})},
	}
}

func (p *summaryPage) View() string {
	theme, width := p.env.Theme, p.PreviewWidth()
	pane := p.Preview.Pane(themes.Line(p.subject))
	pane.Lines = append(widget.Block(pane.Lines, width, p.lines), "", theme.Muted.Render("Conversations"))
	pane.Lines = append(pane.Lines, p.List.Lines(func(i int, selected bool) []string {
		c := p.summary.Citations[i]
		label := fmt.Sprintf("[%d] %s", c.Number, themes.Line(c.Title))
		return []string{widget.Row(theme, selected, label, theme.Muted.Render(widget.Ago(c.Time.Time, p.env.Now())), min(width, 100))}
	})...)
	basis := "by a model, from " + textfmt.Count(p.summary.Passages, "passage", "passages") + either(p.summary.Partial, " of more", "")
	return p.Frame.View(p.Header("Summary", theme.Muted.Render(basis)), widget.Pane{}, pane)
}
