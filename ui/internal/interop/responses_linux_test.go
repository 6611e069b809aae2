package interop

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
)

// responsesModel is a Responses server that answers from a script, and records the text that it is sent.
type responsesModel struct {
	mu     sync.Mutex
	script []object // the one item of each next reply
	last   string   // the texts of the latest scripted request
}

// run queues JavaScript for Codex's exec tool.
func (m *responsesModel) run(script string) {
	m.queue(object{"type": "custom_tool_call", "call_id": "call_" + rand.Text(), "name": "exec", "input": script})
}

// say queues a text.
func (m *responsesModel) say(text string) { m.queue(answer(text)) }

func answer(text string) object {
	return object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": text}}}
}

func (m *responsesModel) queue(item object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = append(m.script, item)
}

// wire returns the texts of the latest turn. The parts of a message have nothing between them.
func (m *responsesModel) wire() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.last
}

// next returns the reply to a request. One that Codex makes in the background, for a title or for its memories, takes none of the script.
func (m *responsesModel) next(sent string) object {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.script) == 0 || !strings.Contains(sent, "MEMORY_SUMMARY BEGINS") {
		return answer("Nothing to add.")
	}
	item := m.script[0]
	m.script, m.last = m.script[1:], sent
	return item
}

func (m *responsesModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input any }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.NotFound(w, r)
		return
	}
	item := m.next(strings.Join(textsIn(request.Input), ""))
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
