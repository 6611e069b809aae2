// Package trash keeps deleted conversations for a while, and lists, restores and erases them.
package trash

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/erase"
	"cairn/store/sessions/internal/jsonl"
)

// Days is how long the trash keeps a deleted conversation.
const Days = 30

// Contents lists what can be restored.
type Contents struct {
	Sessions []Session `json:"sessions"` // the last deleted first
	Bytes    int64     `json:"bytes"`    // on disk
	Warnings []string  `json:"warnings,omitempty"`
}

// Session is a session in the trash.
type Session struct {
	ID           string        `json:"id"`
	Title        string        `json:"title"`
	Name         string        `json:"name"`         // see [sessions.Session.Name]
	Conversation string        `json:"conversation"` // shared by the sessions that were deleted as one, and come back as one
	Messages     int           `json:"messages"`
	DeletedAt    sessions.Time `json:"deleted_at"`
	ExpiresAt    sessions.Time `json:"expires_at"`
}

// Conversations returns one entry for each conversation: its first session, with the messages of all
// those deleted with it.
func (t Contents) Conversations() []Session {
	var list []Session
	for _, s := range t.Sessions {
		if last := len(list) - 1; last >= 0 && list[last].Conversation == s.Conversation {
			list[last].Messages += s.Messages
		} else {
			list = append(list, s)
		}
	}
	return list
}

func (f trashFile) expiresAt() time.Time { return f.deletedAt.AddDate(0, 0, Days) }

func (f trashFile) session(s savedSession) Session {
	return Session{s.ID, s.Title, s.Name, s.Conversation, s.Messages, sessions.Time{Time: f.deletedAt}, sessions.Time{Time: f.expiresAt()}}
}

// List lists the sessions in the trash, after deleting those that have expired. It leaves out a
// conversation that is also in the store, and all but the latest copy of one that was deleted twice.
func List(ctx context.Context, sdb *sessions.DB, now time.Time) (Contents, error) {
	t := Contents{Sessions: []Session{}}
	if err := Expire(sdb, now); err != nil {
		t.Warnings = append(t.Warnings, "what has expired could not be deleted: "+err.Error())
	}
	files, err := readFiles(sdb)
	if err != nil {
		return t, err
	}
	seen := map[string]bool{}
	for _, f := range files {
		if t.Bytes += f.size; f.err != nil {
			t.Warnings = append(t.Warnings, f.err.Error())
		}
		missing, err := incomplete(ctx, sdb, f.Sessions)
		if err != nil {
			return t, err
		}
		for _, s := range f.Sessions {
			if missing[s.Conversation] && !seen[s.ID] && now.Before(f.expiresAt()) {
				t.Sessions, seen[s.ID] = append(t.Sessions, f.session(s)), true
			}
		}
	}
	return t, nil
}

// incomplete returns the conversations of which the store lacks one of the sessions, or part of one.
func incomplete(ctx context.Context, sdb *sessions.DB, list []savedSession) (map[string]bool, error) {
	present, err := completeInStore(ctx, sdb, list)
	lacking := map[string]bool{}
	for _, s := range list {
		lacking[s.Conversation] = lacking[s.Conversation] || !present[s.ID]
	}
	return lacking, err
}

// completeInStore returns those of the sessions that are in the store, under either id, and not half imported.
func completeInStore(ctx context.Context, sdb *sessions.DB, list []savedSession) (present map[string]bool, err error) {
	var ids []string
	for _, s := range list {
		ids = append(ids, s.ID, jsonl.RestoredID(s.ID))
	}
	err = sdb.Read(ctx, func(tx *db.Tx) error {
		query := "SELECT id FROM sessions WHERE id IN (SELECT value FROM json_each(?))"
		if tx.Schema.Has("state_meta") {
			query += " AND NOT EXISTS (SELECT 1 FROM state_meta WHERE key = '" + jsonl.UnfinishedKey + "' || id)"
		}
		found, err := tx.Strings(ctx, query, db.JSONList(ids))
		present = conv.Set(found)
		for _, s := range list {
			present[s.ID] = present[s.ID] || present[jsonl.RestoredID(s.ID)]
		}
		return err
	})
	return present, err
}

// Expire deletes what has been in the trash for over [Days]. It leaves a read-only home alone.
func Expire(sdb *sessions.DB, now time.Time) error {
	if sdb.Writable() != nil {
		return nil //nolint:nilerr // Nothing may change, so nothing is due.
	}
	trash, err := listFiles(sdb)
	for _, f := range trash {
		if !now.Before(f.expiresAt()) {
			err = errors.Join(err, files.Touch(sdb.Home.Own(expiredMarker)), files.Remove(f.path))
		}
	}
	return err
}

// expiredMarker is the file in cairn's folder that says that the store's indexes may still hold words of
// conversations that have left the trash. Listing the trash must not write to the store, so the next deletion erases them.
const expiredMarker = "trash.expired"

// EraseExpired is [Expire], and then erases from the store the words of all that has expired.
func EraseExpired(ctx context.Context, sdb *sessions.DB, now time.Time) error {
	if err := Expire(sdb, now); err != nil {
		return err
	}
	if _, err := os.Stat(sdb.Home.Own(expiredMarker)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if _, _, err := erase.IndexedWords(ctx, sdb, nil); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(sdb.Home.Own(store.SearchIndex)), files.Remove(sdb.Home.Own(expiredMarker)))
}

// Emptied says what emptying the trash deleted. Its [Contents] is what is left.
type Emptied struct {
	Contents
	Deleted []string `json:"deleted"`
}

// Empty deletes everything in the trash permanently, with the traces that it left elsewhere in the home.
func Empty(ctx context.Context, sdb *sessions.DB, progress store.Progress) (Emptied, error) {
	done := Emptied{Contents: Contents{Sessions: []Session{}}, Deleted: []string{}}
	err := withLock(ctx, sdb, func(trash []trashFile) (err error) {
		for _, f := range trash {
			present, readErr := completeInStore(ctx, sdb, f.Sessions)
			for _, s := range f.Sessions {
				if readErr == nil && !present[s.ID] {
					done.Deleted = append(done.Deleted, s.ID)
				}
			}
			err = errors.Join(err, readErr)
		}
		// The traces go first, since after a crash only the files say whose traces are left.
		if done.Warnings = erase.Traces(ctx, sdb, done.Deleted, progress); ctx.Err() != nil {
			return ctx.Err()
		}
		for _, f := range trash {
			err = errors.Join(err, files.Remove(f.path))
		}
		return err
	})
	if len(done.Warnings) > 0 && ctx.Err() == nil { // on a full disk, the files may have made room
		done.Warnings = erase.Traces(ctx, sdb, done.Deleted, progress)
	}
	if err != nil {
		return done, err
	}
	return done, finishErasing(ctx, sdb, len(done.Warnings) > 0)
}

// finishErasing erases what expiry or an earlier [Empty] left in the store or, if that has just failed, leaves it for the next.
func finishErasing(ctx context.Context, sdb *sessions.DB, failed bool) error {
	marker := sdb.Home.Own(expiredMarker)
	if failed {
		_ = files.Touch(marker) // the warnings already say that text may remain
		return nil
	}
	if _, err := os.Stat(marker); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := cmp.Or(os.RemoveAll(sdb.Home.Own(store.SearchIndex)), erase.DeletedRows(ctx, sdb, nil)); err != nil {
		return err
	}
	return files.Remove(marker)
}

// Erase deletes every copy of the sessions from the trash.
func Erase(ctx context.Context, sdb *sessions.DB, ids []string) error {
	deleting := conv.Set(ids)
	return withLock(ctx, sdb, func(files []trashFile) error {
		return drop(ctx, files, func(_ trashFile, s savedSession) bool { return deleting[s.ID] || deleting[jsonl.RestoredID(s.ID)] })
	})
}

// EachText calls visit with every text in the trash and the id of its session. A file that
// cannot be read is reported after the others have been visited.
func EachText(ctx context.Context, sdb *sessions.DB, visit func(session, text string)) error {
	files, err := readFiles(sdb)
	for _, f := range files {
		err = errors.Join(err, f.eachText(ctx, func(s savedSession, text string) { visit(s.ID, text) }))
	}
	return err
}

func (f trashFile) eachText(ctx context.Context, visit func(savedSession, string)) error {
	return f.eachLine(ctx, func(s savedSession, line []byte) error {
		decoded, err := jsonl.Decode(line)
		if err != nil {
			return f.damaged(err)
		}
		decoded.EachText(func(text string) { visit(s, text) })
		return nil
	})
}

// Containing returns the sessions in the trash that contain needle, as a [store.Needle] finds it.
func Containing(ctx context.Context, sdb *sessions.DB, needle string) ([]Session, error) {
	files, err := readFiles(sdb)
	if err != nil {
		return []Session{}, err
	}
	return findText(ctx, files, needle)
}

// EraseContaining deletes permanently each conversation in the trash that contains needle, with what is left of it in
// the store, and returns the sessions in which it was found.
func EraseContaining(ctx context.Context, sdb *sessions.DB, needle string) ([]Session, error) {
	found, erased := []Session{}, []string{}
	err := withLock(ctx, sdb, func(files []trashFile) (err error) {
		found, err = findText(ctx, files, needle)
		deleting := map[deletedUnit]bool{}
		for _, s := range found {
			deleting[deletedUnit{s.DeletedAt.UnixNano(), s.Conversation}] = true
		}
		return errors.Join(err, drop(ctx, files, func(f trashFile, s savedSession) bool {
			remove := deleting[deletedUnit{f.deletedAt.UnixNano(), s.Conversation}]
			if remove {
				erased = append(erased, s.ID)
			}
			return remove
		}))
	})
	if left := erase.Traces(ctx, sdb, erased, nil); err == nil && len(left) > 0 {
		err = store.Errorf(store.Unavailable, "%s", left[0]).Hintf("`cairn sessions shrink` rewrites the store")
	}
	return found, err
}

// deletedUnit names one copy of a conversation in the trash.
type deletedUnit struct {
	at           int64
	conversation string
}

func findText(ctx context.Context, files []trashFile, needle string) (found []Session, err error) {
	found = []Session{}
	sought, err := store.NewNeedle(needle)
	if err != nil {
		return found, err
	}
	for _, f := range files {
		last := ""
		err = errors.Join(err, f.eachText(ctx, func(s savedSession, text string) {
			if s.ID != last && sought.In(text) {
				found, last = append(found, f.session(s)), s.ID
			}
		}))
	}
	return found, err
}

// DeletedWith returns the sessions in the trash that were deleted together with id, if it is there.
func DeletedWith(sdb *sessions.DB, id string) []Session {
	files, _ := readFiles(sdb) // a trash that cannot be read is reported when it is listed
	for _, f := range files {
		if i := slices.IndexFunc(f.Sessions, func(s savedSession) bool { return s.ID == id }); i >= 0 {
			return slices.DeleteFunc(conv.Map(f.Sessions, f.session), func(s Session) bool { return s.Conversation != f.Sessions[i].Conversation })
		}
	}
	return nil
}
