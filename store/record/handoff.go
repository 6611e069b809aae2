package record

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/memory"
	"cairn/store/sessions"
)

const (
	lastMessages = 50             // how far back the last words of a conversation are looked for
	quotedChars  = 200            // how much of them a hand-off keeps
	abandoned    = 24 * time.Hour // an open session that is this quiet counts as past
)

// Backfilled is the reply of [Recorder.Backfill].
type Backfilled struct {
	Added   int `json:"added"`   // conversations that got a hand-off line
	Already int `json:"already"` // those that had theirs
	Skipped int `json:"skipped"` // those that are empty, undated or still going on
}

// Backfill adds a hand-off line for each past conversation that lacks one, the agent's own too, to the
// log of the day on which it stopped. After an error it can be run again. progress may be nil.
func (r *Recorder) Backfill(ctx context.Context, progress store.Progress) (done Backfilled, err error) {
	if err := r.home.Writable(); err != nil {
		return done, err
	}
	page, err := r.db.List(ctx, sessions.Filter{})
	if err != nil {
		return done, err
	}
	slices.SortStableFunc(page.Sessions, func(a, b sessions.Session) int { return stoppedAt(a).Compare(stoppedAt(b)) })
	var log memory.Note
	secrets := r.home.Secrets()
	for i, s := range page.Sessions {
		progress.Report(i, len(page.Sessions), "")
		at := stoppedAt(s)
		if s.MessageCount == 0 || at.IsZero() || s.EndedAt.IsZero() && r.now().Sub(at) < abandoned {
			done.Skipped++
			continue
		}
		if date := at.In(r.memory.Zone()).Format(time.DateOnly); date != log.Date {
			if log, err = r.memory.Daily(date); err != nil {
				return done, err
			}
		}
		if strings.Contains(log.Content, markOf(s)) {
			done.Already++
			continue
		}
		if err := r.logHandOff(ctx, secrets, s.ID); err != nil {
			return done, err
		}
		done.Added++
	}
	return done, nil
}

// handOff notes in the daily log that a session has ended. As it has, a failure is only a warning.
func (r *Recorder) handOff(ctx context.Context, id string) (warnings []string) {
	if err := r.logHandOff(ctx, r.home.Secrets(), id); err != nil {
		return []string{"the daily log got no hand-off line: " + err.Error() + "; `cairn memory backfill` adds it later"}
	}
	return nil
}

func (r *Recorder) logHandOff(ctx context.Context, secrets *guard.Secrets, id string) error {
	outline, err := r.db.Outline(ctx, id, false)
	if err != nil {
		return err
	}
	tail, err := r.db.Messages(ctx, outline.IDs[max(len(outline.IDs)-lastMessages, 0):])
	if err != nil {
		return err
	}
	s := outline.Session
	// The agent may read the log, so a part that the guard refuses is left out.
	named := "Session ended: " + cmp.Or(quote(secrets, s.Title), "untitled") + "."
	for _, line := range []string{named + lastWords(secrets, tail), named, "Session ended."} {
		if _, err = r.memory.LogOnce(ctx, stoppedAt(s), markOf(s), line+" "+markOf(s)); !store.Is(err, store.Blocked) {
			break
		}
	}
	return err
}

func stoppedAt(s sessions.Session) time.Time {
	if s.EndedAt.IsZero() {
		return s.LastActive.Time
	}
	return s.EndedAt.Time
}

// markOf tells the hand-offs apart. It holds the count, so a session that is taken up again gets another.
func markOf(s sessions.Session) string {
	return fmt.Sprintf("<!-- session: %s/%d -->", url.PathEscape(s.ID), s.MessageCount)
}

// lastWords is the sentence that says where a conversation stopped, or "" if nothing was said.
func lastWords(secrets *guard.Secrets, messages []sessions.Message) string {
	for _, m := range slices.Backward(messages) {
		speaker := map[string]string{sessions.User: "user", sessions.Assistant: "agent"}[m.Role]
		if words := m.Words(); speaker != "" && strings.TrimSpace(words) != "" {
			return fmt.Sprintf(" It stopped where the %s said: %s", speaker, quote(secrets, words))
		}
	}
	return ""
}

// quote makes text one short line. Secrets go first, since one that is cut is no longer recognised.
func quote(secrets *guard.Secrets, text string) string {
	words := strings.FieldsFunc(secrets.Mask(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.ReplaceAll(strings.Join(words, " "), "<!--", "<!-"))
	if len(runes) > quotedChars {
		return string(runes[:quotedChars]) + "…"
	}
	return string(runes)
}
