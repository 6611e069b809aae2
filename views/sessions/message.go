package sessions

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"

	"cairn/store/sessions"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// maxMarkdown is the longest text, in bytes, that can be styled without a visible wait.
const maxMarkdown = 48 << 10

// kindLabels name the kinds of generated text.
var kindLabels = map[sessions.Kind]string{
	sessions.Summary:    "summary of earlier turns",
	sessions.Review:     "the agent's own review",
	sessions.Skill:      "skill instructions",
	sessions.Schedule:   "scheduled job preamble",
	sessions.Recalled:   "memory context",
	sessions.Hidden:     "meant for the model alone",
	sessions.Notice:     "the agent's notice",
	sessions.Attachment: "attachment",
}

// fold is a part of a message that is shown as one line until it is asked for.
type fold struct {
	label, detail, text string
}

// parts splits a message into its main text, which is always shown, and the folds before and after it.
func parts(m sessions.Message) (before []fold, prose string, after []fold) {
	counted := func(label, text string) fold {
		return fold{label, textfmt.Count(strings.Count(text, "\n")+1, "line", "lines"), text}
	}
	if reasoning := strings.TrimSpace(m.Reasoning); reasoning != "" {
		before = append(before, counted("reasoning", reasoning))
	}
	switch text := strings.TrimSpace(m.Text); {
	case m.Role == sessions.Tool:
		after = append(after, counted(strings.TrimSpace(m.ToolName+" result"), formatJSON(m.Text)))
	case m.Role == sessions.System && m.Kind == "":
		before = append(before, counted("system message", text))
	default:
		if prose = strings.TrimSpace(m.Words()); prose != text {
			added := either(m.MemoryContext() != "", kindLabels[sessions.Recalled], "with added context")
			if m.Role == sessions.Assistant && m.MemoryContext() == "" {
				added = "with reasoning"
			}
			f := counted(cmp.Or(kindLabels[m.Kind], added), text)
			if m.Kind == sessions.Notice || m.Kind == sessions.Attachment {
				f.detail, _, _ = strings.Cut(text, "\n")
			}
			before = append(before, f)
		}
	}
	for _, call := range m.ToolCalls {
		after = append(after, fold{cmp.Or(call.Name, "tool"), summarizeArguments(call.Arguments), formatJSON(call.Arguments)})
	}
	return before, prose, after
}

// rawText returns a message as it is in the store, for the raw view and the clipboard.
func rawText(m sessions.Message) string {
	texts := []string{m.Text}
	for _, call := range m.ToolCalls {
		texts = append(texts, call.Name+" "+call.Arguments)
	}
	return strings.Trim(strings.Join(texts, "\n"), "\n")
}

// folding says whether a message's folds are shown.
type folding int

const (
	folded folding = iota
	unfolded
	unfoldMatches // only those that hold a match
)

// body is a drawn message, without its heading.
type body struct {
	lines  []string
	folds  bool // it has parts that fold
	opened bool // and one of them is shown
}

func drawBody(r widget.Renderer, m sessions.Message, how folding, raw bool) body {
	if raw {
		return body{lines: r.Text(rawText(m))}
	}
	before, prose, after := parts(m)
	b := body{folds: len(before)+len(after) > 0}
	matches := func(text string) bool { return r.Match != nil && len(r.Match(text)) > 0 }
	if how == unfoldMatches && matches(prose) {
		how = folded
	}
	add := func(folds []fold) {
		for _, f := range folds {
			open := how == unfolded || how == unfoldMatches && (matches(f.label) || matches(f.text))
			b.lines, b.opened = append(b.lines, f.draw(r, open)...), b.opened || open
		}
	}
	add(before)
	b.lines = append(b.lines, drawMarkdown(r, prose)...)
	add(after)
	if len(b.lines) == 0 {
		b.lines = []string{r.Theme.Muted.Render("(empty)")}
	}
	return b
}

// drawMarkdown draws Markdown, or plain text if rendering would hide every match, such as one in a code fence's language.
func drawMarkdown(r widget.Renderer, text string) []string {
	switch {
	case text == "":
		return nil
	case len(text) > maxMarkdown:
		return r.Text(text)
	}
	lines := r.Markdown(text)
	if len(lines) == 0 {
		return r.Text(text)
	}
	if r.Match != nil && !slices.ContainsFunc(lines, r.Marked) && len(r.Match(text)) > 0 {
		if plain := r.Text(text); slices.ContainsFunc(plain, r.Marked) {
			return plain
		}
	}
	return lines
}

func (f fold) draw(r widget.Renderer, open bool) []string {
	theme := r.Theme
	r.Width -= 2
	line := func(text string, style lipgloss.Style) string {
		return r.Styled(widget.Cut(themes.Line(text), r.Width), style)[0]
	}
	if !open {
		return []string{theme.Accent.Render("▸ ") + line(widget.Dotted(f.label, strings.TrimSpace(f.detail)), theme.Muted)}
	}
	head := theme.Accent.Render("▾ ") + line(f.label, theme.Accent)
	return append([]string{head}, widget.Indent(theme.Border.Render("│")+" ", r.Text(f.text))...)
}

// speaker returns the symbol and name in a message's heading. Tool results count as the agent's.
func speaker(m sessions.Message) (sign, name string) {
	switch {
	case m.FromPerson():
		return "●", "You"
	case m.Kind == sessions.Summary && m.Words() == "":
		return "≡", "Summary"
	case m.Kind == sessions.Notice:
		return "○", "System"
	case m.Role == sessions.Assistant, m.Role == sessions.Tool:
		return "◆", "Agent"
	case m.Kind == sessions.Schedule:
		return "○", "Schedule"
	case m.Role == sessions.System, m.Kind != "":
		return "○", "System"
	default:
		return "○", cmp.Or(themes.Line(m.Role), "Unknown")
	}
}

// continues reports whether m is a further step in the agent's turn, and so needs no heading.
func continues(previous, m sessions.Message) bool {
	_, before := speaker(previous)
	_, now := speaker(m)
	return before == now && (m.Role == sessions.Tool || previous.Role == sessions.Tool && strings.TrimSpace(m.Text) == "")
}

func drawHeading(theme *themes.Theme, m sessions.Message, now time.Time, width int) string {
	sign, name := speaker(m)
	style := theme.Warning
	switch name {
	case "You":
		style = theme.Success
	case "Agent":
		style = theme.Accent
	}
	detail := theme.Muted.Render(widget.Dotted(either(m.Undone, "undone", ""), formatTime(m.Time.Time, now)))
	return widget.Spread(style.Bold(true).Render(sign+" "+name), detail, width)
}

// formatTime writes a time in now's zone, with as much of its date as differs from now's.
func formatTime(t, now time.Time) string {
	switch t = t.In(now.Location()); {
	case t.IsZero():
		return ""
	case t.Year() != now.Year():
		return t.Format("2 Jan 2006 15:04")
	case t.YearDay() != now.YearDay():
		return t.Format("2 Jan 15:04")
	default:
		return t.Format("15:04")
	}
}
