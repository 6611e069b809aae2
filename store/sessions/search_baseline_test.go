//go:build unix

package sessions

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"cairn/store/sessions/internal/db"
	"cairn/store/storetest"
)

// baseline is the search that cairn's is measured against.
type baseline func(testing.TB, baselineQuery) baselineAnswer

type baselineQuery struct {
	Text, Sort string
	Fresh      bool // open the store for this search alone, as a command does
	Tool       bool // ask the session_search tool for three conversations, not search_messages for 20 hits
}

type baselineAnswer struct {
	IDs  []int64
	Took cost // by the baseline's own clocks
}

// cost is what a search took. A busy machine stretches Wall far more than CPU, which counts all threads.
type cost struct{ Wall, CPU time.Duration }

func timed(work func()) cost {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	start, used := time.Now(), cpu()
	work()
	return cost{time.Since(start), cpu() - used}
}

// baselineScript opens the store read-only, where Hermes does not look for its indexes and must be told.
const baselineScript = `
import json, pathlib, sqlite3, sys, time
from hermes_state import SessionDB
from tools.session_search_tool import session_search
if sqlite3.sqlite_version_info < (3, 50):
    sys.exit(f"SQLite {sqlite3.sqlite_version} would slow Hermes; set HERMES_PYTHON to a Python with 3.50 or later")
def connect():
    db = SessionDB(pathlib.Path(sys.argv[1]), read_only=True)
    db._fts_enabled = db._trigram_available = True
    return db
kept = connect()
for line in sys.stdin:
    asked = json.loads(line)
    wall, cpu = time.perf_counter_ns(), time.process_time_ns()
    db = connect() if asked["Fresh"] else kept
    if asked["Tool"]:
        hits, reply = [], session_search(asked["Text"], limit=3, db=db)
    else:
        hits = db.search_messages(asked["Text"], sort=asked["Sort"], limit=20)
    if asked["Fresh"]:
        db.close()
    took = {"Wall": time.perf_counter_ns() - wall, "CPU": time.process_time_ns() - cpu}
    if asked["Tool"] and not json.loads(reply).get("results"):
        sys.exit(reply)
    print(json.dumps({"IDs": [hit["id"] for hit in hits], "Took": took}), flush=True)
`

// newBaseline returns Hermes's own search of c, in one Python process, or without HERMES_SRC a baseline.
func newBaseline(c corpus) baseline {
	if os.Getenv("HERMES_SRC") == "" {
		fmt.Println("baseline: one joined query with snippets, through cairn's SQLite driver")
		return c.joinedSearch
	}
	fmt.Println("baseline: Hermes's search_messages and session_search")
	cmd := storetest.Hermes(c.tb, storetest.Home(c.tb, nil), baselineScript, c.Path)
	in, err := cmd.StdinPipe()
	c.must(err)
	out, err := cmd.StdoutPipe()
	c.must(err)
	c.must(cmd.Start())
	c.tb.Cleanup(func() { _ = cmd.Wait() }) // it is killed as the benchmark ends
	questions, answers := json.NewEncoder(in), json.NewDecoder(out)
	return func(tb testing.TB, q baselineQuery) (answer baselineAnswer) {
		tb.Helper()
		err := questions.Encode(q)
		if err == nil {
			err = answers.Decode(&answer)
		}
		if err != nil {
			tb.Fatal("Hermes has stopped:", err)
		}
		return answer
	}
}

// joinedSearch asks in one query what search_messages does, but for the messages around each hit. It
// stands for the tool too, which does more.
func (c corpus) joinedSearch(tb testing.TB, q baselineQuery) baselineAnswer {
	tb.Helper()
	index, order := wordIndex, "rank"
	if q.Sort == "newest" {
		order = "m.timestamp DESC, rank"
	}
	cjk := strings.ContainsFunc(q.Text, func(r rune) bool { return r >= '一' })
	if cjk {
		index = trigramIndex
	}
	snippet, from := "snippet("+index+", 0, '[', ']', '…', 40)", index+"(?) f JOIN messages m ON m.id = f.rowid"
	if cjk && len([]rune(q.Text)) < 3 {
		snippet, from, order = "m.content", "(SELECT * FROM messages WHERE content LIKE '%' || ? || '%') m", "m.timestamp DESC"
	}
	var answer baselineAnswer
	ctx, query := tb.Context(), "SELECT m.id, "+snippet+" FROM "+from+" JOIN sessions s ON s.id = m.session_id "+
		"WHERE {m.active} OR {m.compacted} ORDER BY "+order+" LIMIT 20"
	hit := func(rows *sql.Rows) error {
		answer.IDs = append(answer.IDs, 0)
		return rows.Scan(&answer.IDs[len(answer.IDs)-1], new(db.Text))
	}
	answer.Took = timed(func() {
		if q.Fresh {
			c.DB = New(c.Home, DefaultPath(c.Home))
			defer c.Close()
		}
		c.must(c.Read(ctx, func(tx *db.Tx) error { return tx.Each(ctx, query, []any{q.Text}, hit) }))
	})
	return answer
}
