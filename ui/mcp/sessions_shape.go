package mcp

import (
	"strings"

	"cairn/store/sessions"
)

// transcriber gives stored conversations the shapes of Hermes's tool, without their secrets.
type transcriber struct{ masker }

func (t transcriber) meta(s sessions.Session) object {
	when := "unknown"
	if !s.StartedAt.IsZero() {
		when = s.StartedAt.Local().Format("January 02, 2006 at 03:04 PM")
	}
	return object{"when": when, "source": s.Source, "model": nullable(s.Model), "title": nullable(t.MaskExcerpt(s.Title))}
}

func (t transcriber) messages(messages []sessions.Message, anchor int64) []object {
	shaped := make([]object, len(messages))
	for i, m := range messages {
		o := object{"id": m.ID, "role": m.Role, "content": t.Mask(m.Text), "timestamp": seconds(m.Time)}
		if m.ToolName != "" {
			o["tool_name"] = m.ToolName
		}
		if m.ToolCallID != "" {
			o["tool_call_id"] = m.ToolCallID
		}
		if len(m.ToolCalls) > 0 {
			o["tool_calls"] = t.calls(m.ToolCalls)
		}
		if m.ID == anchor {
			o["anchor"] = true
		}
		if m.Undone {
			o["undone"] = true
		}
		shaped[i] = o
	}
	return shaped
}

func (t transcriber) calls(calls []sessions.ToolCall) []object {
	shaped := make([]object, len(calls))
	for i, c := range calls {
		shaped[i] = object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": t.Mask(c.Arguments)}}
	}
	return shaped
}

// marked puts Hermes's marks around what a search looked for.
func marked(text string, matcher sessions.Matcher) string {
	var b strings.Builder
	done := 0
	for _, r := range matcher.Ranges(text) {
		b.WriteString(text[done:r[0]] + ">>>" + text[r[0]:r[1]] + "<<<")
		done = r[1]
	}
	return b.String() + text[done:]
}

// seconds gives a time as Hermes stores it, or nil if it is unknown.
func seconds(t sessions.Time) any {
	if t.IsZero() {
		return nil
	}
	return float64(t.UnixMicro()) / 1e6
}
