package memory

import (
	"cmp"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/history"
	"cairn/store/sessions"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// whyPage lists the versions of one entry, latest first, and then any mentions of it.
type whyPage struct {
	widget.Browser
	tab    *tab
	answer history.Answer
	cursor int // among the versions and mentions
	top    int // the first line in view
	lines  []string
}

func (p *whyPage) Update(msg tea.Msg) tea.Cmd {
	if key, ok := msg.(tea.KeyMsg); ok {
		last := len(p.answer.Versions) + len(p.answer.Mentions) - 1
		p.cursor = max(min(p.cursor+widget.Step(key, 3), last), 0)
		p.layout()
	}
	return nil
}

func (p *whyPage) Actions() []views.Action {
	t, a := p.tab, p.answer
	read := views.Action{Key: views.Key("read the conversation", "enter", "w", "l", "right"), Title: "Read the conversation"}
	switch mention := p.cursor - len(a.Versions); {
	case mention < 0:
		read.Run = func() tea.Cmd { return openConversation(a.Versions[p.cursor]) }
		read = read.Unless(a.Versions[p.cursor].SessionID == "", "This version was written in cairn, not in a conversation").
			Unless(a.Versions[p.cursor].SessionDeleted, "The conversation has been deleted")
	case mention < len(a.Mentions):
		hit := a.Mentions[mention]
		read.Run = views.Sender(views.Goto{
			Tab: views.Sessions, Ref: hit.SessionID, Message: hit.MessageID, From: views.Memory,
			Caption: "Only a mention: no record says that the entry came from here",
		})
	default:
		read = read.Unless(true, "No conversation mentions this entry")
	}
	correct := views.Action{Key: views.Key("edit", "e"), Asks: true, Title: "Edit the entry", Run: func() tea.Cmd {
		t.openDraft(t.entryDraft(a.Stored()))
		return views.Send(views.Close{Page: p})
	}}
	gone := t.file().Target != a.Target || !t.file().holds(a.Stored())
	return []views.Action{read, t.writing(correct).Unless(gone, "The entry has changed since; press esc to see it"), views.Back(p)}
}

func (p *whyPage) View() string {
	theme, a := p.Theme, p.answer
	header := " " + widget.Cut(theme.Selected.Render("Why ")+quoted(a.Entry), p.Width-2)
	pane := widget.Pane{Title: "No record", Lines: p.lines[p.top:min(p.top+p.Rows(), len(p.lines))]}
	if len(a.Versions) > 0 {
		pane.Title = textfmt.Count(len(a.Versions), "version", "versions") + " on record"
	}
	if p.top+len(pane.Lines) < len(p.lines) {
		pane.Note = "more ↓"
	}
	return p.Frame.View(header, widget.Pane{}, pane)
}

// layout draws the page, and scrolls it so that the item under the cursor is in view.
func (p *whyPage) layout() {
	a, now, r := p.answer, p.tab.env.Now(), p.Renderer()
	r.Width -= 2
	var starts []int
	p.lines = nil
	item := func(lines []string) {
		mark := "  "
		if len(starts) == p.cursor {
			mark = r.Theme.Accent.Render("┃") + " "
		}
		starts = append(starts, len(p.lines))
		p.lines = append(append(p.lines, widget.Indent(mark, lines)...), "")
	}
	for i, o := range a.Versions {
		item(version(r, o, now, i == len(a.Versions)-1))
	}
	if gap := missingHistory(a, now); gap != "" {
		p.lines = append(append(p.lines, widget.Indent("  ", r.Styled(gap, r.Theme.Muted))...), "")
	}
	for _, hit := range a.Mentions {
		item(mention(r, hit, now))
	}
	p.lines = p.lines[:len(p.lines)-1]
	if p.cursor == 0 {
		p.top = 0
		return
	}
	end := append(starts, len(p.lines))[p.cursor+1]
	p.top = min(max(p.top, end-p.Rows()), starts[p.cursor], max(len(p.lines)-p.Rows(), 0))
}

// missingHistory says what is not on record, and what is shown instead.
func missingHistory(a history.Answer, now time.Time) string {
	var sentences []string
	if caveat := a.Caveat(); caveat != "" {
		sentences = append(sentences, caveat)
	}
	if seen := a.FirstSeen; seen != nil && !seen.Time.IsZero() && (seen.SessionID != "" || len(a.Versions) > 0) {
		sentences = append(sentences, "Its first known version was already there "+widget.Ago(seen.Time.Time, now)+".")
	}
	if len(a.Mentions) > 0 {
		sentences = append(sentences, "The messages below only share words with it.")
	} else if len(a.Versions) == 0 {
		sentences = append(sentences, "No conversation mentions it.")
	}
	return strings.Join(sentences, "\n")
}

// version draws one write. The first on record also shows what it replaced.
func version(r widget.Renderer, o history.Origin, now time.Time, first bool) []string {
	var replaced []string
	if first && o.Replaced != "" {
		replaced = []string{o.Replaced}
	}
	lines := slices.Concat(authorLines(r, o, now), userMessageLines(r, o, 3), limitLines(r, 8, r.Diff(replaced, []string{o.Text})))
	if caveat := o.Caveat(); caveat != "" {
		lines = append(lines, r.Note("!", caveat, r.Theme.Warning)...)
	}
	return lines
}

func mention(r widget.Renderer, hit sessions.Hit, now time.Time) []string {
	who := "the agent: "
	if hit.Role == sessions.User {
		who = "you: "
	}
	title := themes.Line(cmp.Or(hit.Title, hit.SessionID))
	heading := r.Theme.Warning.Render("Mention") + " " + widget.Dotted(widget.Ago(hit.Time.Time, now), title)
	return slices.Concat(r.Wrap(heading), limitLines(r, 3, r.Wrap(r.Theme.Muted.Render(who)+themes.Line(hit.Snippet))))
}

// authorLines draws who wrote a version, when and where.
func authorLines(r widget.Renderer, o history.Origin, now time.Time) []string {
	line := r.Theme.Accent.Render(o.Description()) + " " + widget.Dotted(widget.Ago(o.Time.Time, now), themes.Line(o.Name))
	return limitLines(r, 2, r.Wrap(line))
}

// userMessageLines draws what the user had just said, in at most the given number of rows.
func userMessageLines(r widget.Renderer, o history.Origin, rows int) []string {
	if o.Said == "" {
		return nil
	}
	return limitLines(r, rows, r.Wrap(r.Theme.Muted.Render("you: ")+quoted(o.Said)))
}

// quoted puts the start of stored text on one safe line, in quotation marks.
func quoted(text string) string {
	const longest = 2000 // bytes; more than any screen shows of it
	return "“" + strings.Join(strings.Fields(themes.Line(strings.ToValidUTF8(text[:min(len(text), longest)], ""))), " ") + "”"
}

func limitLines(r widget.Renderer, rows int, lines []string) []string {
	if len(lines) <= rows {
		return lines
	}
	return append(lines[:rows-1], widget.Cut(lines[rows-1]+" …", r.Width))
}
