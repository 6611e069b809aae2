package doctor

import (
	"context"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sessions"
	"cairn/store/sys/panics"
)

const (
	repairStore = "stop the agent, keep a copy of state.db, then run `hermes sessions repair`"

	// Hermes's repair passes an index that is only out of step. A missing trigger makes it rebuild both.
	rebuildIndex = "stop the agent and keep a copy of state.db; in the home, run `sqlite3 state.db 'DROP TRIGGER messages_fts_insert'`, " +
		"then `hermes sessions list`, which rebuilds the index"
)

func (e *exam) checkSessions(ctx context.Context, secrets *guard.Secrets) {
	const name = "sessions.store"
	health, found, err := e.readSessions(ctx, secrets)
	switch {
	case store.Is(err, store.Damaged):
		e.fail(name, "state.db is damaged, cut short or not a Hermes session store").next("%s or restore a backup", repairStore)
	case store.Is(err, store.Busy):
		e.warn(name, "state.db was not checked: %s", cause(err)).next("let it finish, then run `cairn doctor` again")
	case err != nil:
		e.fail(name, "state.db cannot be read: %s", cause(err)).next("`cairn sessions stats` says more")
	case !health.Exists:
		e.pass(name, "There are no conversations yet")
	default:
		e.pass(name, "state.db is sound, and holds %s", english.Plural(health.Messages, "message", "messages"))
		e.checkSchema(health)
		e.checkIndex(health)
		e.checkReceipts(health)
		e.reportSpoken(found, health.Messages)
	}
}

// readSessions makes the two slow passes over state.db side by side. The search for secrets is the
// longer, so the progress is its own.
func (e *exam) readSessions(ctx context.Context, secrets *guard.Secrets) (health sessions.Health, found spoken, err error) {
	var wg panics.Group
	wg.Go(func() { health, err = e.Sessions.Health(ctx) })
	stats, _ := e.Sessions.Stats(ctx) // only for the progress; Health reports any failure
	found = searchSessions(ctx, secrets, e.Sessions, func(read int) { e.progress.Report(read, stats.Messages, "conversations") })
	wg.Wait()
	return health, found, err
}

func (e *exam) checkSchema(h sessions.Health) {
	const name = "sessions.schema"
	switch {
	case h.Familiar:
		e.pass(name, "cairn knows the schema of state.db, version %d", h.Schema)
	case h.Schema > 0:
		e.warn(name, "state.db has schema version %d, which is newer than cairn knows; it is read by the columns that cairn recognises", h.Schema).
			next("upgrade cairn; until then, delete and prune with `hermes sessions`")
	default:
		e.warn(name, "state.db states no schema version, so it is read by the columns that cairn recognises").
			next("run `hermes sessions list`, which brings the file up to date")
	}
}

func (e *exam) checkReceipts(h sessions.Health) {
	for _, id := range h.BrokenChats {
		e.warn("sessions.receipts", "Hermes cannot continue the chat of session %s: the gateway's receipt for it is missing, "+
			"damaged or names a deleted session", id).
			next("restore a backup of state.db, or remove what is left of the chat with `hermes sessions delete %s`", argument(id))
	}
}

func (e *exam) checkIndex(h sessions.Health) {
	const name = "sessions.index"
	switch {
	case h.Corrupt:
		e.fail(name, "The search index is corrupt, though the conversations are sound").next(repairStore)
		return
	case h.Detached:
		e.warn(name, "The search index is missing, marked stale or short of a trigger, so it is not kept in step and searches are slow").
			next("restart Hermes, or run `hermes sessions list`: it rebuilds the index as it opens the file")
	case h.Pending > 0:
		e.warn(name, "A rebuild of the search index is pending for %s; cairn still finds them", english.Plural(h.Pending, "message", "messages")).
			next("let Hermes finish it, with `hermes sessions optimize-storage`")
	}
	if h.Missing > 0 {
		e.warn(name, "The search index is missing %s, which no search finds", english.Plural(h.Missing, "message", "messages")).next(rebuildIndex)
	}
	if h.Stale > 0 {
		e.warn(name, "The search index is stale for %s since changed or deleted", english.Plural(h.Stale, "message", "messages")).
			next(rebuildIndex)
	}
	message := "The search index is in step with the messages"
	if !h.Thorough {
		message += " (every row counted; in a store this large, words are sampled)"
	}
	if h.Foreign {
		message += "; only Hermes can check its CJK index"
	}
	e.pass(name, "%s", message)
}
