package record_test

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"cairn/store"
	"cairn/store/record"
	"cairn/store/sessions"
)

func read(t *testing.T, input string) []sessions.Message {
	t.Helper()
	messages, err := record.Read(strings.NewReader(input))
	check(t, err)
	return messages
}

func TestInputReadsTheSameHoweverItWasSaved(t *testing.T) {
	const a, b = `{"role": "user", "content": "é\r\n🚀"}`, `{"role": "assistant", "content": "ok"}`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(a + "\r\n" + b)
	check(t, err)
	want := []sessions.Message{{Role: "user", Text: "é\r\n🚀"}, {Role: "assistant", Text: "ok"}}
	for _, input := range []string{
		a + "\n" + b, "\ufeff" + a + "\r\n\r\n \r\n\ufeff" + b + "\r\n", wide, "[" + a + ",\n" + b + "]",
		strings.ReplaceAll(a+b, `", "`, "\",\n  \""),
	} {
		equal(t, input, read(t, input), want)
	}
}

func TestEachSpellingOfAMessageIsUnderstood(t *testing.T) {
	at := sessions.Time{Time: time.Date(2025, 3, 5, 0, 0, 0, 5e8, time.UTC)}
	call := sessions.ToolCall{ID: "c", Name: "ls", Arguments: `{"a":1}`}
	flat := call
	flat.Flat = true
	used := sessions.Usage{InputTokens: 4, OutputTokens: 2, CacheReadTokens: 6}
	for fields, want := range map[string]sessions.Message{
		`"content": [{"type": "text", "text": "see"}, {"type": "image_url", "image_url": {"url": "data:"}}]`:                   {Text: "see [image]"},
		`"content": [{"type": "thinking", "thinking": "hm"}, {"type": "tool_use", "id": "c", "name": "ls", "input": {"a":1}}]`: {Reasoning: "hm", ToolCalls: []sessions.ToolCall{call}},
		`"content": null, "tool_calls": [{"id": "c", "function": {"name": "ls", "arguments": "{\"a\":1}"}}]`:                   {ToolCalls: []sessions.ToolCall{call}},
		`"tool_calls": [{"id": "c", "name": "ls", "arguments": {"a":1}}]`:                                                      {ToolCalls: []sessions.ToolCall{flat}},
		`"text": "", "timestamp": 1741132800.5`:                                                                                {Time: at},
		`"text": "", "timestamp": 1741132800500`:                                                                               {Time: at},
		`"text": "", "timestamp": "2025-03-05T01:00:00.5+01:00"`:                                                               {Time: at},
		`"text": "", "input_tokens": 4, "output_tokens": "2", "cache_read_tokens": 6, "usage": null`:                           {Usage: used},
		`"text": "", "usage": {"input_tokens": 4, "output_tokens": 2, "cache_read_input_tokens": 6}`:                           {Usage: used},
		`"text": "", "usage": {"input_tokens": 10, "output_tokens": 2, "input_tokens_details": {"cached_tokens": 6}}`:          {Usage: used},
	} {
		want.Role = sessions.Assistant
		equal(t, fields, read(t, `{"role": "Assistant", `+fields+"}"), []sessions.Message{want})
	}
}

func TestAToolsResultIsKeptWhole(t *testing.T) {
	for _, data := range []string{`{"content": "x", "exit": 1}`, `[{"type": "file", "name": "a"}]`, `["a", "b"]`, "[]", "3"} {
		equal(
			t,
			data,
			read(t, `{"role": "tool", "name": "ls", "content": `+data+"}"),
			[]sessions.Message{{Role: "tool", ToolName: "ls", Text: data}},
		)
	}
	equal(t, "inside a user's turn", read(t, `{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "out"}]}`),
		[]sessions.Message{{Role: "tool", ToolCallID: "c", Text: "out"}})
}

func TestABadMessageIsNamedByItsLine(t *testing.T) {
	const good = `{"role": "user", "content": "hi"}`
	for bad, want := range map[string]string{
		`{"role": "user", "content": "cut`:                  "not valid JSON",
		`{"role": "user",`:                                  "not valid JSON",
		`"hello"`:                                           "JSON object",
		`{"content": "x"}`:                                  `no "role"`,
		`{"role": "user", "contents": ""}`:                  `no "content"`,
		`{"role": "narrator", "text": ""}`:                  "narrator",
		`{"role": 1}`:                                       `"role"`,
		`{"role": "user", "text": "", "timestamp": "soon"}`: "soon",
		`{"role": "user", "text": "", "tool_calls": [{"id": "c"}]}`:   "tool_calls",
		`{"role": "user", "text": "", "usage": {"input_tokens": -1}}`: "usage.input_tokens",
	} {
		for _, input := range []string{good + "\r\n\r\n" + bad + "\r\n" + good, "[\n" + good + ",\n" + bad + ",\n" + good + "]"} {
			_, err := record.Read(strings.NewReader(input))
			refused(t, err, store.BadArguments)
			if err != nil && (!strings.HasPrefix(err.Error(), "line 3: ") || !strings.Contains(err.Error(), want)) {
				t.Errorf("%s: got %q; want line 3 and %q", input, err, want)
			}
		}
	}
	_, err := record.Read(strings.NewReader("[" + good))
	refused(t, err, store.BadArguments)
	_, err = record.Read(strings.NewReader(strings.Repeat(" ", 32<<20+1)))
	refused(t, err, store.TooLong)
}
