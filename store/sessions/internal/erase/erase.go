// Package erase removes the text that deleted sessions leave in indexes, unused pages and logs.
package erase

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/memory" //nolint:depguard // the daily logs quote sessions, and no caller may be able to skip erasing them
	"cairn/store/sessions"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sys/lazy"
)

const (
	// mergePages is how much of a search index one transaction merges.
	mergePages = 500

	// sharedVacuumBytes is the largest store that is vacuumed while the agent has it open. The agent then waits a
	// second or two.
	sharedVacuumBytes = 128 << 20
)

// Traces removes what is left in the home of sessions whose rows have been deleted: their lines in the daily logs and
// the agent's logs, cairn's search index, and their text in the store's prompts, indexes, unused space and log. It
// returns a warning for each place that may still hold some. Call it outside any transaction.
func Traces(ctx context.Context, sdb *sessions.DB, ids []string, progress store.Progress) (warnings []string) {
	if len(ids) == 0 {
		return nil
	}
	progress.Report(0, 0, "erasing")
	for _, step := range []struct {
		place string
		err   error
	}{
		{"the daily logs", memory.New(sdb.Home).EraseHandOffs(ctx, ids)},
		{"the agent's logs", blankAgentLogs(sdb, ids)},
		{"cairn's search index", os.RemoveAll(sdb.Home.Own(store.SearchIndex))},
		{"state.db", DeletedRows(ctx, sdb, ids)},
	} {
		if step.err != nil {
			e := store.Explain(step.err)
			warnings = append(warnings, fmt.Sprintf("deleted text may remain in %s: %s; %s", step.place, e.Message, e.Hint))
		}
	}
	return warnings
}

// DeletedRows removes the text of every deleted row from state.db and its write-ahead log.
func DeletedRows(ctx context.Context, sdb *sessions.DB, ids []string) error {
	size, state, err := IndexedWords(ctx, sdb, ids)
	if store.Is(err, store.NotFound) { // there is no store
		return nil
	} else if err != nil {
		return err
	}
	// A delete overwrites the pages that it frees, but earlier writes left copies in unused space.
	if size.Total > sharedVacuumBytes {
		_, err = sdb.Vacuum(ctx, nil)
	} else if err = sdb.CheckDiskSpace(size); err == nil {
		err = sdb.VacuumShared(ctx)
	}
	if err == nil && state.Stale && len(size.Indexes) > 0 {
		return store.Errorf(store.Unavailable, "its search index is no longer kept in step").
			Hintf("run `hermes sessions list`, which rebuilds it, then `cairn sessions shrink`")
	}
	return err
}

// IndexedWords drops what the store's other tables and its indexes keep of deleted sessions, and returns the
// store's size and the state of its indexes.
func IndexedWords(ctx context.Context, sdb *sessions.DB, ids []string) (size db.Size, state db.IndexState, err error) {
	err = sdb.Write(ctx, func(tx *db.Tx) (err error) {
		if size, err = tx.Size(ctx); err != nil {
			return err
		}
		if state, err = tx.IndexState(ctx); err != nil {
			return err
		}
		return errors.Join(deleteUnusedPrompts(ctx, tx), deleteDelegations(ctx, tx, ids))
	})
	for _, index := range size.Indexes {
		if err == nil {
			err = mergeIndex(ctx, sdb, index)
		}
	}
	return size, state, err
}

// deleteUnusedPrompts deletes the shared system prompts that no session has, as Hermes does after a delete.
func deleteUnusedPrompts(ctx context.Context, tx *db.Tx) error {
	if !tx.Schema.Has("system_prompts") || !tx.Schema.Sessions["system_prompt_hash"] {
		return nil
	}
	// The list of a session's tools may be kept in the same table.
	return tx.Exec(ctx, tx.Schema.Adapt(`DELETE FROM system_prompts WHERE hash NOT IN (SELECT hash FROM (
		SELECT s.system_prompt_hash AS hash FROM sessions s UNION SELECT {s.tool_names} FROM sessions s) WHERE hash IS NOT NULL)`))
}

// deleteDelegations deletes the tasks and results that Hermes keeps, for a while, of the finished
// background subagents of deleted sessions. Where the gateway owns chats, those records are its own.
func deleteDelegations(ctx context.Context, tx *db.Tx, ids []string) error {
	if !tx.Schema.Has("async_delegations") || chain.HasGateway(tx.Schema) {
		return nil
	}
	return tx.Exec(ctx, `DELETE FROM async_delegations WHERE state NOT IN ('running', 'finalizing') AND parent_session_id`+db.InList+`
		AND parent_session_id NOT IN (SELECT id FROM sessions)`, db.JSONList(ids))
}

// mergeIndex drops the words of deleted messages from an index, as FTS5's optimize does, but in
// transactions short enough for the agent to go on writing.
func mergeIndex(ctx context.Context, sdb *sessions.DB, index string) error {
	pacer := db.NewPacer()
	// A negative amount begins a merge of every segment, and a positive one carries it on.
	for pages, merged := -mergePages, false; !merged; pages = mergePages {
		pacer.Yield()
		err := sdb.Write(ctx, func(tx *db.Tx) error {
			var before, after int64
			err := errors.Join(
				tx.Row(ctx, "SELECT total_changes()", nil, &before),
				tx.Exec(ctx, fmt.Sprintf("INSERT INTO %[1]s(%[1]s, rank) VALUES('merge', ?)", index), pages),
				tx.Row(ctx, "SELECT total_changes()", nil, &after))
			merged = after-before < 2 // the command itself counts as one change
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// logLineHead matches the time, level and session id with which Hermes begins a line of its logs.
var logLineHead = lazy.Regexp(`^\S+ \S+ [A-Z]+ \[(\S+)\]`)

// blankAgentLogs overwrites with spaces what Hermes logged during the sessions, which quotes their prompts.
func blankAgentLogs(sdb *sessions.DB, ids []string) error {
	entries, err := os.ReadDir(sdb.Home.Path("logs"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	erased := conv.Set(ids)
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.Contains(entry.Name(), ".log") { // rotated ones end in a number
			err = errors.Join(err, blankLog(sdb.Home.Path("logs", entry.Name()), erased))
		}
	}
	return err
}

// blankLog overwrites the sessions' lines in place and keeps their length, since the agent may be appending to the
// file.
func blankLog(path string, erased map[string]bool) (err error) {
	f, err := files.Open(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	lines := bufio.NewReader(f)
	for offset := 0; ; {
		line, readErr := lines.ReadBytes('\n')
		if head := logLineHead().FindSubmatch(line); head != nil && erased[string(head[1])] {
			blank := bytes.Repeat([]byte(" "), len(bytes.TrimRight(line[len(head[0]):], "\r\n")))
			if _, err := f.WriteAt(blank, int64(offset+len(head[0]))); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
		offset += len(line)
	}
}
