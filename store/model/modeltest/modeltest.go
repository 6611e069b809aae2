// Package modeltest is a stand-in for an OpenAI-compatible endpoint, on loopback.
package modeltest

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"cairn/store"
	"cairn/store/model"
	"cairn/store/storetest"
)

// Reply is one scripted answer.
type Reply struct {
	Status int // 200 if zero
	Header http.Header
	Body   string
	Hang   bool // never answer
}

// Says is a well-formed answer of text.
func Says(text string) Reply {
	quoted, _ := json.Marshal(text) // a string always encodes
	return Reply{Body: `{"choices":[{"message":{"role":"assistant","content":` + string(quoted) + `},"finish_reason":"stop"}]}`}
}

// Empty is a well-formed answer with nothing in it.
func Empty() Reply { return Says("") }

// Malformed is an answer that breaks off in the middle of its JSON.
func Malformed() Reply { return Reply{Body: `{"choices":[{"message":`} }

// Busy is a 429 with a Retry-After header. With "0" the client does not pause.
func Busy(retryAfter string) Reply {
	return Reply{
		Status: http.StatusTooManyRequests,
		Header: http.Header{"Retry-After": {retryAfter}},
		Body:   `{"error":{"message":"slow down"}}`,
	}
}

// Request is what the server received.
type Request struct {
	Path, Authorization, Model string
	Text                       string // the content of every message, each ending in a newline
}

// Server gives its replies in order, and then the last one again and again.
type Server struct {
	URL  string // the base URL, which ends in /v1
	Host string

	mu       sync.Mutex
	replies  []Reply
	requests []Request
}

// Start runs a server until the test ends. With no replies, it gives empty ones.
func Start(tb testing.TB, replies ...Reply) *Server {
	tb.Helper()
	if len(replies) == 0 {
		replies = []Reply{Empty()}
	}
	s := &Server{replies: replies}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	tb.Cleanup(server.Close)
	s.URL, s.Host = server.URL+"/v1", server.Listener.Addr().String()
	return s
}

// Use makes s the model of home, by writing cairn's configuration. It calls [Isolate].
func (s *Server) Use(tb testing.TB, home store.Home) {
	tb.Helper()
	Isolate(tb)
	storetest.Write(tb, home.Own("config.yaml"), "model:\n  base_url: "+s.URL+"\n  name: stand-in\n")
}

// Isolate hides, until the test ends, every variable that could lead to a real endpoint.
// The test cannot be parallel.
func Isolate(tb testing.TB) {
	tb.Helper()
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if strings.HasSuffix(name, "_API_KEY") || strings.HasSuffix(name, "_BASE_URL") || name == "CAIRN_MODEL" ||
			name == "HERMES_INFERENCE_PROVIDER" || name == "HF_TOKEN" {
			tb.Setenv(name, "")
		}
	}
	tb.Setenv("HERMES_MANAGED_DIR", tb.TempDir())
}

// Requests returns what has been received so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var sent struct {
		Model    string
		Messages []struct{ Content string }
	}
	body, err := io.ReadAll(r.Body)
	if err = cmp.Or(err, json.Unmarshal(body, &sent)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var text strings.Builder
	for _, message := range sent.Messages {
		text.WriteString(message.Content + "\n")
	}
	reply := s.record(Request{r.URL.Path, r.Header.Get("Authorization"), sent.Model, text.String()})
	if reply.Hang {
		<-r.Context().Done()
		return
	}
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
	_, _ = io.WriteString(w, reply.Body) // the client may have left
}

func (s *Server) record(request Request) Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	return s.replies[min(len(s.requests), len(s.replies))-1]
}

// Client starts a server with the given replies, makes it the model of home, and returns a client for it.
func Client(tb testing.TB, home store.Home, replies ...Reply) (*model.Client, *Server) {
	tb.Helper()
	server := Start(tb, replies...)
	server.Use(tb, home)
	client, err := model.New(home)
	if err != nil {
		tb.Fatal(err)
	}
	return client, server
}
