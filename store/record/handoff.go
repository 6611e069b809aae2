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
	lastMessages = 50             // how many of the last messages are searched for one to quote
	quotedChars  = 200            // the longest quotation in a hand-off line
	maxIdle      = 24 * time.Hour // an open session that is idle this long counts as ended
)

// Backfilled is the result of [Recorder.Backfill].
type Backfilled struct {
	Added   int `json:"added"`   // conversations that got a hand-off line
	Already int `json:"already"` // those that had theirs
	Skipped int `json:"skipped"` // those that are empty, undated or still going on
}

// Backfill adds a hand-off line for each past conversation that lacks one, the agent's own too, to the
// log of the day on which it stopped. After an error it can be run again. progress may be nil.
func (r *Recorder) Backfill(ctx context.Context, progress store.Progress) (done Backfilled, err error) {
	if err := r.db.Writable(); err != nil {
		return done, err
	}
	page, err := r.db.List(ctx, sessions.Filter{})
	if err != nil {
		return done, err
	}
	slices.SortStableFunc(page.Sessions, func(a, b sessions.Session) int { return stoppedAt(a).Compare(stoppedAt(b)) })
	var log memory.Note
	var day []memory.LogRecord // each write journals the whole log, so a day is written at once
	write := func() error {
		if err := r.memory.LogOnce(ctx, day...); err != nil {
			return err
		}
		done.Added, day = done.Added+len(day), nil
		return nil
	}
	secrets := r.home.Secrets()
	for i, s := range page.Sessions {
		progress.Report(i, len(page.Sessions), "")
		at := stoppedAt(s)
		if s.MessageCount == 0 || at.IsZero() || s.EndedAt.IsZero() && r.now().Sub(at) < maxIdle {
			done.Skipped++
			continue
		}
		if date := at.Local().Format(time.DateOnly); date != log.Date {
			if err := write(); err != nil {
				return done, err
			}
			if log, err = r.memory.Daily(date); err != nil {
				return done, err
			}
		}
		if strings.Contains(log.Content, handOffMarker(s)) {
			done.Already++
			continue
		}
		record, err := r.handOffRecord(ctx, secrets, s.ID)
		if err != nil {
			return done, err
		}
		day = append(day, record)
	}
	err = write()
	return done, err
}

// handOff logs the end of a session in the daily log. A failure is only a warning, since the session has already ended.
func (r *Recorder) handOff(ctx context.Context, id string) (warnings []string) {
	record, err := r.handOffRecord(ctx, r.home.Secrets(), id)
	if err == nil {
		err = r.memory.LogOnce(ctx, record)
	}
	if err != nil {
		return []string{"the daily log got no hand-off line: " + err.Error() + "; `cairn memory backfill` adds it later"}
	}
	return nil
}

func (r *Recorder) handOffRecord(ctx context.Context, secrets *guard.Secrets, id string) (memory.LogRecord, error) {
	outline, err := r.db.Outline(ctx, id, false)
	if err != nil {
		return memory.LogRecord{}, err
	}
	tail, err := r.db.Messages(ctx, outline.IDs[max(len(outline.IDs)-lastMessages, 0):])
	if err != nil {
		return memory.LogRecord{}, err
	}
	s := outline.Session
	record := memory.LogRecord{At: stoppedAt(s), Mark: handOffMarker(s)}
	// The agent may read the log, so a part that the guard refuses is left out.
	named := "Session ended: " + cmp.Or(quote(secrets, s.Title), "untitled") + "."
	for _, line := range []string{named + quoteLastMessage(secrets, tail), named, "Session ended."} {
		record.Drafts = append(record.Drafts, line+" "+record.Mark)
	}
	return record, nil
}

func stoppedAt(s sessions.Session) time.Time {
	if s.EndedAt.IsZero() {
		return s.LastActive.Time
	}
	return s.EndedAt.Time
}

// handOffMarker identifies a hand-off line. It includes the message count, so a resumed session gets a new line.
func handOffMarker(s sessions.Session) string {
	return fmt.Sprintf("<!-- session: %s/%d -->", url.PathEscape(s.ID), s.MessageCount)
}

// quoteLastMessage returns a sentence that quotes the last message with text, or "" if there is none.
func quoteLastMessage(secrets *guard.Secrets, messages []sessions.Message) string {
	for _, m := range slices.Backward(messages) {
		speaker := map[string]string{sessions.User: "user", sessions.Assistant: "agent"}[m.Role]
		if words := m.Words(); speaker != "" && strings.TrimSpace(words) != "" {
			return fmt.Sprintf(" It stopped where the %s said: %s", speaker, quote(secrets, words))
		}
	}
	return ""
}

// quote makes text one short line. It masks secrets first, since a truncated one would not be recognised.
func quote(secrets *guard.Secrets, text string) string {
	words := strings.FieldsFunc(secrets.Mask(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.ReplaceAll(strings.Join(words, " "), "<!--", "<!-"))
	if len(runes) > quotedChars {
		return string(runes[:quotedChars]) + "…"
	}
	return string(runes)
}
