package index

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
)

// writer is the one connection that changes an index.
type writer struct {
	*sql.Conn
	file       *file
	statements map[string]*sql.Stmt
	version    int64 // SQLite's data_version, which moves when another connection commits

	current *conversation          // the one that is being written
	entries map[*wordTable][]entry // waiting for each full-text table
	erase   erasure
}

// entry is a row of a full-text table.
type entry struct {
	id    int64
	words []any
}

func newWriter(ctx context.Context, f *file, erase erasure) (*writer, error) {
	conn, err := f.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return &writer{Conn: conn, file: f, statements: map[string]*sql.Stmt{}, entries: map[*wordTable][]entry{}, erase: erase}, nil
}

// close ends the connection's use. Closing the file then rolls back any transaction that failed.
func (w *writer) close() {
	for _, s := range w.statements {
		_ = s.Close() // it holds only memory
	}
	_ = w.Close()
}

// exec runs a statement, which it compiles once, and returns how many rows that changed. It is not interrupted, since
// the driver would start a goroutine for each of a million statements.
func (w *writer) exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	s, ok := w.statements[query]
	if !ok {
		if s, err = w.PrepareContext(ctx, query); err != nil {
			return 0, err
		}
		w.statements[query] = s
	}
	result, err := s.ExecContext(context.WithoutCancel(ctx), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// run runs statements in turn, each with the same arguments.
func (w *writer) run(ctx context.Context, args []any, queries ...string) error {
	for _, query := range queries {
		if _, err := w.exec(ctx, query, args...); err != nil {
			return err
		}
	}
	return nil
}

// transact runs fn in a transaction. The lock file can be deleted like the index, so it checks that no one else is writing.
func (w *writer) transact(ctx context.Context, fn func() error) error {
	if err := w.run(ctx, nil, "BEGIN IMMEDIATE"); err != nil {
		return err
	}
	seen := w.version
	if err := w.QueryRowContext(ctx, "PRAGMA data_version").Scan(&w.version); err != nil {
		return err
	}
	if seen != 0 && seen != w.version || w.file.moved() {
		return errStartOver
	}
	if err := fn(); err != nil {
		return err
	}
	if err := w.flush(ctx); err != nil {
		return err
	}
	return w.run(ctx, nil, "COMMIT")
}

// flush adds the waiting entries in the order of their ids, since FTS5 writes a segment whenever an id is lower than the last.
func (w *writer) flush(ctx context.Context) error {
	for _, table := range []*wordTable{speechTable, outputTable} {
		entries := w.entries[table]
		delete(w.entries, table)
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.id, b.id) })
		for _, e := range entries {
			if _, err := w.exec(ctx, table.insert, append([]any{e.id}, e.words...)...); err != nil {
				return err
			}
		}
	}
	return nil
}

// write stores the parts of a batch.
func (w *writer) write(ctx context.Context, parts []part) error {
	// Whole conversations go in oldest first, since rows in rising order leave SQLite's pages fuller.
	whole := parts
	if len(whole) > 0 && !whole[0].first {
		whole = whole[1:]
	}
	if len(whole) > 0 && whole[len(whole)-1].end == nil {
		whole = whole[:len(whole)-1]
	}
	slices.Reverse(whole)
	for _, p := range parts {
		if p.first {
			if err := w.begin(ctx, p); err != nil {
				return err
			}
		}
		for i := range p.rows {
			if err := w.add(ctx, &p.rows[i]); err != nil {
				return err
			}
		}
		if p.end != nil {
			if err := w.finish(ctx, p.end); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}
