package doctor

import (
	"context"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/guard"
	"cairn/store/sessions"
	"cairn/store/sessions/insights"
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
		e.Fail(name, "state.db is damaged, cut short or not a Hermes session store").Hintf("%s or restore a backup", repairStore)
	case store.Is(err, store.Busy):
		e.Warn(name, "state.db was not checked: %s", checkup.Cause(err)).Hintf("let it finish, then run `cairn doctor` again")
	case err != nil:
		e.Fail(name, "state.db cannot be read: %s", checkup.Cause(err)).Hintf("`cairn sessions stats` says more")
	case !health.Exists:
		e.Pass(name, "There are no conversations yet")
	default:
		e.Pass(name, "state.db is sound, and holds %s", english.Plural(health.Messages, "message", "messages"))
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
	wg.Go(func() { health, err = e.sessions.Health(ctx) })
	stats, _ := insights.ReadStats(ctx, e.sessions) // only for the progress; Health reports any failure
	found = searchSessions(ctx, secrets, e.sessions, func(read int) { e.progress.Report(read, stats.Messages, "conversations") })
	wg.Wait()
	return health, found, err
}

func (e *exam) checkSchema(h sessions.Health) {
	const name = "sessions.schema"
	switch {
	case h.Familiar:
		e.Pass(name, "cairn knows the schema of state.db, version %d", h.Schema)
	case h.Schema > 0:
		e.Warn(name, "state.db has schema version %d, which is newer than cairn knows; it is read by the columns that cairn recognises", h.Schema).
			Hintf("upgrade cairn; until then, delete and prune with `hermes sessions`")
	default:
		e.Warn(name, "state.db states no schema version, so it is read by the columns that cairn recognises").
			Hintf("run `hermes sessions list`, which brings the file up to date")
	}
}

func (e *exam) checkReceipts(h sessions.Health) {
	for _, id := range h.BrokenChats {
		e.Warn("sessions.receipts", "Hermes cannot continue the chat of session %s: the gateway's receipt for it is missing, "+
			"damaged or names a deleted session", id).
			Hintf("restore a backup of state.db, or remove what is left of the chat with `hermes sessions delete %s`", store.ShellWord(id))
	}
}

func (e *exam) checkIndex(h sessions.Health) {
	const name = "sessions.index"
	switch {
	case h.Corrupt:
		e.Fail(name, "The search index is corrupt, though the conversations are sound").Hintf(repairStore)
		return
	case h.Detached:
		e.Warn(name, "The search index is missing, marked stale or short of a trigger, so it is not kept in step and searches are slow").
			Hintf("restart Hermes, or run `hermes sessions list`: it rebuilds the index as it opens the file")
	case h.Pending > 0:
		e.Warn(name, "A rebuild of the search index is pending for %s; cairn still finds them", english.Plural(h.Pending, "message", "messages")).
			Hintf("let Hermes finish it, with `hermes sessions optimize-storage`")
	}
	if h.Missing > 0 {
		e.Warn(name, "The search index is missing %s, which no search finds", english.Plural(h.Missing, "message", "messages")).
			Hintf(rebuildIndex)
	}
	if h.Stale > 0 {
		e.Warn(name, "The search index is stale for %s since changed or deleted", english.Plural(h.Stale, "message", "messages")).
			Hintf(rebuildIndex)
	}
	message := "The search index is in step with the messages"
	if !h.Thorough {
		message += " (every row counted; in a store this large, words are sampled)"
	}
	if h.Foreign {
		message += "; only Hermes can check its CJK index"
	}
	e.Pass(name, "%s", message)
}
