package mcp

import "cairn/store/sessions"

// sessionEncoder converts stored conversations to the JSON of Hermes's tool, with secrets masked.
type sessionEncoder struct{ masker }

func (t sessionEncoder) meta(s sessions.Session) object {
	when := "unknown"
	if !s.StartedAt.IsZero() {
		when = s.StartedAt.Local().Format("January 02, 2006 at 03:04 PM")
	}
	return object{"when": when, "source": s.Source, "model": nullable(s.Model), "title": nullable(t.MaskExcerpt(s.Title))}
}

func (t sessionEncoder) messages(messages []sessions.Message, anchor int64) []object {
	encoded := make([]object, len(messages))
	for i, m := range messages {
		o := object{"id": m.ID, "role": m.Role, "content": t.Mask(m.Text), "timestamp": unixSeconds(m.Time)}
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
		encoded[i] = o
	}
	return encoded
}

func (t sessionEncoder) calls(calls []sessions.ToolCall) []object {
	encoded := make([]object, len(calls))
	for i, c := range calls {
		encoded[i] = object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": t.Mask(c.Arguments)}}
	}
	return encoded
}

// markMatches puts Hermes's marks around what a search looked for.
func markMatches(text string, matcher sessions.Matcher) string {
	return matcher.Mark(text, func(match string) string { return ">>>" + match + "<<<" })
}

// unixSeconds gives a time as Hermes stores it, or nil if it is unknown.
func unixSeconds(t sessions.Time) any {
	if t.IsZero() {
		return nil
	}
	return float64(t.UnixMicro()) / 1e6
}
