package mcp_test

import (
	"io"
	"os"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/store/transcript"
	mcpserver "cairn/ui/mcp"
)

func TestAMissingHomeIsNeitherReadAsEmptyNorRecreated(t *testing.T) {
	home := storetest.Home(t, map[string]string{"memories/MEMORY.md": "Uses vim"})
	home.Expected = true
	c := connect(t, home)
	must(t, os.Rename(home.Dir, home.Dir+".away"))
	c.call("skills_list", `{}`, "has gone", "unavailable", "put it back")
	c.call("memory", `{"action":"add","content":"Likes tea"}`, "has gone")
	must(t, os.Rename(home.Dir+".away", home.Dir))
	c.call("memory", `{"action":"add","content":"Likes tea"}`, `"success":true`)
}

func TestAForeignStoreFailsOnlyItsOwnTools(t *testing.T) {
	c := connect(t, storetest.Home(t, map[string]string{"state.db": "not a database, though it is long enough to be taken for one"}))
	c.call("session_search", `{"query":"tea"}`, "not a Hermes session store", "damaged", "backup")
	c.call("memory", `{"action":"add","content":"Likes tea"}`, `"success":true`)
}

// noTranscripts is an agent that panics when its transcripts are listed.
type noTranscripts struct {
	identity
	transcript.Agent
}

type identity = store.Agent

func TestAPanicInAToolFailsOnlyThatCall(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	home := storetest.Home(t, nil)
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	done := make(chan error, 1)
	db := sessions.Open(store.Home{Dir: home.Dir, Agent: noTranscripts{identity: home.Agent}, Sealed: true})
	go func() {
		done <- mcpserver.Serve(t.Context(), memory.New(home), db, mcpserver.Options{}, serverIn, serverOut)
	}()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
		Connect(t.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	must(t, err)
	c := client{session, t}
	c.call("session_search", `{"query":"tea"}`, "a bug in cairn", "the details are in")
	c.call("memory", `{"action":"add","content":"Likes tea"}`, `"success":true`)
	must(t, session.Close())
	must(t, <-done)
}
