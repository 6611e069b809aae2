// Package recap draws the reminder of a conversation that is about to be resumed, and asks what to
// do next. It works below the shell's prompt, so that the recap stays in the scrollback.
package recap

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"cairn/store/sessions"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

const (
	maxWidth    = 110 // keeps prose short enough to read
	minBoxWidth = 40  // below this, the border takes too much room
	labelWidth  = len("* Agent  ")
)

// callsNote matches the note that ends a reply with tool calls. It is not part of the Markdown.
var callsNote = lazy.Regexp(`\[\d+ tool calls?: [^\]\n]*\]$`)

// Render draws r in at most width cells, with the last reply as Markdown. A width of 0 is for a
// pipe: there is no border, and the text is neither wrapped nor rendered.
func Render(theme *themes.Theme, r sessions.Recap, width int, now time.Time) string {
	width = min(width, maxWidth)
	if width >= minBoxWidth && !r.Minimal {
		return strings.Join(box(theme, r, width, now), "\n")
	}
	lines := []string{headline(theme, r)}
	if width > 0 {
		lines = widget.Renderer{Theme: theme, Width: width}.Wrap(lines[0])
	}
	if !r.Minimal {
		lines = append(lines, turns(theme, r, width)...)
	}
	return strings.Join(lines, "\n")
}

// Caution draws a warning to append to a recap of the same width, on lines of its own. It is empty
// if the warning is.
func Caution(theme *themes.Theme, warning string, width int) string {
	switch {
	case warning == "":
		return ""
	case width == 0:
		return "\n" + warning
	}
	r := widget.Renderer{Theme: theme, Width: max(min(width, maxWidth)-1, 2)}
	return "\n " + strings.Join(r.Styled(warning, theme.Warning), "\n ")
}

// Note is [Caution] for what is no cause for concern.
func Note(theme *themes.Theme, note string, width int) string {
	if width == 0 {
		return "\n" + note
	}
	return "\n " + strings.Join(muted(theme, note, max(min(width, maxWidth)-1, 2)), "\n ")
}

// Folder draws the line, to append to a recap, that says where the agent will start. It is empty if the recap is minimal.
func Folder(theme *themes.Theme, r sessions.Recap, start string, width int) string {
	switch own := r.Session.Cwd; {
	case r.Minimal:
		return ""
	case own == "":
		return Note(theme, "Continues in this folder, "+themes.Line(start), width)
	case own != start:
		return Caution(theme, "Its folder, "+themes.Line(own)+", is not there, so it will continue in this one", width)
	default:
		return Note(theme, "Continues in "+themes.Line(own), width)
	}
}

// headline is the one line that the agent itself prints on resuming.
func headline(theme *themes.Theme, r sessions.Recap) string {
	name := themes.Line(cmp.Or(r.Session.ShortID, r.ID))
	if r.Title != nil {
		name += " " + theme.Strong.Render(`"`+themes.Line(*r.Title)+`"`)
	}
	counts := fmt.Sprintf("(%s, %s)",
		textfmt.Count(r.UserMessages, "user message", "user messages"), textfmt.Count(r.TotalMessages, "total message", "total messages"))
	return theme.Accent.Render("↻") + " Resumed session " + name + " " + theme.Muted.Render(counts)
}

func box(theme *themes.Theme, r sessions.Recap, width int, now time.Time) []string {
	s := r.Session
	count := textfmt.Count(r.TotalMessages, "message", "messages")
	facts := []string{themes.Line(s.Source), widget.Ago(s.LastActive.Time, now), count}
	room := func() int { return width - widget.Width(widget.Dotted(facts...)) - widget.Width("╭─  ·  ─╮") }
	// A long name is cut to make room for the facts, but keeps a third of the line: the first facts go instead.
	name := themes.Line(s.Name())
	for len(facts) > 1 && room() < min(widget.Width(name), width/3) {
		facts = facts[1:]
	}
	return widget.Box(theme, widget.Pane{
		Title: widget.Dotted(widget.Cut(name, room()), widget.Dotted(facts...)),
		Note:  themes.Line(cmp.Or(s.ShortID, r.ID)),
		Lines: widget.Indent("  ", turns(theme, r, width-5)),
	}, width)
}

func turns(theme *themes.Theme, r sessions.Recap, width int) []string {
	var lines []string
	switch {
	case r.Earlier > 0:
		lines = muted(theme, "… "+textfmt.Count(r.Earlier, "earlier message", "earlier messages"), width)
	case len(r.Turns) == 0:
		lines = muted(theme, "No messages to show.", width)
	}
	textWidth := 0
	if width > 0 {
		textWidth = max(width-labelWidth, 2)
	}
	for i, turn := range r.Turns {
		label := theme.Accent.Bold(true).Render("◆ Agent")
		switch {
		case turn.Automatic:
			label = theme.Muted.Render("○ Auto")
		case turn.Role == sessions.User:
			label = theme.Success.Bold(true).Render("● You")
		}
		if turn.Role == sessions.User && i > 0 && r.Turns[i-1].Role != sessions.User {
			lines = append(lines, "")
		}
		for _, line := range turnText(theme, turn, textWidth) {
			lines = append(lines, strings.TrimRight(widget.Fit(label, labelWidth)+line, " "))
			label = ""
		}
	}
	return lines
}

// turnText draws the text of a turn. Only the last reply is not muted, since the user will answer it.
func turnText(theme *themes.Theme, turn sessions.Turn, width int) []string {
	switch {
	case turn.Kind == sessions.Notice, turn.Kind == sessions.Attachment:
		first, _, _ := strings.Cut(turn.Text, "\n")
		return muted(theme, fmt.Sprintf("[%s] %s", turn.Kind, widget.Cut(themes.Line(first), 60)), width)
	case turn.Kind != "":
		return muted(theme, fmt.Sprintf("[%s] %s", turn.Kind, turn.Words), width)
	case !turn.Full || width == 0:
		return muted(theme, turn.Text, width)
	}
	note := callsNote().FindString(turn.Text)
	var lines []string
	if reply := strings.TrimSpace(strings.TrimSuffix(turn.Text, note)); reply != "" {
		lines = widget.Renderer{Theme: theme, Width: width}.Markdown(reply)
	}
	if note != "" {
		lines = append(lines, muted(theme, note, width)...)
	}
	return lines
}

func muted(theme *themes.Theme, text string, width int) []string {
	if text = strings.TrimSpace(text); width == 0 {
		return strings.Split(themes.Plain(text), "\n")
	}
	return widget.Renderer{Theme: theme, Width: width}.Styled(text, theme.Muted)
}
