package demo_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/storetest"
	"cairn/ui/internal/demo"
)

// now is just after midnight, when a conversation dated today would most easily lie in the future.
var now = time.Date(2026, time.March, 30, 0, 1, 0, 0, time.FixedZone("", 13*3600))

func build(t *testing.T, at time.Time) store.Home {
	t.Helper()
	home := storetest.Home(t, nil)
	if err := demo.Build(t.Context(), home, at); err != nil {
		t.Fatal(err)
	}
	return home
}

// query returns the rows of a query on the home's state.db, as text.
func query(t *testing.T, home store.Home, statement string, args ...any) [][]string {
	t.Helper()
	db, err := sql.Open("sqlite", home.Path("state.db"))
	must(t, err)
	defer db.Close()
	rows, err := db.QueryContext(t.Context(), statement, args...)
	must(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	must(t, err)
	var all [][]string
	for rows.Next() {
		row, into := make([]string, len(columns)), make([]any, len(columns))
		for i := range row {
			into[i] = &row[i]
		}
		must(t, rows.Scan(into...))
		all = append(all, row)
	}
	must(t, rows.Err())
	return all
}

func read(t *testing.T, home store.Home, target memory.Target) memory.File {
	t.Helper()
	file, err := memory.New(home).Read(target)
	must(t, err)
	return file
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// history lists each prompt, and each memory call with its reply, in the order in which they came.
const history = `
	SELECT 'prompt', system_prompt, '', started_at AS at FROM sessions WHERE source <> 'subagent'
	UNION ALL
	SELECT 'call', c.tool_calls ->> '$[0].function.arguments', r.content, r.timestamp
	FROM messages r JOIN messages c ON c.id = r.id - 1 WHERE r.tool_name = 'memory'
	ORDER BY at`

// beforeAnyCall returns a home with the sample's first entry of each file, which no call wrote.
func beforeAnyCall(t *testing.T, sample store.Home) store.Home {
	t.Helper()
	return storetest.Home(t, map[string]string{
		"memories/MEMORY.md": read(t, sample, memory.Notes).Entries[0].Text,
		"memories/USER.md":   read(t, sample, memory.Profile).Entries[0].Text,
	})
}

func TestReplayingTheCallsGivesThePromptsRepliesAndFiles(t *testing.T) {
	sample := build(t, now)
	replay := beforeAnyCall(t, sample)
	refusals := 0
	for _, event := range query(t, sample, history) {
		if event[0] == "prompt" {
			for _, target := range []memory.Target{memory.Notes, memory.Profile} {
				if text := storetest.Read(t, read(t, replay, target).Path); !strings.Contains(event[1]+"\n\n", "═\n"+text+"\n\n") {
					t.Fatalf("the prompt\n%s\nlacks %s as it then stood:\n%s", event[1], target.Name(), text)
				}
			}
			continue
		}
		var reply struct {
			Success bool
			Usage   string
			Entries int `json:"entry_count"`
		}
		must(t, json.Unmarshal([]byte(event[2]), &reply))
		file, err := memory.New(replay).Apply(t.Context(), memory.Notes, []byte(event[1]))
		if !reply.Success && store.Is(err, store.OverBudget) {
			refusals++
			continue
		}
		must(t, err)
		usage := fmt.Sprintf("%d%% — %d/%d chars", memory.Percent(file.Used, file.Limit), file.Used, file.Limit)
		if !reply.Success || strings.ReplaceAll(reply.Usage, ",", "") != usage || reply.Entries != len(file.Entries) {
			t.Errorf("%s was answered with %s, but gives %s and %d entries", event[1], event[2], usage, len(file.Entries))
		}
	}
	if refusals != 1 {
		t.Errorf("%d calls were over budget, want 1", refusals)
	}
	for _, target := range []memory.Target{memory.Notes, memory.Profile} {
		if diff := cmp.Diff(storetest.Read(t, read(t, replay, target).Path), storetest.Read(t, read(t, sample, target).Path)); diff != "" {
			t.Errorf("%s (-replayed +built):\n%s", target.Name(), diff)
		}
	}
}

func TestHermesGivesTheSamePromptsAndReplies(t *testing.T) {
	const script = `
import json, sys
from tools.memory_tool import MemoryStore, memory_tool
for kind, text, stored, _ in json.load(sys.stdin):
    store = MemoryStore()
    store.load_from_disk()
    if kind == "prompt":
        blocks = [store.format_for_system_prompt(target) for target in ("memory", "user")]
        assert text.endswith("\n\n".join(blocks)), (text, blocks)
    else:
        reply, stored = json.loads(memory_tool(store=store, **json.loads(text))), json.loads(stored)
        assert all(reply[key] == stored[key] for key in stored if key != "error"), (reply, stored)
`
	sample := build(t, now)
	events, err := json.Marshal(query(t, sample, history))
	must(t, err)
	hermes := storetest.Hermes(t, beforeAnyCall(t, sample), script)
	hermes.Stdin = strings.NewReader(string(events))
	must(t, hermes.Run())
}

func TestMemoryIsNearlyFullWithRoomToBeWon(t *testing.T) {
	home := build(t, now)
	for target, want := range map[memory.Target][2]int{memory.Notes: {92, 95}, memory.Profile: {55, 65}} {
		file := read(t, home, target)
		if got := memory.Percent(file.Used, file.Limit); got < want[0] || got > want[1] {
			t.Errorf("%s is %d%% full, want %d to %d", target.Name(), got, want[0], want[1])
		}
		if len(file.Warnings) > 0 || file.NeedsRepair || file.NeedsSplit {
			t.Errorf("%s is not in good order: %q", target.Name(), file.Warnings)
		}
		for _, entry := range file.Entries {
			if entry.Flagged || entry.HiddenByHermes {
				t.Errorf("a harmless entry is marked: %+v", entry)
			}
		}
	}

	before := read(t, home, memory.Notes)
	for _, spare := range []string{"The NAS is backed up", "staging runs on the home server"} {
		_, err := memory.New(home).Remove(t.Context(), memory.Notes, memory.Containing(spare))
		must(t, err)
	}
	if freed := before.Used - read(t, home, memory.Notes).Used; freed <= 300 {
		t.Errorf("the duplicate and the outdated entry free %d characters, want over 300", freed)
	}
}

func TestConversationsCoverWhatTheScreensShow(t *testing.T) {
	home := build(t, now)
	for promise, holds := range map[string]string{
		"over forty":             "count(*) > 40 FROM sessions WHERE parent_session_id IS NULL",
		"half a year":            "min(started_at) < :now - 180 * 86400 FROM sessions",
		"one in the last hour":   "max(started_at) > :now - 3600 FROM sessions",
		"none in the future":     "max(timestamp) < :now FROM messages",
		"five sources":           "count(DISTINCT source) = 5 FROM sessions",
		"some untitled":          "count(*) >= 3 FROM sessions WHERE title IS NULL",
		"some long":              "count(*) >= 3 FROM sessions WHERE message_count >= 20",
		"some costs unknown":     "count(estimated_cost_usd) BETWEEN 1 AND count(*) - 1 FROM sessions",
		"tokens for all":         "min(input_tokens) > 0 AND min(output_tokens) > 0 FROM sessions",
		"one still open":         "count(*) = 1 FROM sessions WHERE ended_at IS NULL",
		"a subagent":             "count(*) = 1 FROM sessions WHERE model_config ->> '_delegate_from' = parent_session_id",
		"a lineage of three":     "count(*) = 2 FROM sessions c JOIN sessions p ON p.id = c.parent_session_id WHERE p.end_reason = 'compression' AND p.ended_at <= c.started_at",
		"last month's decision":  "count(*) > 0 FROM messages WHERE content LIKE '%decision%' AND (:now - timestamp) / 86400 BETWEEN 25 AND 35",
		"Japanese to search for": "count(*) > 0 FROM messages_fts_trigram('ポルトガル')",
	} {
		if got := query(t, home, "SELECT "+holds, sql.Named("now", now.Unix())); got[0][0] != "1" {
			t.Errorf("not so: %s", promise)
		}
	}
}

func TestAnIDFromOneRunWorksInTheNext(t *testing.T) {
	const ids = "SELECT id, coalesce(title, '') FROM sessions ORDER BY id"
	if diff := cmp.Diff(query(t, build(t, now), ids), query(t, build(t, now.Add(23*time.Hour)), ids)); diff != "" {
		t.Errorf("ids changed within a day:\n%s", diff)
	}
}

func TestSkillCountersAgreeWithTheConversations(t *testing.T) {
	home := build(t, now)
	var usage map[string]struct {
		Uses int        `json:"use_count"`
		Last *time.Time `json:"last_used_at"`
	}
	must(t, json.Unmarshal([]byte(storetest.Read(t, home.Path("skills", ".usage.json"))), &usage))
	unused := 0
	for name, use := range usage {
		views := query(t, home, "SELECT id FROM messages WHERE tool_name = 'skill_view' AND content ->> 'name' = ?", name)
		if use.Uses != len(views) || (use.Last != nil) != (len(views) > 0) {
			t.Errorf("%s was viewed %d times, but its record is %+v", name, len(views), use)
		}
		if use.Uses == 0 {
			unused++
		}
	}
	if len(usage) < 12 || unused < 3 {
		t.Errorf("%d skills, %d of them unused; want a dozen, and several", len(usage), unused)
	}
}

func TestSkillsShipTheFilesThatTheyMention(t *testing.T) {
	home := build(t, now)
	documents, err := filepath.Glob(home.Path("skills", "*", "*", "SKILL.md"))
	must(t, err)
	mention := regexp.MustCompile("`((?:references|templates|scripts)/[^` ]+)")
	var mentioned []string
	for _, document := range documents {
		for _, match := range mention.FindAllStringSubmatch(storetest.Read(t, document), -1) {
			mentioned = append(mentioned, filepath.Join(filepath.Dir(document), match[1]))
		}
	}
	slices.Sort(mentioned)
	shipped, err := filepath.Glob(home.Path("skills", "*", "*", "*", "*"))
	must(t, err)
	if diff := cmp.Diff(mentioned, shipped); diff != "" || len(shipped) == 0 {
		t.Errorf("%d files (-mentioned +shipped):\n%s", len(shipped), diff)
	}
}

func TestThereIsNothingToUndo(t *testing.T) {
	home := build(t, now)
	if _, err := os.Stat(home.Own("journal")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a journal is there: %v", err)
	}
	if _, err := memory.New(home).Undo(t.Context()); !store.Is(err, store.NotFound) {
		t.Errorf("Undo = %v, want not_found", err)
	}
}

func TestARealHomeIsLeftAlone(t *testing.T) {
	home := storetest.Home(t, map[string]string{"memories/MEMORY.md": "mine", "cairn/config.yaml": "theme: dark"})
	before := storetest.Digest(t, home.Dir)
	if err := demo.Build(t.Context(), home, now); !store.Is(err, store.InUse) {
		t.Errorf("Build = %v, want in_use", err)
	}
	if diff := cmp.Diff(before, storetest.Digest(t, home.Dir)); diff != "" {
		t.Errorf("the home changed:\n%s", diff)
	}
}

func BenchmarkBuild(b *testing.B) {
	for b.Loop() {
		if err := demo.Build(b.Context(), storetest.Recognized(store.Home{Dir: b.TempDir()}), now); err != nil {
			b.Fatal(err)
		}
	}
}
