package prune

import (
	"context"
	"slices"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/erase"
	"cairn/store/sessions/internal/trigram"
	"cairn/store/sessions/transfer"
	"cairn/store/sessions/trash"
)

// One transaction deletes at most this much, unless a single conversation is larger, so that the agent
// is not kept waiting.
const (
	removeRows  = 2000
	removeBytes = 2 << 20
)

// CanRemove returns the error with which [Remove] would refuse plan before it begins: ReadOnly, or
// Unsupported if the plan needs Hermes and that cannot be run.
func CanRemove(sdb *sessions.DB, plan Removal) error {
	err := sdb.Writable()
	if err == nil && plan.needsHermes() {
		_, err = hermesDeleteCommand(sdb)
	}
	return err
}

func (r Removal) needsHermes() bool {
	return slices.ContainsFunc(r.Sessions, func(d Target) bool { return d.ByHermes })
}

// Remove deletes what a preview listed, with the agent's transcript files for it, and returns what it did. The sessions
// go to the trash or, if the plan is Permanent, are erased from every file of the home. Each conversation is deleted
// atomically, in a transaction that first checks it again: one that has been used, changed or claimed by the agent
// since the preview is spared by a prune, and makes a delete fail with Conflict or InUse. Hermes deletes the chats that
// its gateway owns.
//
// If archive is not empty, the sessions are first exported to that file, which must not exist, and nothing is deleted
// unless it reads back right. When a prune fails or is cancelled part of the way through, the result lists what was
// deleted by then.
func Remove(ctx context.Context, sdb *sessions.DB, plan Removal, archive string, progress store.Progress) (Removal, error) {
	done := plan
	done.DryRun, done.Spared, done.Warnings = false, slices.Clone(plan.Spared), slices.Clone(plan.Warnings)
	done.setUnits(nil)
	if plan.Skipped != "" {
		return done, nil
	}
	if err := CanRemove(sdb, plan); err != nil {
		return done, err
	}
	ids := targetIDs(slices.Concat(plan.units...))
	if archive != "" && len(ids) > 0 {
		if err := writeArchive(ctx, sdb, ids, archive, progress); err != nil {
			return done, err
		}
		done.Archive = archive
	}
	defer sdb.RecordDeletion(ids, archive)()
	err := removeUnits(ctx, sdb, plan, &done, progress)
	cleanUp(context.WithoutCancel(ctx), sdb, &done, progress)
	switch {
	case err != nil && len(done.Deleted) > 0:
		failure := store.Explain(err)
		return done, store.Errorf(failure.Code, "stopped after deleting %d of %d sessions: %w", len(done.Deleted), len(plan.Deleted), err).
			Hintf("%s", failure.Hint)
	case err == nil && plan.auto:
		err = finishAutoPrune(ctx, sdb, &done)
	}
	return done, err
}

// cleanUp removes the files and other traces of deleted sessions. Their rows are already deleted, so a failure is only
// a warning.
func cleanUp(ctx context.Context, sdb *sessions.DB, done *Removal, progress store.Progress) {
	done.Warnings = append(done.Warnings, sdb.RemoveTranscripts(ctx, done.Deleted, done.Archive)...)
	if err := trash.EraseExpired(ctx, sdb, conv.OrNow(done.now)); err != nil {
		done.Warnings = append(done.Warnings, "old conversations were not removed from the trash: "+err.Error())
	}
	if !done.Permanent {
		return
	}
	if err := trash.Erase(ctx, sdb, done.Deleted); err != nil {
		done.Warnings = append(done.Warnings, "deleted text may remain in the trash: "+err.Error())
	}
	done.Warnings = append(done.Warnings, erase.Traces(ctx, sdb, done.Deleted, progress)...)
}

// writeArchive exports sessions to a new file, and reads it back.
func writeArchive(ctx context.Context, sdb *sessions.DB, ids []string, path string, progress store.Progress) error {
	if _, err := transfer.ExportFile(ctx, sdb, path, transfer.ExportOptions{IDs: ids, KeepSecrets: true, Progress: progress}); err != nil {
		return err
	}
	progress.Report(0, 0, "verifying the archive")
	return transfer.Verify(ctx, sdb, path, ids)
}

// removeUnits deletes the units of plan a batch at a time, and records in done what became of them.
func removeUnits(ctx context.Context, sdb *sessions.DB, plan Removal, done *Removal, progress store.Progress) error {
	if plan.trashed {
		done.setUnits(plan.units)
		return nil
	}
	var gone [][]Target
	defer func() { done.setUnits(gone) }()
	pacer := db.NewPacer()
	for rest := plan.units; len(rest) > 0; {
		progress.Report(len(plan.units)-len(rest), len(plan.units), "deleting")
		pacer.Yield()
		n := removalBatch(rest)
		deleting, spared, err := removeBatch(ctx, sdb, plan, rest[:n])
		if err != nil {
			return err
		}
		gone, done.Spared, rest = append(gone, deleting...), append(done.Spared, spared...), rest[n:]
	}
	return nil
}

// removeBatch deletes the units that are unchanged since the preview, and spares the others.
func removeBatch(ctx context.Context, sdb *sessions.DB, plan Removal, units [][]Target) (gone [][]Target, spared []Spared, err error) {
	byHermes := units[0][0].ByHermes
	var ids [][]string
	err = sdb.Write(ctx, func(tx *db.Tx) (err error) {
		if gone, spared, err = recheck(ctx, tx, units, plan); err != nil {
			return err
		}
		ids = conv.Map(gone, targetIDs)
		if !plan.Permanent {
			if err := trash.Save(ctx, sdb, tx, ids, conv.OrNow(plan.now)); err != nil {
				return err
			}
		}
		if byHermes {
			return nil
		}
		return deleteSessions(ctx, tx, slices.Concat(ids...))
	})
	if err == nil && byHermes {
		err = deleteWithHermes(ctx, sdb, slices.Concat(ids...))
	}
	return gone, spared, err
}

// removalBatch returns how many of the first units fit in one transaction, which is at least one. A unit that Hermes
// deletes is a batch of its own.
func removalBatch(units [][]Target) int {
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

// recheck splits units into those unchanged since the preview and the sessions of the rest, which are an error if the
// plan is allOrNothing. Sessions that another program has deleted since are left out of both.
func recheck(ctx context.Context, tx *db.Tx, units [][]Target, plan Removal) (deleting [][]Target, spared []Spared, err error) {
	ids := targetIDs(slices.Concat(units...))
	current, err := loadTargets(ctx, tx, ids)
	if err != nil {
		return nil, nil, err
	}
	claimed, err := loadClaims(ctx, tx, ids, conv.OrNow(plan.now))
	if err != nil {
		return nil, nil, err
	}
	obstacle := func(d Target) claim {
		c := claimed[d.ID]
		if c.reason == "" && (d.changedIn(current[d.ID]) || c.hermes && !d.ByHermes) {
			c.reason = sparedChanged
		}
		return c
	}
	for _, unit := range units {
		unit = slices.DeleteFunc(slices.Clone(unit), func(d Target) bool { return current[d.ID].ID == "" })
		switch i := slices.IndexFunc(unit, func(d Target) bool { return obstacle(d).reason != "" }); {
		case i >= 0 && plan.allOrNothing:
			return nil, nil, deleteError(unit[i].ID, obstacle(unit[i]))
		case i >= 0:
			for _, d := range unit {
				spared = append(spared, Spared{ID: d.ID, ShortID: d.ShortID, Name: d.Name, Reason: obstacle(unit[i]).reason})
			}
		case len(unit) > 0:
			deleting = append(deleting, unit)
		}
	}
	return deleting, spared, nil
}

// changedIn reports whether a session has changed or gained a child. It may lose one to the same prune.
func (d Target) changedIn(now Target) bool {
	return now.state != d.state || slices.ContainsFunc(now.children, func(id string) bool { return !slices.Contains(d.children, id) })
}

// deleteSessions deletes sessions and their messages. The order matters: the newest trigram index looks up a message's
// session when the message is deleted.
func deleteSessions(ctx context.Context, tx *db.Tx, ids []string) error {
	if err := tx.Schema.CheckWritable(); err != nil {
		return err
	}
	if err := trigram.PrepareDelete(ctx, tx, ids); err != nil {
		return err
	}
	statements := []string{"DELETE FROM messages WHERE session_id", "DELETE FROM sessions WHERE id"}
	if tx.Schema.Sessions["parent_session_id"] {
		statements = slices.Insert(statements, 0, "UPDATE sessions SET parent_session_id = NULL WHERE parent_session_id")
	}
	for _, statement := range statements {
		if err := tx.Exec(ctx, statement+" IN (SELECT value FROM json_each(?))", db.JSONList(ids)); err != nil {
			return err
		}
	}
	return nil
}
