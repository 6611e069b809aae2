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
	result              *fold // of a tool call; while both are folded, they share a line
}

func counted(label, text string) fold {
	return fold{label: label, detail: textfmt.Count(strings.Count(text, "\n")+1, "line", "lines"), text: text}
}

func resultFold(m sessions.Message, tool string) fold {
	f := counted(strings.TrimSpace(cmp.Or(m.ToolName, tool)+" result"), formatJSON(m.Text))
	f.detail = widget.Dotted(either(m.Failed, "failed", ""), f.detail)
	return f
}

// callFolds returns the tool calls of a step, each with its result, and then the results that answer none of them.
func callFolds(s step) (folds []fold) {
	results := slices.Clone(s.results)
	for _, call := range s.message.ToolCalls {
		f := fold{label: cmp.Or(call.Name, "tool"), detail: summarizeCall(call, s.project), text: formatJSON(call.Arguments)}
		answers := func(m sessions.Message) bool {
			return m.ToolCallID == call.ID || (m.ToolCallID == "" || call.ID == "") && cmp.Or(m.ToolName, call.Name) == call.Name
		}
		if at := slices.IndexFunc(results, answers); at >= 0 {
			f.result = new(resultFold(results[at], call.Name))
			results = slices.Delete(results, at, at+1)
		}
		folds = append(folds, f)
	}
	for _, m := range results {
		folds = append(folds, resultFold(m, ""))
	}
	return folds
}

// parts splits a step into its main text, which is always shown, and the folds before and after it.
func parts(s step) (before []fold, prose string, after []fold) {
	m := s.message
	if reasoning := strings.TrimSpace(m.Reasoning); reasoning != "" {
		before = append(before, counted("reasoning", reasoning))
	}
	switch text := strings.TrimSpace(m.Text); {
	case m.Role == sessions.Tool:
		after = append(after, resultFold(m, ""))
	case m.IsEvent():
		prose = text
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
	return before, prose, append(after, callFolds(s)...)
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

func drawBody(r widget.Renderer, s step, how folding, raw bool) body {
	if raw {
		return body{lines: r.Text(s.rawText())}
	}
	before, prose, after := parts(s)
	b := body{folds: len(before)+len(after) > 0}
	matches := func(text string) bool { return r.Match != nil && len(r.Match(text)) > 0 }
	if how == unfoldMatches && matches(prose) {
		how = folded
	}
	isOpen := func(f fold) bool {
		return how == unfolded || how == unfoldMatches && (matches(f.label) || matches(f.text))
	}
	var add func(folds ...fold)
	add = func(folds ...fold) {
		for _, f := range folds {
			if result := f.result; result != nil && (isOpen(f) || isOpen(*result)) {
				f.result = nil
				add(f, *result)
				continue
			}
			open := isOpen(f)
			b.lines, b.opened = append(b.lines, f.draw(r, open)...), b.opened || open
		}
	}
	add(before...)
	b.lines = append(b.lines, drawMarkdown(r, prose)...)
	add(after...)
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
		text := themes.Line(widget.Dotted(f.label, strings.TrimSpace(f.detail)))
		if f.result != nil { // the arguments give way to the size of the result
			text = widget.Dotted(widget.Cut(text, max(r.Width-widget.Width(" · "+f.result.detail), 1)), f.result.detail)
		}
		return []string{theme.Accent.Render("▸ ") + line(text, theme.Muted)}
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
	case m.IsCommandOutput():
		return "○", "Your command"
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
	heading := style.Bold(true).Render(sign + " " + name)
	if room := width - widget.Width(heading+detail) - 3; m.Verbatim && m.Kind != "" && room > 0 { // it divides the conversation
		heading += " " + theme.Border.Render(strings.Repeat("─", room))
	}
	return widget.Spread(heading, detail, width)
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
