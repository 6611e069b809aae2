package sessions

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"cairn/store/sessions/internal/db"
	"cairn/store/transcript"
)

// FileEdit is a change that an agent's call made to a file. Its texts are masked.
type FileEdit struct {
	transcript.Edit
	OldKnown bool // of a whole write: Old is what the file held, which is "" if the call made it

	ID        string // of the call; the same in every copy, and after the index is rebuilt
	SessionID string // for a subagent's call, the conversation that started it
	MessageID int64  // of the call, or the last one before the subagent started
	Time      Time

	Undone     bool // the person rewound the turn, which leaves the file as it was written
	Unanswered bool // no result is stored, so the call may not have run
}

// FileEdits returns the edits of the files whose paths are wanted, oldest first, without those that failed or are a fork's copies.
// Only an index has any.
func (sdb *DB) FileEdits(ctx context.Context, wanted func(path string) bool) ([]FileEdit, error) {
	if !sdb.Indexed() {
		return nil, nil
	}
	return db.Get(ctx, sdb.Read, func(tx *db.Tx) ([]FileEdit, error) {
		paths, err := tx.Strings(ctx, "SELECT DISTINCT path FROM stored_edits")
		if err != nil {
			return nil, err
		}
		paths = slices.DeleteFunc(paths, func(path string) bool { return !wanted(path) })
		edits, err := db.Collect(ctx, tx, `SELECT path, call_id, session_id, message_id, timestamp, NOT active, whole, failed IS NULL,
			before NOT NULL, before, old, new FROM edits
			WHERE path IN (SELECT value FROM json_each(?)) AND failed IS NOT 1 ORDER BY message_id, position`,
			[]any{db.JSONList(paths)}, func(rows *sql.Rows) (e FileEdit, _ error) {
				var before string
				err := rows.Scan(&e.Path, &e.ID, &e.SessionID, &e.MessageID, &e.Time, (*db.Flag)(&e.Undone), (*db.Flag)(&e.Whole),
					(*db.Flag)(&e.Unanswered), (*db.Flag)(&e.OldKnown), (*db.Text)(&before), (*db.Text)(&e.Old), (*db.Text)(&e.New))
				e.widen(before)
				e.ID = fmt.Sprint(e.ID, "@", e.Time.UnixMilli()) // some providers repeat their ids
				return e, err
			})
		for i := 0; i < len(edits) && err == nil; i++ {
			err = edits[i].moveToParent(ctx, tx)
		}
		return edits, err
	})
}

// widen makes e a whole write of a file that held before, if that is known.
func (e *FileEdit) widen(before string) {
	switch {
	case e.Whole:
		e.Old = before
	case e.OldKnown && e.Old != "" && strings.Contains(before, e.Old):
		if e.New == "" && !strings.HasSuffix(e.Old, "\n") && strings.Contains(before, e.Old+"\n") {
			e.Old += "\n"
		}
		e.Whole, e.Old, e.New = true, before, strings.ReplaceAll(before, e.Old, e.New)
	default:
		e.OldKnown = false
	}
}

// moveToParent moves a subagent's edit to the place in the person's conversation at which the subagent started.
func (e *FileEdit) moveToParent(ctx context.Context, tx *db.Tx) error {
	const deepest = 16 // bounds a loop in damaged transcripts
	for range deepest {
		var parent string
		var message int64
		err := tx.Row(ctx, `SELECT p.id, coalesce((SELECT max(id) FROM stored_messages
				WHERE session = p.n AND timestamp <= s.started_at AND role = 'assistant'), 0)
			FROM sessions s JOIN sessions p ON p.id = s.subagent_of WHERE s.id = ?`, []any{e.SessionID}, &parent, &message)
		if err != nil || parent == "" {
			return err
		}
		e.SessionID, e.MessageID = parent, message
	}
	return nil
}
