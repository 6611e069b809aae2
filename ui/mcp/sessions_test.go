package mcp_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cairn/store/sessions"
	"cairn/store/storetest"
)

// reduced cuts a reply down as the fixtures are: lists of messages become their ids. Prose and
// snippets, previews and added fields, which are cairn's own, go.
func reduced(value any) any {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = reduced(item)
		}
	case object:
		if value["role"] != nil {
			return value["id"]
		}
		for _, key := range []string{"message", "snippet", "relaxed", "warnings", "preview", "agent", "project", "open"} {
			delete(value, key)
		}
		for key, item := range value {
			value[key] = reduced(item)
		}
	}
	return value
}

func TestSessionSearchAnswersAsHermesDid(t *testing.T) {
	for _, schema := range []string{"schema-13", "schema-21"} {
		var recorded struct {
			Calls []struct{ Args, Result object } `json:"session_search"`
		}
		storetest.FixtureJSON(t, "hermes-sessions/"+schema+"/expected.json", &recorded)
		home := storetest.Home(t, nil)
		storetest.CopyFixture(t, "hermes-sessions/"+schema+"/state.db", home.Path("state.db"))
		c := connect(t, home)
		inUTC := cmp.Comparer(func(a, b string) bool {
			const layout = "January 02, 2006 at 03:04 PM"
			at, err := time.Parse(layout, a)
			other, _ := time.Parse(layout, b)
			return a == b || err == nil && (at.Local().Format(layout) == b || other.Local().Format(layout) == a)
		})
		for _, call := range recorded.Calls {
			if schema == "schema-13" && call.Args["query"] == "my project" {
				continue // that Hermes did not search titles
			}
			got := decode[object](t, c.call("session_search", call.Args))
			if diff := cmp.Diff(reduced(call.Result), reduced(got), inUTC); diff != "" {
				t.Errorf("%s %v:\n%s", schema, call.Args, diff)
			}
		}
	}
}

func TestRecordedConversationsAreFoundInEveryMode(t *testing.T) {
	c := connect(t, storetest.Home(t, nil))
	c.call("session_search", `{}`, `"results":[]`)
	c.call("session_record", `{"messages":[{"role":"robot","content":"x"}]}`, `"bad_arguments"`)
	c.call("session_search", `{}`, `"results":[]`)
	var messages []object
	for i := range 40 {
		messages = append(
			messages,
			object{"role": []string{"user", "assistant"}[i%2], "content": fmt.Sprintf("heron n%d %s", i+1, strings.Repeat("and so on ", 500))},
		)
	}
	c.call("session_record", object{"action": "start", "session_id": "first", "title": "bird count", "messages": messages}, `"appended":40`)
	c.call(
		"session_record",
		`{"action":"start","session_id":"second","messages":[{"role":"user","content":"heron"},{"role":"tool","content":"egret"}]}`,
	)

	c.call("session_search", `{"limit":"1"}`, `"mode":"browse"`, `"second"`, `"count":1`)
	c.call("session_search", `{"query":"n20"}`, `"match_message_id":20`, ">>>n20<<<", "heron n1 ", "heron n40 ")
	c.call("session_search", `{"query":"bird count"}`, `"matched_role":"session_title"`)
	c.call("session_search", `{"query":"heron","sort":"oldest","limit":1}`, `"match_message_id":1,`)
	c.call("session_search", `{"query":"heron","sort":"newest","limit":1}`, `"match_message_id":41,`)
	c.call("session_search", `{"query":"egret"}`, `"count":0`)
	c.call("session_search", `{"query":"egret","role_filter":"user, tool"}`, `"count":1`)
	wantAbsent(t, c.call("session_search", `{"session_id":"first"}`, `"truncated":true`, `"shortened"`, "n20 ", "n31 "), "n21 ")
	c.call("session_search", `{"session_id":"first","around_message_id":39,"window":2}`, `"messages_before":2`, `"messages_after":1`)
	c.call("session_search", `{"session_id":"first","around_message_id":3,"offset":0}`, messages[2]["content"].(string))
	c.call("session_search", `{"session_id":"second","around_message_id":3}`, `"not_found"`)
}

func TestBrowsingListsBranches(t *testing.T) {
	home := storetest.Home(t, nil)
	db := sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	for _, o := range []sessions.StartOptions{{ID: "trunk"}, {ID: "twig", Parent: "trunk", Relation: sessions.Branch, Cwd: "/srv/w"}} {
		if _, err := db.Start(t.Context(), o); err != nil {
			t.Fatal(err)
		}
	}
	connect(t, home).call("session_search", `{}`, `"session_id":"twig"`, `"project":"/srv/w"`, `"agent":"hermes"`)
}
