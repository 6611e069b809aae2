package sessions

import (
	"context"
	"slices"

	"cairn/store"
)

// One transaction deletes at most this much, unless a single conversation is larger, so that the agent
// is not kept waiting.
const (
	removeRows  = 2000
	removeBytes = 2 << 20
)

// CanRemove returns the error with which [DB.Remove] would refuse plan before it begins: ReadOnly, or
// Unsupported if the plan needs Hermes and that cannot be run.
func (db *DB) CanRemove(plan Removal) error {
	err := db.home.Writable()
	if err == nil && plan.needsHermes() {
		_, err = db.hermesDelete()
	}
	return err
}

func (r Removal) needsHermes() bool {
	return slices.ContainsFunc(r.Sessions, func(d Doomed) bool { return d.ByHermes })
}

// Remove deletes what a preview listed, with the agent's transcript files for it, and returns what it
// did. The sessions go to the trash or, if the plan is Permanent, are erased from every file of the
// home. Each conversation goes whole, in a transaction that first checks it again: one that has been
// used, changed or claimed by the agent since the preview is spared by a prune, and makes a delete
// fail with Conflict or InUse. Hermes deletes the chats that its gateway owns.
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
	if err := db.CanRemove(plan); err != nil {
		return done, err
	}
	ids := doomedIDs(slices.Concat(plan.units...))
	if archive != "" && len(ids) > 0 {
		if err := db.archive(ctx, ids, archive, progress); err != nil {
			return done, err
		}
		done.Archive = archive
	}
	defer db.noteDeletion(ids, archive)()
	err := db.removeUnits(ctx, plan, &done, progress)
	db.cleanUp(context.WithoutCancel(ctx), &done, progress)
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

// cleanUp removes what the deleted sessions leave outside their rows. They have gone, so a failure is a warning.
func (db *DB) cleanUp(ctx context.Context, done *Removal, progress store.Progress) {
	done.Warnings = append(done.Warnings, db.removeTranscripts(ctx, done.Deleted, done.Archive)...)
	if err := db.eraseExpired(ctx, orNow(done.now)); err != nil {
		done.Warnings = append(done.Warnings, "old conversations were not removed from the trash: "+err.Error())
	}
	if !done.Permanent {
		return
	}
	if err := db.eraseFromTrash(ctx, done.Deleted); err != nil {
		done.Warnings = append(done.Warnings, "deleted text may remain in the trash: "+err.Error())
	}
	done.Warnings = append(done.Warnings, db.eraseTraces(ctx, done.Deleted, progress)...)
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
	if plan.trashed {
		done.take(plan.units)
		return nil
	}
	var gone [][]Doomed
	defer func() { done.take(gone) }()
	turns := newLockTurns()
	for rest := plan.units; len(rest) > 0; {
		progress.Report(len(plan.units)-len(rest), len(plan.units), "deleting")
		turns.yield()
		n := removalBatch(rest)
		going, spared, err := db.removeBatch(ctx, plan, rest[:n])
		if err != nil {
			return err
		}
		gone, done.Spared, rest = append(gone, going...), append(done.Spared, spared...), rest[n:]
	}
	return nil
}

// removeBatch deletes those of the units that are as they were previewed, and spares the others.
func (db *DB) removeBatch(ctx context.Context, plan Removal, units [][]Doomed) (gone [][]Doomed, spared []Spared, err error) {
	byHermes := units[0][0].ByHermes
	var ids [][]string
	err = db.write(ctx, func(tx *txn) (err error) {
		if gone, spared, err = tx.recheck(ctx, units, plan); err != nil {
			return err
		}
		for _, unit := range gone {
			ids = append(ids, doomedIDs(unit))
		}
		if !plan.Permanent {
			if err := db.saveToTrash(ctx, tx, ids, orNow(plan.now)); err != nil {
				return err
			}
		}
		if byHermes {
			return nil
		}
		return tx.deleteSessions(ctx, slices.Concat(ids...))
	})
	if err == nil && byHermes {
		err = db.deleteWithHermes(ctx, slices.Concat(ids...))
	}
	return gone, spared, err
}

// removalBatch returns how many of the first units fit in one transaction, which is at least one. A unit
// that Hermes deletes goes alone.
func removalBatch(units [][]Doomed) int {
	rows, bytes := 0, int64(0)
	for i, unit := range units {
		for _, d := range unit {
			rows, bytes = rows+1+d.Messages, bytes+d.Bytes
		}
		if rows > removeRows || bytes > removeBytes || unit[0].ByHermes {
			return max(i, 1)
		}
	}
	return len(units)
}

// recheck divides units into those that are as they were previewed and the sessions of the others, which
// for a delete are an error. Sessions that another program has deleted in the meantime are in neither.
func (tx *txn) recheck(ctx context.Context, units [][]Doomed, plan Removal) (going [][]Doomed, spared []Spared, err error) {
	ids := doomedIDs(slices.Concat(units...))
	current, err := tx.weigh(ctx, ids)
	if err != nil {
		return nil, nil, err
	}
	claimed, err := tx.claimed(ctx, ids, orNow(plan.now))
	if err != nil {
		return nil, nil, err
	}
	obstacle := func(d Doomed) claim {
		c := claimed[d.ID]
		if c.reason == "" && (d.differs(current[d.ID]) || c.hermes && !d.ByHermes) {
			c.reason = sparedChanged
		}
		return c
	}
	for _, unit := range units {
		unit = slices.DeleteFunc(slices.Clone(unit), func(d Doomed) bool { return current[d.ID].ID == "" })
		switch i := slices.IndexFunc(unit, func(d Doomed) bool { return obstacle(d).reason != "" }); {
		case i >= 0 && plan.whole:
			return nil, nil, refusal(unit[i].ID, obstacle(unit[i]))
		case i >= 0:
			for _, d := range unit {
				spared = append(spared, Spared{ID: d.ID, Name: d.Name, Reason: obstacle(unit[i]).reason})
			}
		case len(unit) > 0:
			going = append(going, unit)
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
