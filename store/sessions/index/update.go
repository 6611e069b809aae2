package index

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"slices"

	"cairn/store"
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
	forks := map[string][]change{} // the unchanged ones, by the id of their source
	var lost []string
	err = each(ctx, f, "SELECT n, id, stamp, path, ifnull(fork_of, '') FROM sessions", nil, func(rows *sql.Rows) error {
		var n int64
		var id, stamp, path, forkOf string
		err := rows.Scan(&n, &id, &stamp, &path, &forkOf)
		switch c, listed := changed[id]; {
		case listed && c.Stamp == stamp:
			if delete(changed, id); forkOf != "" {
				forks[forkOf] = append(forks[forkOf], change{c.Source, n})
			}
		case listed:
			changed[id] = change{c.Source, n}
		case deleted(path, listErr == nil):
			p.gone, lost = append(p.gone, n), append(lost, id)
		}
		return err
	})
	if err = cmp.Or(err, f.QueryRowContext(ctx, "SELECT erase FROM state").Scan(&p.erase)); err != nil {
		return plan{}, err
	}
	// A fork may have read its first turns from a transcript that has gone.
	for i := 0; i < len(lost); i++ {
		for _, c := range forks[lost[i]] {
			changed[c.ID], lost = c, append(lost, c.ID)
		}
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

// update carries out the plan. One goroutine parses, masks and compresses, while this one writes.
func (x *Index) update(ctx context.Context, f *file, progress func(Progress)) (store.Problems, error) {
	p, err := x.plan(ctx, f)
	if err != nil || len(p.changed)+len(p.gone) == 0 && p.erase == erased {
		return p.problems, err
	}
	done := p.progress()
	progress(done)
	w, err := newWriter(ctx, f, p.erase)
	if err != nil {
		return nil, err
	}
	defer w.close()

	reading, stop := context.WithCancel(ctx)
	r := newReader(x, f, x.home.Secrets())
	go r.readAll(reading, p.changed)
	defer func() {
		stop()
		for range r.batches { // wait for the reader, which uses f
		}
	}()

	for sessions := range slices.Chunk(p.gone, 64) {
		if err := w.transact(ctx, func() error { return w.removeSessions(ctx, sessions) }); err != nil {
			return nil, err
		}
	}
	for batch := range r.batches {
		if err := w.transact(ctx, func() error { return w.write(ctx, batch.parts) }); err != nil {
			return nil, err
		}
		for _, c := range batch.finished {
			done.Done, done.DoneBytes = done.Done+1, done.DoneBytes+c.Size
		}
		progress(done)
	}
	if err := cmp.Or(ctx.Err(), r.err); err != nil {
		return nil, err
	}
	return append(p.problems, r.problems...), w.finishErasing(ctx)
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
