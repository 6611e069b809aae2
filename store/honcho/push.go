package honcho

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/sessions"
)

const (
	batchSize = 100

	// lateArrivalWindow is how long after its timeout a request may still reach the server.
	lateArrivalWindow = 2 * time.Minute
)

// PushOptions choose what [Client.Push] sends.
type PushOptions struct {
	// Session names one conversation, as in [sessions.DB.Resolve].
	Session string
	// All takes those that are listed, except scheduled jobs, the work of tools and subagents, and
	// chats in which others may have spoken.
	All    bool
	DryRun bool
	// Confirm, if set, is shown what would be sent, unless that is nothing. An error stops the push.
	Confirm  func(Pushed) error
	Progress store.Progress
}

// Pushed is what a push sent or, in a dry run, would send.
type Pushed struct {
	URL       string          `json:"base_url"`
	Workspace string          `json:"workspace"`
	Sessions  []PushedSession `json:"sessions"`
	Messages  int             `json:"messages"`
	Skipped   int             `json:"skipped"` // messages that had been sent before, by cairn or Hermes
	Refused   int             `json:"refused"` // messages that Honcho would not take; the warnings name them
	DryRun    bool            `json:"dry_run"`
	Warnings  []string        `json:"warnings,omitempty"`
}

// PushedSession is the part of a push that belongs to one conversation.
type PushedSession struct {
	ID       string `json:"id"`
	ShortID  string `json:"-"`
	Name     string `json:"name"`
	Target   string `json:"honcho_session"`
	Messages int    `json:"messages"`

	parts   []part
	started bool
}

// Push sends what the user and the agent said, with secrets masked, and never a message that the
// workspace has been sent before. To know, it reads its ledger and every message in the workspace.
// A message that the server refuses is left out, with a warning. After any failure it can be run again.
// A dry run only reads, and goes by the ledger alone if the server cannot be reached.
//
// It is Busy during another push, and while a batch that got no answer may yet arrive.
func (c *Client) Push(ctx context.Context, db *sessions.DB, o PushOptions) (Pushed, error) {
	if o.All == (o.Session != "") {
		return Pushed{}, store.Errorf(store.BadArguments, "a push needs either one conversation or --all").
			Hintf("give an id or a title; `cairn honcho push --all --dry-run` shows what all would be")
	}
	if _, err := c.pairs(); err != nil {
		return Pushed{}, err
	}
	if err := c.Writable(); err != nil && !o.DryRun {
		return Pushed{}, err
	}
	chosen, warnings, err := selectSessions(ctx, db, o)
	if err != nil {
		return Pushed{}, err
	}
	pushed, err := c.push(ctx, db, chosen, o)
	pushed.Warnings = append(pushed.Warnings, warnings...)
	return pushed, err
}

func (c *Client) push(ctx context.Context, db *sessions.DB, chosen []sessions.Session, o PushOptions) (Pushed, error) {
	conversations, err := c.readConversations(ctx, db, chosen, o)
	if err != nil {
		return Pushed{}, err
	}
	if o.DryRun || o.Confirm != nil {
		plan, err := c.plan(ctx, db, conversations, o)
		if err != nil || o.DryRun || plan.Messages == 0 {
			return plan, err
		}
		if err := o.Confirm(plan); err != nil {
			return Pushed{}, err
		}
	}
	lock, err := lockPushes(ctx, c.home)
	if err != nil {
		return Pushed{}, err
	}
	defer lock.Close()
	plan, err := c.plan(ctx, db, conversations, o) // only a plan made under the lock can be trusted
	if err != nil || plan.Messages == 0 {
		return plan, err
	}
	err = c.send(ctx, &plan, o.Progress)
	return plan, err
}

// selectSessions returns the sessions that o asks for, oldest first, with warnings about those it leaves out. Every
// user message is sent as the user's own, so group chats are never selected.
func selectSessions(ctx context.Context, db *sessions.DB, o PushOptions) (chosen []sessions.Session, warnings []string, err error) {
	audiences, err := db.Audiences(ctx)
	if err != nil {
		return nil, nil, err
	}
	audienceOf := func(s sessions.Session) sessions.Audience { return cmp.Or(audiences[s.ID], audiences[s.RootID]) }
	if !o.All {
		session, err := db.Resolve(ctx, o.Session)
		if err == nil && audienceOf(session) == sessions.GroupChat {
			err = store.Errorf(store.Unsupported, "%s is a group chat, and Honcho would take what others said there for your words", session.ID).
				Hintf("add what matters with `cairn honcho conclusions add TEXT`")
		}
		return []sessions.Session{session}, nil, err
	}
	page, err := db.List(ctx, sessions.Filter{BeforeNew: true})
	left := map[sessions.Audience]int{}
	for _, s := range slices.Backward(page.Sessions) {
		switch {
		case slices.Contains([]string{"cron", "tool", "subagent"}, s.Source):
		case audienceOf(s) != sessions.Private:
			left[audienceOf(s)]++
		default:
			chosen = append(chosen, s)
		}
	}
	if n := left[sessions.GroupChat]; n > 0 {
		warnings = append(warnings, "left out "+english.Plural(n, "group chat", ""))
	}
	if n := left[sessions.SeveralUsers]; n > 0 {
		warnings = append(warnings, "left out "+english.Plural(n, "chat", "")+" of a platform with several users; push your own by name")
	}
	return chosen, warnings, err
}

// readConversations reads the selected sessions.
func (c *Client) readConversations(ctx context.Context, db *sessions.DB, chosen []sessions.Session, o PushOptions) ([]conversation, error) {
	all := make([]conversation, len(chosen))
	for i, session := range chosen {
		o.Progress.Report(i, len(chosen), "reading conversations")
		var err error
		if all[i], err = c.readConversation(ctx, db, session.ID); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (c *Client) plan(ctx context.Context, db *sessions.DB, conversations []conversation, o PushOptions) (Pushed, error) {
	plan := Pushed{URL: c.settings.URL, Workspace: c.settings.Workspace, Sessions: []PushedSession{}, DryRun: o.DryRun}
	stored, err := db.List(ctx, sessions.Filter{All: true})
	if err != nil {
		return Pushed{}, err
	}
	h := newSentIndex(stored.Sessions)
	if err := c.loadSent(ctx, h, o.Progress); o.DryRun && (store.Is(err, store.Unavailable) || store.Is(err, store.Busy)) {
		plan.Warnings = append(plan.Warnings, err.Error()+"; a push may send less than this")
	} else if err != nil {
		return Pushed{}, err
	}
	for _, conv := range conversations {
		share := PushedSession{
			ID: conv.ID, ShortID: conv.ShortID, Name: c.clean(conv.Name()), Target: conv.target(),
			parts: h.takeUnsent(conv, c.settings), started: h.started[conv.target()],
		}
		if share.Messages = countMessages(share.parts); share.Messages > 0 {
			plan.Sessions = append(plan.Sessions, share)
		}
		plan.Messages += share.Messages
		plan.Skipped += len(conv.turns) - share.Messages
		if conv.running {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("the last turn of %s has no reply yet, and is left for Hermes to send", conv.ID))
		}
	}
	return plan, nil
}

// countMessages counts the messages whose last part is in parts.
func countMessages(parts []part) (n int) {
	for _, p := range parts {
		if p.Metadata.Part == p.Metadata.Parts {
			n++
		}
	}
	return n
}

// loadSent fills h from the ledger and the server.
func (c *Client) loadSent(ctx context.Context, h *sentIndex, progress store.Progress) error {
	sent, last, err := c.ledger().read()
	if err != nil {
		return err
	}
	for _, m := range sent {
		h.add(m)
	}
	wait := time.Until(last.Until) // taken first, since the batch may land while the server is read
	if err := c.loadServerMessages(ctx, h, progress); err != nil {
		return err
	}
	if last.Sending != nil && !h.partIDs[*last.Sending] && wait > 0 {
		return store.Errorf(store.Busy, "an earlier push got no answer, and Honcho may still store its last batch").
			Hintf("push again in %s, when that is settled", wait.Round(time.Second))
	}
	return nil
}

// send carries out a plan, and corrects its counts for the messages that the server refuses.
func (c *Client) send(ctx context.Context, plan *Pushed, progress store.Progress) error {
	if err := c.create(ctx); err != nil {
		return err
	}
	done, total := 0, plan.Messages
	for i, session := range plan.Sessions {
		if err := c.createSession(ctx, session); err != nil {
			return partialPushError(err, session.ID, done, total)
		}
		refused := map[int64]string{}
		for batch := range slices.Chunk(session.parts, batchSize) {
			progress.Report(done, total, "sending messages")
			accepted, err := c.sendAccepted(ctx, session.Target, batch, refused)
			if err != nil {
				return partialPushError(err, session.ID, done, total)
			}
			done += countMessages(accepted)
		}
		for _, id := range slices.Sorted(maps.Keys(refused)) {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("Honcho refused message %d of %s: %s", id, session.ID, c.errorText(refused[id])))
		}
		plan.Sessions[i].Messages -= len(refused)
		plan.Messages -= len(refused)
		plan.Refused += len(refused)
	}
	return nil
}

// sendAccepted sends a batch, and again without the parts that the server refuses, since it stores all or none. It
// returns the parts that were stored, and adds the reasons for the others to refused, by message id.
func (c *Client) sendAccepted(ctx context.Context, session string, batch []part, refused map[int64]string) ([]part, error) {
	for len(batch) > 0 {
		err := c.sendBatch(ctx, session, batch)
		refusal, _ := errors.AsType[refusalError](err)
		var rest []part
		for i, p := range batch {
			if reason, ok := refusal.reasons[i]; ok {
				refused[p.Metadata.Message] = reason
			} else {
				rest = append(rest, p)
			}
		}
		if len(rest) == len(batch) {
			return batch, err
		}
		batch = rest
	}
	return nil, nil
}

func partialPushError(err error, session string, done, total int) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	failure := store.Explain(err)
	const hint = "%s; the push stopped in %s, %d of %d messages are known to have arrived, and another push sends only what is missing"
	return failure.Hintf(hint, failure.Hint, session, done, total)
}

// createSession creates a session whose peers observe as Hermes's do. A session that has messages keeps its settings.
func (c *Client) createSession(ctx context.Context, session PushedSession) error {
	if session.started {
		return nil
	}
	if err := c.call(ctx, http.MethodPost, c.workspace("sessions"), resource{session.Target}, nil); err != nil {
		return err
	}
	s := c.settings
	peers := map[string]observation{s.AIPeer: s.ai, s.Peer: s.user}
	return c.call(ctx, http.MethodPost, c.workspace("sessions", session.Target, "peers"), peers, nil)
}

func (c *Client) sendBatch(ctx context.Context, session string, batch []part) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ledger := c.ledger()
	pending := ledgerEntry{Sending: &batch[0].Metadata, Until: time.Now().Add(c.settings.timeout + lateArrivalWindow).UTC()}
	if err := ledger.add(pending); err != nil {
		return err
	}
	var outcome ledgerEntry
	err := c.call(ctx, http.MethodPost, c.workspace("sessions", session, "messages"), map[string][]part{"messages": batch}, new([]resource))
	switch {
	case err == nil:
		for _, p := range batch {
			outcome.Sent = append(outcome.Sent, p.Metadata)
		}
	case errors.Is(err, errNoReply) || ctx.Err() != nil:
		return err
	}
	return cmp.Or(ledger.add(outcome), err)
}
