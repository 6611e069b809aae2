package sessions

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"cairn/store"
)

// Restored says what a restore brought back.
type Restored struct {
	Restored []string          `json:"restored"` // every session, by the id that it has now
	Messages int               `json:"messages"`
	Renamed  map[string]string `json:"renamed,omitempty"` // the new id of each session whose own Hermes has retired
	Warnings []string          `json:"warnings,omitempty"`
}

// Restore moves conversations from the trash back into the store, each with all the sessions that were
// deleted with it. A ref is the id of any of those, or a unique start of one. A conversation leaves the
// trash only once it is whole in the store, so a restore that was interrupted can be run again.
//
// It is NotFound or Ambiguous for a ref that names no single conversation, and Conflict if the store
// has a session of the same id; nothing is restored then.
func (db *DB) Restore(ctx context.Context, refs []string, progress store.Progress) (Restored, error) {
	done := Restored{Restored: []string{}}
	err := db.changeTrash(ctx, func(files []trashFile) error {
		chosen, err := chooseFromTrash(files, refs)
		if err != nil {
			return err
		}
		wanted := func(f trashFile, s trashedSession) bool { return chosen[f.path][s.Conversation] }
		lines, release, err := spool(func(w io.Writer) (err error) {
			for _, f := range files {
				if chosen[f.path] != nil && err == nil {
					err = f.copyLines(ctx, w, func(s trashedSession) bool { return wanted(f, s) })
				}
			}
			return err
		})
		if err != nil {
			return err
		}
		defer release()
		im := db.newImporter()
		im.restoring = true
		index, err := indexLines(ctx, lines, progress)
		if err != nil {
			return err
		}
		if len(index.bad) > 0 {
			return store.Errorf(store.Damaged, "a session in the trash %s", index.bad[0].Reason).Hintf("put back a copy of %s", db.home.Own(trashFolder))
		}
		if err := db.checkIDsFree(ctx, files, wanted, index.entries); err != nil {
			return err
		}
		if err := im.run(ctx, lines, index, progress); err != nil {
			return err
		}
		if err := im.relinkAll(ctx, files, index.entries); err != nil {
			return err
		}
		imported := im.result()
		done.Messages, done.Renamed, done.Warnings = imported.Messages, imported.Renamed, imported.Warnings
		for _, entry := range index.entries {
			done.Restored = append(done.Restored, cmp.Or(done.Renamed[entry.id], entry.id))
		}
		if err := db.settle(ctx); err != nil {
			return err
		}
		return dropFromTrash(context.WithoutCancel(ctx), files, wanted)
	})
	return done, err
}

// chooseFromTrash returns the latest copy of each conversation that refs name, by its file's path.
func chooseFromTrash(files []trashFile, refs []string) (map[string]map[string]bool, error) {
	type place struct{ path, conversation string }
	places := map[string]place{}
	var unreadable error
	for _, f := range slices.Backward(files) {
		unreadable = cmp.Or(f.err, unreadable)
		for _, s := range f.Sessions {
			places[s.ID] = place{f.path, s.Conversation}
		}
	}
	chosen := map[string]map[string]bool{}
	for _, ref := range refs {
		if ref = strings.TrimSpace(ref); ref == "" {
			return nil, store.Errorf(store.BadArguments, "the id is empty").Hintf("choose one from `cairn sessions trash`")
		}
		found, ok := places[ref]
		if !ok {
			matches := map[place]bool{}
			for id, p := range places {
				if strings.HasPrefix(id, ref) {
					found, matches[p] = p, true
				}
			}
			if len(matches) > 1 {
				return nil, store.Errorf(store.Ambiguous, "%d conversations in the trash have an id that begins with %q", len(matches), ref).
					Hintf("give a whole id from `cairn sessions trash`")
			}
			if len(matches) == 0 {
				return nil, cmp.Or(unreadable, error(store.Errorf(store.NotFound, "no session in the trash has the id %q", ref).
					Hintf("`cairn sessions trash` lists what was deleted in the last %d days", TrashDays)))
			}
		}
		if chosen[found.path] == nil {
			chosen[found.path] = map[string]bool{}
		}
		chosen[found.path][found.conversation] = true
	}
	return chosen, nil
}

// checkIDsFree is Conflict if a conversation is in the store already, or another session has one of its
// ids. It lets through what an interrupted restore left: sessions that began at the same moment as
// those in the trash, in a conversation that still lacks something.
func (db *DB) checkIDsFree(ctx context.Context, files []trashFile, wanted func(trashFile, trashedSession) bool, entries []lineEntry) error {
	taken := func(id string) error {
		return store.Errorf(store.Conflict, "the store already has a session %s, so nothing was restored", id).
			Hintf("the deleted copy stays in the trash; `cairn sessions show %s` shows the one in the store", id)
	}
	for _, f := range files {
		list := slices.DeleteFunc(slices.Clone(f.Sessions), func(s trashedSession) bool { return !wanted(f, s) })
		present, err := db.wholeInStore(ctx, list)
		if err != nil {
			return err
		}
		lacking := map[string]bool{}
		for _, s := range list {
			lacking[s.Conversation] = lacking[s.Conversation] || !present[s.ID]
		}
		for _, s := range list {
			if !lacking[s.Conversation] {
				return taken(s.ID)
			}
		}
	}
	return db.read(ctx, func(tx *txn) error {
		for _, entry := range entries {
			other, err := tx.first(ctx, `SELECT s.id FROM sessions s WHERE s.id = ?1 AND (s.started_at != ?2 AND ?2 != 0 OR
				(SELECT count(*) FROM messages WHERE session_id = s.id) < ?3 AND NOT ?4)`, entry.id, entry.started, entry.messages, tx.halfImported(ctx, entry.id))
			if err != nil {
				return err
			}
			if other != "" {
				return taken(other)
			}
		}
		return nil
	})
}

// halfImported reports whether an import stopped within a session. A failure to tell counts as no.
func (tx *txn) halfImported(ctx context.Context, id string) bool {
	unfinished, err := tx.hasMeta(ctx, unfinishedKey+id)
	return err == nil && unfinished
}

// relinkAll restores the links that any deletion cut between the entries and other sessions.
func (im *importer) relinkAll(ctx context.Context, files []trashFile, entries []lineEntry) error {
	restored, links := map[string]bool{}, map[string]string{}
	for _, entry := range entries {
		restored[entry.id] = true
	}
	for _, f := range slices.Backward(files) {
		maps.Copy(links, f.Links)
	}
	return im.db.write(ctx, func(tx *txn) (err error) {
		for child, parent := range links {
			if restored[child] || restored[parent] {
				err = errors.Join(err, tx.relink(ctx, child, parent))
			}
		}
		return err
	})
}

// settle puts what has been committed on disk. A commit to a store with a log is not flushed, and a
// power cut must not find a conversation gone from the trash and not yet in the store.
func (db *DB) settle(ctx context.Context) error {
	f, err := db.current(ctx)
	if f != nil {
		_, err = f.writer.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
	}
	return db.explain(ctx, err)
}
