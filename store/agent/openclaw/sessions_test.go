package openclaw_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/storetest"
	"cairn/store/transcript"
)

// schema has only some of the columns, as an earlier version would.
const schema = `
CREATE TABLE session_nodes (session_key, current_session_id, label, archived_at, pinned_at, spawned_by, fork_source_session_id);
CREATE TABLE session_windows (session_id, session_key, previous_session_id, created_at, updated_at);
CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd);
CREATE TABLE session_transcript_index_state (session_id, indexed_seq, needs_rebuild);
CREATE TABLE session_transcript_active_events (session_id, event_seq);
CREATE TABLE session_transcript_cold_archives (session_id, archive_name, archive_blob);`

const databaseFile = "agents/main/agent/openclaw-agent.sqlite"

func exec(t *testing.T, db *sql.DB, query string, args ...any) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), query, args...)
	must(t, err)
}

// createDatabase leaves the database open, as a running gateway does.
func createDatabase(t *testing.T, path, schema string) *sql.DB {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	db, err := sql.Open("sqlite", path+"?_pragma=journal_mode(wal)&_pragma=synchronous(off)")
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	exec(t, db, schema)
	return db
}

const header = `{"type":"session","version":4,"cwd":"/work"}`

// event returns a message whose id is also its second.
func event(id, parent int, message string) string {
	return fmt.Sprintf(`{"type":"message","id":"%d","parentId":%s,"timestamp":"1970-01-01T00:00:%02dZ","message":%s}`,
		id, strings.Replace(fmt.Sprintf(`"%d"`, parent), `"0"`, "null", 1), id, message)
}

func said(role, text string) string {
	return fmt.Sprintf(`{"role":%q,"content":[{"type":"text","text":%q}],"usage":{"output":1}}`, role, text)
}

// addSession stores events, every second one compressed, and makes them the key's conversation.
func addSession(t *testing.T, db *sql.DB, id, key string, events ...string) {
	t.Helper()
	exec(t, db, `INSERT INTO session_windows (session_id, session_key, previous_session_id)
		VALUES (?1, ?2, (SELECT current_session_id FROM session_nodes WHERE session_key = ?2))`, id, key)
	exec(t, db, `DELETE FROM session_nodes WHERE session_key = ?`, key)
	exec(t, db, `INSERT INTO session_nodes (session_key, current_session_id) VALUES (?, ?)`, key, id)
	for seq, text := range append([]string{header}, events...) {
		var plain, packed any = text, nil
		if seq%2 == 1 {
			plain, packed = nil, zstd.EncodeTo(nil, []byte(text))
		}
		exec(t, db, `INSERT INTO transcript_events VALUES (?, ?, ?, ?)`, id, seq, plain, packed)
	}
}

type parsed struct {
	transcript.Conversation
	messages []transcript.Message
	stamp    string
}

// live returns the live branch, with a ^ before what is inherited.
func (p parsed) live() string {
	var lines []string
	for _, m := range p.messages {
		if !slices.Contains(p.Undone, m.Key) {
			lines = append(lines, map[bool]string{true: "^"}[m.Inherited]+string(m.Role)+":"+m.Text)
		}
	}
	return strings.Join(lines, " ")
}

func parseAll(t *testing.T, home store.Home) map[string]parsed {
	t.Helper()
	sources, err := claw.Transcripts(t.Context(), home)
	must(t, err)
	all := map[string]parsed{}
	for _, source := range sources {
		p := parsed{stamp: source.Stamp}
		p.Conversation, err = claw.Parse(t.Context(), home, source, nil, func(m transcript.Message) error {
			p.messages = append(p.messages, m)
			return nil
		})
		must(t, err)
		all[source.ID] = p
	}
	return all
}

func branches(all map[string]parsed) map[string]string {
	live := map[string]string{}
	for id, p := range all {
		live[id] = p.live()
	}
	return live
}

func TestSessionsAreReadWhileTheGatewayRuns(t *testing.T) {
	home := newHome(t, nil)
	db := createDatabase(t, home.Path(databaseFile), schema)
	ask, answer := event(1, 0, said("user", "ask")), event(2, 1, said("assistant", "answer"))
	addSession(t, db, "before", "agent:main:main", ask, answer, event(3, 2, said("user", "wrong")))
	addSession(t, db, "rewound", "agent:main:main", ask, answer, event(3, 2, said("user", "wrong")),
		`{"type":"leaf","id":"l","parentId":"3","targetId":"2"}`)
	addSession(t, db, "fork", "agent:main:fork", ask, answer, event(4, 2, said("assistant", "own")))
	addSession(t, db, "sub", "agent:main:subagent:1", event(5, 0, said("user", "task")), event(6, 5, said("assistant", "done")))
	addSession(t, db, "ended", "agent:main:day", event(7, 0, said("user", "monday")), event(8, 7, said("user", "inactive")))
	addSession(t, db, "next", "agent:main:day", event(9, 0, said("user", "[OpenClaw heartbeat poll]")))
	addSession(t, db, "cold", "agent:main:cold")
	exec(t, db, `INSERT INTO session_transcript_cold_archives VALUES ('cold', 'c.zst', ?)`,
		zstd.EncodeTo(nil, fmt.Appendf(nil, `{"kind":"event","row":{"seq":1,"event_json":%q}}`+"\n", event(10, 0, said("user", "frozen")))))
	exec(t, db, `UPDATE session_nodes SET fork_source_session_id = 'rewound' WHERE current_session_id = 'fork';
		UPDATE session_windows SET created_at = 3000 WHERE session_id = 'fork';
		UPDATE session_nodes SET spawned_by = 'agent:main:main' WHERE current_session_id = 'sub';
		INSERT INTO session_transcript_index_state VALUES ('ended', 2, 0);
		INSERT INTO session_transcript_active_events VALUES ('ended', 1)`)
	all := parseAll(t, home)
	want(t, "the live branches", branches(all), map[string]string{
		"rewound": "user:ask assistant:answer", "fork": "^user:ask ^assistant:answer assistant:own", "sub": "notice:task assistant:done",
		"ended": "user:monday", "next": "notice:[OpenClaw heartbeat poll]", "cold": "user:frozen",
	})
	want(t, "the links", []any{all["sub"].SubagentOf, all["fork"].ForkOf, all["fork"].Usage.Output, all["next"].Hidden},
		[]any{"rewound", "rewound", 1, true})

	argv, _, err := claw.Resume(home, agent.Session{Handle: all["rewound"].Handle})
	must(t, err)
	want(t, "the command", argv, []string{"openclaw", "tui", "--session", "agent:main:main"})
	if _, _, err := claw.Resume(home, agent.Session{Handle: all["ended"].Handle}); !store.Is(err, store.Unsupported) {
		t.Errorf("resuming a conversation whose key has moved on gives %v", err)
	}

	exec(t, db, `UPDATE session_nodes SET label = 'Named', archived_at = 1, pinned_at = 1 WHERE current_session_id = 'fork'`)
	exec(t, db, `INSERT INTO transcript_events VALUES ('sub', 3, ?, NULL)`, event(11, 6, said("assistant", "more")))
	later := parseAll(t, home)
	for id, p := range later {
		want(t, "the stamp of "+id+" changed", p.stamp != all[id].stamp, id == "fork" || id == "sub")
	}
	want(t, "the marks", []any{later["fork"].Title, later["fork"].Archived, later["fork"].Pinned}, []any{"Named", true, true})
}

func TestReadingChangesNoFile(t *testing.T) {
	home := newHome(t, nil)
	db := createDatabase(t, home.Path(databaseFile), schema)
	addSession(t, db, "a", "agent:main:main", event(1, 0, said("user", "hello")))
	crashed := map[string]string{}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		crashed[databaseFile+suffix] = storetest.Read(t, home.Path(databaseFile+suffix))
	}
	must(t, db.Close())
	for _, home := range []store.Home{home, newHome(t, crashed)} {
		before := storetest.Digest(t, home.Dir)
		want(t, "the messages", parseAll(t, home)["a"].live(), "user:hello")
		want(t, "the files", storetest.Digest(t, home.Dir), before)
	}
}

func TestADamagedDatabaseHidesNoOtherAgent(t *testing.T) {
	home := newHome(t, map[string]string{databaseFile: strings.Repeat("junk", 99), "agents/ops/sessions/a.jsonl": header + "\n"})
	if sources, err := claw.Transcripts(t.Context(), home); len(sources) != 1 || err == nil {
		t.Errorf("got %v, %v", sources, err)
	}
}

var olderEvents = strings.Join([]string{
	`{"type":"session","version":3,"cwd":"/work"}`,
	event(1, 0, said("user", "Sender (untrusted metadata):\n```json\n{}\n```\n\n[Mon 2026-01-05 10:00 UTC] hello")),
	event(2, 1, `{"role":"assistant","content":[
{"type":"toolCall","id":"w","name":"write","arguments":{"path":"MEMORY.md","content":"a"}},
{"type":"toolCall","name":"edit","arguments":{"path":"USER.md","edits":[{"oldText":"b","newText":"c"}]}},
{"type":"toolCall","name":"apply_patch","arguments":{"input":"*** Begin Patch\n*** Add File: memory/d.md\n+d\n*** End Patch"}},
{"type":"toolCall","name":"read","arguments":{"path":"skills/brew/SKILL.md"}}]}`),
	event(3, 2, `{"role":"toolResult","toolCallId":"w","content":"ok","details":{"created":true}}`),
	event(4, 3, `{"role":"user","content":"relayed","provenance":{"kind":"inter_session"}}`),
	`{"type":"compaction","id":"5","parentId":"4","summary":"so far"}`,
	`{"type":"message","id":"torn","message":{"role":"user","content":"lo`,
	`{"type":"unheard_of","id":"6","parentId":"5"}`,
}, "\r\n")

func TestAnOlderVersionsFilesAreRead(t *testing.T) {
	const dir = "agents/main/sessions/"
	lines, other := strings.NewReplacer("\r\n", "\n", "\n", "").Replace(olderEvents)+"\n", event(9, 0, said("user", "other"))+"\n"
	all := parseAll(t, newHome(t, map[string]string{
		dir + "sessions.json": `{"agent:main:main": {"sessionId": "a", "label": "Named"}}`, dir + "a.jsonl": lines,
		dir + "b.jsonl.reset.2026": other, dir + "c.jsonl.deleted.2026": other, dir + "a.trajectory.jsonl": other,
	}))
	want(
		t,
		"the branches",
		branches(all),
		map[string]string{"a": "user:hello assistant: tool:ok notice:relayed summary:so far", "b": "user:other"},
	)
	a := all["a"]
	var edits []transcript.Edit
	for _, call := range a.messages[1].Calls {
		edits = append(edits, call.Edits...)
	}
	want(t, "the edits", edits, []transcript.Edit{
		{Path: "/work/MEMORY.md", Whole: true, New: "a"},
		{Path: "/work/USER.md", Old: "b", New: "c"},
		{Path: "/work/memory/d.md", Whole: true, New: "d\n"},
	})
	want(t, "the rest", []any{a.Title, a.Handle, a.messages[1].Skills, a.messages[2].Before},
		[]any{"Named", "agent:main:main", []string{"/work/skills/brew/SKILL.md"}, map[string]string{"/work/MEMORY.md": ""}})
}

func TestTheRecordedWritesAndSkillUsesAreFound(t *testing.T) {
	r := storetest.AgentFixture(t, "openclaw")
	all := parseAll(t, store.Home{Dir: r.Path(".openclaw"), Agent: claw})
	for _, s := range r.Sessions {
		writes, uses := s.MemoryWrites[:0:0], map[string]int{}
		for _, m := range all[s.ID].messages {
			for _, call := range m.Calls {
				for _, edit := range call.Edits {
					writes = append(writes, strings.TrimPrefix(edit.Path, s.Project+"/"))
				}
			}
			for _, path := range m.Skills {
				uses[filepath.Base(filepath.Dir(path))]++
			}
		}
		want(t, s.Title, fmt.Sprint(writes, uses), fmt.Sprint(s.MemoryWrites, s.SkillUses))
	}
}

func FuzzEvents(f *testing.F) {
	f.Add(strings.NewReplacer("\r\n", "\n", "\n", "").Replace(olderEvents))
	f.Add(event(1, 1, said("user", "its own parent")))
	f.Add(strings.Join([]string{
		header, event(1, 0, said("user", "ask")), event(2, 1, said("assistant", "no")), `{"type":"leaf","id":"l","targetId":"1"}`,
		event(3, 1, `{"role":"assistant","content":[{"type":"toolCall","id":"c","name":"edit","arguments":{"path":"a","oldText":"b"}}]}`),
	}, "\n"))
	f.Fuzz(func(t *testing.T, events string) {
		home := newHome(t, nil)
		parse := func(text string) parsed {
			storetest.Write(t, home.Path("agents/main/sessions/a.jsonl"), text)
			return parseAll(t, home)["a"]
		}
		events = header + "\n" + events + "\n"
		whole := parse(events)
		for _, m := range whole.messages {
			if m.Role == "" || m.Key == "" || !utf8.ValidString(m.Text+m.Reasoning) {
				t.Errorf("the message is %+v", m)
			}
		}
		// Neither Windows nor a later event changes a message.
		later := parse("\ufeff" + strings.ReplaceAll(events, "\n", "\r\n") + event(59, 0, said("user", "last")) + "\r\n").messages
		if len(later) != len(whole.messages)+1 || len(later) > 1 && !reflect.DeepEqual(later[:len(later)-1], whole.messages) {
			t.Errorf("%+v became %+v", whole.messages, later)
		}
	})
}

func TestWrappersAreTakenOffPromptsAndCalls(t *testing.T) {
	home := newHome(t, nil)
	db := createDatabase(t, home.Path(databaseFile), schema)
	addSession(t, db, "a", "agent:main:cron:1",
		event(1, 0, said("user", "[Queued messages while agent was busy]\n\n---\nQueued #1 (from cli)\none\n\n---\nQueued #2\ntwo")),
		event(2, 1, `{"role":"user","content":"","__openclaw":{"media":[{"kind":"image"},{"kind":"document","fileName":"n.txt"}]}}`),
		event(3, 2, `{"role":"assistant","content":[{"type":"toolCall","id":"c","name":"tool_call",`+
			`"arguments":{"id":"write","args":{"path":"/m.md","content":"a"}}}]}`),
		event(4, 3, `{"role":"toolResult","toolCallId":"c","toolName":"tool_call","content":"ok"}`))
	addSession(t, db, "b", "agent:main:subagent:1",
		event(5, 0, said("user", "task")), event(6, 5, `{"role":"user","content":"mine","__openclaw":{"senderIsOwner":true}}`))
	all := parseAll(t, home)
	want(t, "the branches", branches(all), map[string]string{
		"a": "user:one\n\ntwo user:[image]\n[n.txt] assistant: tool:ok", "b": "notice:task user:mine",
	})
	a := all["a"]
	want(t, "the rest", []any{a.Origin, a.messages[2].Calls[0].Edits, a.messages[3].ToolName},
		[]any{"cron", []transcript.Edit{{Path: "/m.md", Whole: true, New: "a"}}, "write"})
}
