package prune

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/trash"
)

// DeleteOptions chooses what [PlanDelete] deletes.
type DeleteOptions struct {
	ID        string    // a session's id, or a unique start of one
	Segment   bool      // only that session, and not the other segments of its conversation
	Force     bool      // even if an agent seems to be in the conversation
	Permanent bool      // erase it, and keep nothing in the trash
	Now       time.Time // the present, if zero
}

// PlanDelete previews deleting a conversation: its segments, the rest of its chat if the gateway owns that, and the
// sessions of its subagents. Its branches stay. It writes nothing; pass the result to [Remove].
//
// It fails with NotFound or Ambiguous for an id that names no single session, InUse while an agent is working in the
// conversation, and Unsupported where deleting it could damage what cairn does not understand.
func PlanDelete(ctx context.Context, sdb *sessions.DB, d DeleteOptions) (Removal, error) {
	plan := newRemoval(d.Now)
	plan.allOrNothing, plan.Permanent, d.Now = true, d.Permanent, conv.OrNow(d.Now)
	unit, err := db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) ([]Target, error) {
		id, err := sessions.FindIDStrict(ctx, tx, d.ID)
		if err != nil {
			return nil, err
		}
		return deletionUnit(ctx, sdb, tx, id, d)
	})
	if store.Is(err, store.NotFound) {
		for _, s := range trash.DeletedWith(sdb, strings.TrimSpace(d.ID)) {
			unit = append(unit, Target{ID: s.ID, Name: s.Title, Messages: s.Messages})
		}
		if len(unit) > 0 && d.Permanent {
			plan.trashed, err = true, nil
		} else if len(unit) > 0 {
			err = store.Errorf(store.NotFound, "session %s is already in the trash", strings.TrimSpace(d.ID)).
				Hintf("add --permanent to erase it, or bring it back with `cairn sessions restore`")
		}
	}
	if err != nil {
		return plan, err
	}
	plan.setUnits([][]Target{unit})
	if err := CanRemove(sdb, plan); store.Is(err, store.Unsupported) {
		plan.Warnings = append(plan.Warnings, err.Error())
	}
	return plan, nil
}

// PlanDeleteAll is [PlanDelete] for several conversations, which go to the trash. It fails if any of them cannot be deleted.
func PlanDeleteAll(ctx context.Context, sdb *sessions.DB, ids []string, now time.Time) (Removal, error) {
	all := newRemoval(now)
	all.allOrNothing = true
	var units [][]Target
	for _, id := range ids {
		plan, err := PlanDelete(ctx, sdb, DeleteOptions{ID: id, Now: now})
		if err != nil {
			return all, err
		}
		units = append(units, plan.units...)
	}
	// A subagent is also in the larger unit of the conversation that it worked for.
	slices.SortStableFunc(units, func(a, b []Target) int { return len(b) - len(a) })
	planned := map[string]bool{}
	all.setUnits(slices.DeleteFunc(units, func(unit []Target) bool {
		covered := planned[unit[0].ID]
		for _, target := range unit {
			planned[target.ID] = true
		}
		return covered
	}))
	return all, nil
}

// deletionUnit returns the sessions to delete together with id, or an error that says why they cannot be deleted.
func deletionUnit(ctx context.Context, sdb *sessions.DB, tx *db.Tx, id string, d DeleteOptions) ([]Target, error) {
	if err := tx.Schema.CheckWritable(); err != nil {
		return nil, err
	}
	conversation, err := wholeConversation(ctx, tx, id)
	if err != nil {
		return nil, err
	}
	segments := conversation
	if d.Segment {
		segments = []string{id}
	}
	ids, err := withSubagents(ctx, tx, segments)
	if err != nil {
		return nil, err
	}
	claimed, err := loadClaims(ctx, tx, slices.Concat(ids, conversation), d.Now)
	if err != nil {
		return nil, err
	}
	if len(segments) < len(conversation) && claimed.needHermes(conversation) {
		return nil, store.Errorf(store.Unsupported, "session %s is part of a chat that Hermes's gateway owns, which goes only as a whole", id).
			Hintf("leave out --segment")
	}
	list, err := sessions.Load(ctx, tx, ids...)
	if err != nil {
		return nil, err
	}
	if !d.Force {
		// A script may delete what it has just recorded, provided that it can be restored from the trash.
		query := "SELECT s.id FROM sessions s WHERE s.id" + db.InList + " AND NOT ?2 AND " + db.ConfigValue(db.RecordedKey+".id") + " = s.id"
		scripted, err := tx.Strings(ctx, query, db.JSONList(ids), d.Permanent)
		if err != nil {
			return nil, err
		}
		if err := claimed.addOpen(ctx, sdb, tx, list, scripted, d.Now); err != nil {
			return nil, err
		}
	}
	for _, s := range list {
		if claimed[s.ID].reason != "" {
			return nil, deleteError(s.ID, claimed[s.ID])
		}
	}
	unit, err := describeTargets(ctx, tx, list)
	byHermes := claimed.needHermes(ids)
	for i := range unit {
		unit[i].Subagent, unit[i].ByHermes = i >= len(segments), byHermes
	}
	return unit, err
}

// wholeConversation returns the segments of id's conversation, and of its chat if the gateway owns that.
func wholeConversation(ctx context.Context, tx *db.Tx, id string) ([]string, error) {
	segments, err := allSegments(ctx, tx, id)
	if err != nil {
		return nil, err
	}
	chats, err := chain.GatewayChats(ctx, tx)
	if err != nil {
		return nil, err
	}
	own := conv.Set(segments)
	for _, chat := range chats {
		if slices.ContainsFunc(chat.Sessions, func(id string) bool { return own[id] }) {
			segments = append(segments, chat.Sessions...)
		}
	}
	if len(segments) == len(own) {
		return segments, nil
	}
	return chain.WithContinuations(ctx, tx, segments)
}

// allSegments returns the segments of id's conversation, including abandoned continuations.
func allSegments(ctx context.Context, tx *db.Tx, id string) ([]string, error) {
	if !tx.Schema.Messages["compacted"] { // in an older file, an abandoned continuation looks like a branch
		return chain.Segments(ctx, tx, id)
	}
	root, err := chain.Root(ctx, tx, id)
	if err != nil {
		return nil, err
	}
	return chain.WithContinuations(ctx, tx, []string{root})
}

// withSubagents returns the sessions, followed by all that they delegated to, at any depth.
func withSubagents(ctx context.Context, tx *db.Tx, ids []string) ([]string, error) {
	for {
		more, err := tx.Strings(ctx, `WITH target AS (SELECT value FROM json_each(?))
			SELECT s.id FROM sessions s WHERE s.id NOT IN target AND `+db.ConfigValue(string(sessions.Delegate))+` IS NOT NULL
				AND (`+db.ConfigValue(string(sessions.Delegate))+` IN target OR {s.parent_session_id} IN target)
			ORDER BY s.started_at, s.id`, db.JSONList(ids))
		if len(more) == 0 || err != nil {
			return ids, err
		}
		ids = slices.Concat(ids, more)
	}
}

// deleteError returns the error for a session that cannot be deleted because of c.
func deleteError(id string, c claim) error {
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

// hermesTimeout is how long one run of `hermes sessions delete` may take.
const hermesTimeout = 2 * time.Minute

// hermesDeleteCommand returns the command line, without the id, with which Hermes deletes a session of this home. It
// fails with Unsupported if Hermes is not installed or cannot be pointed at the home.
func hermesDeleteCommand(sdb *sessions.DB) ([]string, error) {
	program, err := exec.LookPath("hermes")
	launcher, ok := sdb.Home.Agent.(agent.Launcher)
	if err != nil || !ok {
		return nil, store.Errorf(store.Unsupported, "only Hermes can delete a chat that its gateway owns, and hermes is not on your PATH").
			Hintf("add it to PATH, or run cairn where Hermes is installed")
	}
	argv, _, err := launcher.Launch(sdb.Home, "sessions", "delete")
	argv[0] = program
	return argv, err
}

// deleteWithHermes runs Hermes to delete the sessions, and checks that it did. Hermes deletes a whole chat with any of
// its sessions, but other conversations one segment at a time.
func deleteWithHermes(ctx context.Context, sdb *sessions.DB, ids []string) error {
	command, err := hermesDeleteCommand(sdb)
	if err != nil {
		return err
	}
	var tried, message string
	for {
		// Hermes exits with 0 when it refuses, so only the store can tell.
		left, err := db.Get(context.WithoutCancel(ctx), sdb.ReadExisting, func(tx *db.Tx) (string, error) {
			return tx.First(context.WithoutCancel(ctx), "SELECT s.id FROM json_each(?) j CROSS JOIN sessions s ON s.id = j.value", db.JSONList(ids))
		})
		switch {
		case left == "" || err != nil:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case left == tried:
			return store.Errorf(store.Unavailable, "Hermes did not delete session %s: %s", left, message).
				Hintf("run `hermes sessions delete` on it to see why")
		}
		tried, message = left, runHermes(ctx, sdb, command, left)
	}
}

// runHermes runs command on one session, and returns its last line of output, or else the reason for its failure.
func runHermes(ctx context.Context, sdb *sessions.DB, command []string, id string) string {
	if strings.HasPrefix(id, "-") {
		return "it would take the id for an option"
	}
	ctx, cancel := context.WithTimeout(ctx, hermesTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Args = append(cmd.Args, id, "--yes")
	cmd.Env, cmd.WaitDelay = append(cmd.Environ(), "HERMES_HOME="+sdb.Home.Dir), time.Second
	output, err := cmd.CombinedOutput()
	message := strings.TrimSpace(string(output))
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "it did not finish in " + hermesTimeout.String()
	case message != "":
		return conv.Shorten(sdb.Home.Secrets().Mask(message[strings.LastIndexByte(message, '\n')+1:]), 300)
	case err != nil:
		return err.Error()
	default:
		return "it gave no reason"
	}
}
