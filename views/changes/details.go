package changes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"cairn/skills/changes"
	"cairn/store"
	"cairn/store/memory"
	"cairn/themes"
	"cairn/views/internal/widget"
)

const (
	saidRows    = 6   // of the person's message
	glanceLines = 200 // of a diff, until the preview has the focus, so that moving through the list stays quick
)

// details draws the selected change: who made it, its diff, and what the person had said.
func (t *tab) details() []string {
	c, r, theme := t.selected(), t.Renderer(), t.Theme
	if c.ID == "" {
		return nil
	}
	about := slices.Concat(t.byline(r, c), r.Notes("!", theme.Warning, c.Note))
	diff, context := t.diff(r, c), t.said(r)
	if c.Pending != nil {
		context = verdict(r, *c.Pending)
	}
	if lines := widget.Paragraphs(about, diff, context); len(lines) <= t.Rows() {
		return lines
	}
	return widget.Paragraphs(about, context, diff) // a long diff would push the rest out of sight
}

func (t *tab) byline(r widget.Renderer, c changes.Change) []string {
	who, where := "By "+c.Who(), ""
	if c.Pending != nil {
		who = "Proposed by " + c.Who()
		if c.Pending.Origin == "background_review" {
			where = "in a background review"
		}
	} else if conversation := t.selectedConversation(); conversation.Deleted {
		where = "in a conversation that has been deleted"
	} else if conversation.Name != "" {
		where = "in “" + conversation.Name + "”"
	}
	return r.Facts(themes.Line(who), c.When("2 Jan 2006, 15:04"), themes.Line(where))
}

// said draws the person's last message before the change.
func (t *tab) said(r widget.Renderer) []string {
	const longest = 2000 // bytes; more than saidRows hold
	said := strings.TrimSpace(t.selectedConversation().Said)
	if said == "" {
		return nil
	}
	label := t.Theme.Success.Bold(true).Render("● You") + "  "
	r.Width -= widget.Width(label)
	said = strings.Join(strings.Fields(strings.ToValidUTF8(said[:min(len(said), longest)], "")), " ")
	return widget.Hang(label, widget.Clip(r.Text(said), r.Width, saidRows))
}

// verdict draws what stands in the way of a write that waits, or that nothing does.
func verdict(r widget.Renderer, write memory.Pending) []string {
	var lines []string
	for _, finding := range write.Findings {
		lines = append(lines, r.Note("✗", "It cannot be approved: it "+finding.Reason+".", r.Theme.Danger)...)
	}
	if write.HiddenReason != "" {
		lines = append(lines, r.Note("!", "The agent would hide this from its model: "+write.HiddenReason, r.Theme.Warning)...)
	}
	switch {
	case write.Problem != nil && write.Problem.Code == store.Blocked && len(write.Findings) > 0:
		return lines
	case write.Problem != nil:
		return append(lines, r.Note("✗", "It cannot be approved: "+write.Problem.Message+".", r.Theme.Danger)...)
	case write.Target == "": // a skill has no budget
		return lines
	case len(write.Added)+len(write.Removed) == 0:
		return append(lines, r.Styled("It adds and removes nothing.", r.Theme.Muted)...)
	default:
		fits := fmt.Sprintf("It fits: %s of %s characters after this.", widget.Number(write.UsedAfter), widget.Number(write.Limit))
		return append(lines, r.Note("✓", fits, r.Theme.Success)...)
	}
}

// diff draws the entries or lines that c removed and added.
func (t *tab) diff(r widget.Renderer, c changes.Change) []string {
	files := c.Files
	if len(files) == 0 {
		files = []changes.FileDiff{{Lines: slices.Concat(widget.Indent("-", c.Removed), widget.Indent("+", c.Added))}}
	}
	var lines []string
	for _, file := range files {
		if len(files) > 1 {
			lines = widget.Paragraphs(lines, r.Styled(file.Path, r.Theme.Strong))
		}
		for i := range file.Lines {
			if !t.Inside && len(lines) >= glanceLines {
				return append(lines, r.Theme.Muted.Render("… enter shows the rest"))
			}
			drawn := diffLine(r, file.Lines, i)
			if !t.Inside && len(drawn) > 1 && file.Lines[i][0] == ' ' { // what did not change must not crowd out what did
				drawn = widget.Clip(drawn, r.Width, 1)
			}
			lines = append(lines, drawn...)
		}
	}
	return lines
}

// diffLine draws lines[i]. If it is one side of a rewording, the words that differ stand out.
func diffLine(r widget.Renderer, lines []string, i int) []string {
	signAt := func(at int) string {
		if at < 0 || at >= len(lines) {
			return ""
		}
		return lines[at][:min(len(lines[at]), 1)]
	}
	r.Width -= 2
	sign, style, other := "  ", r.Theme.Muted, ""
	switch signAt(i) {
	case "-":
		if sign, style = "− ", r.Theme.Danger.UnsetBold(); signAt(i+1) == "+" && signAt(i-1) != "-" {
			other = lines[i+1][1:]
		}
	case "+":
		if sign, style = "+ ", r.Theme.Success; signAt(i-1) == "-" && signAt(i-2) != "-" {
			other = lines[i-1][1:]
		}
	case " ":
	default:
		return []string{style.Render("  …")}
	}
	text := cmp.Or(lines[i][1:], " ")
	if other == "" || strings.Contains(text+other, "\n") {
		return widget.Hang(style.Render(sign), r.Styled(text, style))
	}
	return widget.Hang(style.Render(sign), r.Wrap(stressDifference(themes.Line(text), themes.Line(other), style)))
}

// stressDifference draws text in style, and underlines the words between those that it begins and ends with in common with other.
func stressDifference(text, other string, style lipgloss.Style) string {
	a, b := strings.SplitAfter(text, " "), strings.SplitAfter(other, " ")
	start, end, shortest := 0, 0, min(len(a), len(b))
	for start < shortest && a[start] == b[start] {
		start++
	}
	for start+end < shortest && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	if start+end < len(a)/3 { // too little is shared for it to help
		return style.Render(text)
	}
	from := len(strings.Join(a[:start], ""))
	to := from + len(strings.TrimRight(strings.Join(a[start:len(a)-end], ""), " "))
	return style.Render(text[:from]) + style.Bold(true).Underline(true).Render(text[from:to]) + style.Render(text[to:])
}
