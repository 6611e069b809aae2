package trash

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/jsonl"
)

// Restored says what a restore brought back.
type Restored struct {
	Restored []string          `json:"restored"` // every session, by the id that it has now
	Messages int               `json:"messages"`
	Renamed  map[string]string `json:"renamed,omitempty"` // the new id of each session whose old id Hermes has retired
	Warnings []string          `json:"warnings,omitempty"`
}

// Restore moves conversations from the trash back into the store, each with all the sessions that were
// deleted with it. A ref is the id of any of those, or a unique start of one. A conversation leaves the
// trash only once it is whole in the store, so a restore that was interrupted can be run again.
//
// It fails with NotFound or Ambiguous for a ref that names no single conversation, and Conflict if the store has a
// session of the same id; nothing is restored then.
func Restore(ctx context.Context, sdb *sessions.DB, refs []string, progress store.Progress) (Restored, error) {
	done := Restored{Restored: []string{}}
	err := withLock(ctx, sdb, func(files []trashFile) error {
		chosen, err := choose(files, refs)
		if err != nil {
			return err
		}
		wanted := func(f trashFile, s savedSession) bool { return slices.Contains(chosen[f.path], s.Conversation) }
		lines, release, err := jsonl.Spool(func(w io.Writer) (err error) {
			for _, f := range files {
				if chosen[f.path] != nil && err == nil {
					err = f.copyLines(ctx, w, wanted)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
		defer release()
		im := jsonl.NewImporter(sdb)
		im.Restoring = true
		index, err := jsonl.ReadIndex(ctx, lines, progress)
		if err != nil {
			return err
		}
		if len(index.Bad) > 0 {
			return store.Errorf(store.Damaged, "a session in the trash %s", index.Bad[0].Reason).
				Hintf("put back a copy of %s", sdb.Home.Own(folder))
		}
		if err := checkIDsFree(ctx, sdb, files, wanted, index.Entries); err != nil {
			return err
		}
		if err := im.Run(ctx, lines, index, progress); err != nil {
			return err
		}
		if err := relinkAll(ctx, sdb, files, index.Entries); err != nil {
			return err
		}
		imported := im.Finish()
		done.Messages, done.Renamed, done.Warnings = imported.Messages, imported.Renamed, imported.Warnings
		done.Restored = conv.Map(index.Entries, func(e jsonl.Entry) string { return cmp.Or(done.Renamed[e.ID], e.ID) })
		if err := sdb.Sync(ctx); err != nil {
			return err
		}
		if im.Partial {
			done.Warnings = append(done.Warnings, "the whole copy stays in the trash until it expires; "+
				"to get the rest, let a newer Hermes open the store, then delete the conversation and restore it again")
			return markKept(context.WithoutCancel(ctx), files, wanted)
		}
		return drop(context.WithoutCancel(ctx), files, wanted)
	})
	return done, err
}

// markKept marks the sessions that wanted accepts as more complete than their copies in the store.
func markKept(ctx context.Context, files []trashFile, wanted selector) (err error) {
	for _, f := range files {
		changed := false
		for i, s := range f.Sessions {
			if wanted(f, s) {
				f.Sessions[i].Kept, changed = true, true
			}
		}
		if changed {
			err = errors.Join(err, writeFile(f.path, f.fileHeader, func(w io.Writer) error {
				return f.copyLines(ctx, w, func(trashFile, savedSession) bool { return true })
			}))
		}
	}
	return err
}

// savedCopy is one copy of a conversation in the trash.
type savedCopy struct {
	path, conversation string
	messages, masked   int
	kept               bool
}

// betterThan reports whether later is only a reduced copy of c, made by a masked export or an older store.
func (c *savedCopy) betterThan(later *savedCopy) bool {
	return c.kept && c.messages >= later.messages || c.messages == later.messages && c.masked < later.masked
}

// bestCopies returns the copy to restore for each session id: the latest, unless an earlier one is more complete.
func bestCopies(files []trashFile) map[string]*savedCopy {
	best := map[string]*savedCopy{}
	for _, f := range slices.Backward(files) {
		copies := map[string]*savedCopy{}
		for _, s := range f.Sessions {
			c := cmp.Or(copies[s.Conversation], &savedCopy{path: f.path, conversation: s.Conversation, kept: s.Kept})
			c.messages, c.masked, copies[s.Conversation] = c.messages+s.Messages, c.masked+s.Masked, c
		}
		for _, s := range f.Sessions {
			if earlier, c := best[s.ID], copies[s.Conversation]; earlier == nil || !earlier.betterThan(c) {
				best[s.ID] = c
			}
		}
	}
	return best
}

// choose returns the conversations that refs name, by the path of the file that holds each.
func choose(files []trashFile, refs []string) (map[string][]string, error) {
	places := bestCopies(files)
	var unreadable error
	for _, f := range files {
		unreadable = cmp.Or(unreadable, f.err)
	}
	chosen := map[string][]string{}
	for _, ref := range refs {
		if ref = strings.TrimSpace(ref); ref == "" {
			return nil, store.Errorf(store.BadArguments, "the id is empty").Hintf("choose one from `cairn sessions trash`")
		}
		found, ok := places[ref]
		if !ok {
			matches := map[*savedCopy]bool{}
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
					Hintf("`cairn sessions trash` lists what was deleted in the last %d days", Days)))
			}
		}
		chosen[found.path] = append(chosen[found.path], found.conversation)
	}
	return chosen, nil
}

// checkIDsFree fails with Conflict if a conversation is in the store already, or another session has one of its ids. It
// lets through what an interrupted restore left: sessions that began at the same moment as those in the trash, in a
// conversation that still lacks something.
func checkIDsFree(ctx context.Context, sdb *sessions.DB, files []trashFile, wanted selector, entries []jsonl.Entry) error {
	taken := func(id string) error {
		return store.Errorf(store.Conflict, "the store already has a session %s, so nothing was restored", id).
			Hintf("the deleted copy stays in the trash; `cairn sessions show %s` shows the one in the store", id)
	}
	for _, f := range files {
		list := slices.DeleteFunc(slices.Clone(f.Sessions), func(s savedSession) bool { return !wanted(f, s) })
		lacking, err := incomplete(ctx, sdb, list)
		if err != nil {
			return err
		}
		for _, s := range list {
			if !lacking[s.Conversation] {
				return taken(s.ID)
			}
		}
	}
	return sdb.Read(ctx, func(tx *db.Tx) error {
		for _, entry := range entries {
			unfinished, err := tx.HasMeta(ctx, jsonl.UnfinishedKey+entry.ID)
			if err != nil {
				return err
			}
			other, err := tx.First(ctx, `SELECT s.id FROM sessions s WHERE s.id = ?1 AND (s.started_at != ?2 AND ?2 != 0 OR
				(SELECT count(*) FROM messages WHERE session_id = s.id) < ?3 AND NOT ?4)`, entry.ID, entry.Started, entry.Messages, unfinished)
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
func relinkAll(ctx context.Context, sdb *sessions.DB, files []trashFile, entries []jsonl.Entry) error {
	restored, links := conv.Set(conv.Map(entries, func(e jsonl.Entry) string { return e.ID })), map[string]string{}
	for _, f := range slices.Backward(files) {
		maps.Copy(links, f.Links)
	}
	return sdb.Write(ctx, func(tx *db.Tx) (err error) {
		for child, parent := range links {
			if restored[child] || restored[parent] {
				err = errors.Join(err, jsonl.Relink(ctx, tx, child, parent))
			}
		}
		return err
	})
}
