package sessions

import (
	"context"
	"slices"
	"time"

	"cairn/store"
)

// One transaction deletes at most this much, unless a single conversation is larger, so that the agent
// is not kept waiting.
const (
	removeRows  = 2000
	removeBytes = 2 << 20
)

// Remove deletes what a preview listed, with the agent's transcript files for it, and returns what it
// did. Each conversation goes whole, in a transaction that first checks it again: one that has been
// used, changed or claimed by the agent since the preview is spared by a prune, and makes a delete
// fail with Conflict or InUse.
//
// If archive is not empty, the sessions are first exported to that file, which must not exist, and
// nothing is deleted unless it reads back right. When a prune fails or is cancelled part of the way
// through, the result lists what had gone by then.
func (db *DB) Remove(ctx context.Context, plan Removal, archive string, progress store.Progress) (Removal, error) {
	done := plan
	done.DryRun, done.Spared, done.Warnings = false, slices.Clone(plan.Spared), slices.Clone(plan.Warnings)
	done.take(nil)
	if plan.Skipped != "" {
		return done, nil
	}
	if err := db.home.Writable(); err != nil {
		return done, err
	}
	if archive != "" && len(plan.units) > 0 {
		if err := db.archive(ctx, doomedIDs(slices.Concat(plan.units...)), archive, progress); err != nil {
			return done, err
		}
		done.Archive = archive
	}
	defer db.noteDeletion(doomedIDs(slices.Concat(plan.units...)), archive)()
	err := db.removeUnits(ctx, plan, &done, progress)
	done.Warnings = append(done.Warnings, db.removeTranscripts(context.WithoutCancel(ctx), done.Deleted, archive)...)
	switch {
	case err != nil && len(done.Deleted) > 0:
		failure := store.Explain(err)
		return done, store.Errorf(failure.Code, "stopped after deleting %d of %d sessions: %w", len(done.Deleted), len(plan.Deleted), err).
			Hintf("%s", failure.Hint)
	case err == nil && plan.auto != nil:
		err = db.finishAutoPrune(ctx, &done)
	}
	return done, err
}

// archive exports sessions to a new file, and reads it back.
func (db *DB) archive(ctx context.Context, ids []string, path string, progress store.Progress) error {
	if _, err := db.ExportFile(ctx, path, ExportOptions{IDs: ids, KeepSecrets: true, Progress: progress}); err != nil {
		return err
	}
	progress.Report(0, 0, "verifying the archive")
	return db.verifyExport(ctx, path, ids)
}

// removeUnits deletes the units of plan a batch at a time, and records in done what became of them.
func (db *DB) removeUnits(ctx context.Context, plan Removal, done *Removal, progress store.Progress) error {
	var gone [][]Doomed
	defer func() { done.take(gone) }()
	turns := newLockTurns()
	for rest := plan.units; len(rest) > 0; {
		progress.Report(len(plan.units)-len(rest), len(plan.units), "deleting")
		turns.yield()
		n := removalBatch(rest)
		var going [][]Doomed
		var spared []Spared
		err := db.write(ctx, func(tx *txn) (err error) {
			if going, spared, err = tx.recheck(ctx, rest[:n], orNow(plan.now)); err != nil {
				return err
			}
			if plan.whole && len(spared) > 0 {
				return refusal(spared[0].ID, spared[0].Reason)
			}
			return tx.deleteSessions(ctx, doomedIDs(slices.Concat(going...)))
		})
		if err != nil {
			return err
		}
		gone, done.Spared, rest = append(gone, going...), append(done.Spared, spared...), rest[n:]
	}
	return nil
}

// removalBatch returns how many of the first units fit in one transaction, which is at least one.
func removalBatch(units [][]Doomed) int {
	rows, bytes := 0, int64(0)
	for i, unit := range units {
		for _, d := range unit {
			rows, bytes = rows+1+d.Messages, bytes+d.Bytes
		}
		if rows > removeRows || bytes > removeBytes {
			return max(i, 1)
		}
	}
	return len(units)
}

// recheck divides units into those that are as they were previewed and the sessions of the others.
// Sessions that another program has deleted in the meantime are in neither.
func (tx *txn) recheck(ctx context.Context, units [][]Doomed, now time.Time) (going [][]Doomed, spared []Spared, err error) {
	ids := doomedIDs(slices.Concat(units...))
	current, err := tx.weigh(ctx, ids)
	if err != nil {
		return nil, nil, err
	}
	claimed, err := tx.claimed(ctx, ids, now)
	if err != nil {
		return nil, nil, err
	}
	for _, unit := range units {
		unit = slices.DeleteFunc(slices.Clone(unit), func(d Doomed) bool { return current[d.ID].ID == "" })
		var reason Reason
		for _, d := range unit {
			if claim, ok := claimed[d.ID]; ok {
				reason = claim
			} else if reason == "" && d.differs(current[d.ID]) {
				reason = sparedChanged
			}
		}
		if reason == "" {
			going = append(going, unit)
			continue
		}
		for _, d := range unit {
			spared = append(spared, Spared{ID: d.ID, Name: d.Name, Reason: reason})
		}
	}
	return going, spared, nil
}

// differs reports whether a session has changed or gained a child. It may lose one to the same prune.
func (d Doomed) differs(now Doomed) bool {
	return now.state != d.state || slices.ContainsFunc(now.children, func(id string) bool { return !slices.Contains(d.children, id) })
}

// deleteSessions deletes sessions and their messages. The order matters: the newest trigram index
// looks up a message's session as the message goes.
func (tx *txn) deleteSessions(ctx context.Context, ids []string) error {
	if err := tx.schema.messagesWritable(); err != nil {
		return err
	}
	if err := tx.realignTrigrams(ctx, ids); err != nil {
		return err
	}
	statements := []string{"DELETE FROM messages WHERE session_id", "DELETE FROM sessions WHERE id"}
	if tx.schema.sessions["parent_session_id"] {
		statements = slices.Insert(statements, 0, "UPDATE sessions SET parent_session_id = NULL WHERE parent_session_id")
	}
	for _, statement := range statements {
		if err := tx.exec(ctx, statement+" IN (SELECT value FROM json_each(?))", jsonList(ids)); err != nil {
			return err
		}
	}
	return nil
}
