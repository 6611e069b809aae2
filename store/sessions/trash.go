package sessions

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"cairn/store"
	"cairn/store/files"
)

// TrashDays is how long the trash keeps a deleted conversation.
const TrashDays = 30

// Trash lists what can be restored.
type Trash struct {
	Sessions []Trashed `json:"sessions"` // the last deleted first
	Bytes    int64     `json:"bytes"`    // on disk
	Warnings []string  `json:"warnings,omitempty"`
}

// Trashed is a session in the trash.
type Trashed struct {
	ID           string `json:"id"`
	Title        string `json:"title"`
	Name         string `json:"name"`         // see [Session.Name]
	Conversation string `json:"conversation"` // shared by the sessions that were deleted as one, and come back as one
	Messages     int    `json:"messages"`
	DeletedAt    Time   `json:"deleted_at"`
	ExpiresAt    Time   `json:"expires_at"`
}

// Conversations returns one entry for each conversation: its first session, with the messages of all
// those deleted with it.
func (t Trash) Conversations() []Trashed {
	var list []Trashed
	for _, s := range t.Sessions {
		if last := len(list) - 1; last >= 0 && list[last].Conversation == s.Conversation {
			list[last].Messages += s.Messages
		} else {
			list = append(list, s)
		}
	}
	return list
}

func (f trashFile) expiresAt() time.Time { return f.deletedAt.AddDate(0, 0, TrashDays) }

func (f trashFile) trashed(s trashedSession) Trashed {
	return Trashed{s.ID, s.Title, s.Name, s.Conversation, s.Messages, Time{f.deletedAt}, Time{f.expiresAt()}}
}

// Trash lists the sessions in the trash, after deleting those that have expired. It leaves out a
// conversation that is also in the store, and all but the latest copy of one that was deleted twice.
func (db *DB) Trash(ctx context.Context, now time.Time) (Trash, error) {
	t := Trash{Sessions: []Trashed{}}
	if err := db.ExpireTrash(now); err != nil {
		t.Warnings = append(t.Warnings, "what has expired could not be deleted: "+err.Error())
	}
	files, err := db.trashFiles()
	if err != nil {
		return t, err
	}
	seen := map[string]bool{}
	for _, f := range files {
		if t.Bytes += f.size; f.err != nil {
			t.Warnings = append(t.Warnings, f.err.Error())
		}
		present, err := db.wholeInStore(ctx, f.Sessions)
		if err != nil {
			return t, err
		}
		missing := map[string]bool{}
		for _, s := range f.Sessions {
			missing[s.Conversation] = missing[s.Conversation] || !present[s.ID]
		}
		for _, s := range f.Sessions {
			if missing[s.Conversation] && !seen[s.ID] && now.Before(f.expiresAt()) {
				t.Sessions, seen[s.ID] = append(t.Sessions, f.trashed(s)), true
			}
		}
	}
	return t, nil
}

// wholeInStore returns those of the sessions that are in the store, under either id, and not half imported.
func (db *DB) wholeInStore(ctx context.Context, list []trashedSession) (present map[string]bool, err error) {
	var ids []string
	for _, s := range list {
		ids = append(ids, s.ID, restoredID(s.ID))
	}
	err = db.read(ctx, func(tx *txn) error {
		query := "SELECT id FROM sessions WHERE id IN (SELECT value FROM json_each(?))"
		if tx.schema.has("state_meta") {
			query += " AND NOT EXISTS (SELECT 1 FROM state_meta WHERE key = '" + unfinishedKey + "' || id)"
		}
		found, err := tx.texts(ctx, query, jsonList(ids))
		present = idSet(found)
		for _, s := range list {
			present[s.ID] = present[s.ID] || present[restoredID(s.ID)]
		}
		return err
	})
	return present, err
}

// ExpireTrash deletes what has been in the trash for over [TrashDays]. It leaves a read-only home alone.
func (db *DB) ExpireTrash(now time.Time) error {
	if db.home.Writable() != nil {
		return nil //nolint:nilerr // Nothing may change, so nothing is due.
	}
	trash, err := db.trashNames()
	for _, f := range trash {
		if !now.Before(f.expiresAt()) {
			err = errors.Join(err, files.Touch(db.home.Own(expiredMark)), files.Remove(f.path))
		}
	}
	return err
}

// expiredMark is the file in cairn's folder that says that the store's indexes may still hold words of
// expired conversations. Listing the trash must not write to the store, so the next deletion erases them.
const expiredMark = "trash.expired"

// eraseExpired is [DB.ExpireTrash], and then erases from the store the words of all that has expired.
func (db *DB) eraseExpired(ctx context.Context, now time.Time) error {
	if err := db.ExpireTrash(now); err != nil {
		return err
	}
	if _, err := os.Stat(db.home.Own(expiredMark)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if _, _, err := db.eraseWords(ctx, nil); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(db.home.Own(store.SearchIndex)), files.Remove(db.home.Own(expiredMark)))
}

// Emptied says what emptying the trash deleted. Its [Trash] is what is left.
type Emptied struct {
	Trash
	Deleted []string `json:"deleted"`
}

// EmptyTrash deletes everything in the trash for good, with the traces that it left elsewhere in the home.
func (db *DB) EmptyTrash(ctx context.Context, progress store.Progress) (Emptied, error) {
	done := Emptied{Trash: Trash{Sessions: []Trashed{}}, Deleted: []string{}}
	err := db.changeTrash(ctx, func(trash []trashFile) (err error) {
		for _, f := range trash {
			present, readErr := db.wholeInStore(ctx, f.Sessions)
			for _, s := range f.Sessions {
				if readErr == nil && !present[s.ID] {
					done.Deleted = append(done.Deleted, s.ID)
				}
			}
			err = errors.Join(err, readErr, files.Remove(f.path))
		}
		return err
	})
	if len(done.Deleted) > 0 {
		done.Warnings = db.eraseTraces(ctx, done.Deleted, progress)
	}
	return done, err
}

// eraseFromTrash deletes every copy of the sessions from the trash.
func (db *DB) eraseFromTrash(ctx context.Context, ids []string) error {
	going := idSet(ids)
	return db.changeTrash(ctx, func(files []trashFile) error {
		return dropFromTrash(ctx, files, func(_ trashFile, s trashedSession) bool { return going[s.ID] || going[restoredID(s.ID)] })
	})
}

// EachTrashText calls visit with every text in the trash and the id of its session. A file that
// cannot be read is reported after the others have been visited.
func (db *DB) EachTrashText(ctx context.Context, visit func(session, text string)) error {
	files, err := db.trashFiles()
	for _, f := range files {
		err = errors.Join(err, f.eachText(ctx, func(s trashedSession, text string) { visit(s.ID, text) }))
	}
	return err
}

func (f trashFile) eachText(ctx context.Context, visit func(trashedSession, string)) error {
	return f.eachLine(ctx, func(s trashedSession, line []byte) error {
		decoded, err := decodeSession(line)
		if err != nil {
			return f.damaged(err)
		}
		rows := slices.Concat(append(slices.Collect(maps.Values(decoded.tables)), decoded.messages, []row{decoded.row})...)
		if shared := decoded.notes.Shared; shared != nil {
			rows = append(rows, row{"system_prompt": shared.Data})
		}
		for _, data := range decoded.notes.Files {
			rows = append(rows, row{"file": data})
		}
		for _, prompt := range decoded.notes.Prompts {
			rows = append(rows, row{"prompt": prompt})
		}
		for _, r := range rows {
			for _, value := range r {
				switch v := value.(type) {
				case string:
					visit(s, v)
				case []byte:
					visit(s, string(v))
				}
			}
		}
		return nil
	})
}

// TrashHolding returns the sessions in the trash that hold needle, as a [store.Needle] finds it.
func (db *DB) TrashHolding(ctx context.Context, needle string) ([]Trashed, error) {
	files, err := db.trashFiles()
	if err != nil {
		return []Trashed{}, err
	}
	return trashHolding(ctx, files, needle)
}

// EraseTrashHolding deletes for good each conversation in the trash that holds needle, with what is
// left of it in the store, and returns the sessions in which it was found.
func (db *DB) EraseTrashHolding(ctx context.Context, needle string) ([]Trashed, error) {
	found, erased := []Trashed{}, []string{}
	err := db.changeTrash(ctx, func(files []trashFile) (err error) {
		found, err = trashHolding(ctx, files, needle)
		going := map[deletedUnit]bool{}
		for _, s := range found {
			going[deletedUnit{s.DeletedAt.UnixNano(), s.Conversation}] = true
		}
		return errors.Join(err, dropFromTrash(ctx, files, func(f trashFile, s trashedSession) bool {
			goes := going[deletedUnit{f.deletedAt.UnixNano(), s.Conversation}]
			if goes {
				erased = append(erased, s.ID)
			}
			return goes
		}))
	})
	if left := db.eraseTraces(ctx, erased, nil); err == nil && len(left) > 0 {
		err = store.Errorf(store.Unavailable, "%s", left[0]).Hintf("`cairn sessions shrink` rewrites the store")
	}
	return found, err
}

// deletedUnit names one copy of a conversation in the trash.
type deletedUnit struct {
	at           int64
	conversation string
}

func trashHolding(ctx context.Context, files []trashFile, needle string) (found []Trashed, err error) {
	found = []Trashed{}
	sought, err := store.NewNeedle(needle)
	if err != nil {
		return found, err
	}
	for _, f := range files {
		last := ""
		err = errors.Join(err, f.eachText(ctx, func(s trashedSession, text string) {
			if s.ID != last && sought.In(text) {
				found, last = append(found, f.trashed(s)), s.ID
			}
		}))
	}
	return found, err
}
