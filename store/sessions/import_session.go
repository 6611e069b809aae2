package sessions

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cairn/store"
)

// unfinishedKey, with a session's id, marks in state_meta a session that lacks some of its messages.
const unfinishedKey = "cairn_import:"

// add stores as much of s as suits one transaction, and reports whether that was the rest of it.
func (im *importer) add(ctx context.Context, tx *txn, s *incoming) (whole bool, err error) {
	if !im.canQueue(s) {
		if err := im.flush(ctx, tx); err != nil {
			return false, err
		}
	}
	resumable := tx.schema.has("state_meta")
	marked := "0"
	if resumable {
		marked = "EXISTS (SELECT 1 FROM state_meta WHERE key = '" + unfinishedKey + "' || s.id)"
	}
	stored, unfinished := -1, false
	err = tx.row(ctx, "SELECT (SELECT count(*) FROM messages WHERE session_id = s.id), "+marked+" FROM sessions s WHERE s.id = ?",
		[]any{s.id}, &stored, &unfinished)
	if err != nil {
		return false, err
	}
	rest := s.messages
	if !tx.schema.messages["active"] {
		rest = slices.DeleteFunc(slices.Clone(rest), func(m map[string]any) bool { return m["active"] == int64(0) })
	}
	switch {
	case stored < 0:
		if err := im.addSession(ctx, tx, s, len(s.messages)-len(rest)); err != nil {
			return false, err
		}
	case unfinished:
		rest = rest[min(stored, len(rest)):]
	default:
		if im.done.Skipped++; stored < len(rest) {
			im.warnf("session %s is already here and was left alone, though the file has %d more of its messages", s.id, len(rest)-stored)
		}
		return true, nil
	}
	now := rest
	if resumable {
		now = rest[:rowsWithin(rest, 2*batchBytes)]
	}
	im.queued = append(im.queued, now...)
	im.done.Messages += len(now)
	if len(now) < len(rest) {
		return false, tx.exec(ctx, "INSERT OR IGNORE INTO state_meta (key, value) VALUES (?, '1')", unfinishedKey+s.id)
	}
	if im.done.Sessions++; unfinished {
		err = tx.exec(ctx, "DELETE FROM state_meta WHERE key = ?", unfinishedKey+s.id)
	}
	return true, err
}

// canQueue reports whether the messages of s can share a statement with those that wait. Each statement
// adds a segment to the full-text indexes, and merging those is the main cost of an import.
func (im *importer) canQueue(s *incoming) bool {
	if slices.ContainsFunc(im.queued, func(m map[string]any) bool { return m["session_id"] == s.id }) {
		return false // the file holds s twice, and the first copy must be counted
	}
	sameKeys := func(any, any) bool { return true }
	return len(im.queued) == 0 || len(s.messages) == 0 || maps.EqualFunc(im.queued[0], s.messages[0], sameKeys)
}

// flush inserts the messages that wait.
func (im *importer) flush(ctx context.Context, tx *txn) error {
	rows := im.queued
	im.queued = nil
	return tx.insert(ctx, "messages", tx.schema.messages, rows...)
}

// rowsWithin returns how many of the first rows it takes to reach about size bytes.
func rowsWithin(rows []map[string]any, size int) int {
	const overhead = 200
	for i, row := range rows {
		content, _ := row["content"].(string)
		calls, _ := row["tool_calls"].(string)
		if size -= len(content) + len(calls) + overhead; size < 0 {
			return i + 1
		}
	}
	return len(rows)
}

// addSession stores the row of s, and reports what this store cannot keep of the session.
func (im *importer) addSession(ctx context.Context, tx *txn, s *incoming, leftOut int) error {
	if parent, ok := s.row["parent_session_id"].(string); ok {
		if err := tx.mustExist(ctx, parent); store.Is(err, store.NotFound) {
			im.warnf("session %s comes from %s, which is not here; it now stands alone", s.id, parent)
			delete(s.row, "parent_session_id")
		} else if err != nil {
			return err
		}
	}
	if err := im.fitTitle(ctx, tx, s); err != nil {
		return err
	}
	if asFloat(s.row["pinned"]) != 0 && !tx.schema.sessions["pinned"] {
		im.warnf("session %s was pinned, but this store has no pins, so a prune will not spare it", s.id)
		delete(s.row, "pinned")
	}
	if leftOut > 0 {
		im.lost["compacted and undone messages were left out, as this store is too old to mark them"] += leftOut
	}
	for what, n := range s.lost {
		im.lost[what] += n
	}
	im.noteUnknown("sessions", tx.schema.sessions, s.row)
	im.noteUnknown("messages", tx.schema.messages, s.messages...)
	return tx.insert(ctx, "sessions", tx.schema.sessions, s.row)
}

// fitTitle makes the title of s one that the store accepts. It avoids " #2", which would make s the
// session that the other's title resumes.
func (im *importer) fitTitle(ctx context.Context, tx *txn, s *incoming) error {
	given, _ := s.row["title"].(string)
	wanted := cleanTitle(given)
	if wanted != given {
		im.lost["titles lost control characters or extra spaces"]++
	}
	if delete(s.row, "title"); wanted == "" || !tx.schema.sessions["title"] {
		return nil
	}
	title, _ := cut(wanted, maxTitle)
	why := "is too long"
	for n := 1; ; n++ {
		holder, err := tx.first(ctx, "SELECT id FROM sessions WHERE title = ?", title)
		if err != nil {
			return err
		}
		if holder == "" {
			break
		}
		suffix := " (imported)"
		if n == 1 {
			why = "belongs to session " + holder
		} else {
			suffix = fmt.Sprintf(" (imported %d)", n)
		}
		title, _ = cut(strings.ReplaceAll(wanted, " #", " no. "), maxTitle-len(suffix))
		title += suffix
	}
	if s.row["title"] = title; title != wanted {
		im.warnf("the title %q %s; session %s is now %q", wanted, why, s.id, title)
	}
	return nil
}

// bookkeeping names the columns that a newer Hermes fills by itself, and whose loss is none.
var bookkeeping = []string{"active", "message_uid", "tool_call_uid", "tool_call_uids", "created_source", "last_activity_at", "profile_name"}

func (im *importer) noteUnknown(table string, has map[string]bool, rows ...map[string]any) {
	for _, row := range rows {
		for name, value := range row {
			if !has[name] && value != nil && value != "" && value != int64(0) && !slices.Contains(bookkeeping, name) {
				im.lost[fmt.Sprintf("values of %q were left out, as this store's %s have no such column", name, table)]++
			}
		}
	}
}
