package honchotest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"cairn/store/sys/lazy"
)

// record is a JSON object.
type record = map[string]any

type workspace struct {
	peers, sessions, conclusions []record
	messages                     map[string][]record // by session
}

// call is a request to a workspace.
type call struct {
	*http.Request
	*workspace
	server *Server
	body   struct {
		ID, Query, Target     string
		Filters               record
		Messages, Conclusions []record
		TopK                  int `json:"top_k"`
	}
}

var validID = lazy.Regexp(`^[a-zA-Z0-9_-]{1,512}$`)

func (s *Server) routes() http.Handler {
	const in = " /v3/workspaces/{workspace}/"
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*call) (int, any){
		"GET /health":                                    func(*call) (int, any) { return http.StatusOK, record{"status": "ok"} },
		"POST /v3/workspaces":                            (*call).makeWorkspace,
		"POST" + in + "peers":                            func(c *call) (int, any) { return c.getOrCreate(&c.peers, c.body.ID) },
		"POST" + in + "sessions":                         func(c *call) (int, any) { return c.getOrCreate(&c.sessions, c.body.ID) },
		"POST" + in + "sessions/{session}/peers":         func(c *call) (int, any) { return c.getOrCreate(&c.sessions, c.PathValue("session")) },
		"POST" + in + "sessions/{session}/messages":      (*call).addMessages,
		"POST" + in + "sessions/{session}/messages/list": func(c *call) (int, any) { return c.page(c.messages[c.PathValue("session")]) },
		"POST" + in + "peers/list":                       func(c *call) (int, any) { return c.page(c.peers) },
		"POST" + in + "sessions/list":                    func(c *call) (int, any) { return c.page(c.sessions) },
		"GET" + in + "peers/{peer}/card":                 func(c *call) (int, any) { return http.StatusOK, record{"peer_card": c.facts()} },
		"POST" + in + "peers/{peer}/chat":                (*call).chat,
		"POST" + in + "conclusions":                      (*call).addConclusions,
		"POST" + in + "conclusions/list":                 func(c *call) (int, any) { return c.page(c.matching(c.body.Filters)) },
		"POST" + in + "conclusions/query":                (*call).query,
		"DELETE" + in + "conclusions/{id}":               (*call).deleteConclusion,
		"GET" + in + "queue/status":                      func(*call) (int, any) { return http.StatusOK, record{"pending_work_units": 0} },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			status, reply := s.answer(r, handle)
			w.Header().Set("Content-Type", "application/json")
			if w.WriteHeader(status); reply != nil {
				_ = json.NewEncoder(w).Encode(reply) // the client may have gone
			}
		})
	}
	return mux
}

func (s *Server) answer(r *http.Request, handle func(*call) (int, any)) (int, any) {
	c := &call{Request: r, server: s, workspace: s.workspaces[r.PathValue("workspace")]}
	switch err := json.NewDecoder(r.Body).Decode(&c.body); {
	case r.Header.Get("Authorization") != "Bearer "+Key:
		return http.StatusUnauthorized, record{"detail": "refused: " + r.Header.Get("Authorization")}
	case err != nil && !errors.Is(err, io.EOF):
		return invalid(err.Error())
	case c.workspace == nil && r.PathValue("workspace") != "":
		return missing("workspace")
	}
	return handle(c)
}

func invalid(why string) (int, any) {
	return http.StatusUnprocessableEntity, record{"detail": []record{{"loc": []string{"body"}, "msg": why, "type": "value_error"}}}
}

func missing(what string) (int, any) { return http.StatusNotFound, record{"detail": "no such " + what} }

// newRecord returns a copy of given with an id, a time and the other fields that every record has.
func (c *call) newRecord(given record) record {
	c.server.made++
	made := record{
		"id": fmt.Sprint("id", c.server.made), "workspace_id": c.PathValue("workspace"), "metadata": record{}, "configuration": record{},
		"created_at": time.Now().UTC().Format(time.RFC3339Nano),
	}
	maps.Copy(made, given)
	return made
}

func (c *call) makeWorkspace() (int, any) {
	if !validID().MatchString(c.body.ID) {
		return invalid("bad id")
	}
	c.server.workspaces[c.body.ID] = cmp.Or(c.server.workspaces[c.body.ID], &workspace{messages: map[string][]record{}})
	return http.StatusOK, c.newRecord(record{"id": c.body.ID})
}

func (c *call) getOrCreate(records *[]record, id string) (int, any) {
	if !validID().MatchString(id) {
		return invalid("bad id")
	}
	if at := find(*records, id); at >= 0 {
		return http.StatusOK, (*records)[at]
	}
	made := c.newRecord(record{"id": id, "is_active": true})
	*records = append(*records, made)
	return http.StatusCreated, made
}

func (c *call) page(records []record) (int, any) {
	number, _ := strconv.Atoi(cmp.Or(c.FormValue("page"), "1"))
	size, _ := strconv.Atoi(cmp.Or(c.FormValue("size"), "50"))
	if number < 1 || size < 1 || size > 100 {
		return invalid("bad page or size")
	}
	total := len(records)
	items := append([]record{}, records[min((number-1)*size, total):min(number*size, total)]...)
	return http.StatusOK, record{"items": items, "total": total, "page": number, "size": size, "pages": (total + size - 1) / size}
}

// validBatch reports whether a batch has from 1 to 100 records, each with content of at most limit characters.
func validBatch(batch []record, limit int) bool {
	return len(batch) >= 1 && len(batch) <= 100 && !slices.ContainsFunc(batch, func(r record) bool {
		content, ok := r["content"].(string)
		return !ok || utf8.RuneCountInString(content) > limit
	})
}

// Refused is a text that no message may hold.
const Refused = "refuse this"

func (c *call) addMessages() (int, any) {
	if !validBatch(c.body.Messages, 25_000) {
		return invalid("too many messages, or one too long")
	}
	for i, m := range c.body.Messages {
		if text := fmt.Sprint(m["content"]); strings.Contains(text, "<|endoftext|>") || strings.Contains(text, Refused) {
			return http.StatusUnprocessableEntity, record{"detail": []record{{"loc": []any{"body", "messages", i}, "msg": "disallowed text"}}}
		}
	}
	session := c.PathValue("session")
	if status, reply := c.getOrCreate(&c.sessions, session); status/100 != 2 {
		return status, reply
	}
	var made []record
	for _, m := range c.body.Messages {
		c.getOrCreate(&c.peers, fmt.Sprint(m["peer_id"]))
		m["session_id"], m["token_count"] = session, 1
		made = append(made, c.newRecord(m))
	}
	c.messages[session] = append(c.messages[session], made...)
	return http.StatusCreated, made
}

func (c *call) addConclusions() (int, any) {
	if !validBatch(c.body.Conclusions, 65_535) {
		return invalid("too many conclusions, or one too long")
	}
	var made []record
	for _, given := range c.body.Conclusions {
		if find(c.peers, given["observer_id"]) < 0 || find(c.peers, given["observed_id"]) < 0 {
			return missing("peer")
		}
		given["level"] = "explicit"
		made = append(made, c.newRecord(given))
	}
	c.conclusions = append(c.conclusions, made...)
	return http.StatusCreated, made
}

// matching returns the conclusions of the pair that filters names, newest first.
func (c *call) matching(filters record) []record {
	found := []record{}
	for _, r := range slices.Backward(c.conclusions) {
		if r["observer_id"] == filters["observer_id"] && r["observed_id"] == filters["observed_id"] {
			found = append(found, r)
		}
	}
	return found
}

func (c *call) facts() (facts []string) {
	peer := c.PathValue("peer")
	for _, r := range c.matching(record{"observer_id": peer, "observed_id": cmp.Or(c.body.Target, c.FormValue("target"), peer)}) {
		facts = append(facts, fmt.Sprint(r["content"]))
	}
	return facts
}

func (c *call) chat() (int, any) {
	if length := utf8.RuneCountInString(c.body.Query); length < 1 || length > 10_000 {
		return invalid("bad query")
	}
	if len(c.facts()) == 0 {
		return http.StatusOK, record{"content": nil}
	}
	return http.StatusOK, record{"content": "What is **known**: " + strings.Join(c.facts(), "; ")}
}

func (c *call) query() (int, any) {
	if c.body.Filters["observer_id"] == nil || c.body.Filters["observed_id"] == nil || c.body.TopK < 1 || c.body.TopK > 100 {
		return invalid("both peers and a top_k up to 100 are needed")
	}
	unrelated := func(r record) bool { return !strings.Contains(fmt.Sprint(r["content"]), c.body.Query) }
	found := slices.DeleteFunc(c.matching(c.body.Filters), unrelated)
	return http.StatusOK, found[:min(len(found), c.body.TopK)]
}

func (c *call) deleteConclusion() (int, any) {
	at := find(c.conclusions, c.PathValue("id"))
	if at < 0 {
		return missing("conclusion")
	}
	c.conclusions = slices.Delete(c.conclusions, at, at+1)
	return http.StatusNoContent, nil
}
