// Package index copies the conversations of a [transcript.Agent], decoded and masked, into a SQLite file that package
// sessions reads. schema.sql says how to read it.
//
// The file is a cache. It follows the transcripts, can be deleted at any time, and is made anew if it is damaged
// or was made by another build of cairn.
package index

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"cairn/store"
	"cairn/store/sessions/internal/db"
	"cairn/store/transcript"
)

// The codes of the problems that [Index.Sync] reports.
const (
	Unlisted   store.ProblemCode = "transcripts_unlisted"
	Unreadable store.ProblemCode = "transcript_unreadable"
)

// Index is the index of one home. It holds nothing open, and is safe for concurrent use, also by several processes.
type Index struct {
	home  store.Home
	agent transcript.Agent
	path  string

	swept          sync.Once
	secretsChecked atomic.Bool // a Sync has looked for the home's credentials in what was indexed before
}

// Progress says how much of what has changed is in the index, in conversations and in bytes of transcript.
type Progress struct {
	Done, Total           int
	DoneBytes, TotalBytes int64
}

// New returns the index of home, whose conversations agent parses. It touches no file.
func New(home store.Home, agent transcript.Agent) *Index {
	x := &Index{home: home, agent: agent}
	if home.Sealed {
		x.path = home.Own("conversations.db")
	} else if cache, err := os.UserCacheDir(); err == nil {
		name := fmt.Sprintf("%s-%.6x.db", home.Agent.ID(), sha256.Sum256([]byte(store.ResolveSymlinks(home.Dir))))
		x.path = filepath.Join(cache, "cairn", name)
	}
	return x
}

// Path returns the index's file, which [Index.Sync] creates or replaces. It is "" if the user has no cache folder.
func (x *Index) Path() string { return x.path }

// Sync brings the index up to date, newest conversations first, and commits as it goes. If nothing has changed it
// writes nothing. It waits for any other Sync of the same home. progress may be nil; otherwise it is called on
// the same goroutine when there is work, before the first commit and after each.
//
// The problems are the transcripts that could not be listed or read. What the index had of those stays.
func (x *Index) Sync(ctx context.Context, progress func(Progress)) (store.Problems, error) {
	return x.SyncBeforeErasing(ctx, progress, nil)
}

// SyncBeforeErasing is [Index.Sync] for a reader who is waiting. If the file must be rewritten to lose the traces of
// deleted messages, which no query finds any more, it calls postponed instead, and leaves that to the next Sync.
func (x *Index) SyncBeforeErasing(ctx context.Context, progress func(Progress), postponed func()) (store.Problems, error) {
	if progress == nil {
		progress = func(Progress) {}
	}
	const tries = 3
	for try := 1; ; try++ {
		problems, err := x.syncOnce(ctx, progress, postponed)
		if try == tries || ctx.Err() != nil || !errors.Is(err, errStartOver) {
			return problems, x.explain(ctx, err)
		}
	}
}

// errStartOver says that the file was removed, or changed by another writer, during a Sync.
var errStartOver = errors.New("it was removed or changed while it was being written")

func (x *Index) syncOnce(ctx context.Context, progress func(Progress), postponed func()) (store.Problems, error) {
	if err := x.home.Reachable(); err != nil {
		return nil, err
	}
	lock, err := x.lock(ctx, progress)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	x.swept.Do(x.sweep)
	f, err := x.open(ctx)
	if err != nil {
		return nil, err
	}
	problems, err := x.update(ctx, f, progress, postponed)
	moved := f.moved()
	if err = cmp.Or(err, f.Close()); Damaged(err) {
		err = cmp.Or(x.remove(), errors.Join(errStartOver, err))
	} else if moved {
		err = errStartOver
	}
	return problems, err
}

// Discard removes the index, so that the next [Index.Sync] makes it anew. Call it when a query finds it [Damaged].
func (x *Index) Discard(ctx context.Context) error {
	lock, err := x.lock(ctx, func(Progress) {})
	if err == nil {
		defer lock.Close()
		err = x.remove()
	}
	return x.explain(ctx, err)
}

// lock takes the writer's lock. While another holds it, it reports that one's progress, and waits as long as it keeps writing.
func (x *Index) lock(ctx context.Context, progress func(Progress)) (*flock.Flock, error) {
	const pause, reportEvery, patience = 10 * time.Millisecond, 25, time.Minute
	if x.path == "" {
		return nil, errors.New("there is no cache folder")
	}
	lock := flock.New(x.path+".lock", flock.SetPermissions(0o600))
	var first Progress
	for try, began := 1, time.Now(); ctx.Err() == nil; try++ {
		if err := os.MkdirAll(filepath.Dir(x.path), 0o700); err != nil {
			return nil, err
		}
		if locked, err := lock.TryLock(); locked || err != nil {
			return lock, err
		}
		if time.Sleep(pause); try%reportEvery != 0 {
			continue
		}
		if left := x.remaining(ctx); left.Total > 0 {
			first.Total, first.TotalBytes = max(first.Total, left.Total), max(first.TotalBytes, left.TotalBytes)
			progress(Progress{first.Total - left.Total, first.Total, first.TotalBytes - left.TotalBytes, first.TotalBytes})
		}
		if log, err := os.Stat(x.path + "-wal"); time.Since(began) > patience && (err != nil || time.Since(log.ModTime()) > patience) {
			return nil, store.Errorf(store.Busy, "another cairn has stopped in the middle of indexing %s", x.home.Dir).
				Hintf("let it go on, or end it, and try again")
		}
	}
	return nil, ctx.Err()
}

// remaining returns how much is not yet in the index, or nothing if that cannot be told.
func (x *Index) remaining(ctx context.Context) Progress {
	f, err := connect(x.path)
	if err != nil {
		return Progress{}
	}
	defer f.Close()
	p, _ := x.plan(ctx, f) // empty after an error
	return p.progress()
}

// explain gives a failure to write the index its cause and the next step.
func (x *Index) explain(ctx context.Context, err error) error {
	if _, explained := errors.AsType[*store.Error](err); explained || err == nil {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	what := "the index of " + x.home.Agent.Name() + "'s conversations"
	if diskFull(db.Code(err), err) {
		return store.Errorf(store.Unavailable, "%s cannot be written, as the disk of %s is full or failing", what, filepath.Dir(x.path)).
			Hintf("free some disk space and try again; indexing goes on from where it stopped")
	}
	return store.Errorf(store.Unavailable, "%s cannot be written to %s: %w", what, cmp.Or(x.path, "the user's cache"), err).
		Hintf("make the cache folder writable, or name another with XDG_CACHE_HOME (on macOS HOME, on Windows LocalAppData)")
}
