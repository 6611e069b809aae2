package sessions

import (
	"context"
	"errors"
	"fmt"
	"os"

	"cairn/store"
	"cairn/store/memory"
)

const (
	// mergePages is how much of a search index one transaction merges.
	mergePages = 500

	// sharedVacuumBytes is the size up to which a store is rewritten beside the agent, which then waits
	// a second or two.
	sharedVacuumBytes = 128 << 20
)

// eraseTraces removes what is left in the home of sessions whose rows have been deleted: their lines in
// the daily logs and the agent's logs, cairn's search index, and their text in the store's prompts, indexes,
// unused space and log. It returns a warning for each place that may still hold some. Call it outside any
// transaction.
func (db *DB) eraseTraces(ctx context.Context, ids []string, progress store.Progress) (warnings []string) {
	if len(ids) == 0 {
		return nil
	}
	progress.Report(0, 0, "erasing")
	for _, step := range []struct {
		place string
		err   error
	}{
		{"the daily logs", memory.New(db.home).EraseHandOffs(ctx, ids)},
		{"the agent's logs", db.blankAgentLogs(ids)},
		{"cairn's search index", os.RemoveAll(db.home.Own(store.SearchIndex))},
		{"state.db", db.eraseDeleted(ctx, ids)},
	} {
		if step.err != nil {
			e := store.Explain(step.err)
			warnings = append(warnings, fmt.Sprintf("deleted text may remain in %s: %s; %s", step.place, e.Message, e.Hint))
		}
	}
	return warnings
}

// eraseDeleted rids state.db and its log of the text of every row that has been deleted.
func (db *DB) eraseDeleted(ctx context.Context, ids []string) error {
	size, state, err := db.eraseWords(ctx, ids)
	if store.Is(err, store.NotFound) { // there is no store
		return nil
	} else if err != nil {
		return err
	}
	// A delete overwrites the pages that it frees, but earlier writes left copies in unused space.
	if size.total > sharedVacuumBytes {
		_, err = db.vacuum(ctx, nil)
	} else if err = db.checkRoom(size); err == nil {
		err = db.vacuumBesideAgent(ctx)
	}
	if err == nil && state.stale && len(size.indexes) > 0 {
		return store.Errorf(store.Unavailable, "its search index is no longer kept in step").
			Hintf("run `hermes sessions list`, which rebuilds it, then `cairn sessions shrink`")
	}
	return err
}

// eraseWords drops what the store's other tables and its indexes keep of deleted sessions, and returns the
// store's size and the state of its indexes.
func (db *DB) eraseWords(ctx context.Context, ids []string) (size extent, state indexes, err error) {
	err = db.write(ctx, func(tx *txn) (err error) {
		if size, err = tx.extent(ctx); err != nil {
			return err
		}
		if state, err = tx.indexes(ctx); err != nil {
			return err
		}
		return errors.Join(tx.deleteUnusedPrompts(ctx), tx.deleteDelegations(ctx, ids))
	})
	for _, index := range size.indexes {
		if err == nil {
			err = db.mergeIndex(ctx, index)
		}
	}
	return size, state, err
}

// deleteUnusedPrompts deletes the shared system prompts that no session has, as Hermes does after a delete.
func (tx *txn) deleteUnusedPrompts(ctx context.Context) error {
	if !tx.schema.has("system_prompts") || !tx.schema.sessions["system_prompt_hash"] {
		return nil
	}
	// The list of a session's tools may be kept in the same table.
	return tx.exec(ctx, tx.schema.adapt(`DELETE FROM system_prompts WHERE hash NOT IN (SELECT hash FROM (
		SELECT s.system_prompt_hash AS hash FROM sessions s UNION SELECT {s.tool_names} FROM sessions s) WHERE hash IS NOT NULL)`))
}

// deleteDelegations deletes the tasks and results that Hermes keeps, for a while, of the finished
// background subagents of deleted sessions. Where the gateway owns chats, those records are its own.
func (tx *txn) deleteDelegations(ctx context.Context, ids []string) error {
	if !tx.schema.has("async_delegations") || tx.schema.hasLedger() {
		return nil
	}
	return tx.exec(ctx, `DELETE FROM async_delegations WHERE state NOT IN ('running', 'finalizing') AND parent_session_id`+inList+`
		AND parent_session_id NOT IN (SELECT id FROM sessions)`, jsonList(ids))
}

// mergeIndex drops the words of deleted messages from an index, as FTS5's optimize does, but in
// transactions short enough for the agent to go on writing.
func (db *DB) mergeIndex(ctx context.Context, index string) error {
	turns := newLockTurns()
	// A negative amount begins a merge of every segment, and a positive one carries it on.
	for pages, merged := -mergePages, false; !merged; pages = mergePages {
		turns.yield()
		err := db.write(ctx, func(tx *txn) error {
			var before, after int64
			err := errors.Join(
				tx.row(ctx, "SELECT total_changes()", nil, &before),
				tx.exec(ctx, fmt.Sprintf("INSERT INTO %[1]s(%[1]s, rank) VALUES('merge', ?)", index), pages),
				tx.row(ctx, "SELECT total_changes()", nil, &after))
			merged = after-before < 2 // the command itself counts as one change
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// vacuumBesideAgent rewrites the store under the ordinary write lock, and empties its log.
func (db *DB) vacuumBesideAgent(ctx context.Context) error {
	f, err := db.current(ctx)
	if f == nil {
		return db.explain(ctx, err)
	}
	conn, err := f.writer.Conn(ctx)
	if err != nil {
		return db.explain(ctx, err)
	}
	defer conn.Close()
	defer db.markWriting()()
	// The checkpoint keeps the agent from writing while it waits for readers, so the wait is short.
	defer conn.ExecContext(context.WithoutCancel(ctx), busyTimeout(db.writeWait)) //nolint:errcheck // only a broken connection refuses
	if _, err := conn.ExecContext(ctx, busyTimeout(db.readWait)+"; VACUUM"); err != nil {
		return db.explain(ctx, err)
	}
	if err := checkpoint(ctx, conn); err != nil {
		return store.Errorf(store.Busy, "state.db-wal could not be emptied (%w)", err).Hintf("stop the agent, then run `cairn sessions shrink`")
	}
	return nil
}
