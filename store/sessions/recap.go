package sessions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/typed"
)

// Recap is the reminder that is shown when a conversation is resumed.
type Recap struct {
	ID            string   `json:"id"`
	Title         *string  `json:"title"`
	UserMessages  int      `json:"user_messages"`
	Prompts       int      `json:"prompts"` // that the person sent in the whole conversation, compacted ones too
	TotalMessages int      `json:"total_messages"`
	Earlier       int      `json:"earlier"` // turns before those in Turns
	Turns         []Turn   `json:"turns"`
	Minimal       bool     `json:"minimal"` // the configuration asks for the counts alone, so there are no turns
	Session       Session  `json:"session"` // with the folder to resume in, as Cwd
	Warnings      []string `json:"warnings,omitempty"`
}

// Turn is one entry of a recap.
type Turn struct {
	Role string `json:"role"`           // User or Assistant
	Text string `json:"text"`           // shortened, and followed by a note of any tool calls
	Full bool   `json:"full,omitempty"` // this is the last reply, which is not shortened
	Kind Kind   `json:"kind,omitempty"`

	// Automatic is set on a turn that is neither the user's nor the model's reply, such as a notice or a summary.
	Automatic bool `json:"automatic,omitempty"`
	// Words is what a user said within a turn that has a Kind, as in [Message.Words], shortened.
	Words string `json:"words,omitempty"`
}

// recapStyle holds the agent's display.resume_* settings.
type recapStyle struct {
	minimal, skipToolOnly             bool
	exchanges                         int
	userChars, replyChars, replyLines int
}

func readRecapStyle(c *store.Config) recapStyle {
	count := func(key string, fallback int) int { return max(c.Int("display.resume_"+key, fallback), 0) }
	return recapStyle{
		minimal:      strings.EqualFold(strings.TrimSpace(c.String("display.resume_display", "full")), "minimal"),
		skipToolOnly: c.Bool("display.resume_skip_tool_only", true),
		exchanges:    count("exchanges", 10),
		userChars:    count("max_user_chars", 300),
		replyChars:   count("max_assistant_chars", 200),
		replyLines:   count("max_assistant_lines", 3),
	}
}

// Recap returns the recap of session id, which [DB.Resolve] or [DB.Latest] gives. As in Hermes it covers what the agent
// will have in view, the live messages of that one segment, and follows the display.resume_* settings. It fails with
// NotFound for an unknown id.
func (sdb *DB) Recap(ctx context.Context, id string) (Recap, error) {
	config := sdb.Home.Config()
	style := readRecapStyle(config)
	return db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) (Recap, error) {
		s, err := loadSession(ctx, tx, id)
		if err != nil {
			return Recap{}, err
		}
		if err := sdb.annotate(ctx, tx, &s); err != nil {
			return Recap{}, err
		}
		r := Recap{ID: s.ID, Session: s, Turns: []Turn{}, Minimal: style.minimal, Warnings: config.Warnings()}
		if s.Title != "" {
			r.Title = &s.Title
		}
		if r.Prompts, err = countPrompts(ctx, tx, id); err != nil {
			return Recap{}, err
		}
		messages, results, err := loadResumed(ctx, tx, id)
		r.TotalMessages = len(messages) + results
		for _, m := range messages {
			if m.Role == User && m.Kind != Notice {
				r.UserMessages++
			}
		}
		if !style.minimal {
			r.Turns, r.Earlier = style.turns(messages)
		}
		if tx.Indexed && r.Earlier > 0 { // what an agent says between its calls can crowd out every prompt
			all := len(r.Turns) + r.Earlier
			r.Turns, _ = style.turns(withoutCommentary(messages))
			r.Earlier = all - len(r.Turns)
		}
		return r, err
	})
}

// countPrompts counts the messages that a person sent in the conversation of session id.
func countPrompts(ctx context.Context, tx *db.Tx, id string) (n int, err error) {
	o, err := loadOutline(ctx, tx, id, false)
	if err != nil {
		return 0, err
	}
	messages, err := selectMessages(ctx, tx, "SELECT m.id FROM json_each(?) j CROSS JOIN messages m ON m.id = j.value WHERE m.role = 'user'",
		db.JSONList(o.IDs))
	return len(slices.DeleteFunc(messages, func(m Message) bool { return !m.FromPerson() })), err
}

// loadResumed returns the messages that the agent loads to resume a session. Tool results and hidden messages are only
// counted.
func loadResumed(ctx context.Context, tx *db.Tx, id string) (messages []Message, others int, err error) {
	from := " FROM messages m " + tx.Schema.IndexedBy("idx_messages_session_active") +
		" WHERE m.session_id = ? AND {m.active} AND m.role IS NOT 'session_meta'"
	if err := tx.Row(ctx, "SELECT count(*)"+from, []any{id}, &others); err != nil {
		return nil, 0, err
	}
	messages, err = selectMessages(ctx, tx, "SELECT m.id"+from+" AND m.role != 'tool' AND NOT "+hiddenSQL, id)
	others -= len(messages)
	return slices.DeleteFunc(messages, func(m Message) bool { return m.Kind == Review }), others, err
}

// withoutCommentary returns the prompts, each with only the last of the replies to it that have words.
func withoutCommentary(messages []Message) (kept []Message) {
	for _, m := range messages {
		switch last := len(kept) - 1; {
		case m.Words() == "":
		case m.Role == Assistant && last >= 0 && kept[last].Role == Assistant:
			kept[last] = m
		default:
			kept = append(kept, m)
		}
	}
	return kept
}

// turns returns the last turns of a conversation, and how many came before them.
func (s recapStyle) turns(messages []Message) (turns []Turn, earlier int) {
	turns = []Turn{}
	replied := false
	for _, m := range slices.Backward(messages) {
		m.Repeats = false // the message that it repeats is not among these
		text := m.Words()
		if m.Kind == Summary && text != "" {
			m.Kind = ""
		}
		if m.Kind != "" {
			text = typed.WithoutRecalled(m.Text)
		}
		switch {
		case m.Role != User && m.Role != Assistant:
		case m.Role == Assistant && text == "" && (s.skipToolOnly || len(m.ToolCalls) == 0):
		case len(turns)/2 >= s.exchanges:
			earlier++
		default:
			reply := m.Role == Assistant && m.Kind == ""
			turns = append(turns, s.turn(m, text, reply && !replied))
			replied = replied || reply
		}
	}
	slices.Reverse(turns)
	return turns, earlier
}

func (s recapStyle) turn(m Message, text string, last bool) Turn {
	t := Turn{Role: m.Role, Kind: m.Kind}
	if m.Kind != "" {
		t.Automatic = !m.FromPerson()
		t.Words = conv.Shorten(m.Words(), s.userChars)
	}
	if m.Role == User {
		t.Text = conv.Shorten(text, s.userChars)
		return t
	}
	if t.Full = last; !last {
		if lines := strings.Split(store.UnixLines(text), "\n"); text != "" && len(lines) > s.replyLines {
			text = strings.Join(lines[:s.replyLines], "\n") + " ..."
		}
		text = conv.Shorten(text, s.replyChars)
	}
	t.Text = strings.TrimSpace(text + " " + describeCalls(m))
	return t
}

// describeCalls counts calls and names the first four tools among them, in Hermes's words.
func describeCalls(m Message) string {
	calls := m.ToolCalls
	var names []string
	for _, call := range calls {
		if call.Flat && !m.Verbatim {
			call.Name = ""
		}
		if name := cmp.Or(call.Name, "unknown"); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > 4 {
		names = append(names[:4], "...")
	}
	if len(calls) == 0 {
		return ""
	}
	return fmt.Sprintf("[%d tool %s: %s]", len(calls), english.PluralWord(len(calls), "call", ""), strings.Join(names, ", "))
}
