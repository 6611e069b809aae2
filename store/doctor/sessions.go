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

	// Hermes's repair accepts an index that is only out of date. A missing trigger makes it rebuild both.
	rebuildIndex = "stop the agent and keep a copy of state.db; in the home, run `sqlite3 state.db 'DROP TRIGGER messages_fts_insert'`, " +
		"then `hermes sessions list`, which rebuilds the index"
)

func (r *run) checkSessions(ctx context.Context, secrets *guard.Secrets) {
	const name = "sessions.store"
	health, found, err := r.readSessions(ctx, secrets)
	switch {
	case store.Is(err, store.Damaged):
		r.Fail(name, "state.db is damaged, cut short or not a Hermes session store").Hintf("%s or restore a backup", repairStore)
	case store.Is(err, store.Busy):
		r.Warn(name, "state.db was not checked: %s", checkup.Cause(err)).Hintf("let it finish, then run `cairn doctor` again")
	case err != nil:
		r.Fail(name, "state.db cannot be read: %s", checkup.Cause(err)).Hintf("`cairn sessions stats` says more")
	case !health.Exists:
		r.Pass(name, "There are no conversations yet")
	default:
		r.Pass(name, "state.db is sound, and holds %s", english.Plural(health.Messages, "message", "messages"))
		r.checkSchema(health)
		r.checkIndex(health)
		r.checkReceipts(health)
		r.reportSessionSecrets(found, health.Messages)
	}
}

// readSessions runs the two slow passes over state.db concurrently. Progress follows the search for
// secrets, which takes longer.
func (r *run) readSessions(ctx context.Context, secrets *guard.Secrets) (health sessions.Health, found sessionSecrets, err error) {
	var wg panics.Group
	wg.Go(func() { health, err = r.sessions.Health(ctx) })
	stats, _ := insights.ReadStats(ctx, r.sessions) // only for the progress; Health reports any failure
	found = searchSessions(ctx, secrets, r.sessions, func(read int) { r.progress.Report(read, stats.Messages, "conversations") })
	wg.Wait()
	return health, found, err
}

func (r *run) checkSchema(h sessions.Health) {
	const name = "sessions.schema"
	switch {
	case h.Familiar:
		r.Pass(name, "cairn knows the schema of state.db, version %d", h.Schema)
	case h.Schema > 0:
		r.Warn(name, "state.db has schema version %d, which is newer than cairn knows; it is read by the columns that cairn recognises", h.Schema).
			Hintf("upgrade cairn; until then, delete and prune with `hermes sessions`")
	default:
		r.Warn(name, "state.db states no schema version, so it is read by the columns that cairn recognises").
			Hintf("run `hermes sessions list`, which brings the file up to date")
	}
}

func (r *run) checkReceipts(h sessions.Health) {
	for _, id := range h.BrokenChats {
		r.Warn("sessions.receipts", "Hermes cannot continue the chat of session %s: the gateway's receipt for it is missing, "+
			"damaged or names a deleted session", id).
			Hintf("restore a backup of state.db, or remove what is left of the chat with `hermes sessions delete %s`", store.ShellQuote(id))
	}
}

func (r *run) checkIndex(h sessions.Health) {
	const name = "sessions.index"
	switch {
	case h.Corrupt:
		r.Fail(name, "The search index is corrupt, though the conversations are sound").Hintf(repairStore)
		return
	case h.Detached:
		r.Warn(name, "The search index is missing, marked stale or short of a trigger, so it is not kept in step and searches are slow").
			Hintf("restart Hermes, or run `hermes sessions list`: it rebuilds the index as it opens the file")
	case h.Pending > 0:
		r.Warn(name, "A rebuild of the search index is pending for %s; cairn still finds them", english.Plural(h.Pending, "message", "messages")).
			Hintf("let Hermes finish it, with `hermes sessions optimize-storage`")
	}
	if h.Missing > 0 {
		r.Warn(name, "The search index is missing %s, which no search finds", english.Plural(h.Missing, "message", "messages")).
			Hintf(rebuildIndex)
	}
	if h.Stale > 0 {
		r.Warn(name, "The search index is stale for %s since changed or deleted", english.Plural(h.Stale, "message", "messages")).
			Hintf(rebuildIndex)
	}
	message := "The search index is in step with the messages"
	if !h.Thorough {
		message += " (every row counted; in a store this large, words are sampled)"
	}
	if h.Foreign {
		message += "; only Hermes can check its CJK index"
	}
	r.Pass(name, "%s", message)
}
