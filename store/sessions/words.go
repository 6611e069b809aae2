package sessions

import (
	"cmp"
	"slices"
	"strings"

	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/typed"
)

// Kind marks a message that the agent wrote, wholly or in part, so that a view can fold it. An ordinary message has
// the empty Kind.
type Kind = typed.Kind

// The kinds. Package typed describes them.
const (
	Summary    = typed.Summary
	Review     = typed.Review
	Skill      = typed.Skill
	Schedule   = typed.Schedule
	Recalled   = typed.Recalled
	Hidden     = typed.Hidden
	Notice     = typed.Notice
	Attachment = typed.Attachment
)

// Words returns what was said in a message, without what the agent put around it: its notes, summaries, recalled memory
// and reasoning. A skill gives "/name words", and a scheduled job its task. It is empty if that leaves nothing.
// Everything that quotes a person or the agent goes through it.
func (m Message) Words() string {
	if m.Kind == Review || m.Kind == Hidden || m.Kind == Notice || m.Repeats {
		return ""
	}
	if m.Verbatim {
		return m.verbatimWords()
	}
	_, words := split(m.Role, cmp.Or(m.Typed, m.Text))
	return words
}

func (m Message) verbatimWords() string {
	if m.Kind == Summary {
		return ""
	}
	return strings.TrimSpace(m.Text)
}

// IsEvent reports whether the message only marks something that happened, such as an interrupt or a reset.
func (m Message) IsEvent() bool { return m.Verbatim && m.Kind == Notice }

// IsCommandOutput reports whether the message is the output of a command that the person ran, and no call's result.
func (m Message) IsCommandOutput() bool { return m.Verbatim && m.Role == Tool && m.ToolCallID == "" }

// FromPerson reports whether a person sent the message, whatever the agent then added to it.
func (m Message) FromPerson() bool {
	return m.Role == User && (m.Kind == "" || m.Kind == Skill || m.Kind == Attachment || m.Kind == Summary && m.Words() != "")
}

// MemoryContext returns the memory that the agent fetched into a message, without its tags, or "".
func (m Message) MemoryContext() string {
	if m.Verbatim {
		return ""
	}
	return strings.TrimSpace(strings.Join(conv.Map(typed.RecalledIn(m.Text), strings.TrimSpace), "\n"))
}

// split returns the kind and the words of a message, judging by its role and text alone.
func split(role, text string) (Kind, string) {
	switch role {
	case User:
		return typed.User(text)
	case Assistant:
		return typed.Reply(text)
	case System:
		if kind, words := typed.User(text); kind == Summary || kind == Review {
			return kind, words
		}
	}
	return "", text
}

func classify(role, text string) Kind {
	kind, _ := split(role, text)
	return kind
}

// isNotice reports whether a message's display_kind marks it as the agent's own announcement.
func isNotice(role, displayKind string) bool {
	if role == User {
		return !slices.Contains([]string{"", "hidden", "steer", "content_refused"}, displayKind)
	}
	return displayKind == "failed_turn" || role == System && displayKind == "notice"
}
