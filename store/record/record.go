// Package record keeps the history of any agent in the store that Hermes uses for its own. It writes
// only to the sessions that it started.
package record

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/sessions/prune"
)

// Recorder records conversations in one home. It is safe for concurrent use, and beside other
// processes. A method that takes the id of a conversation works on its latest segment; it is NotFound
// for an unknown one, and Blocked for one that cairn did not start.
type Recorder struct {
	home   store.Home
	memory *memory.Store
	db     *sessions.DB
	now    func() time.Time
}

// New returns a recorder that stores conversations in db and logs their ends in mem. Daily resets
// use the time zone of now.
func New(mem *memory.Store, db *sessions.DB, now func() time.Time) *Recorder {
	return &Recorder{home: mem.Home(), memory: mem, db: db, now: now}
}

// Started is the result of [Recorder.Start] and [Recorder.Rollover].
type Started struct {
	Session  sessions.Session `json:"session"`
	Pruned   int              `json:"pruned,omitempty"` // sessions that auto-prune deleted
	Warnings []string         `json:"warnings,omitempty"`
}

// Start opens a session, creating the store if there is none, and then prunes old ones if the
// configuration asks for that. Its errors are those of [sessions.DB.Start].
func (r *Recorder) Start(ctx context.Context, o sessions.StartOptions) (Started, error) {
	o.Recorded, o.Source = true, strings.TrimSpace(o.Source)
	if o.Time.IsZero() {
		o.Time = r.now()
	}
	s, err := r.db.Start(ctx, o)
	if err != nil {
		return Started{}, err
	}
	started := Started{Session: s}
	started.Pruned, started.Warnings = r.prune(ctx)
	return started, nil
}

// prune runs an automatic prune, if one is due. Its failure is only a warning, since the new
// session is stored by now.
func (r *Recorder) prune(ctx context.Context) (deleted int, warnings []string) {
	removal, err := prune.PlanAuto(ctx, r.db, r.now())
	if err == nil {
		removal, err = history.New(memory.New(r.db.Home), r.db).Remove(ctx, removal, "", nil)
	}
	if err != nil {
		return 0, []string{"the automatic prune failed: " + err.Error()}
	}
	return len(removal.Deleted), removal.Warnings
}

// Appended is the result of [Recorder.Append].
type Appended struct {
	sessions.RecordResult
	// Checkpoint asks the agent whether its work should become a skill. It is set at every 15th tool
	// call of a segment, or as skills.creation_nudge_interval says.
	Checkpoint string   `json:"checkpoint,omitempty"`
	Warnings   []string `json:"warnings,omitempty"`
}

// Append adds messages to a conversation, all or none, as [sessions.DB.Record] does. A message with no time
// gets the current time, and a conversation with no title gets one at its first answer. It is BadArguments
// if there are no messages, and TooLong if they hold over 8 MiB of text.
func (r *Recorder) Append(ctx context.Context, id string, messages ...sessions.Message) (Appended, error) {
	if len(messages) == 0 {
		return Appended{}, store.Errorf(store.BadArguments, "there are no messages to append").Hintf("give %s", inputFormat)
	}
	if indexedBytes(messages) > maxText {
		return Appended{}, store.Errorf(store.TooLong, "the messages hold over %d MiB of text, and storing it at once would lock the agent out", maxText>>20).
			Hintf("append them in smaller parts")
	}
	messages, now := slices.Clone(messages), r.now()
	for i := range messages {
		if messages[i].Time.IsZero() {
			messages[i].Time.Time = now
		}
	}
	added, err := r.db.Record(ctx, id, messages...)
	if err != nil {
		return Appended{}, err
	}
	reply := Appended{RecordResult: added, Checkpoint: r.checkpoint(added.ToolCalls, messages)}
	if added.Session.Title != "" || !slices.ContainsFunc(messages, func(m sessions.Message) bool { return m.Role == sessions.Assistant }) {
		return reply, nil
	}
	// The messages are stored, so an error now would only make the caller send them twice.
	if titled, err := r.db.AutoTitle(ctx, added.Session.ID); err != nil {
		reply.Warnings = []string{"the session got no title: " + err.Error()}
	} else {
		reply.Session = titled
	}
	return reply, nil
}

// maxText bounds one append. Indexing takes up to a second for each MiB, all of it under the write
// lock, and the agent gives up after 16 s behind that.
const maxText = 8 << 20

func indexedBytes(messages []sessions.Message) (n int) {
	for _, m := range messages {
		n += len(m.Text)
		for _, call := range m.ToolCalls {
			n += len(call.Arguments)
		}
	}
	return n
}

// Ended is the result of [Recorder.End].
type Ended struct {
	Session  sessions.Session `json:"session"`
	Already  bool             `json:"already_ended"` // its end time and reason are unchanged
	Warnings []string         `json:"warnings,omitempty"`
}

// End closes a conversation for one of Hermes's reasons, or as "cli_close" if none is given, and adds
// a hand-off line to that day's log.
// [sessions.Compressed] requires a continuation, so it is BadArguments.
func (r *Recorder) End(ctx context.Context, id, reason string) (Ended, error) {
	if reason = strings.TrimSpace(reason); reason == sessions.Compressed {
		return Ended{}, store.Errorf(store.BadArguments, "a session that ends by compression needs one to carry on from it").
			Hintf("use `cairn sessions rollover`")
	}
	s, wasOpen, err := r.db.Finish(ctx, id, reason, r.now())
	if err != nil {
		return Ended{}, err
	}
	if !wasOpen {
		return Ended{Session: s, Already: true}, nil
	}
	return Ended{Session: s, Warnings: r.handOff(ctx, s.ID)}, nil
}

// Rollover continues a conversation in a new segment, as [sessions.DB.Rollover] does.
func (r *Recorder) Rollover(ctx context.Context, id string) (Started, error) {
	s, err := r.db.Rollover(ctx, id, r.now())
	return Started{Session: s}, err
}

// checkpointEvery is the interval in the configuration that Hermes's installer writes.
const checkpointEvery = 15

// checkpoint returns a prompt to review the work for a skill, if messages, which brought a session to total tool
// calls, reached or passed a multiple of the interval. Otherwise it returns "".
func (r *Recorder) checkpoint(total int, messages []sessions.Message) string {
	before := total
	for _, m := range messages {
		before -= len(m.ToolCalls)
	}
	if before == total {
		return ""
	}
	every := r.home.Config().Int("skills.creation_nudge_interval", checkpointEvery)
	if every <= 0 || before/every == total/every {
		return ""
	}
	return fmt.Sprintf("Self-evaluation checkpoint, at tool call %d. Look back over this work. Did it take many steps, "+
		"get past an error, change course on the user's word, or repeat an earlier job? If it holds a procedure "+
		"that you would use again, patch the skill that covers it, or create one if none does: when to use it, "+
		"the steps that worked, the pitfalls, and how to verify the result. Leave out secrets. "+
		"If nothing is worth keeping, carry on.", total)
}
