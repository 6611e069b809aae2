package index

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cairn/store"
	"cairn/store/sessions/internal/fts"
	"cairn/store/transcript"
)

// fakeAgent keeps each conversation in a file of records, one on each line.
type fakeAgent struct {
	store.Agent
	parsed  atomic.Int64 // how many messages it has passed on
	listErr error        // if set, it lists nothing
	broken  string       // the id of a conversation that it cannot read
	onEmit  func()
}

// record is a message, or else all that is known of the conversation so far.
type record struct {
	Message      *transcript.Message      `json:",omitempty"`
	Conversation *transcript.Conversation `json:",omitempty"`
}

type fakeCheckpoint struct {
	Position     transcript.Position
	Conversation transcript.Conversation
}

func (*fakeAgent) ID() string           { return "fake" }
func (*fakeAgent) Name() string         { return "Fake" }
func (*fakeAgent) Layout() store.Layout { return store.Layout{Skills: []string{"skills"}} }

func (a *fakeAgent) Transcripts(_ context.Context, home store.Home) (sources []transcript.Source, err error) {
	if a.listErr != nil {
		return nil, a.listErr
	}
	names, err := fs.Glob(os.DirFS(home.Dir), "*.jsonl")
	for _, name := range names {
		if info, err := os.Stat(home.Path(name)); err == nil {
			s := transcript.Source{ID: strings.TrimSuffix(name, ".jsonl")}
			s.AddFile(home.Path(name), info)
			sources = append(sources, s)
		}
	}
	return sources, err
}

func (a *fakeAgent) Parse(
	ctx context.Context, _ store.Home, s transcript.Source, checkpoint []byte, emit func(transcript.Message) error,
) (_ transcript.Conversation, err error) {
	var state fakeCheckpoint
	if s.ID == a.broken {
		return state.Conversation, errors.New("it is unreadable")
	}
	if checkpoint != nil {
		if err := json.Unmarshal(checkpoint, &state); err != nil {
			return state.Conversation, err
		}
	}
	state.Position, err = transcript.Lines{Each: func(line []byte, _ int64) error {
		var r record
		if err := json.Unmarshal(line, &r); err != nil {
			return err
		}
		if r.Conversation != nil {
			state.Conversation = *r.Conversation
			return nil
		}
		if a.parsed.Add(1); a.onEmit != nil {
			a.onEmit()
		}
		return emit(*r.Message)
	}}.ReadFile(ctx, s.Paths[0], state.Position)
	c := state.Conversation
	c.Checkpoint, _ = json.Marshal(state)
	return c, err
}

// tester is a test of either package testing or package rapid.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
	Context() context.Context
}

// rig is a home of the fake agent and its index.
type rig struct {
	*Index
	t     tester
	agent *fakeAgent
	clock time.Time
}

func isolate(t *testing.T) {
	t.Helper()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
}

func newRig(t *testing.T) *rig {
	t.Helper()
	isolate(t)
	return rigAt(t, t.TempDir())
}

func rigAt(t tester, dir string) *rig {
	agent := new(fakeAgent)
	return &rig{New(store.Home{Dir: dir, Agent: agent, ReadOnly: true}, agent), t, agent, time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)}
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v", err)
	}
}

func (r *rig) now() time.Time {
	r.clock = r.clock.Add(time.Second)
	return r.clock
}

// message returns a record of a new message.
func (r *rig) message(role transcript.Role, text string) record {
	at := r.now()
	return record{Message: &transcript.Message{Key: fmt.Sprint("k", at.Unix()), Role: role, Time: at, Text: text}}
}

func (r *rig) says(text string) record { return r.message(transcript.Person, text) }

func about(c transcript.Conversation) record { return record{Conversation: &c} }

func (r *rig) fileOf(id string) string { return filepath.Join(r.home.Dir, id+".jsonl") }

// write replaces a conversation's file, and append adds to it.
func (r *rig) write(id string, records ...record)  { r.save(id, os.O_TRUNC, records) }
func (r *rig) append(id string, records ...record) { r.save(id, os.O_APPEND, records) }

func (r *rig) save(id string, flag int, records []record) {
	f, err := os.OpenFile(r.fileOf(id), os.O_WRONLY|os.O_CREATE|flag, 0o600)
	r.check(err)
	for _, record := range records {
		r.check(json.NewEncoder(f).Encode(record))
	}
	r.check(f.Close())
	r.check(os.Chtimes(r.fileOf(id), time.Time{}, r.now()))
}

func (r *rig) sync() {
	r.t.Helper()
	if problems, err := r.Sync(r.t.Context(), nil); err != nil || len(problems) > 0 {
		r.t.Fatalf("Sync: %v, %v", problems, err)
	}
}

// query returns the rows of a query, each with spaces between its values.
func (r *rig) query(query string, args ...any) []string {
	r.t.Helper()
	lines, err := r.tryQuery(query, args...)
	r.check(err)
	return lines
}

func (r *rig) tryQuery(query string, args ...any) (lines []string, err error) {
	f, err := connect(r.Path())
	if err != nil {
		return nil, err
	}
	defer f.Close()
	err = each(r.t.Context(), f, query, args, func(rows *sql.Rows) error {
		names, _ := rows.Columns()
		values, dest := make([]any, len(names)), make([]any, len(names))
		for i := range dest {
			dest[i] = &values[i]
		}
		err := rows.Scan(dest...)
		lines = append(lines, strings.TrimSpace(fmt.Sprintln(values...)))
		return err
	})
	return lines, err
}

// want checks the rows of a query, which it joins with "; ".
func (r *rig) want(want, query string) {
	r.t.Helper()
	if got := strings.Join(r.query(query), "; "); got != want {
		r.t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

// find returns the session and text of each hit of a query, oldest first.
func (r *rig) find(query string) string {
	r.t.Helper()
	expr := fts.Parse(query, false)
	phrases, _ := expr.Phrases()
	tokens, _ := expr.Tokens()
	return strings.Join(r.query(`SELECT session_id || ':' || content FROM messages WHERE active AND NOT copy AND id IN (
		SELECT rowid FROM messages_fts(?) UNION ALL SELECT rowid FROM output_fts(?)) ORDER BY id`, phrases, tokens), "; ")
}

func (r *rig) wantHits(query, want string) {
	r.t.Helper()
	if got := r.find(query); got != want {
		r.t.Errorf("%s finds %q, want %q", query, got, want)
	}
}

// traces returns those of words that are in the index's files, as they stand or in any frame, in use or not.
func (r *rig) traces(words ...string) (found []string) {
	var all []byte
	for _, suffix := range []string{"", "-wal"} {
		data, _ := os.ReadFile(r.Path() + suffix)
		all = append(all, data...)
		for _, rest := range bytes.Split(data, []byte(frameStart))[1:] {
			text, _ := decoder().DecodeAll(append([]byte(frameStart), rest...), nil) // what follows the frame is an error
			all = append(all, text...)
		}
	}
	for _, word := range words {
		if bytes.Contains(bytes.ToLower(all), []byte(strings.ToLower(word))) {
			found = append(found, word)
		}
	}
	return found
}

const frameStart = "\x28\xb5\x2f\xfd"

// contents returns all that a reader can tell of the index, but for the ids of messages.
func (r *rig) contents() []string {
	r.t.Helper()
	const place = "(SELECT session_id || '#' || (SELECT count(*) FROM messages e WHERE e.session_id = m.session_id AND e.id < m.id) " +
		"FROM messages m WHERE m.id = %s)"
	lines := slices.Concat(
		r.query("PRAGMA integrity_check"),
		r.query(
			`SELECT id, source, hidden, fork_of, forked, started_at, last_activity_at, message_count, tool_call_count, secrets, untitled, title
			FROM sessions ORDER BY id`,
		),
		r.query("SELECT session_id, timestamp, role, active, copy, inherited, failed, content, tool_calls FROM messages ORDER BY session_id, id"),
		r.query("SELECT * FROM prompts ORDER BY 1"),
		r.query("SELECT "+fmt.Sprintf(place, "message_id")+", skill FROM skill_uses ORDER BY 1, 2"),
		r.query("SELECT "+fmt.Sprintf(place, "message_id")+", path, failed, old, new, before FROM edits ORDER BY 1, position"),
		r.query(`SELECT 'orphans', (SELECT count(*) FROM blocks WHERE id NOT IN (SELECT block FROM stored_messages)),
			(SELECT count(*) FROM stored_edits), (SELECT count(*) FROM stored_skill_uses), (SELECT count(*) FROM stored_details)`),
	)
	for _, table := range []string{"messages_fts", "output_fts"} {
		lines = append(lines, r.query("CREATE VIRTUAL TABLE temp.v USING fts5vocab(main, "+table+", instance); SELECT "+
			fmt.Sprintf(place, "doc")+", term, offset FROM v ORDER BY 1, 2, 3")...)
	}
	return lines
}

// wantAsRebuilt checks that the index is as one made from nothing would be.
func (r *rig) wantAsRebuilt() {
	r.t.Helper()
	fresh := rigAt(r.t, r.home.Dir)
	fresh.path += ".fresh"
	r.check(fresh.remove())
	fresh.sync()
	if diff := cmp.Diff(fresh.contents(), r.contents()); diff != "" {
		r.t.Fatalf("the index differs from a rebuilt one (-rebuilt +kept):\n%s", diff)
	}
}
