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
			return store.Errorf(store.Damaged, "a session in the trash %s", index.bad[0].Reason).
				Hintf("put back a copy of %s", db.home.Own(trashFolder))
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
		if im.partial {
			done.Warnings = append(done.Warnings, "the whole copy stays in the trash until it expires; "+
				"to get the rest, let a newer Hermes open the store, then delete the conversation and restore it again")
			return keepInTrash(context.WithoutCancel(ctx), files, wanted)
		}
		return dropFromTrash(context.WithoutCancel(ctx), files, wanted)
	})
	return done, err
}

// keepInTrash marks the sessions that wanted accepts as more complete than their copies in the store.
func keepInTrash(ctx context.Context, files []trashFile, wanted func(trashFile, trashedSession) bool) (err error) {
	for _, f := range files {
		changed := false
		for i, s := range f.Sessions {
			if wanted(f, s) {
				f.Sessions[i].Kept, changed = true, true
			}
		}
		if changed {
			err = errors.Join(err, writeTrashFile(f.path, f.trashHeader, func(w io.Writer) error {
				return f.copyLines(ctx, w, func(trashedSession) bool { return true })
			}))
		}
	}
	return err
}

// trashCopy is one copy of a conversation in the trash.
type trashCopy struct {
	path, conversation string
	messages, masked   int
	kept               bool
}

// outdoes reports whether a later copy is only what a masked export, or an older store, made of c.
func (c *trashCopy) outdoes(later *trashCopy) bool {
	return c.kept && c.messages >= later.messages || c.messages == later.messages && c.masked < later.masked
}

// bestCopies returns the copy to restore for each session's id. That is the latest, unless an earlier one
// outdoes it.
func bestCopies(files []trashFile) map[string]*trashCopy {
	best := map[string]*trashCopy{}
	for _, f := range slices.Backward(files) {
		copies := map[string]*trashCopy{}
		for _, s := range f.Sessions {
			c := cmp.Or(copies[s.Conversation], &trashCopy{path: f.path, conversation: s.Conversation, kept: s.Kept})
			c.messages, c.masked, copies[s.Conversation] = c.messages+s.Messages, c.masked+s.Masked, c
		}
		for _, s := range f.Sessions {
			if earlier, c := best[s.ID], copies[s.Conversation]; earlier == nil || !earlier.outdoes(c) {
				best[s.ID] = c
			}
		}
	}
	return best
}

// chooseFromTrash returns the conversations that refs name, by the path of the file that holds each.
func chooseFromTrash(files []trashFile, refs []string) (map[string]map[string]bool, error) {
	places := bestCopies(files)
	var unreadable error
	for _, f := range files {
		unreadable = cmp.Or(unreadable, f.err)
	}
	chosen := map[string]map[string]bool{}
	for _, ref := range refs {
		if ref = strings.TrimSpace(ref); ref == "" {
			return nil, store.Errorf(store.BadArguments, "the id is empty").Hintf("choose one from `cairn sessions trash`")
		}
		found, ok := places[ref]
		if !ok {
			matches := map[*trashCopy]bool{}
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
			unfinished, err := tx.hasMeta(ctx, unfinishedKey+entry.id)
			if err != nil {
				return err
			}
			other, err := tx.first(ctx, `SELECT s.id FROM sessions s WHERE s.id = ?1 AND (s.started_at != ?2 AND ?2 != 0 OR
				(SELECT count(*) FROM messages WHERE session_id = s.id) < ?3 AND NOT ?4)`, entry.id, entry.started, entry.messages, unfinished)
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
