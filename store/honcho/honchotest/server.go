// Package honchotest is a stand-in for a Honcho server, on loopback, for tests. It keeps what it is
// sent and enforces the API's limits, but it does no reasoning: every conclusion is a fact on its
// pair's card, and an answer lists them. The official SDK is run against it in package honcho's tests.
package honchotest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Key is the only key that a [Server] takes.
const Key = "stand-in-key-0123"

// Server is a running stand-in.
type Server struct {
	URL string

	mu         sync.Mutex
	workspaces map[string]*workspace
	requests   []string
	made       int // numbers the ids
	intercept  func(w http.ResponseWriter, r *http.Request, serve http.Handler)
}

// Start runs a server until the test ends.
func Start(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{workspaces: map[string]*workspace{}}
	routes := s.routes()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // one that is cut short is refused as bad JSON
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		s.mu.Lock()
		s.requests = append(s.requests, strings.TrimSpace(r.Method+" "+r.URL.RequestURI()+" "+canonical(body)))
		intercept := s.intercept
		s.mu.Unlock()
		if intercept != nil {
			intercept(w, r, routes)
		} else {
			routes.ServeHTTP(w, r)
		}
	}))
	tb.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// canonical rewrites JSON with its keys in order.
func canonical(body []byte) string {
	var value any
	if json.Unmarshal(body, &value) == nil {
		body, _ = json.Marshal(value) // what was decoded encodes
	}
	return string(body)
}

// Files returns those of a Hermes home that uses the server, with the peers hermes and user.
func (s *Server) Files() map[string]string {
	return map[string]string{
		"config.yaml": "memory:\n  provider: honcho\n",
		"honcho.json": fmt.Sprintf(`{"baseUrl": %q, "peerName": "user", "hosts": {"hermes": {"apiKey": %q}}}`, s.URL, Key),
	}
}

// Intercept gives each later request to handle, which may pass it to serve. Nil ends that.
func (s *Server) Intercept(handle func(w http.ResponseWriter, r *http.Request, serve http.Handler)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = handle
}

// Requests returns the method, path, query and body of each request since the last call.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

// Messages returns the messages of the workspace hermes as "peer: content", session by session.
func (s *Server) Messages() (messages []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ws := s.workspaces["hermes"]; ws != nil {
		for _, session := range ws.sessions {
			for _, m := range ws.messages[session["id"].(string)] {
				messages = append(messages, fmt.Sprintf("%s: %s", m["peer_id"], m["content"]))
			}
		}
	}
	return messages
}

func find(records []record, id any) int {
	return slices.IndexFunc(records, func(r record) bool { return r["id"] == id })
}
