package index

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/transcript"
)

func TestFollowingChangesEqualsRebuilding(t *testing.T) {
	for seed := range uint64(3) {
		r, files, random := newRig(t), map[string][]record{}, rand.New(rand.NewPCG(seed, 0))
		for step := 1; step <= 40; step++ {
			if r.changeSomething(files, random); random.IntN(3) > 0 {
				r.sync()
			}
			if step%8 == 0 {
				r.sync()
				r.wantAsRebuilt()
				r.want("", "SELECT key FROM stored_messages GROUP BY key HAVING sum(NOT copy) != 1")
			}
		}
	}
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// changeSomething changes one transcript, and files with it.
func (r *rig) changeSomething(files map[string][]record, random *rand.Rand) {
	id, other := pick(random, "a", "b", "c"), pick(random, "a", "b", "c")
	switch pick(random, "append", "append", "append", "append", "rewind", "cut", "cut", "fork", "delete") {
	case "append":
		more := []record{r.randomMessage(random), r.randomMessage(random)}
		files[id] = append(files[id], more...)
		r.append(id, more...)
	case "rewind":
		var c transcript.Conversation
		for _, old := range files[id] {
			if old.Message != nil && pick(random, true, false) {
				c.Undone = append(c.Undone, old.Message.Key)
			}
		}
		files[id] = append(files[id], about(c))
		r.append(id, about(c))
	case "cut":
		if len(files[id]) > 0 {
			at := random.IntN(len(files[id]))
			files[id] = slices.Delete(files[id], at, at+1)
			r.write(id, files[id]...)
		}
	case "fork":
		files[id] = forkOf(files[other], pick(random, true, false))
		r.write(id, files[id]...)
	case "delete":
		delete(files, id)
		r.check(os.RemoveAll(r.fileOf(id)))
	}
}

func (r *rig) randomMessage(random *rand.Rand) record {
	text := pick(random, "", "tea", "green tea tea", "数据库", `{"a":"b\nc"}`, "é!")
	added := r.message(pick(random, transcript.Person, transcript.Assistant, transcript.Tool, transcript.Summary), text)
	switch m := added.Message; m.Role {
	case transcript.Assistant:
		m.Skills = []string{"notes"}
		m.Calls = []transcript.Call{{ID: "c", Name: "Write", Arguments: `{"to":"/a"}`, Edits: []transcript.Edit{{Path: "/a", New: text}}}}
	case transcript.Tool:
		m.CallID, m.Failed, m.Before = "c", text == "", map[string]string{"/a": text}
	default:
	}
	return added
}

func forkOf(source []record, marked bool) (copies []record) {
	for _, r := range source {
		if r.Message != nil {
			m := *r.Message
			m.Inherited = marked
			copies = append(copies, record{Message: &m})
		}
	}
	return copies
}

func TestADamagedOrForeignFileIsRebuilt(t *testing.T) {
	for name, damage := range map[string]func(*rig, []byte) []byte{
		"empty":     func(*rig, []byte) []byte { return nil },
		"text":      func(*rig, []byte) []byte { return bytes.Repeat([]byte("not a database "), 1000) },
		"cut short": func(_ *rig, data []byte) []byte { return data[:len(data)/2] },
		"another build": func(_ *rig, data []byte) []byte {
			return bytes.Replace(data, []byte(build()), append([]byte("9"), build()[1:]...), 1)
		},
		"a page of sessions": func(r *rig, data []byte) []byte { return r.wipe(data, "sessions") },
		"a page of messages": func(r *rig, data []byte) []byte { return r.wipe(data, "stored_messages") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.write("a", r.says("one"))
			r.sync()
			data, err := os.ReadFile(r.Path())
			r.check(errors.Join(err, os.WriteFile(r.Path(), damage(r, data), 0o600)))
			r.append("a", r.says("two"))
			r.sync()
			if r.wantAsRebuilt(); r.agent.parsed.Load() < 3 {
				t.Error("it was not rebuilt")
			}
		})
	}
}

// wipe overwrites the first page of a table.
func (r *rig) wipe(data []byte, table string) []byte {
	offset, _ := strconv.Atoi(r.query("SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = ?", table)[0])
	copy(data[offset:], bytes.Repeat([]byte{0xff}, 100))
	return data
}

func TestDamageThatOnlyAQueryFindsIsRecognised(t *testing.T) {
	for _, damage := range []string{"UPDATE blocks SET frame = x'28b52ffd00'", "DELETE FROM blocks", "DROP TABLE blocks"} {
		r := newRig(t)
		r.write("a", r.says("one"))
		r.sync()
		r.query(damage)
		if _, err := r.tryQuery("SELECT content FROM messages"); !Damaged(err) {
			t.Errorf("after %s: %v", damage, err)
		}
		r.check(r.Discard(t.Context()))
		r.sync()
		r.wantHits("one", "a:one")
		if _, err := r.tryQuery("SELECT nonsense FROM messages"); Damaged(err) {
			t.Errorf("%v counts as damage", err)
		}
	}
}

func TestTheCacheCanBeDeletedDuringASync(t *testing.T) {
	r := newRig(t)
	r.grow(8)
	calls := 0
	_, err := r.Sync(t.Context(), func(Progress) {
		if calls++; calls == 2 {
			_ = os.RemoveAll(filepath.Dir(r.Path())) // Windows refuses
		}
	})
	r.check(err)
	r.wantAsRebuilt()
}

func TestTheSharedMemoryFileCanBeEmptiedWhileItIsInUse(t *testing.T) {
	r := newRig(t)
	r.sync()
	reader, err := connect(r.Path())
	r.check(err)
	defer reader.Close()
	r.check(reader.QueryRowContext(t.Context(), "SELECT count(*) FROM sessions").Scan(new(int)))
	if err := os.Truncate(r.Path()+"-shm", 0); err != nil {
		t.Skip(err) // Windows refuses
	}
	r.write("a", r.says("one"))
	r.sync()
	r.wantHits("one", "a:one")
}

func TestACacheFolderThatCannotBeMadeIsExplained(t *testing.T) {
	r := newRig(t)
	dir := filepath.Dir(r.Path())
	r.check(errors.Join(os.MkdirAll(filepath.Dir(dir), 0o700), os.WriteFile(dir, nil, 0o600)))
	_, err := r.Sync(t.Context(), nil)
	if e, ok := errors.AsType[*store.Error](err); !ok || !strings.Contains(e.Message, dir) || !strings.Contains(e.Hint, "XDG_CACHE_HOME") {
		t.Errorf("got %v", err)
	}
}

func TestAFullDiskIsExplained(t *testing.T) {
	r := newRig(t)
	r.sync()
	_, err := r.tryQuery("PRAGMA max_page_count = 1; INSERT INTO blocks (frame) VALUES (zeroblob(1e6))")
	if e, ok := errors.AsType[*store.Error](r.explain(t.Context(), err)); !ok || !strings.Contains(e.Hint, "disk space") {
		t.Errorf("%v is explained as %v", err, e)
	}
}

func TestACancelledSyncKeepsWhatItCommitted(t *testing.T) {
	r := newRig(t)
	r.grow(12)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := r.Sync(ctx, func(p Progress) {
		if p.Done > 0 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	r.agent.parsed.Store(0)
	if r.sync(); r.agent.parsed.Load() != 3*11 {
		t.Errorf("%d messages were parsed, want those of the 11 older conversations", r.agent.parsed.Load())
	}
	r.wantAsRebuilt()
}

const childHome, childDiesAt = "INDEX_TEST_HOME", "INDEX_TEST_DIES_AT"

// TestMain is another cairn when childHome is set. It kills itself once it has parsed childDiesAt messages.
func TestMain(m *testing.M) {
	dir := os.Getenv(childHome)
	if dir == "" {
		os.Exit(m.Run())
	}
	r := rigAt(nil, dir)
	r.agent.onEmit = func() {
		if self, err := os.FindProcess(os.Getpid()); err == nil && strconv.FormatInt(r.agent.parsed.Load(), 10) == os.Getenv(childDiesAt) {
			_ = self.Kill()
		}
	}
	if _, err := r.Sync(context.Background(), nil); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	fmt.Print(r.agent.parsed.Load())
}

func (r *rig) child(diesAt int) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), childHome+"="+r.home.Dir, childDiesAt+"="+strconv.Itoa(diesAt))
	return cmd
}

func TestAKilledSyncIsFinishedByTheNext(t *testing.T) {
	r := newRig(t)
	long := func(word string) (records []record) {
		for i := range 30 {
			records = append(records, r.message(transcript.Tool, strings.Repeat(fmt.Sprint(word, i, " "), 5000)))
		}
		return records
	}
	kill := func() {
		for _, at := range []int{1, 9, 17, 25} {
			if out, err := r.child(at).Output(); err == nil || len(out) > 0 {
				t.Fatalf("the other process was not killed at message %d: %s", at, out)
			}
		}
		r.sync()
		r.wantAsRebuilt()
	}
	r.write("a", long("first")...)
	kill()
	r.append("a", long("appended")...)
	kill()
	r.write("a", long("rewritten")...)
	if kill(); r.traces("appended") != nil {
		t.Error("the old words are still in the files")
	}
}

func TestSeveralProcessesDoTheWorkOnce(t *testing.T) {
	r := newRig(t)
	r.grow(12)
	outputs := make(chan string)
	for range 3 {
		go func() {
			out, _ := r.child(0).CombinedOutput()
			outputs <- string(out)
		}()
	}
	if got := slices.Sorted(slices.Values([]string{<-outputs, <-outputs, <-outputs})); !slices.Equal(got, []string{"0", "0", "36"}) {
		t.Errorf("they parsed %q messages", got)
	}
	r.wantAsRebuilt()
}
