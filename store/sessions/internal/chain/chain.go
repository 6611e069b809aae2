// Package chain follows the links between sessions. When Hermes compresses a conversation, it may end the
// session and continue in a child. Those sessions are the conversation's segments: the first is its root, and
// the latest is its tip.
package chain

import (
	"context"
	"slices"

	"cairn/store/sessions/internal/db"
)

// Compressed is the end reason of a session whose conversation continues in a child session.
const Compressed = "compression"

// InheritsConfig reports whether the file is from a Hermes that copies model_config into continuations
// and links a reset chat to the one before it.
func InheritsConfig(s *db.Schema) bool { return s.Sessions["created_source"] }

// markedSQL is SQL for whether session s was branched, delegated or reset from its parent, as key says.
// Where continuations inherit model_config, a marker that names another session does not count.
func markedSQL(s *db.Schema, key string) string {
	if InheritsConfig(s) {
		return "coalesce(" + db.ConfigValue(key) + " = s.parent_session_id, 0)"
	}
	return "(" + db.ConfigValue(key) + " IS NOT NULL)"
}

// UnmarkedSQL is SQL for whether session s may be continuing the conversation of its parent.
func UnmarkedSQL(s *db.Schema) string {
	return "NOT " + markedSQL(s, "_branched_from") + " AND NOT " + markedSQL(s, "_delegate_from") +
		" AND NOT " + markedSQL(s, "_reset_from") + " AND s.source IS NOT 'tool'"
}

// ContinuesSQL is SQL for whether session s continues its compressed parent p. It does not compare times, since a
// continuation may start just before its parent ends.
func ContinuesSQL(s *db.Schema) string {
	return "{p.end_reason} = '" + Compressed + "' AND " + UnmarkedSQL(s)
}

// Walk repeatedly runs step, a query from one session's id to the next, and returns the ids visited, starting with id.
// It stops at a cycle.
func Walk(ctx context.Context, tx *db.Tx, id, step string) ([]string, error) {
	var path []string
	seen := map[string]bool{}
	for {
		path, seen[id] = append(path, id), true
		next, err := tx.First(ctx, step, id)
		if next == "" || seen[next] || err != nil {
			return path, err
		}
		id = next
	}
}

// walkEnd returns the last id of [Walk]. A read transaction caches it for every session visited, so looking up all the
// segments of a conversation costs one walk.
func walkEnd(ctx context.Context, tx *db.Tx, id, step string) (string, error) {
	seen := map[string]bool{}
	for {
		if end, known := tx.WalkCache[[2]string{step, id}]; known {
			id = end
			break
		}
		seen[id] = true
		next, err := tx.First(ctx, step, id)
		if err != nil || seen[next] { // in a cycle the result depends on the start, so it is not cached
			return id, err
		}
		if next == "" {
			break
		}
		id = next
	}
	if tx.WalkCache != nil {
		for passed := range seen {
			tx.WalkCache[[2]string{step, passed}] = id
		}
	}
	return id, nil
}

// previousSegmentSQL is the step from a segment to the one that it continues.
func previousSegmentSQL(s *db.Schema) string {
	return "SELECT p.id FROM sessions s JOIN sessions p ON p.id = {s.parent_session_id} WHERE s.id = ? AND " + ContinuesSQL(s)
}

// UpTo returns the segments of a conversation from its first up to and including id.
func UpTo(ctx context.Context, tx *db.Tx, id string) ([]string, error) {
	path, err := Walk(ctx, tx, id, previousSegmentSQL(tx.Schema))
	slices.Reverse(path)
	return path, err
}

// Root returns the first segment of the conversation that id belongs to.
func Root(ctx context.Context, tx *db.Tx, id string) (string, error) {
	return walkEnd(ctx, tx, id, previousSegmentSQL(tx.Schema))
}

// Tip returns the latest segment of the conversation that id belongs to. Among several children it
// prefers one that was compressed in turn, then an open one, then the one last used.
func Tip(ctx context.Context, tx *db.Tx, id string) (string, error) {
	return walkEnd(ctx, tx, id, `SELECT s.id FROM sessions p JOIN sessions s ON {s.parent_session_id} = p.id
		WHERE p.id = ? AND `+ContinuesSQL(tx.Schema)+`
		ORDER BY {s.end_reason} IS '`+Compressed+`' DESC, {s.ended_at} IS NULL DESC,
			`+db.ActivitySQL+` DESC, s.started_at DESC, s.id DESC
		LIMIT 1`)
}

// Segments returns all the segments of the conversation that id belongs to, in order.
func Segments(ctx context.Context, tx *db.Tx, id string) ([]string, error) {
	tip, err := Tip(ctx, tx, id)
	if err != nil {
		return nil, err
	}
	return UpTo(ctx, tx, tip)
}

// resetsSQL lists the end reasons after which a chat begins again.
const resetsSQL = `('session_reset', 'session_switch', 'idle', 'daily', 'suspended', 'resume_pending_expired')`

// StartsSQL is SQL for whether Hermes takes session s to begin a conversation: it has no parent, or is a branch or a
// reset of it.
func StartsSQL(s *db.Schema) string {
	endings := "{p.end_reason} = 'branched' AND s.started_at >= {p.ended_at}"
	if InheritsConfig(s) {
		endings += " OR {p.session_key} = {s.session_key} AND {p.end_reason} IN " + resetsSQL
	}
	return "({s.parent_session_id} IS NULL OR " + markedSQL(s, "_branched_from") + " OR " + markedSQL(s, "_reset_from") +
		" OR EXISTS (SELECT 1 FROM sessions p WHERE p.id = {s.parent_session_id} AND (" + endings + ")))"
}

// ConversationSQL is [StartsSQL], but also true of a child that is neither a continuation nor a subagent, and has a title
// or followed a reset. Hermes overlooks those.
func ConversationSQL(s *db.Schema) string {
	return "(" + StartsSQL(s) + " OR s.source IS NOT 'subagent' AND " + UnmarkedSQL(s) + ` AND EXISTS (
		SELECT 1 FROM sessions p WHERE p.id = {s.parent_session_id} AND {p.end_reason} IS NOT '` + Compressed + `' AND
			({s.title} IS NOT NULL OR {p.end_reason} IN ` + resetsSQL + ` AND
				({p.session_key} = {s.session_key} OR s.started_at >= {p.ended_at} - 1))))`
}

// localResetSQL is SQL for whether session s was begun with /new in a chat that the gateway owns.
func localResetSQL(s *db.Schema) string {
	return "(s.source = 'local' OR " + LocalChatSQL + ") AND " + markedSQL(s, "_reset_from")
}

// SupersededSQL is SQL for whether session s is in a chat that the gateway owns, before the chat's last /new.
func SupersededSQL(s *db.Schema) string {
	if !InheritsConfig(s) {
		return "0"
	}
	return `s.id IN (WITH RECURSIVE earlier(id, chat) AS (
			SELECT s.parent_session_id, {s.chat_id} FROM sessions s WHERE s.parent_session_id > '' AND ` + localResetSQL(s) + `
			UNION SELECT p.parent_session_id, chat FROM earlier x JOIN sessions p ON p.id = x.id
				WHERE p.id != chat AND p.parent_session_id > ''
		) SELECT id FROM earlier)`
}

// Current returns the session in which the gateway would continue id's chat: the tip of what its last /new began.
// For any other session it is [Tip].
func Current(ctx context.Context, tx *db.Tx, id string) (string, error) {
	for seen := map[string]bool{}; ; {
		tip, err := Tip(ctx, tx, id)
		if err != nil || seen[tip] {
			return tip, err
		}
		seen[tip] = true
		id, err = tx.First(ctx, "SELECT s.id FROM sessions s WHERE {s.parent_session_id} = ? AND "+localResetSQL(tx.Schema)+
			" ORDER BY s.started_at DESC", tip)
		if id == "" {
			return tip, err
		}
	}
}

// WithContinuations returns the sessions, and every later segment of each, oldest first.
func WithContinuations(ctx context.Context, tx *db.Tx, ids []string) ([]string, error) {
	return tx.Strings(ctx, `WITH RECURSIVE segment(id) AS (
			SELECT value FROM json_each(?)
			UNION SELECT s.id FROM segment x JOIN sessions p ON p.id = x.id
				JOIN sessions s ON {s.parent_session_id} = p.id WHERE `+ContinuesSQL(tx.Schema)+`
		) SELECT s.id FROM segment x CROSS JOIN sessions s ON s.id = x.id ORDER BY s.started_at, s.id`, db.JSONList(ids))
}

// TopAncestor returns the session from which id descends by any relation, branches and subagents too.
func TopAncestor(ctx context.Context, tx *db.Tx, id string) (string, error) {
	return walkEnd(ctx, tx, id, `SELECT p.id FROM sessions s JOIN sessions p ON p.id = coalesce({s.parent_session_id}, {s.subagent_of})
		WHERE s.id = ? AND ({s.subagent_of} IS NULL OR NOT {p.hidden})`)
}
