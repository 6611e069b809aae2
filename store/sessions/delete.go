package sessions

import (
	"context"
	"slices"
	"strings"
	"time"

	"cairn/store"
)

// liveFor is how long after its last message an open session may have an agent in it. Older
// ones are mostly left open by a crash or a closed terminal.
const liveFor = 15 * time.Minute

// Deletion chooses what [DB.PlanDelete] takes.
type Deletion struct {
	ID        string    // a session's id, or a unique start of one
	Segment   bool      // only that session, and not the other segments of its conversation
	Force     bool      // even if an agent seems to be in the conversation
	Permanent bool      // erase it, and keep nothing in the trash
	Now       time.Time // the present, if zero
}

// PlanDelete previews deleting a conversation: its segments, the rest of its chat if the gateway owns
// that, and the sessions of its subagents. Its branches stay. It writes nothing; give the result to
// [DB.Remove].
//
// It is NotFound or Ambiguous for an id that names no single session, InUse while an agent is working
// in the conversation, and Unsupported where deleting it could damage what cairn does not understand.
func (db *DB) PlanDelete(ctx context.Context, d Deletion) (Removal, error) {
	plan := newRemoval(d.Now)
	plan.whole, plan.Permanent, d.Now = true, d.Permanent, orNow(d.Now)
	unit, err := readOne(ctx, db, func(tx *txn) ([]Doomed, error) {
		id, err := tx.idToDelete(ctx, d.ID)
		if err != nil {
			return nil, err
		}
		return db.deletionUnit(ctx, tx, id, d)
	})
	if store.Is(err, store.NotFound) {
		if unit = db.trashedUnit(strings.TrimSpace(d.ID)); len(unit) > 0 && d.Permanent {
			plan.trashed, err = true, nil
		} else if len(unit) > 0 {
			err = store.Errorf(store.NotFound, "session %s is already in the trash", strings.TrimSpace(d.ID)).
				Hintf("add --permanent to erase it, or bring it back with `cairn sessions restore`")
		}
	}
	if err != nil {
		return plan, err
	}
	plan.take([][]Doomed{unit})
	if err := db.CanRemove(plan); store.Is(err, store.Unsupported) {
		plan.Warnings = append(plan.Warnings, err.Error())
	}
	return plan, nil
}

// trashedUnit returns the sessions in the trash that were deleted together with id, if it is there.
func (db *DB) trashedUnit(id string) (unit []Doomed) {
	files, _ := db.trashFiles() // a trash that cannot be read is reported when it is listed
	for _, f := range files {
		i := slices.IndexFunc(f.Sessions, func(s trashedSession) bool { return s.ID == id })
		if i < 0 {
			continue
		}
		for _, s := range f.Sessions {
			if s.Conversation == f.Sessions[i].Conversation {
				unit = append(unit, Doomed{ID: s.ID, Name: s.Title, Messages: s.Messages})
			}
		}
		break
	}
	return unit
}

// deletionUnit returns the sessions that go with id, or the reason why they cannot.
func (db *DB) deletionUnit(ctx context.Context, tx *txn, id string, d Deletion) ([]Doomed, error) {
	if err := tx.schema.messagesWritable(); err != nil {
		return nil, err
	}
	conversation, err := tx.wholeConversation(ctx, id)
	if err != nil {
		return nil, err
	}
	segments := conversation
	if d.Segment {
		segments = []string{id}
	}
	ids, err := tx.withSubagents(ctx, segments)
	if err != nil {
		return nil, err
	}
	claimed, err := tx.claimed(ctx, slices.Concat(ids, conversation), d.Now)
	if err != nil {
		return nil, err
	}
	if len(segments) < len(conversation) && claimed.hermes(conversation) {
		return nil, store.Errorf(store.Unsupported, "session %s is part of a chat that Hermes's gateway owns, which goes only as a whole", id).
			Hintf("leave out --segment")
	}
	list, err := tx.sessions(ctx, ids...)
	if err != nil {
		return nil, err
	}
	if !d.Force {
		// A script may delete what it recorded a moment ago, as long as the trash can give that back.
		scripted, err := tx.texts(ctx, "SELECT s.id FROM sessions s WHERE s.id"+inList+" AND NOT ?2 AND "+marker(markKey+".id")+" = s.id",
			jsonList(ids), d.Permanent)
		if err != nil {
			return nil, err
		}
		if err := db.claimOpen(ctx, tx, claimed, list, scripted, d.Now); err != nil {
			return nil, err
		}
	}
	for _, s := range list {
		if claimed[s.ID].reason != "" {
			return nil, refusal(s.ID, claimed[s.ID])
		}
	}
	unit, err := tx.doom(ctx, list)
	byHermes := claimed.hermes(ids)
	for i := range unit {
		unit[i].Subagent, unit[i].ByHermes = i >= len(segments), byHermes
	}
	return unit, err
}

// wholeConversation returns the segments of id's conversation, and of its chat if the gateway owns that.
func (tx *txn) wholeConversation(ctx context.Context, id string) ([]string, error) {
	segments, err := tx.allSegments(ctx, id)
	if err != nil {
		return nil, err
	}
	chats, err := tx.gatewayChats(ctx)
	if err != nil {
		return nil, err
	}
	own := idSet(segments)
	for _, chat := range chats {
		if slices.ContainsFunc(chat.sessions, func(id string) bool { return own[id] }) {
			segments = append(segments, chat.sessions...)
		}
	}
	if len(segments) == len(own) {
		return segments, nil
	}
	return tx.withContinuations(ctx, segments)
}

// idToDelete returns the session whose id is ref, or alone begins with it. A title will not do, since
// a script that deletes by one would some day meet another conversation under it.
func (tx *txn) idToDelete(ctx context.Context, ref string) (string, error) {
	if strings.TrimSpace(ref) == "" {
		return "", store.Errorf(store.BadArguments, "the id is empty").Hintf("choose one from `cairn sessions list`")
	}
	if id, err := tx.first(ctx, "SELECT id FROM sessions WHERE id = ?", ref); id != "" || err != nil {
		return id, err
	}
	ref = strings.TrimSpace(ref)
	ids, err := tx.texts(ctx, "SELECT id FROM sessions WHERE id >= ?1 AND id < ?1 || char(0x10ffff) ORDER BY id LIMIT ?2",
		ref, maxCandidates)
	switch {
	case err != nil:
		return "", err
	case len(ids) == 1 || len(ids) > 1 && ids[0] == ref:
		return ids[0], nil
	case len(ids) > 1:
		return "", tx.noSingleMatch(ctx, ref, ids)
	}
	missing := store.Errorf(store.NotFound, "no session has the id %q", ref).Hintf("find it with `cairn sessions list`")
	if id, err := tx.find(ctx, ref); err == nil {
		return "", missing.Hintf("deleting takes an id; the conversation of that title is %s", id)
	}
	return "", missing
}

// allSegments returns the segments of the conversation that id belongs to, dead ends included.
func (tx *txn) allSegments(ctx context.Context, id string) ([]string, error) {
	if !tx.schema.messages["compacted"] { // in an older file, a dead end cannot be told from a branch
		return tx.chain(ctx, id)
	}
	root, err := tx.root(ctx, id)
	if err != nil {
		return nil, err
	}
	return tx.withContinuations(ctx, []string{root})
}

// withSubagents returns the sessions, followed by all that they delegated to, at any depth.
func (tx *txn) withSubagents(ctx context.Context, ids []string) ([]string, error) {
	for {
		more, err := tx.texts(ctx, `WITH target AS (SELECT value FROM json_each(?))
			SELECT s.id FROM sessions s WHERE s.id NOT IN target AND `+marker(string(Delegate))+` IS NOT NULL
				AND (`+marker(string(Delegate))+` IN target OR {s.parent_session_id} IN target)
			ORDER BY s.started_at, s.id`, jsonList(ids))
		if len(more) == 0 || err != nil {
			return ids, err
		}
		ids = slices.Concat(ids, more)
	}
}

// refusal is the error for a session that was named for deletion and cannot go.
func refusal(id string, c claim) error {
	switch c.reason {
	case sparedChanged:
		return store.Errorf(store.Conflict, "session %s has changed since the preview, so nothing was deleted", id).
			Hintf("look at it again, and repeat the delete")
	case sparedReferenced:
		return store.Errorf(store.Unsupported,
			"the table %q, which cairn does not know, refers to session %s, so nothing was deleted", c.table, id).
			Hintf("upgrade cairn, or use `hermes sessions delete`")
	case sparedOpen:
		return store.Errorf(store.InUse, "session %s is still active, and an agent may be in it, so nothing was deleted", id).
			Hintf("end it in the agent or, if none is in it, use `cairn sessions delete --force`")
	default:
		return store.Errorf(store.InUse, "session %s is %s, so nothing was deleted", id, c.reason.Words()).
			Hintf("let the agent finish, and try again")
	}
}
