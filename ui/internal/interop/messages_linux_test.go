package interop

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// messagesModel is a Messages server that answers from a script, and records the text that it is sent.
type messagesModel struct{ script }

// say queues a text.
func (m *messagesModel) say(text string) { m.queue(object{"type": "text", "text": text}) }

// call queues a call of a tool.
func (m *messagesModel) call(tool string, input object) {
	m.queue(object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": tool, "input": input})
}

type messagesRequest struct {
	Model            string
	Stream           bool
	Tools            []any
	System, Messages any
}

// textsIn returns the texts of a string, a message, a block, or a list of those.
func textsIn(v any) (texts []string) {
	switch v := v.(type) {
	case string:
		return []string{v}
	case object:
		return append(textsIn(v["text"]), textsIn(v["content"])...)
	case []any:
		for _, item := range v {
			texts = append(texts, textsIn(item)...)
		}
	}
	return texts
}

func (m *messagesModel) answer(r messagesRequest) object {
	sent := strings.Join(textsIn([]any{r.System, r.Messages}), "\n\n")
	return m.next(len(r.Tools) > 0, sent, object{"type": "text", "text": "Aside " + rand.Text()})
}

func (m *messagesModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req messagesRequest
	if r.URL.Path != "/v1/messages" || json.NewDecoder(r.Body).Decode(&req) != nil {
		http.NotFound(w, r)
		return
	}
	encode := func(v any) string {
		data, _ := json.Marshal(v) // plain maps always encode
		return string(data)
	}
	block, stop := m.answer(req), "end_turn"
	start, delta := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": block["text"]}
	if block["type"] == "tool_use" {
		stop, start = "tool_use", object{"type": "tool_use", "id": block["id"], "name": block["name"], "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": encode(block["input"])}
	}
	usage := object{"input_tokens": 100, "output_tokens": 10}
	message := object{
		"id":      "msg_" + rand.Text(),
		"type":    "message",
		"role":    "assistant",
		"model":   req.Model,
		"content": []any{},
		"usage":   usage,
	}
	if !req.Stream {
		message["content"], message["stop_reason"] = []any{block}, stop
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, encode(message))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []object{
		{"type": "message_start", "message": message},
		{"type": "content_block_start", "index": 0, "content_block": start},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	} {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
	}
}
