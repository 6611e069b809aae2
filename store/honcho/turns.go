package honcho

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"
	"unicode"

	"cairn/store/sessions"
	"cairn/store/sys/lazy"
)

const (
	continuedPrefix = "[continued] " // begins each later part of a long message

	// turnTimeout is how long after its last message a turn with no reply may still be running.
	turnTimeout = 15 * time.Minute
)

// turn is one message of the user or the agent, with secrets masked.
type turn struct {
	rowKey
	role, text  string
	at          time.Time
	digest      string
	distinctive bool // it is too long to occur in two conversations by chance
	epoch       int  // counts the compressions before it
}

// rowKey identifies the database row of a turn.
type rowKey struct {
	session       string
	message, time int64
}

func (m partID) rowKey() rowKey { return rowKey{m.Session, m.Message, m.Time} }

// conversation is the turns of one listed session, across its segments.
type conversation struct {
	sessions.Session
	turns   []turn
	running bool // its last turn is left out, since Hermes will send that itself
}

// target names the conversation's session in Honcho.
func (c conversation) target() string { return toID(cmp.Or(c.RootID, c.ID)) }

func (c *Client) readConversation(ctx context.Context, db *sessions.DB, id string) (conversation, error) {
	outline, err := db.Outline(ctx, id, false)
	if err != nil {
		return conversation{}, err
	}
	read, answered := conversation{Session: outline.Session}, 0
	segment, epoch := "", 0
	for ids := range slices.Chunk(outline.IDs, 500) {
		messages, err := db.Messages(ctx, ids)
		if err != nil {
			return conversation{}, err
		}
		for _, m := range messages {
			if m.SessionID != segment || m.Kind == sessions.Summary {
				segment, epoch = m.SessionID, epoch+1
			}
			if text := c.outgoing(messageText(m)); text != "" {
				t := turn{rowKey: rowKey{m.SessionID, m.ID, m.Time.UnixMilli()}, role: m.Role, text: text, at: m.Time.Time, epoch: epoch}
				t.digest, t.distinctive = digest(text)
				read.turns = append(read.turns, t)
			}
			if m.Role == sessions.Assistant && len(m.ToolCalls) == 0 {
				answered = len(read.turns)
			}
		}
	}
	if c.settings.Provider && read.EndedAt.IsZero() && time.Since(read.LastActive.Time) < turnTimeout && answered < len(read.turns) {
		read.turns, read.running = read.turns[:answered], true
	}
	read.turns = withoutCopies(read.turns)
	return read, nil
}

// withoutCopies drops the turns that a compression copied to the start of the next segment. An outline keeps uncertain
// copies, which suits reading; a push must drop them, or it would send duplicates. Only a single short turn with a
// different time counts as a real repeat.
func withoutCopies(turns []turn) (kept []turn) {
	said := map[string]turn{} // by digest
	for len(turns) > 0 {
		end := slices.IndexFunc(turns, func(t turn) bool { return t.epoch != turns[0].epoch })
		if end < 0 {
			end = len(turns)
		}
		copies := 0
		for copies < end && said[turns[copies].digest].role == turns[copies].role {
			copies++
		}
		if first := turns[0]; copies == 1 && !first.distinctive && said[first.digest].time != first.time {
			copies = 0
		}
		for _, t := range turns[copies:end] {
			said[t.digest], kept = t, append(kept, t)
		}
		turns = turns[end:]
	}
	return kept
}

// messageText returns the text of a message as Hermes would send it to Honcho.
func messageText(m sessions.Message) string {
	switch {
	case m.Role != sessions.User && m.Role != sessions.Assistant:
		return ""
	case m.Kind == sessions.Skill && strings.HasPrefix(m.Words(), "/"):
		_, words, _ := strings.Cut(m.Words(), " ")
		return words
	default:
		return m.Words()
	}
}

var imagePlaceholder = lazy.Regexp(`\[(?:\d+ )?images?\]`)

// digest hashes a text, ignoring whitespace and image placeholders, which vary between copies.
func digest(text string) (sum string, distinctive bool) {
	const minDistinctive = 40
	if strings.Contains(text, "image") {
		text = imagePlaceholder().ReplaceAllString(text, "")
	}
	text = strings.Join(strings.Fields(text), "")
	hash := sha256.Sum256([]byte(text))
	return hex.EncodeToString(hash[:12]), len(text) >= minDistinctive
}

// split cuts text into parts of at most limit characters, at a space where one is near.
func split(text string, limit int) (parts []string) {
	prefix := ""
	for rest := []rune(text); len(rest) > 0; prefix = continuedPrefix {
		cut := min(len(rest), limit-len(prefix))
		for at := cut; cut < len(rest) && at > cut/2; at-- {
			if unicode.IsSpace(rest[at]) {
				cut = at
				break
			}
		}
		if part := string(rest[:cut]); strings.TrimSpace(part) != "" {
			parts = append(parts, prefix+strings.TrimPrefix(part, " "))
		}
		rest = rest[cut:]
	}
	return parts
}
