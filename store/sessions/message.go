package sessions

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sys/plainjson"
)

// The roles of messages. A store may hold others.
const (
	User      = "user"
	Assistant = "assistant"
	Tool      = "tool"
	System    = "system"
)

var roles = []string{User, Assistant, Tool, System}

// Message is one turn of a conversation. Its text is valid UTF-8 but otherwise as stored, and may
// hold control characters.
type Message struct {
	ID         int64      `json:"id"`
	SessionID  string     `json:"session_id"`
	Role       string     `json:"role"`
	Text       string     `json:"text"` // with "[image]" in place of a picture
	Time       Time       `json:"time"`
	ToolName   string     `json:"tool_name"` // of the tool whose result this is; null in JSON when empty
	ToolCallID string     `json:"tool_call_id,omitempty"`
	ToolCalls  []ToolCall `json:"tool_calls"`
	Reasoning  string     `json:"reasoning,omitempty"`
	Kind       Kind       `json:"kind,omitempty"`
	Compacted  bool       `json:"compacted,omitempty"` // the agent now has only a summary of it
	Undone     bool       `json:"undone,omitempty"`    // the user undid it
	Failed     bool       `json:"failed,omitempty"`    // it is the result of a call that is known to have failed

	// Typed is the person's own text, where the agent stored that beside a message that it had altered.
	Typed string `json:"-"`
	// Verbatim is set if the agent's own additions are already gone, so that Text is all one speaker's, whatever it looks like.
	Verbatim bool `json:"-"`
	// Repeats is set on a summary that was merged into a copy of an earlier message, whose words are not said again.
	Repeats bool `json:"-"`

	// Usage is added to the session's totals by [DB.Append]. It is not stored with the message.
	Usage Usage `json:"usage,omitzero"`
	// Reply is stored by [DB.Append], and is not read back.
	Reply Reply `json:"-"`
}

// Reply is what a model's provider says about a message, beside its [Usage]. Every field is optional.
type Reply struct {
	Model        string // becomes the session's, if that has none
	FinishReason string
	Tokens       int // the length of this one message
}

// MarshalJSON writes a missing tool name as null, and no tool calls as an empty list.
func (m Message) MarshalJSON() ([]byte, error) {
	type fields Message
	if m.ToolCalls == nil {
		m.ToolCalls = []ToolCall{}
	}
	return plainjson.Marshal(struct {
		fields
		ToolName db.Text `json:"tool_name"`
	}{fields(m), db.Text(m.ToolName)})
}

// ToolCall is the agent's request to run a tool.
type ToolCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"` // JSON text, as the model wrote it

	// Flat is set on a call that was stored without the "function" wrapper.
	Flat bool `json:"-"`
}

// Usage is what one call to a model consumed.
type Usage struct {
	InputTokens      int     `json:"input_tokens"`
	OutputTokens     int     `json:"output_tokens"`
	CacheReadTokens  int     `json:"cache_read_tokens"`
	CacheWriteTokens int     `json:"cache_write_tokens"`
	ReasoningTokens  int     `json:"reasoning_tokens"`
	CostUSD          float64 `json:"cost_usd"` // an estimate; 0 if unknown
}

// decodeContent returns the text of a content column. Parts that do not parse are kept as they are.
func decodeContent(content string) string {
	encoded, ok := strings.CutPrefix(content, conv.PartsPrefix)
	if !ok {
		return content
	}
	var value any
	if json.Unmarshal([]byte(encoded), &value) != nil {
		return encoded
	}
	if object, ok := value.(map[string]any); ok && object["type"] == nil && flatten(object) == "" {
		return encoded // a tool's own JSON
	}
	return flatten(value)
}

// flatten joins the text of parts with spaces, and names those that are not text.
func flatten(part any) string {
	switch part := part.(type) {
	case string:
		return part
	case []any:
		return strings.Join(slices.DeleteFunc(conv.Map(part, flatten), func(s string) bool { return s == "" }), " ")
	case map[string]any:
		if s := cmp.Or(flatten(part["text"]), flatten(part["content"])); s != "" {
			return s
		}
		kind, _ := part["type"].(string)
		kind = strings.TrimSuffix(strings.TrimPrefix(kind, "input_"), "_url")
		if kind != "" && !strings.HasSuffix(kind, "text") {
			return "[" + kind + "]"
		}
	}
	return ""
}

// DecodeToolCalls reads a tool_calls column in either of its shapes, leaving out what is not a call.
func DecodeToolCalls(column string) []ToolCall {
	var list []json.RawMessage
	if column == "" || json.Unmarshal([]byte(column), &list) != nil {
		return nil
	}
	type function struct{ Name, Arguments jsonText }
	var calls []ToolCall
	for _, item := range list {
		var c struct {
			function
			ID       jsonText
			CallID   jsonText `json:"call_id"`
			Function *function
		}
		if json.Unmarshal(item, &c) != nil || string(item) == "null" {
			continue
		}
		f := cmp.Or(c.Function, &c.function)
		calls = append(calls, ToolCall{
			ID: string(cmp.Or(c.ID, c.CallID)), Name: string(f.Name), Arguments: string(f.Arguments), Flat: c.Function == nil,
		})
	}
	return calls
}

// jsonText decodes a JSON string as its value, and anything else as its source.
type jsonText string

func (t *jsonText) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(t)) != nil {
		*t = jsonText(data)
	}
	return nil
}

// encodeToolCalls writes a tool_calls column as Hermes does, or returns "" for no calls.
func encodeToolCalls(calls []ToolCall) string {
	if len(calls) == 0 {
		return ""
	}
	items := conv.Map(calls, func(c ToolCall) string {
		return fmt.Sprintf(`{"id": %s, "type": "function", "function": {"name": %s, "arguments": %s}}`,
			conv.QuoteASCII(c.ID), conv.QuoteASCII(c.Name), conv.QuoteASCII(cmp.Or(c.Arguments, "{}")))
	})
	return "[" + strings.Join(items, ", ") + "]"
}
