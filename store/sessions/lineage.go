package sessions

import (
	"cmp"
	"context"
	"slices"
)

// Compressed is the end reason of a session whose conversation goes on in a child session.
const Compressed = "compression"

// marker is SQL for a key in the model_config of session s, or NULL if that is not JSON.
func marker(key string) string {
	return "iif(json_valid({s.model_config}), json_extract({s.model_config}, '$." + key + "'), NULL)"
}

// inheritsConfig reports whether the file is from a Hermes that copies model_config into continuations
// and links a reset chat to the one before it.
func (s *schema) inheritsConfig() bool { return s.sessions["created_source"] }

// marked is SQL for whether session s was branched, delegated or reset from its parent, as key says.
// Where continuations inherit model_config, a marker that names another session does not count.
func (s *schema) marked(key string) string {
	if s.inheritsConfig() {
		return "coalesce(" + marker(key) + " = s.parent_session_id, 0)"
	}
	return "(" + marker(key) + " IS NOT NULL)"
}

// unmarked is SQL for whether session s may be carrying on the conversation of its parent.
func (s *schema) unmarked() string {
	return "NOT " + s.marked("_branched_from") + " AND NOT " + s.marked("_delegate_from") +
		" AND NOT " + s.marked("_reset_from") + " AND s.source IS NOT 'tool'"
}

// continues is SQL for whether session s carries on from its compressed parent p. A continuation may
// start a moment before its parent ends, so times are no test.
func (s *schema) continues() string {
	return "{p.end_reason} = '" + Compressed + "' AND " + s.unmarked()
}

// walk follows step, a query from one session's id to the next, and returns the ids met, from id on.
// It stops at a cycle.
func (tx *txn) walk(ctx context.Context, id, step string) ([]string, error) {
	var path []string
	seen := map[string]bool{}
	for {
		path, seen[id] = append(path, id), true
		next, err := tx.first(ctx, step, id)
		if next == "" || seen[next] || err != nil {
			return path, err
		}
		id = next
	}
}

// walkKey names the walk that follows step from a session.
type walkKey struct{ step, id string }

// walkEnd returns the last id of [txn.walk]. A read remembers it for every session on the way, so that
// asking for each segment of a conversation costs one walk in all.
func (tx *txn) walkEnd(ctx context.Context, id, step string) (string, error) {
	seen := map[string]bool{}
	for {
		if end, known := tx.walkEnds[walkKey{step, id}]; known {
			id = end
			break
		}
		seen[id] = true
		next, err := tx.first(ctx, step, id)
		if err != nil || seen[next] { // round a cycle, each start has an end of its own
			return id, err
		}
		if next == "" {
			break
		}
		id = next
	}
	if tx.walkEnds != nil {
		for passed := range seen {
			tx.walkEnds[walkKey{step, passed}] = id
		}
	}
	return id, nil
}

// previousSegment is the step from a segment to the one that it continues.
func (s *schema) previousSegment() string {
	return "SELECT p.id FROM sessions s JOIN sessions p ON p.id = {s.parent_session_id} WHERE s.id = ? AND " + s.continues()
}

// ancestry returns the segments of a conversation from its first up to and including id.
func (tx *txn) ancestry(ctx context.Context, id string) ([]string, error) {
	path, err := tx.walk(ctx, id, tx.schema.previousSegment())
	slices.Reverse(path)
	return path, err
}

// root returns the first segment of the conversation that id belongs to.
func (tx *txn) root(ctx context.Context, id string) (string, error) {
	return tx.walkEnd(ctx, id, tx.schema.previousSegment())
}

// tip returns the latest segment of the conversation that id belongs to. Among several children it
// prefers one that was compressed in turn, then an open one, then the one last used.
func (tx *txn) tip(ctx context.Context, id string) (string, error) {
	return tx.walkEnd(ctx, id, `SELECT s.id FROM sessions p JOIN sessions s ON {s.parent_session_id} = p.id
		WHERE p.id = ? AND `+tx.schema.continues()+`
		ORDER BY {s.end_reason} IS '`+Compressed+`' DESC, {s.ended_at} IS NULL DESC,
			`+activitySQL+` DESC, s.started_at DESC, s.id DESC
		LIMIT 1`)
}

// chain returns all the segments of the conversation that id belongs to, in order.
func (tx *txn) chain(ctx context.Context, id string) ([]string, error) {
	tip, err := tx.tip(ctx, id)
	if err != nil {
		return nil, err
	}
	return tx.ancestry(ctx, tip)
}

// standsAlone is SQL for whether session s begins a conversation: it has no parent, or is a branch
// or a reset of it.
func (s *schema) standsAlone() string {
	endings := "{p.end_reason} = 'branched' AND s.started_at >= {p.ended_at}"
	if s.inheritsConfig() {
		endings += ` OR {p.session_key} = {s.session_key} AND {p.end_reason} IN
			('session_reset', 'session_switch', 'idle', 'daily', 'suspended', 'resume_pending_expired')`
	}
	return "({s.parent_session_id} IS NULL OR " + s.marked("_branched_from") + " OR " + s.marked("_reset_from") +
		" OR EXISTS (SELECT 1 FROM sessions p WHERE p.id = {s.parent_session_id} AND (" + endings + ")))"
}

// span returns the segment tip as it stands for a conversation that began in root.
func (tx *txn) span(ctx context.Context, root, tip string) (Session, error) {
	last, err := tx.session(ctx, tip)
	if err != nil || root == tip {
		return last, err
	}
	first, err := tx.session(ctx, root)
	return last.after(first), err
}

// after returns s as it stands for a conversation that began in root.
func (s Session) after(root Session) Session {
	s.RootID, s.StartedAt, s.Source = root.ID, root.StartedAt, root.Source
	s.FirstWords = cmp.Or(s.FirstWords, root.FirstWords)
	return s
}
