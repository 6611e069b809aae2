package sessions

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"cairn/store/sessions/internal/conv"
)

// chatMessage is a message in the JSON formats of Hermes, the model providers and cairn.
type chatMessage struct {
	Role             string          `json:"role"`
	Content          json.RawMessage `json:"content"`
	Text             json.RawMessage `json:"text"`
	Timestamp        jsonText        `json:"timestamp"`
	Time             jsonText        `json:"time"`
	ToolCalls        json.RawMessage `json:"tool_calls"`
	ToolCallID       jsonText        `json:"tool_call_id"`
	ToolName         string          `json:"tool_name"`
	Name             string          `json:"name"`
	Reasoning        jsonText        `json:"reasoning"`
	ReasoningContent jsonText        `json:"reasoning_content"`
	Model            string          `json:"model"`
	FinishReason     string          `json:"finish_reason"`
	TokenCount       number          `json:"token_count"`
	Usage            *chatUsage      `json:"usage"`
}

// ParseMessage reads a JSON object of the form {role, content, …}; docs/commands.md gives its fields.
// It returns one message, or more if the content holds tool results, which are stored by themselves.
// The error says what is wrong, and leaves it to the caller to say where.
func ParseMessage(object []byte) ([]Message, error) {
	var c chatMessage
	var beside chatUsage
	if !bytes.HasPrefix(bytes.TrimSpace(object), []byte("{")) {
		return nil, errors.New("a message must be a JSON object")
	}
	if err := cmp.Or(json.Unmarshal(object, &c), json.Unmarshal(object, &beside)); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, fmt.Errorf("%q cannot be this %s", wrong.Field, wrong.Value)
		}
		return nil, err
	}
	m := Message{
		ToolName: c.ToolName, ToolCallID: string(c.ToolCallID), Reasoning: string(cmp.Or(c.Reasoning, c.ReasoningContent)),
		Usage: cmp.Or(c.Usage.canonical(), beside.canonical()),
		Reply: Reply{Model: c.Model, FinishReason: c.FinishReason, Tokens: int(c.TokenCount)},
	}
	var badRole, badTime, badCalls error
	m.Role, badRole = parseRole(c.Role)
	m.Time, badTime = parseTimestamp(string(cmp.Or(c.Timestamp, c.Time)))
	m.ToolCalls, badCalls = parseToolCalls(c.ToolCalls)
	if err := cmp.Or(badRole, badTime, badCalls); err != nil {
		return nil, err
	}
	if m.Role == Tool {
		m.ToolName = cmp.Or(m.ToolName, c.Name)
	}
	if c.Content == nil {
		c.Content = c.Text
	}
	if c.Content == nil && len(m.ToolCalls) == 0 && m.Reasoning == "" {
		return nil, errors.New(`the message has no "content"`)
	}
	return m.withContent(c.Content), nil
}

func parseRole(name string) (string, error) {
	switch role := strings.ToLower(strings.TrimSpace(name)); {
	case slices.Contains(roles, role):
		return role, nil
	case role == "developer":
		return System, nil
	case role == "function":
		return Tool, nil
	case role == "":
		return "", errors.New(`the message has no "role"`)
	default:
		return "", fmt.Errorf("the role %q is not user, assistant, tool or system", conv.Shorten(name, 40))
	}
}

// parseTimestamp reads a Unix time or a date and time, which is local if it has no zone.
func parseTimestamp(value string) (Time, error) {
	if value = strings.TrimSpace(value); value == "" {
		return Time{}, nil
	}
	if n, err := strconv.ParseFloat(value, 64); err == nil && n >= 0 && n < 1e20 {
		for n >= 1e11 { // as seconds it would be past the year 5000, so the unit is smaller
			n /= 1000
		}
		var t Time
		err := t.Scan(n)
		return t, err
	}
	written := strings.ToUpper(strings.Replace(value, " ", "T", 1))
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if t, err := time.ParseInLocation(layout, written, time.Local); err == nil {
			return Time{t.UTC()}, nil
		}
	}
	return Time{}, fmt.Errorf("the timestamp %q is neither Unix seconds nor an RFC 3339 time", conv.Shorten(value, 40))
}

// parseToolCalls is [DecodeToolCalls] for input: an item that is not a call is an error. The list may be inside a
// string, as it is in the store.
func parseToolCalls(value json.RawMessage) ([]ToolCall, error) {
	list := textOf(value)
	if list == "" {
		return nil, nil
	}
	var items []json.RawMessage
	calls := DecodeToolCalls(list)
	if json.Unmarshal([]byte(list), &items) != nil || len(calls) != len(items) ||
		slices.ContainsFunc(calls, func(c ToolCall) bool { return c.Name == "" }) {
		return nil, errors.New(`"tool_calls" must be a list of calls, each with a name`)
	}
	return calls, nil
}

// textOf returns the value of a JSON string, nothing for null, and the source of anything else.
func textOf(value json.RawMessage) string {
	var t jsonText
	_ = t.UnmarshalJSON(value) // it cannot fail
	return string(t)
}

// contentPart has the fields of a part of multimodal content that is a tool call, a tool result or reasoning.
type contentPart struct {
	Type      string          `json:"type"`
	ID        jsonText        `json:"id"`
	Name      jsonText        `json:"name"`
	Input     jsonText        `json:"input"`
	Thinking  jsonText        `json:"thinking"`
	ToolUseID jsonText        `json:"tool_use_id"`
	Content   json.RawMessage `json:"content"`
}

// withContent returns m with its content flattened to text, after any tool results that were in it.
// JSON that is not multimodal content, such as a tool's own, is kept as it was written.
func (m Message) withContent(content json.RawMessage) []Message {
	var items []json.RawMessage
	if bytes.HasPrefix(content, []byte("{")) {
		items = append(items, content)
	} else {
		_ = json.Unmarshal(content, &items) // what is not a list has no parts
	}
	if items == nil || !multimodal(items, m.Role) {
		m.Text = textOf(content)
		return []Message{m}
	}
	var results []Message
	var words []any
	for _, item := range items {
		var part contentPart
		_ = json.Unmarshal(item, &part) // a bare string has no type
		switch part.Type {
		case "tool_use":
			m.ToolCalls = append(m.ToolCalls, ToolCall{ID: string(part.ID), Name: string(part.Name), Arguments: string(part.Input)})
		case "tool_result":
			results = append(results, Message{Role: Tool, Time: m.Time, ToolCallID: string(part.ToolUseID)}.withContent(part.Content)...)
		case "thinking":
			m.Reasoning = strings.TrimSpace(m.Reasoning + "\n\n" + string(part.Thinking))
		default:
			words = append(words, decodeContent(conv.PartsPrefix+string(item)))
		}
	}
	if m.Text = flatten(words); len(results) > 0 && len(results) == len(items) {
		return results
	}
	return append(results, m)
}

// multimodal reports whether items are the parts of a message. A tool's data may look much like them,
// so only the commonest types count in its result.
func multimodal(items []json.RawMessage, role string) bool {
	return len(items) == 0 && role != Tool || slices.ContainsFunc(items, func(item json.RawMessage) bool {
		var part struct {
			Type string
			Text *string
		}
		if json.Unmarshal(item, &part) != nil {
			return role != Tool && bytes.HasPrefix(item, []byte(`"`))
		}
		if role != Tool {
			return part.Type != "" || part.Text != nil
		}
		return strings.HasSuffix(part.Type, "text") && part.Text != nil ||
			slices.Contains([]string{"image", "image_url", "input_image", "audio"}, part.Type)
	})
}

// chatUsage is the usage of a model call, with the field names of Hermes, OpenAI and Anthropic.
type chatUsage struct {
	Input         number `json:"input_tokens"`
	Prompt        number `json:"prompt_tokens"`
	Output        number `json:"output_tokens"`
	Completion    number `json:"completion_tokens"`
	CacheRead     number `json:"cache_read_tokens"`
	CacheReadIn   number `json:"cache_read_input_tokens"`
	CacheWrite    number `json:"cache_write_tokens"`
	CacheCreation number `json:"cache_creation_input_tokens"`
	Reasoning     number `json:"reasoning_tokens"`
	Cost          number `json:"cost"`
	CostUSD       number `json:"cost_usd"`
	EstimatedCost number `json:"estimated_cost_usd"`
	ActualCost    number `json:"actual_cost_usd"`

	InputDetails      usageDetails `json:"input_tokens_details"`
	PromptDetails     usageDetails `json:"prompt_tokens_details"`
	OutputDetails     usageDetails `json:"output_tokens_details"`
	CompletionDetails usageDetails `json:"completion_tokens_details"`
}

// usageDetails breaks one of OpenAI's totals down.
type usageDetails struct {
	Cached        number `json:"cached_tokens"`
	CacheWrite    number `json:"cache_write_tokens"`
	CacheCreation number `json:"cache_creation_tokens"`
	Reasoning     number `json:"reasoning_tokens"`
}

// canonical returns the figures as Hermes keeps them. Its input leaves out cached tokens, which
// OpenAI's totals include.
func (u *chatUsage) canonical() Usage {
	if u == nil {
		return Usage{}
	}
	in, out := cmp.Or(u.InputDetails, u.PromptDetails), cmp.Or(u.OutputDetails, u.CompletionDetails)
	read := cmp.Or(in.Cached, u.CacheRead, u.CacheReadIn)
	written := cmp.Or(in.CacheWrite, in.CacheCreation, u.CacheWrite, u.CacheCreation)
	input := cmp.Or(u.Input, u.Prompt)
	if u.Input == 0 || u.InputDetails != (usageDetails{}) {
		input = max(0, input-read-written)
	}
	return Usage{
		InputTokens: int(input), OutputTokens: int(cmp.Or(u.Output, u.Completion)),
		CacheReadTokens: int(read), CacheWriteTokens: int(written), ReasoningTokens: int(cmp.Or(u.Reasoning, out.Reasoning)),
		CostUSD: float64(cmp.Or(u.ActualCost, u.CostUSD, u.EstimatedCost, u.Cost)),
	}
}

// number is a count or a price in JSON: a number from 0 to 2^31-1, quoted or not.
type number float64

func (f *number) UnmarshalJSON(data []byte) error {
	const largest = 1<<31 - 1
	value := cmp.Or(textOf(data), "0")
	if n, err := strconv.ParseFloat(value, 64); err == nil && n >= 0 && n <= largest {
		*f = number(n)
		return nil
	}
	return &json.UnmarshalTypeError{Value: "value: " + conv.Shorten(string(data), 40), Type: reflect.TypeFor[number]()}
}
