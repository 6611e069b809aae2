package sessions

import "context"

// UserMessageBefore returns session id, and the last message before messageID in which the person said something:
// in that session or, if it was compressed in mid-turn, in the one that it continues. The message is
// zero if there is none. It is NotFound for an unknown id.
func (db *DB) UserMessageBefore(ctx context.Context, id string, messageID int64) (Session, Message, error) {
	var cue Message
	session, err := readOne(ctx, db, func(tx *txn) (Session, error) {
		chain, err := tx.chain(ctx, id)
		if err != nil {
			return Session{}, err
		}
		if cue, err = tx.lastSaid(ctx, chain, messageID); err != nil {
			return Session{}, err
		}
		return tx.session(ctx, id)
	})
	return session, cue, err
}

func (tx *txn) lastSaid(ctx context.Context, chain []string, before int64) (Message, error) {
	for {
		ids, err := tx.idList(ctx, `SELECT id FROM messages WHERE role = 'user' AND id IN
			(SELECT id FROM messages WHERE session_id IN (SELECT value FROM json_each(?)) AND id < ?)
			ORDER BY id DESC LIMIT 1`, jsonList(chain), before)
		if err != nil || len(ids) == 0 {
			return Message{}, err
		}
		found, err := tx.messages(ctx, ids)
		if err != nil {
			return Message{}, err
		}
		if len(found) > 0 && found[0].Words() != "" {
			return found[0], nil
		}
		before = ids[0]
	}
}
