package index

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"cairn/store"
	"cairn/store/sys/panics"
	"cairn/store/transcript"
)

// plan is the difference between the transcripts and the index.
type plan struct {
	changed  []change // newest first
	gone     []int64  // the sessions whose transcripts were deleted
	erase    erasure  // left over from a Sync that was stopped
	problems store.Problems
}

// change is a transcript that is new or has changed.
type change struct {
	transcript.Source
	session int64 // 0 if it is new
}

func (p plan) progress() Progress {
	total := Progress{Total: len(p.changed)}
	for _, c := range p.changed {
		total.TotalBytes += c.Size
	}
	return total
}

// plan compares the stamps of the transcripts with those in f.
func (x *Index) plan(ctx context.Context, f *file) (p plan, err error) {
	sources, listErr := x.agent.Transcripts(ctx, x.home)
	if listErr != nil {
		p.problems.Addf(Unlisted, "some conversations may be missing or out of date: %v", listErr)
	}
	changed := make(map[string]change, len(sources))
	for _, s := range sources {
		if other, twice := changed[s.ID]; !twice || newestFirst(change{Source: s}, other) < 0 {
			s.Stamp = firstPath(s) + "\n" + s.Stamp // a file can move without changing
			changed[s.ID] = change{Source: s}
		}
	}
	err = each(ctx, f, "SELECT n, id, stamp, path FROM sessions", nil, func(rows *sql.Rows) error {
		var n int64
		var id, stamp, path string
		err := rows.Scan(&n, &id, &stamp, &path)
		switch c, listed := changed[id]; {
		case listed && c.Stamp == stamp:
			delete(changed, id)
		case listed:
			changed[id] = change{c.Source, n}
		case deleted(path, listErr == nil):
			p.gone = append(p.gone, n)
		}
		return err
	})
	if err = cmp.Or(err, f.QueryRowContext(ctx, "SELECT erase FROM state").Scan(&p.erase)); err != nil {
		return plan{}, err
	}
	for _, c := range changed {
		p.changed = append(p.changed, c)
	}
	slices.SortFunc(p.changed, newestFirst)
	return p, nil
}

func newestFirst(a, b change) int {
	return cmp.Or(b.Modified.Compare(a.Modified), cmp.Compare(a.ID, b.ID))
}

func firstPath(s transcript.Source) string {
	if len(s.Paths) == 0 {
		return ""
	}
	return s.Paths[0]
}

// deleted reports whether a conversation that was not listed is gone, and not only out of reach. Its file may remain,
// if that holds others too.
func deleted(path string, listedAll bool) bool {
	_, err := os.Stat(path)
	return listedAll && !errors.Is(err, fs.ErrPermission) || path != "" && errors.Is(err, fs.ErrNotExist)
}

// update does all that one Sync has to do.
func (x *Index) update(ctx context.Context, f *file, progress func(Progress), postponed func()) (store.Problems, error) {
	p, err := x.plan(ctx, f)
	idle := len(p.changed)+len(p.gone) == 0 && p.erase == erased
	if err != nil || idle && x.secretsChecked.Load() {
		return p.problems, err
	}
	secrets := x.home.Secrets()
	exposed, unseen, err := findExposed(ctx, f, secrets)
	if err != nil || idle && !unseen {
		x.secretsChecked.Store(err == nil)
		return p.problems, err
	}
	progress(p.progress())
	w, err := newWriter(ctx, f, p.erase)
	if err != nil {
		return nil, err
	}
	defer w.close()
	if err := w.transact(ctx, func() error { return w.noteSecrets(ctx, secrets, exposed) }); err != nil {
		return nil, err
	}
	x.secretsChecked.Store(true)
	for sessions := range slices.Chunk(p.gone, 64) {
		if err := w.transact(ctx, func() error { return w.removeSessions(ctx, sessions) }); err != nil {
			return nil, err
		}
	}
	if len(exposed)+len(p.gone) > 0 { // those may have cleared stamps
		if p, err = x.plan(ctx, f); err != nil {
			return nil, err
		}
	}
	purged, err := readPurged(x.home)
	if err != nil {
		return nil, err
	}
	r := newReader(x, f, censor{secrets, purged})
	if err := transfer(ctx, r, w, p, progress); err != nil {
		return nil, err
	}
	if w.erase == rewriteFile && postponed != nil {
		postponed()
		return append(p.problems, r.problems...), nil
	}
	return append(p.problems, r.problems...), w.finishErasing(ctx)
}

const largeImport = 64 << 20 // bytes of transcript

// collecting is held by the import that has made garbage collection more frequent.
var collecting sync.Mutex

// transfer imports what has changed. One goroutine parses, masks and compresses, while this one writes.
func transfer(ctx context.Context, r *reader, w *writer, p plan, progress func(Progress)) error {
	reading, stop := context.WithCancel(ctx)
	var parsing panics.Group
	parsing.Go(func() {
		defer close(r.batches)
		r.readAll(reading, p.changed)
	})
	defer parsing.Wait()
	defer stop()
	done := p.progress()
	// Keep the heap from doubling between collections. An import's heap has few pointers, so that costs little time.
	if done.TotalBytes > largeImport && os.Getenv("GOGC") == "" && collecting.TryLock() {
		defer collecting.Unlock()
		defer debug.SetGCPercent(debug.SetGCPercent(25))
	}
	for batch := range r.batches {
		if err := w.transact(ctx, func() error { return w.write(ctx, batch.parts) }); err != nil {
			return err
		}
		for _, c := range batch.finished {
			done.Done, done.DoneBytes = done.Done+1, done.DoneBytes+c.Size
		}
		progress(done)
	}
	return cmp.Or(ctx.Err(), r.err)
}

// querier is a pool or one of its connections.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// each calls fn for every row of a query.
func each(ctx context.Context, q querier, query string, args []any, fn func(*sql.Rows) error) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := fn(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// column returns the only column of a query.
func column[T any](ctx context.Context, q querier, query string, args ...any) (values []T, err error) {
	err = each(ctx, q, query, args, func(rows *sql.Rows) error {
		var value T
		err := rows.Scan(&value)
		values = append(values, value)
		return err
	})
	return values, err
}
