package sessions

import (
	"strings"

	"cairn/store/sys/lazy"
)

// Kind marks a message that the agent's machinery wrote, so that a view can fold it. An ordinary
// message has the empty Kind.
type Kind string

// The kinds of message that nobody typed.
const (
	Summary  Kind = "summary"  // stands for earlier turns that were compressed
	Review   Kind = "review"   // the agent's prompt to itself to save memories and skills, or its reply
	Skill    Kind = "skill"    // a skill's instructions, around any words that the person added
	Schedule Kind = "schedule" // the preamble of a scheduled job, and then its task
	Recalled Kind = "recalled" // nothing but memory fetched for the model
	Hidden   Kind = "hidden"   // marked by the agent as meant for the model alone
)

// The markers by which such messages are known.
const (
	compactionMark   = "[CONTEXT COMPACTION"
	oldSummaryMark   = "[CONTEXT SUMMARY]:"
	mergedMark       = "[PRIOR CONTEXT — for reference only"
	summaryEndMark   = "--- END OF CONTEXT SUMMARY"
	skillReviewMark  = "Review the conversation above and update the skill library"
	memoryReviewMark = "Review the conversation above and consider saving to memory"
	skillMark        = `[IMPORTANT: The user has invoked the "`
	skillWordsMark   = "alongside the skill invocation: "
	scheduleMark     = "[IMPORTANT: You are running as a scheduled cron job."
	runtimeNoteMark  = "\n\n[Runtime note:"
	newMessageMark   = "\n\n[New message]\n"
)

// classify tells the kind of a message from its own role and text.
func classify(role, content string) Kind {
	content = strings.TrimSpace(content)
	begins := func(mark string) bool { return strings.HasPrefix(content, mark) }
	switch {
	case role == Tool:
		return ""
	case begins(compactionMark), begins(oldSummaryMark), begins(mergedMark):
		return Summary
	case content != "" && withoutRecalled(content) == "":
		return Recalled
	case role == Assistant:
		return ""
	case begins(skillReviewMark), begins(memoryReviewMark):
		return Review
	case begins(skillMark):
		return Skill
	case begins(scheduleMark):
		return Schedule
	default:
		return ""
	}
}

// Words returns what was said in a message without what the agent put around it: "/name words" for
// a skill, the task of a scheduled job, whatever follows a summary, and no recalled memory. It is
// empty if that leaves nothing.
func (m Message) Words() string {
	switch {
	case m.Kind == Review || m.Kind == Hidden:
		return ""
	case m.Role == User || m.Kind == Summary:
		return userText(m.Text)
	case m.Role == Assistant:
		return withoutRecalled(m.Text)
	default:
		return m.Text
	}
}

// userText returns the part of a user message that a person wrote.
func userText(content string) string {
	content = withoutRecalled(content)
	switch classify(User, content) {
	case Summary:
		_, rest, _ := strings.Cut(content, summaryEndMark)
		_, content, _ = strings.Cut(rest, "\n")
	case Review:
		content = ""
	case Skill:
		name, _, _ := strings.Cut(strings.TrimPrefix(content, skillMark), `"`)
		_, words, _ := strings.Cut(content, skillWordsMark)
		words, _, _ = strings.Cut(words, runtimeNoteMark)
		content = "/" + name + " " + words
	case Schedule:
		_, content, _ = strings.Cut(content, "]\n")
	default:
		if _, words, ok := strings.Cut(content, newMessageMark); ok {
			content = words
		}
	}
	return strings.TrimSpace(content)
}

var recalledBlock = lazy.Regexp(`(?is)<\s*memory-context\s*>(.*?)</\s*memory-context\s*>|</?\s*memory-context\s*>`)

// MemoryContext returns the memory that the agent fetched into a message, without its tags, or "".
func (m Message) MemoryContext() string {
	var texts []string
	for _, block := range recalledBlock().FindAllStringSubmatch(m.Text, -1) {
		texts = append(texts, strings.TrimSpace(block[1]))
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}

// withoutRecalled removes the memory that the agent fetched into a message, and trims the rest.
func withoutRecalled(content string) string {
	if strings.Contains(content, "memory-context") {
		content = recalledBlock().ReplaceAllString(content, "")
	}
	return strings.TrimSpace(content)
}
