package reliability

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cairn/store/storetest"
)

var soak = flag.Duration("soak", 0, "how long to write beside the agent; by default, a few rounds")

const (
	quickRounds = 4

	// maxWAL is eight times the size at which SQLite folds the log back into the file.
	maxWAL = 32 << 20
)

// A writer changes the home, a round at a time. After its round n, it must have left the entry
// "NAME kept n." and a session titled "NAME n", which holds the messages "NAME n a" and "NAME n b".
// What it marks as a draft or as doomed, it must have replaced or removed.
type writer struct {
	name  string
	round func(n int) error
	done  int
}

func TestWritersBesideTheAgentLoseNothing(t *testing.T) {
	w := newSandbox(t)
	storetest.Write(t, w.path("home/config.yaml"), "memory:\n  memory_char_limit: 1000000\n")
	storetest.Write(t, w.path("home/skills/deploy/SKILL.md"), skillText("deploy", "Ship it."))
	_, err := w.run(t.Context(), exportLine("seed", 200, 50), "sessions", "import", "-")
	must(t, err)
	writers := []*writer{w.commandLineWriter(t, "shell"), w.mcpWriter(t), w.agentWriter(t)}

	reader, reads, peak := w.connect(t, "--read-only"), 0, int64(0)
	writing, stop := context.WithCancel(t.Context())
	var watchers, running sync.WaitGroup
	watchers.Go(func() {
		for ; reads == 0 || writing.Err() == nil; reads++ {
			if _, err := reader.call("session_search", object{"query": "lorem"}); err != nil {
				t.Errorf("the reader: %v", err)
				return
			}
		}
	})
	watchers.Go(func() { peak = w.peakWAL(writing) })
	end := time.Now().Add(*soak)
	for _, wr := range writers {
		running.Go(func() {
			for ; wr.done < quickRounds || time.Now().Before(end); wr.done++ {
				if err := wr.round(wr.done); err != nil {
					t.Errorf("%s, round %d: %v", wr.name, wr.done, err)
					return
				}
			}
		})
	}
	running.Wait()
	stop()
	watchers.Wait()

	for _, wr := range writers {
		t.Logf("%s: %d rounds", wr.name, wr.done)
	}
	t.Logf("%d searches; the log peaked at %.1f MiB", reads, float64(peak)/(1<<20))
	if peak == 0 || peak > maxWAL {
		t.Errorf("the log peaked at %d bytes; want up to %d", peak, maxWAL)
	}
	w.checkNothingLost(t, writers)
}

// peakWAL returns the greatest size of the log until ctx ends.
func (w sandbox) peakWAL(ctx context.Context) (peak int64) {
	for tick := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-tick {
		if info, err := os.Stat(w.path("home/state.db-wal")); err == nil {
			peak = max(peak, info.Size())
		}
	}
	return peak
}

func (w sandbox) checkNothingLost(t *testing.T, writers []*writer) {
	t.Helper()
	var entries, sessions []string
	for _, wr := range writers {
		for n := range wr.done {
			entries = append(entries, fmt.Sprintf("%s kept %d.", wr.name, n))
			sessions = append(sessions, fmt.Sprintf("%[1]s %[2]d: 2: %[1]s %[2]d a,%[1]s %[2]d b", wr.name, n))
		}
	}
	checkSame(t, "entries", strings.Split(storetest.Read(t, w.path("home/memories/MEMORY.md")), "\n§\n"), entries)

	db, err := sql.Open("sqlite", w.path("home/state.db"))
	must(t, err)
	defer db.Close()
	checkSame(t, "sessions", column(t, db, `SELECT format('%s: %d: %s', title, message_count,
		(SELECT group_concat(content ORDER BY id) FROM messages WHERE session_id = s.id)) FROM sessions s WHERE id != 'seed'`), sessions)
	checkIntegrity(t, db)
	storetest.CheckSessions(t, w.home())

	var usage map[string]struct {
		Uses   int  `json:"use_count"`
		Pinned bool `json:"pinned"`
	}
	must(t, json.Unmarshal([]byte(storetest.Read(t, w.path("home/skills/.usage.json"))), &usage))
	for _, wr := range writers {
		if wr.name == "hermes" && usage["deploy"].Uses != wr.done {
			t.Errorf("Hermes used a skill %d times, and %d are on record", wr.done, usage["deploy"].Uses)
		}
		for n := range wr.done {
			if name := fmt.Sprintf("%s-%d", wr.name, n); wr.name != "hermes" && wr.name != "mcp" && !usage[name].Pinned {
				t.Errorf("the pin on %s is lost", name)
			}
		}
	}
}

func checkSame(t *testing.T, what string, got, want []string) {
	t.Helper()
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		less := func(a, b []string) []string {
			return slices.DeleteFunc(slices.Clone(a), func(s string) bool { return slices.Contains(b, s) })
		}
		t.Errorf("%d %s, want %d; lost %q; unexpected %q", len(got), what, len(want), less(want, got), less(got, want))
	}
}

func (w sandbox) commandLineWriter(t *testing.T, name string) *writer {
	t.Helper()
	return &writer{name: name, round: func(n int) (err error) {
		run := func(stdin string, args ...string) (out string) {
			if err == nil {
				out, err = w.run(t.Context(), stdin, args...)
			}
			return out
		}
		entry := func(writeCase string) string { return fmt.Sprintf("%s %s %d.", name, writeCase, n) }
		title, skill := fmt.Sprintf("%s %d", name, n), fmt.Sprintf("%s-%d", name, n)
		run("", "memory", "add", entry("draft"))
		run("", "memory", "add", entry("doomed"))
		id := run("", "sessions", "new")
		run(fmt.Sprintf(`{"role":"user","content":"%[1]s a"}`+"\n"+`{"role":"assistant","content":"%[1]s b"}`, title), "sessions", "append", id)
		run(exportLine("doomed-"+skill, 100, 50), "sessions", "import", "-")
		run("", "memory", "replace", entry("draft"), entry("kept"))
		run("", "sessions", "rename", id, title)
		run("", "memory", "remove", entry("doomed"))
		run("", "sessions", "delete", "doomed-"+skill)
		run("", "skills", "create", skill, "--content", skillText(skill, "Do it."))
		run("", "skills", "pin", skill)
		return err
	}}
}

type object = map[string]any

// A client is connected to one cairn mcp, which keeps the store open.
type client struct {
	t       *testing.T
	session *mcp.ClientSession
}

func (w sandbox) connect(t *testing.T, flags ...string) client {
	t.Helper()
	transport := &mcp.CommandTransport{Command: w.command(t.Context(), append(flags, "mcp")...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	must(t, err)
	t.Cleanup(func() { _ = session.Close() }) // the server has been ended by then
	return client{t, session}
}

func (c client) call(tool string, args object) (reply object, err error) {
	result, err := c.session.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return nil, err
	}
	text, ok := result.Content[0].(*mcp.TextContent)
	if !ok || result.IsError {
		return nil, fmt.Errorf("%s %v: %+v", tool, args, result.Content[0])
	}
	return reply, json.Unmarshal([]byte(text.Text), &reply)
}

func (w sandbox) mcpWriter(t *testing.T) *writer {
	t.Helper()
	c := w.connect(t)
	return &writer{name: "mcp", round: func(n int) (err error) {
		call := func(tool string, args object) (reply object) {
			if err == nil {
				reply, err = c.call(tool, args)
			}
			return reply
		}
		entry := func(writeCase string) string { return fmt.Sprintf("mcp %s %d.", writeCase, n) }
		title := fmt.Sprintf("mcp %d", n)
		call("memory", object{"action": "add", "target": "memory", "content": entry("draft")})
		call("memory", object{"action": "add", "target": "memory", "content": entry("doomed")})
		id := call("session_record", object{"action": "start", "title": title})["session_id"]
		call("session_record", object{"action": "append", "session_id": id, "messages": []object{{"role": "user", "content": title + " a"}}})
		call("memory", object{"action": "replace", "target": "memory", "old_text": entry("draft"), "content": entry("kept")})
		call("session_record", object{"action": "end", "session_id": id, "messages": []object{{"role": "assistant", "content": title + " b"}}})
		call("memory", object{"action": "remove", "target": "memory", "old_text": entry("doomed")})
		return err
	}}
}

// hermesRounds does a round for each number that it reads, and answers with a line.
const hermesRounds = `
import sys
from hermes_state import SessionDB
from tools import skill_usage
from tools.memory_tool import MemoryStore

def ok(result):
    assert result["success"], result

db, memory = SessionDB(), MemoryStore(memory_char_limit=1000000)
memory.load_from_disk()
print("ready", flush=True)
for line in sys.stdin:
    n = int(line)
    ok(memory.add("memory", f"hermes draft {n}."))
    ok(memory.add("memory", f"hermes doomed {n}."))
    for id in (f"kept-{n}", f"doomed-{n}"):
        db.create_session(id, "cli")
        db.append_message(id, "user", f"hermes {n} a")
        db.append_message(id, "assistant", f"hermes {n} b")
    ok(memory.replace("memory", f"hermes draft {n}.", f"hermes kept {n}."))
    assert db.set_session_title(f"kept-{n}", f"hermes {n}")
    ok(memory.remove("memory", f"hermes doomed {n}."))
    assert db.delete_session(f"doomed-{n}")
    skill_usage.bump_use("deploy")
    print("done", flush=True)
db.close()
`

// agentWriter is Hermes's own code or, without HERMES_SRC, a second cairn.
func (w sandbox) agentWriter(t *testing.T) *writer {
	t.Helper()
	if os.Getenv("HERMES_SRC") == "" {
		return w.commandLineWriter(t, "second")
	}
	cmd := storetest.Hermes(t, w.home(), hermesRounds)
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it has been ended by then
	replies := bufio.NewReader(out)
	_, err = replies.ReadString('\n')
	must(t, err)
	return &writer{name: "hermes", round: func(n int) error {
		if _, err := fmt.Fprintln(in, n); err != nil {
			return err
		}
		_, err := replies.ReadString('\n')
		return err
	}}
}
