package plur

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"cairn/store"
	"cairn/store/files"
)

// staleAfter is the age at which a lock counts as abandoned, if its holder cannot be checked.
const staleAfter = time.Minute

// locksTaken tells apart the tokens of one process.
var locksTaken atomic.Int64

// A fileLock is PLUR's lock on a file: <file>.lock exists, and holds a token that names its holder.
type fileLock struct{ path, token string }

// lock takes the lock on the file at path, waiting for it a bounded time. After that the error is Busy.
func (s *Store) lock(ctx context.Context, path string) (fileLock, error) {
	host, _ := os.Hostname() // with no name, the lock is judged by its age
	l := fileLock{
		path:  path + ".lock",
		token: fmt.Sprintf("%s:%d:%d:%d", host, os.Getpid(), time.Now().UnixMilli(), locksTaken.Add(1)),
	}
	if err := files.MkdirAll(filepath.Dir(path)); err != nil {
		return l, err
	}
	waiting, end := files.BeginWait(ctx, filepath.Base(path), s.lockWait)
	defer end()
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if err := l.create(); !errors.Is(err, fs.ErrExist) {
			return l, err
		}
		if l.clearStale(host) {
			continue
		}
		select {
		case <-waiting.Done():
			return l, cmp.Or(ctx.Err(), l.busy())
		case <-time.After(pause + rand.N(pause)):
		}
	}
}

// create makes the lock appear with its token in it. One that a crash left empty would name no
// holder, and keep every writer out until it was stale.
func (l fileLock) create() error {
	if _, err := os.Lstat(l.path); err == nil {
		return fs.ErrExist
	}
	draft, discard, err := files.CreateTemp(filepath.Dir(l.path))
	if err != nil {
		return err
	}
	defer discard()
	_ = draft.Chmod(0o644) // refused only where there are no modes
	_, err = draft.WriteString(l.token)
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	if err = os.Link(draft.Name(), l.path); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	return l.createInPlace()
}

// createInPlace serves a file system that has no hard links.
func (l fileLock) createInPlace() error {
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(l.token)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(l.path)
	}
	return err
}

func (l fileLock) busy() error {
	who := "another program"
	if host, pid := holder(readToken(l.path)); pid > 0 {
		who = fmt.Sprintf("process %d on %s", pid, host)
	}
	return store.Errorf(store.Busy, "%s is holding %s, so nothing was changed", who, l.path).
		Hintf("try again in a moment; if no agent is writing engrams, delete that file")
}

// clearStale removes a lock whose holder is gone, and reports whether it did.
func (l fileLock) clearStale(thisHost string) bool {
	token := readToken(l.path)
	info, err := os.Lstat(l.path)
	if err != nil || info.IsDir() {
		return false
	}
	stale := time.Since(info.ModTime()) > staleAfter
	if host, pid := holder(token); pid > 0 && host == thisHost {
		stale = !running(pid)
	}
	if !stale {
		return false
	}
	// Only one waiter can move the file, and it can then see whether it moved the one that it judged.
	dir, discard, err := files.MkdirTemp(filepath.Dir(l.path), "lock")
	if err != nil {
		return false
	}
	defer discard()
	aside := filepath.Join(dir, "stale")
	if readToken(l.path) != token || os.Rename(l.path, aside) != nil {
		return false
	}
	if readToken(aside) != token {
		_ = os.Link(aside, l.path) // if the place is taken again, the holder finds out before it writes
		return false
	}
	return true
}

func (l fileLock) held() bool { return readToken(l.path) == l.token }

func (l fileLock) release() {
	if l.held() {
		os.Remove(l.path)
	}
}

func readToken(path string) string {
	text, _ := store.ReadText(path) // a lock that cannot be read names no holder
	return strings.TrimSpace(text.Text)
}

// holder reads a token, host:pid:time:counter. The pid is 0 if it is not one.
func holder(token string) (host string, pid int) {
	host, rest, _ := strings.Cut(token, ":")
	digits, _, _ := strings.Cut(rest, ":")
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return host, 0
	}
	return host, int(n)
}

func running(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
