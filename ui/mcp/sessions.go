package mcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/sessions"
)

const aboutSessionSearch = `Search and read past conversations, and get their real messages. Use it whenever the user refers to earlier work ("as we did before", "where did we leave it?"), or when you suspect that something was settled already, before you ask them or guess.

- query: find conversations, each with its opening, the messages around the best hit, and its ending. Titles come first. If no message has every word, the search widens and says relaxed. OR, NOT, "a phrase" and prefix* work.
- session_id and around_message_id: scroll. To move on, anchor on the first or last id that you got.
- session_id alone: read a conversation, or both ends of a long one.
- no arguments: list the latest conversations.`

func (s *server) sessionSearchTool() tool {
	return tool{
		name: "session_search", description: aboutSessionSearch,
		arguments: object{
			"query":             argument("string", "Words to find, or a conversation's title."),
			"limit":             argument("integer", "How many conversations: 3 by default, at most 10."),
			"sort":              choice("Order by time instead of relevance.", "newest", "oldest"),
			"role_filter":       argument("string", `Whose messages to search: "user,assistant" by default; add "tool" for tool output.`),
			"session_id":        argument("string", "The conversation to read or scroll."),
			"around_message_id": argument("integer", "The message to scroll to."),
			"window":            argument("integer", "Messages on each side of it: 5 by default, at most 20."),
			"offset":            argument("integer", "With around_message_id: get only that message, from this character on."),
		},
		truncationHint: "For the whole of a message, pass its session_id, its id as around_message_id, and offset 0.",
		run:            withArgs(s.sessionSearch),
	}
}

type searchCall struct {
	Query, Sort, Profile string
	Roles                string  `json:"role_filter"`
	SessionID            string  `json:"session_id"`
	Around               flexInt `json:"around_message_id"`
	Limit, Window        flexInt
	Offset               *flexInt
}

func (s *server) sessionSearch(ctx context.Context, call searchCall) (reply object, err error) {
	if call.Profile != "" && call.Profile != s.home.Profile() {
		return nil, store.Errorf(store.Unsupported, "this server has only the conversations of the profile %q", s.home.Profile()).
			Hintf("leave out profile")
	}
	t := sessionEncoder{s.masker()}
	call.SessionID, call.Query = strings.TrimSpace(call.SessionID), strings.TrimSpace(call.Query)
	switch {
	case call.SessionID != "" && call.Around != 0:
		reply, err = s.scroll(ctx, call, t)
	case call.SessionID != "":
		reply, err = s.read(ctx, call.SessionID, t)
	case call.Query == "":
		reply, err = s.browse(ctx, call.Limit.clamp(3, 10), t)
	default:
		reply, err = s.discover(ctx, call, t)
	}
	if store.Is(err, store.NotFound) {
		reply = object{"hint": "Take the ids from one result of a query, or call with no arguments for the latest conversations."}
	}
	return reply, err
}

func (s *server) scroll(ctx context.Context, call searchCall, t sessionEncoder) (object, error) {
	anchor, window := int64(call.Around), call.Window.clamp(5, 20)
	if call.Offset != nil {
		window = 0
	}
	around, err := s.db.Around(ctx, call.SessionID, anchor, window)
	if err != nil {
		return nil, err
	}
	messages := t.messages(around.Messages, anchor)
	if call.Offset != nil {
		putPage(messages[0], t.Mask(around.Messages[0].Text), *call.Offset)
	}
	return object{
		"mode": "scroll", "session_id": around.Session.ID, "session_meta": t.meta(around.Session),
		"around_message_id": anchor, "window": window, "messages": messages,
		"messages_before": around.Before, "messages_after": around.After,
	}, nil
}

func (s *server) read(ctx context.Context, ref string, t sessionEncoder) (object, error) {
	const head, tail = 20, 10
	ends, total, err := s.db.HeadAndTail(ctx, ref, head, tail)
	if err != nil {
		return nil, err
	}
	reply := object{
		"mode": "read", "session_id": ends.Session.ID, "session_meta": t.meta(ends.Session),
		"message_count": total, "truncated": total > head+tail, "messages": t.messages(ends.Messages, 0),
	}
	if total > head+tail {
		reply["message"] = fmt.Sprintf("These are the first %d and the last %d of %d messages. ", head, tail, total) +
			"For those between, scroll with around_message_id."
	}
	return reply, nil
}

func (s *server) browse(ctx context.Context, limit int, t sessionEncoder) (object, error) {
	const spare = 50 // for the subagents that are passed over
	page, err := s.db.List(ctx, sessions.Filter{Order: sessions.ByActivity, Limit: limit + spare})
	if err != nil {
		return nil, err
	}
	listed := slices.DeleteFunc(page.Sessions, func(c sessions.Session) bool { return c.Source == "subagent" })
	results := []object{}
	for _, c := range listed[:min(limit, len(listed))] {
		results = append(results, object{
			"session_id": c.ID, "title": nullable(t.MaskExcerpt(c.Title)), "source": c.Source, "started_at": unixSeconds(c.StartedAt),
			"last_active": unixSeconds(c.LastActive), "message_count": c.MessageCount, "preview": t.MaskExcerpt(c.Preview),
			"agent": c.Agent, "project": nullable(t.MaskExcerpt(c.Cwd)), "open": c.Open,
		})
	}
	const message = "Read one by its session_id, or search with query."
	return object{"mode": "browse", "results": results, "count": len(results), "message": message, "warnings": s.db.Warnings()}, nil
}

func (s *server) discover(ctx context.Context, call searchCall, t sessionEncoder) (object, error) {
	found, outcome, err := s.db.Recall(ctx, sessions.Recall{
		Text: call.Query, Sort: strings.ToLower(strings.TrimSpace(call.Sort)), Limit: call.Limit.clamp(3, 10),
		Roles: strings.Fields(strings.ReplaceAll(strings.ToLower(call.Roles), ",", " ")),
	})
	if err != nil {
		return nil, err
	}
	results := make([]object, len(found))
	for i, r := range found {
		result := t.meta(r.Root)
		maps.Copy(result, object{
			"session_id": r.Session.ID, "matched_role": r.Hit.Role, "match_message_id": r.Hit.MessageID,
			"snippet":       markMatches(t.MaskExcerpt(r.Hit.Snippet), r.Highlight),
			"bookend_start": t.messages(r.Opening, 0), "bookend_end": t.messages(r.Closing, 0),
			"messages": t.messages(r.Messages, r.Hit.MessageID), "messages_before": r.Before, "messages_after": r.After,
		})
		if r.ByTitle {
			result["matched_role"] = "session_title"
			result["snippet"] = "Session title matched: " + t.MaskExcerpt(cmp.Or(r.Hit.Title, r.Root.Title, r.Session.Title))
		}
		if r.Root.ID != r.Session.ID {
			result["parent_session_id"] = r.Root.ID
		}
		results[i] = result
	}
	reply := object{"mode": "discover", "query": call.Query, "results": results, "count": len(results), "warnings": outcome.Warnings}
	if outcome.Relaxed {
		reply["relaxed"] = true
	}
	if len(results) == 0 {
		reply["message"] = "No conversation matches. Try other words, or add \"tool\" to role_filter."
	} else {
		reply["sessions_searched"] = len(results)
	}
	return reply, nil
}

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
		var calls []object
		for _, c := range m.ToolCalls {
			calls = append(calls, object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": t.Mask(c.Arguments)}})
		}
		if calls != nil {
			o["tool_calls"] = calls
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
