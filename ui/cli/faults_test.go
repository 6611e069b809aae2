//go:build unix

package cli_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"cairn/store"
	"cairn/store/storetest"
)

func init() {
	programs["cairn-on-a-full-disk"] = func() {
		orPanic(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{}))
		programs["cairn"]()
	}
	programs["cairn-unprivileged"] = func() {
		if os.Geteuid() == 0 { // nothing is refused to root
			orPanic(syscall.Setuid(65534))
		}
		programs["cairn"]()
	}
}

func orPanic(err error) {
	if err != nil {
		panic(err)
	}
}

// fixtureWith returns a fixture in which cairn is one of the programs, and memory has one entry.
func fixtureWith(t *testing.T, program string) *fixture {
	t.Helper()
	t.Parallel()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Fatal(err)
	}
	d := newFixture(t, path)
	d.env = append(d.env, "TMPDIR="+t.TempDir(), "PLUR_PATH="+d.home.Path("plur"))
	storetest.Write(t, d.home.Path("memories", "MEMORY.md"), "Uses vim")
	return d
}

// piped runs cairn with no terminal, and returns all that it printed.
func (d *fixture) piped(args ...string) (output string, status int) {
	cmd := exec.CommandContext(d.t.Context(), d.cairn, args...)
	cmd.Env = d.env
	printed, _ := cmd.CombinedOutput() // the status says it all
	return string(printed), cmd.ProcessState.ExitCode()
}

var rawFailure = regexp.MustCompile(`\(\d+\)|SQLITE_|\.cairn-|errno`)

// refuses checks that a command fails with a code, a cause in words and a next step.
func (d *fixture) refuses(code store.Code, cause string, args ...string) {
	d.t.Helper()
	output, status := d.piped(append(args, "--json")...)
	var reply struct{ Error store.Error }
	err := json.Unmarshal([]byte(output), &reply)
	e := reply.Error
	if err != nil || status != 1 || e.Code != code || !regexp.MustCompile(cause).MatchString(e.Message) || e.Hint == "" ||
		rawFailure.MatchString(e.Message) {
		d.t.Errorf("cairn %s: status %d, want %s and %q in %s", args, status, code, cause, output)
	}
}

func (d *fixture) prints(want string, args ...string) {
	d.t.Helper()
	if output, status := d.piped(args...); status != 0 || !strings.Contains(output, want) {
		d.t.Errorf("cairn %s: status %d, want %q in %s", args, status, want, output)
	}
}

func (d *fixture) refusesEveryWrite(code store.Code, cause string) {
	d.t.Helper()
	d.refuses(code, cause, "memory", "add", "Likes tea")
	d.refuses(code, cause, "skills", "create", "tea", "--content", "---\nname: tea\ndescription: Makes tea.\n---\nBoil.\n")
	d.refuses(code, cause, "engrams", "learn", "Warm the pot first")
	d.refuses(code, cause, "sessions", "rename", "s1", "other")
	d.prints("Uses vim", "context")
	d.prints("deploy api", "sessions", "list")
}

func TestAFullDiskRefusesWritesAndStillReads(t *testing.T) {
	fixtureWith(t, "cairn-on-a-full-disk").refusesEveryWrite(store.Unavailable, "larger than the system allows|disk is full")
}

func TestAReadOnlyFolderRefusesWritesAndStillReads(t *testing.T) {
	d := fixtureWith(t, "cairn-unprivileged")
	open, err := os.MkdirTemp("/tmp", "cairn-test-") //nolint:usetesting // another user must be able to reach it
	d.must(err)
	d.must(os.CopyFS(open, os.DirFS(d.home.Dir)))
	chmod := func(mode os.FileMode) {
		d.must(filepath.WalkDir(open, func(path string, _ os.DirEntry, _ error) error { return os.Chmod(path, mode) }))
	}
	chmod(0o555)
	t.Cleanup(func() { chmod(0o700); os.RemoveAll(open) })
	d.env = append(d.env, "HOME="+open, "HERMES_HOME="+open, "HERMES_MANAGED_DIR="+open+"/none", "PLUR_PATH="+open+"/plur")
	d.refusesEveryWrite(store.ReadOnly, "permission denied|cannot be written")
}

func (d *fixture) sql(path, statement string) *sql.DB {
	db, err := sql.Open("sqlite", path)
	d.must(err)
	db.SetMaxOpenConns(1)
	d.t.Cleanup(func() { db.Close() })
	_, err = db.ExecContext(context.WithoutCancel(d.t.Context()), statement)
	d.must(err)
	return db
}

func TestABadStoreIsExplainedAndNeverOverwritten(t *testing.T) {
	for name, spoil := range map[string]func(d *fixture, path, sound string){
		"text":      func(d *fixture, path, _ string) { storetest.Write(d.t, path, strings.Repeat("not a database\n", 99)) },
		"truncated": func(d *fixture, path, sound string) { storetest.Write(d.t, path, sound[:len(sound)/3]) },
		"corrupted": func(d *fixture, path, sound string) {
			storetest.Write(d.t, path, sound[:4096]+strings.Repeat("\xff", len(sound)-8192)+sound[len(sound)-4096:])
		},
		"emptied beside its log": func(d *fixture, path, _ string) {
			storetest.Write(d.t, path, "")
			storetest.Write(d.t, path+"-wal", "the newest pages")
		},
		"another program's": func(d *fixture, path, _ string) { d.must(d.sql(path, "CREATE TABLE places (url)").Close()) },
		"a folder":          func(d *fixture, path, _ string) { d.must(os.Mkdir(path, 0o700)) },
		"a pipe":            func(d *fixture, path, _ string) { d.must(syscall.Mkfifo(path, 0o600)) },
		"a device":          func(d *fixture, path, _ string) { d.must(os.Symlink("/dev/zero", path)) },
	} {
		t.Run(name, func(t *testing.T) {
			d := fixtureWith(t, "cairn")
			path := d.home.Path("state.db")
			sound := storetest.Read(t, path)
			d.must(os.Remove(path))
			spoil(d, path, sound)
			before := storetest.Digest(t, d.home.Dir)
			d.refuses(store.Damaged, "state.db", "sessions", "list")
			d.refuses(store.Damaged, "state.db", "sessions", "rename", "s1", "other")
			d.prints("Uses vim", "context")
			after := storetest.Digest(t, d.home.Dir)
			maps.DeleteFunc(after, func(name, _ string) bool { return before[name] == "" })
			if !maps.Equal(before, after) {
				t.Errorf("the files were %v, and are %v", before, after)
			}
		})
	}
}

func TestAnEmptyStoreIsPointedOut(t *testing.T) {
	d := fixtureWith(t, "cairn")
	storetest.Write(t, d.home.Path("state.db"), "")
	d.prints("is an empty file", "sessions", "list")
}

func TestAPipeInThePlaceOfAFileIsNeverWaitedFor(t *testing.T) {
	d := fixtureWith(t, "cairn")
	pipe := func(name string) {
		d.must(os.MkdirAll(filepath.Dir(d.home.Path(name)), 0o700))
		d.must(os.RemoveAll(d.home.Path(name)))
		d.must(syscall.Mkfifo(d.home.Path(name), 0o600))
	}
	pipe("cairn/debug.log")
	d.prints("", "memory", "add", "Likes tea")
	for _, name := range []string{"cairn/journal/memory/.lock", "memories/MEMORY.md", "memories/MEMORY.md.lock"} {
		pipe(name)
		d.refuses(store.Damaged, name+".*not a regular file", "memory", "add", "Likes cake")
		d.must(os.Remove(d.home.Path(name)))
	}
	pipe("state.db-wal")
	d.refuses(store.Damaged, "state.db-wal.*not a regular file", "sessions", "list")
}

func (d *fixture) lock(path string) *flock.Flock {
	d.must(os.MkdirAll(filepath.Dir(path), 0o700))
	lock := flock.New(path)
	d.must(lock.Lock())
	d.t.Cleanup(func() { lock.Close() })
	return lock
}

func TestEveryWaitForALockIsAnnouncedAndCanBeInterrupted(t *testing.T) {
	for name, begin := range map[string]func(*fixture) *ptyRun{
		"MEMORY.md": func(d *fixture) *ptyRun {
			d.lock(d.home.Path("memories", "MEMORY.md.lock"))
			return d.start("memory", "add", "Likes tea")
		},
		"state.db": func(d *fixture) *ptyRun {
			d.sql(d.home.Path("state.db"), "BEGIN IMMEDIATE")
			return d.start("sessions", "rename", "s1", "other")
		},
		"engrams.yaml": func(d *fixture) *ptyRun {
			storetest.Write(d.t, d.home.Path("plur", "engrams.yaml.lock"), "another-host:1:1:1")
			return d.start("engrams", "learn", "Warm the pot first")
		},
		"the installed skills": func(d *fixture) *ptyRun {
			d.lock(d.home.Own("hub.lock"))
			source := filepath.Join(d.t.TempDir(), "tea")
			storetest.Write(d.t, filepath.Join(source, "SKILL.md"), "---\nname: tea\ndescription: Makes tea.\n---\nBoil.\n")
			return d.start("skills", "install", source, "--yes")
		},
	} {
		t.Run(name, func(t *testing.T) {
			run := begin(fixtureWith(t, "cairn-interruptible"))
			run.expect("for another program to unlock " + name)
			if run.press("\x03"); run.wait() != 1 || !strings.Contains(run.seen, "interrupted before") {
				t.Errorf("wrote %q", run.seen)
			}
		})
	}
}

func TestEscStopsAWaitAndTheDraftIsSavedLater(t *testing.T) {
	d := fixtureWith(t, "cairn")
	lock := d.lock(d.home.Path("memories", "MEMORY.md.lock"))
	run := d.startDraft()
	run.press("\x13") // ctrl+s
	run.expect("to unlock MEMORY.md")
	run.expect("stop waiting")
	run.press("\x1b")
	run.expect("another program is holding")
	d.must(lock.Unlock())
	run.press("\x13")
	run.expect("Added")
	if run.press("q"); run.wait() != 0 || !strings.Contains(storetest.Read(t, d.home.Path("memories", "MEMORY.md")), draftText) {
		t.Errorf("wrote %q", run.seen)
	}
}
