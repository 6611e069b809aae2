// Package typed tells what a person typed, and what the model answered, from the text that the agent stores with it.
// Text is set aside only if it has both the place and the form of the agent's additions. In doubt it is kept.
package typed

import (
	"cmp"
	"strings"

	"cairn/store/sys/lazy"
)

// Kind says what the agent made of a message. It is empty for an ordinary one, even with notes around it.
type Kind string

// The kinds.
const (
	Summary    Kind = "summary"    // stands for earlier turns that were compressed; may be merged into a real message
	Review     Kind = "review"     // the agent's prompt to itself to save memories and skills, or its reply
	Skill      Kind = "skill"      // a skill's instructions, around any words that the user added
	Schedule   Kind = "schedule"   // the preamble of a scheduled job, and then its task
	Recalled   Kind = "recalled"   // nothing but memory fetched for the model
	Hidden     Kind = "hidden"     // marked by the agent as meant for the model alone
	Notice     Kind = "notice"     // the agent's report of an event, or its nudge to the model
	Attachment Kind = "attachment" // the agent's description of a file that was sent without words
)

// The marks around a summary.
const (
	MergedMark     = "[PRIOR CONTEXT — for reference only"
	mergedEndMark  = "[END OF PRIOR CONTEXT — COMPACTION SUMMARY BELOW]"
	SummaryEndMark = "--- END OF CONTEXT SUMMARY"
)

var (
	review = lazy.Regexp(`^Review the conversation above and (?:update the skill library|consider saving to memory|update two things:)`)
	// nudge matches the few prompts of the agent that have no brackets. Hermes itself knows them only by their text.
	nudge = lazy.Regexp(`^(?:You just executed tool calls but returned an empty response\.|` +
		`You've reached the maximum number of tool-calling iterations allowed\.|` +
		`Your previous turn indicated a tool call but none was included\.|Continue from the compressed conversation context above\.)`)

	skillHeader = lazy.Regexp(`^\[(?:IMPORTANT|SYSTEM): The (?:user has invoked the )?"([^"\n]*)" (stacked )?skill( bundle| is auto-loaded)?`)
	skillFooter = lazy.Regexp(`(?s)^.*\n\[Skill directory: .*?(?:\n\n(?:\[Skill setup|\[This skill has|Load any of these).*?)*(?:\n\n|$)`)
	steering    = lazy.Regexp(`(?s)^\[OUT-OF-BAND USER MESSAGE[^\]]*\](.*)\[/OUT-OF-BAND USER MESSAGE\]$`)
)

// User returns the kind of a message in the user's role, and the words in it that the agent did not write.
func User(text string) (kind Kind, words string) {
	if words = WithoutRecalled(text); words == "" && strings.TrimSpace(text) != "" {
		return Recalled, ""
	}
	var ifEmpty Kind // what the message is, should it turn out to hold only notes
	// Wrappers nest in any order, so they are taken off one at a time.
	for words != "" {
		if rest, ok := WithoutSummary(words); ok {
			kind, words = cmp.Or(kind, Summary), rest
		} else if header := skillHeader().FindStringSubmatch(words); header != nil {
			inner, said := skillWords(header, words)
			return cmp.Or(kind, inner), said
		} else if m := steering().FindStringSubmatch(words); m != nil {
			words = m[1]
		} else if note, rest := cutNote(words); note == Schedule {
			kind, words = cmp.Or(kind, note), rest
		} else if note != "" {
			if words = rest; ifEmpty != Attachment {
				ifEmpty = note
			}
		} else if earlier := backlog().FindString(words); earlier != "" {
			words = words[len(earlier):]
		} else {
			switch {
			case review().MatchString(words):
				return cmp.Or(kind, Review), ""
			case nudge().MatchString(words):
				return cmp.Or(kind, Notice), ""
			}
			return kind, withoutAppendix(words)
		}
		words = strings.TrimSpace(words)
	}
	return cmp.Or(kind, ifEmpty), ""
}

// WithoutSummary returns the real message into which a summary was merged, if any. It reports false for no summary.
func WithoutSummary(text string) (string, bool) {
	var rest string
	switch {
	case strings.HasPrefix(text, MergedMark):
		_, rest, _ = strings.Cut(text, "]")
		rest, _, _ = strings.Cut(rest, mergedEndMark)
	case strings.HasPrefix(text, "[CONTEXT COMPACTION"), strings.HasPrefix(text, "[CONTEXT SUMMARY]:"):
		_, rest, _ = strings.Cut(text, SummaryEndMark)
		_, rest, _ = strings.Cut(rest, "\n")
	default:
		return text, false
	}
	return strings.TrimSpace(rest), true
}

// skillWords reads a message that begins with a match of skillHeader.
func skillWords(header []string, text string) (Kind, string) {
	const instruction = "alongside the skill invocation: "
	var words string
	switch header[3] {
	case " is auto-loaded": // the person typed no command, and their words follow the skill
		end := len(skillFooter().FindString(text))
		_, words = User(text[cmp.Or(end, noteEnd(text), len(header[0])):])
		return Skill, words
	case " bundle":
		words, _, _ = strings.Cut(text, "\n\n[Loaded as part of the ")
		_, words, _ = strings.Cut(words, "\nUser instruction: ")
	default:
		if i := strings.LastIndex(text, instruction); i >= 0 { // the skill's own text may quote it
			words, _, _ = strings.Cut(text[i+len(instruction):], "\n\n[Runtime note:")
		}
	}
	kind, words := User(words)
	if kind == Schedule {
		return kind, words
	}
	return Skill, strings.TrimSpace("/" + strings.TrimPrefix(header[1], "/") + " " + words)
}
