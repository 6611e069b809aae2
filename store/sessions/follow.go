package sessions

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"cairn/store"
	"cairn/store/sessions/index"
	"cairn/store/sessions/internal/db"
	"cairn/store/sys/panics"
)

// follower keeps an index up to date: before the first read, or in the background after [DB.Follow].
type follower struct {
	index *index.Index
	name  string // the agent's

	syncing sync.Mutex // held for a whole sync

	mu       sync.Mutex
	current  bool // a sync has succeeded since the index was last marked stale
	damaged  bool
	warnings []string

	// A command reads once and ends, so it shows its result before the index is rewritten without what was deleted.
	resident bool         // the store has been marked stale, so it may stay open for long
	erase    func() error // is left for [DB.Close], or nil

	// These are for following in the background.
	readable chan struct{}  // closed once the file is known to be of this format; nil unless following
	wake     chan struct{}  // ends the pause between two syncs
	ended    chan struct{}  // closed when the following ends
	stop     func()         // ends the following, and waits for that
	left     index.Progress // of the sync that is under way, if it is worth showing
	err      error          // of the last sync
}

type progressKey struct{}

// WithProgress returns a context in which a read that waits for indexing calls begin, reports to the
// function that it returns, and calls end afterwards.
func WithProgress(ctx context.Context, begin func(title string) (report store.Progress, end func())) context.Context {
	return context.WithValue(ctx, progressKey{}, begin)
}

// Prepare makes the index fit to read.
func (f *follower) Prepare(ctx context.Context) error {
	f.mu.Lock()
	if f.isReadable() && f.err == nil && (f.damaged || db.FileSize(f.index.Path()) == 0) { // it would read as empty
		f.readable = make(chan struct{})
		if len(f.wake) == 0 {
			f.wake <- struct{}{}
		}
	}
	readable, ended := f.readable, f.ended
	f.mu.Unlock()
	if readable == nil {
		return f.syncIfStale(ctx)
	}
	select {
	case <-readable:
	case <-ended:
	case <-ctx.Done():
		return ctx.Err()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.err
}

// isReadable reports whether f.readable is closed. The caller holds f.mu.
func (f *follower) isReadable() bool {
	select {
	case <-f.readable:
		return true
	default:
		return false
	}
}

func (f *follower) syncIfStale(ctx context.Context) error {
	f.syncing.Lock()
	defer f.syncing.Unlock()
	f.mu.Lock()
	current, resident := f.current, f.resident
	f.mu.Unlock()
	if current {
		return nil
	}
	var postponed func()
	if !resident {
		postponed = func() { f.erase = func() error { return f.finishErasing(context.WithoutCancel(ctx)) } }
	}
	report, end := beginProgress(ctx, "Indexing "+f.name+"'s conversations")
	defer end()
	return f.sync(ctx, func(p index.Progress) { report.Report(percent(p), 100, fmt.Sprintf("%d of %d", p.Done, p.Total)) }, postponed)
}

func beginProgress(ctx context.Context, title string) (report store.Progress, end func()) {
	if begin, ok := ctx.Value(progressKey{}).(func(string) (store.Progress, func())); ok {
		return begin(title)
	}
	return nil, func() {}
}

// finishErasing does what a sync postponed, and says so if that takes a noticeable time.
func (f *follower) finishErasing(ctx context.Context) error {
	report, end := beginProgress(ctx, "Erasing deleted conversations from the index")
	defer end()
	defer time.AfterFunc(250*time.Millisecond, func() { report.Report(0, 0, "") }).Stop()
	_, err := f.index.Sync(ctx, nil)
	return err
}

func (f *follower) sync(ctx context.Context, progress func(index.Progress), postponed func()) (err error) {
	f.mu.Lock()
	damaged := f.damaged
	f.current, f.damaged = true, false // before the work, so that a mark made during it counts
	f.mu.Unlock()
	var problems store.Problems
	if damaged {
		err = f.index.Discard(ctx)
	}
	if err == nil {
		problems, err = f.index.SyncBeforeErasing(ctx, progress, postponed)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.current, f.warnings = f.current && err == nil, problems.Messages()
	return err
}

func percent(p index.Progress) int { return int(min(100*p.DoneBytes/max(p.TotalBytes, 1), 99)) }

// Repair has the next sync make the index anew, if a query's error shows that it is damaged.
func (f *follower) Repair(err error) bool {
	if !index.Damaged(err) {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.current, f.damaged = false, true
	return true
}

// Warnings describes the transcripts that are not in the index.
func (f *follower) Warnings() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	warnings := slices.Clone(f.warnings)
	if f.left.Total > 0 {
		warnings = append(warnings, "older conversations are missing until they have been indexed")
	}
	return warnings
}

// MarkStale has the next read bring an index up to date first. Otherwise only the first read does.
func (sdb *DB) MarkStale() {
	if f := sdb.follower; f != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.current, f.resident = false, true
	}
}

// Indexing reports whether conversations are missing because [DB.Follow] has not yet reached them, and how far it has got.
// [DB.Warnings] then says so too.
func (sdb *DB) Indexing() (percentDone int, running bool) {
	f := sdb.follower
	if f == nil {
		return 0, false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return percent(f.left), f.left.Total > 0
}

// Follow keeps an index up to date in the background, until ctx ends or the store is closed. Reads then no longer wait
// for it. The channel signals progress, and is closed at the end, or at once if the store is not an index.
// Call it once, before any read.
func (sdb *DB) Follow(ctx context.Context) <-chan struct{} {
	f, changed := sdb.follower, make(chan struct{}, 1)
	if f == nil {
		close(changed)
		return changed
	}
	ctx, cancel := context.WithCancel(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readable, f.wake, f.ended = make(chan struct{}), make(chan struct{}, 1), make(chan struct{})
	f.stop = func() { cancel(); <-f.ended }
	go func() {
		defer close(f.ended)
		defer close(changed)
		f.follow(ctx, changed)
	}()
	return changed
}

// Looking for changes lists every transcript, so the pause is restFactor times as long as the last look took.
const (
	restFactor       = 50
	minRest, maxRest = time.Second, 10 * time.Second

	// A later sync of no more conversations than this is a running agent's latest turn, and is not announced.
	quietConversations = 8
)

func (f *follower) follow(ctx context.Context, changed chan<- struct{}) {
	publish := func(left index.Progress, err error) {
		f.mu.Lock()
		if f.left, f.err = left, err; !f.isReadable() {
			close(f.readable)
		}
		f.mu.Unlock()
		if len(changed) == 0 {
			changed <- struct{}{}
		}
	}
	var failed bool
	for awaited := true; ; { // a read may be waiting
		began, worked := time.Now(), false
		var err error
		caught := panics.Catch(func() {
			err = f.sync(ctx, func(p index.Progress) {
				if worked = true; awaited || p.Total > quietConversations {
					publish(p, nil)
				}
			}, nil)
		})
		if caught != nil {
			err = caught
		}
		if awaited || worked || failed || err != nil {
			publish(index.Progress{}, err)
		}
		failed = err != nil
		select {
		case <-ctx.Done():
			return
		case <-f.wake:
			awaited = true
		case <-time.After(min(max(restFactor*time.Since(began), minRest), maxRest)):
			awaited = false
		}
	}
}
