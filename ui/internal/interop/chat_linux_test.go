package interop

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
)

// chatModel is a Chat Completions server that answers from a script, and records the system prompts that it is sent.
type chatModel struct {
	mu      sync.Mutex
	script  []object // the next messages; a request without tools, for a title or a summary, takes none
	prompts []string // of the requests with tools
	last    string   // every message of the latest of those
}

// say queues a text.
func (m *chatModel) say(text string) { m.queue(object{"role": "assistant", "content": text}) }

// save queues a call of the memory tool.
func (m *chatModel) save(arguments string) {
	m.queue(object{"role": "assistant", "tool_calls": []object{{
		"index": 0, "id": "call_" + rand.Text(), "type": "function", "function": object{"name": "memory", "arguments": arguments},
	}}})
}

func (m *chatModel) queue(message object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = append(m.script, message)
}

// lastPrompt returns the system prompt of the latest turn.
func (m *chatModel) lastPrompt() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.prompts) == 0 {
		return ""
	}
	return m.prompts[len(m.prompts)-1]
}

// lastHeard reports whether any message of the latest turn's request holds text.
func (m *chatModel) lastHeard(text string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Contains(m.last, text)
}

type chatRequest struct {
	Stream   bool
	Tools    []any
	Messages []struct{ Content any }
}

func (m *chatModel) answer(r chatRequest) object {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(r.Tools) == 0 || len(m.script) == 0 {
		return object{"role": "assistant", "content": "Aside " + rand.Text()}
	}
	message := m.script[0]
	m.script, m.prompts = m.script[1:], append(m.prompts, fmt.Sprint(r.Messages[0].Content))
	m.last = fmt.Sprint(r.Messages)
	return message
}

func (m *chatModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req chatRequest
	if r.URL.Path != "/v1/chat/completions" || json.NewDecoder(r.Body).Decode(&req) != nil {
		http.NotFound(w, r)
		return
	}
	message, finish := m.answer(req), "stop"
	if message["tool_calls"] != nil {
		finish = "tool_calls"
	}
	reply := func(choice object) []byte {
		data, _ := json.Marshal(object{"id": "reply", "model": "mock-1", "choices": []object{choice}}) // plain maps always encode
		return data
	}
	if !req.Stream {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, "%s", reply(object{"index": 0, "message": message, "finish_reason": finish}))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\ndata: %s\n\ndata: [DONE]\n\n",
		reply(object{"index": 0, "delta": message}), reply(object{"index": 0, "delta": object{}, "finish_reason": finish}))
}
