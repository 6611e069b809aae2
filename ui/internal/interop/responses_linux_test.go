package interop

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// responsesModel is a Responses server that answers from a script, and records the text that it is sent.
type responsesModel struct{ script }

// run queues JavaScript for Codex's exec tool.
func (m *responsesModel) run(code string) {
	m.queue(object{"type": "custom_tool_call", "call_id": "call_" + rand.Text(), "name": "exec", "input": code})
}

// say queues a text.
func (m *responsesModel) say(text string) { m.queue(answer(text)) }

func answer(text string) object {
	return object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": text}}}
}

func (m *responsesModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input any }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.NotFound(w, r)
		return
	}
	sent := strings.Join(textsIn(request.Input), "")
	isTurn := strings.Contains(sent, "MEMORY_SUMMARY BEGINS") // a request for a title or for memories has no summary
	item := m.next(isTurn, sent, answer("Nothing to add."))
	item["id"] = "item_" + rand.Text()
	response := object{"id": "resp_" + rand.Text(), "usage": object{"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []object{
		{"type": "response.created", "response": response},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": response},
	} {
		data, _ := json.Marshal(event) // it holds only strings and numbers
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], data)
	}
}
