package doctor

import (
	"context"
	"os"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/doctor/checkup"
	"cairn/store/guard"
	"cairn/store/sessions"
	"cairn/store/sessions/index"
	"cairn/store/transcript"
)

// checkTranscripts brings cairn's index up to date, checks it, and reports the secrets that it masked.
func (r *run) checkTranscripts(ctx context.Context, parser transcript.Agent, secrets *guard.Secrets) {
	const name = "sessions.index"
	x := index.New(r.Home, parser)
	problems, err := x.Sync(ctx, func(p index.Progress) { r.progress.Report(p.Done, p.Total, "conversations") })
	var health sessions.IndexHealth
	if err == nil {
		health, err = r.sessions.IndexHealth(ctx)
	}
	switch {
	case store.Is(err, store.Busy):
		r.Warn(name, "cairn's index was not checked: another cairn is writing it").Hintf("let it finish, then run `cairn doctor` again")
		return
	case store.Is(err, store.Unavailable): // such as a full disk
		e := store.Explain(err)
		r.Fail(name, "cairn's index cannot be used: %s", secrets.Mask(e.Message)).Hintf("%s", e.Hint)
		return
	case err != nil:
		r.Fail(name, "cairn's index of the conversations cannot be used: %s", checkup.Cause(err)).Hintf("`cairn sessions list` says more")
		return
	case health.Corrupt:
		r.Warn(name, "cairn's index of the conversations is damaged").Hintf("delete %s; the next command makes it anew", r.relative(x.Path()))
	}
	if info, err := os.Stat(x.Path()); err == nil && isOpenToOthers(info.Mode()) {
		r.Warn(name, "cairn's index of the conversations is open to other users").Hintf("delete %s; the next command makes it anew",
			r.relative(x.Path()))
	}
	r.Pass(name, "cairn's index is sound, and holds %s", english.Plural(health.Conversations, "conversation", "conversations"))
	if len(problems) > 0 {
		r.Warn("sessions.store", "%s cannot be read, and searches miss what is in them",
			english.Plural(len(problems), "transcript or folder", "transcripts or folders")).Hintf("`cairn sessions list` says which, and why")
	}
	for _, held := range health.Secrets {
		hint := "revoke the secret, then delete the conversation in " + r.Home.Agent.Name()
		if deleter, ok := parser.(agent.Deleter); ok {
			hint = "revoke the secret; `" + secrets.Mask(deleter.DeleteCommand(r.Home, held.ID, []string{held.Path})) + "` deletes the conversation"
		}
		r.Warn("secrets.sessions", "The transcript of session %s holds a secret, in %s", secrets.Mask(held.ID),
			english.Plural(held.Places, "place", "places")).Hintf("%s", hint)
	}
	r.checkPromptLog(ctx, secrets)
	r.Pass("secrets.sessions", "No secrets found in %s", english.Plural(health.Conversations, "conversation", "conversations"))
}

// checkPromptLog reports the first secret in the agent's lists of what was typed.
func (r *run) checkPromptLog(ctx context.Context, secrets *guard.Secrets) {
	r.eachFile(ctx, r.Home.Layout().PromptLogs, nil, func(file, text string) {
		if line, kind := firstSecret(secrets, text); line > 0 {
			r.Warn("secrets.sessions", "Line %d of %s, the list of what you typed, holds %s", line, file, kind).
				Hintf("revoke the secret, and delete that line in an editor; deleting the conversation may leave it")
		}
	})
}
