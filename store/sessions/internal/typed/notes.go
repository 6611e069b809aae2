package typed

import (
	"cmp"
	"strings"

	"cairn/store/sys/lazy"
)

// The agent writes its notes in square brackets, but so do people: "[WIP] fix this", a link, a pasted log. A note is
// told by who speaks in it, and its end by the brackets alone.

const (
	bySystem = `\[(?:System|SYSTEM)(?: note)?: `
	labelled = `\[(?:(?:IMPORTANT|SYSTEM|Note): )?`
)

var (
	// report matches the heading of a message that is the agent's to its end.
	report = lazy.Regexp(`^` + labelled + `(?:Background process [^\s\]]+[ :]|ASYNC DELEGATION |Continuing toward (?:your|this) |` +
		`The work looks complete, |Cron delivery: |Delivered from \S+\])`)
	schedule   = lazy.Regexp(`^` + labelled + `You are running as a scheduled `)
	attachment = lazy.Regexp(`^\[(?:(?:The user|User) (?:sent|attached) \D|If you need a closer look, |voice message could not )`)
	// routing matches a note on where, when or how a message arrived.
	routing = lazy.Regexp(`^(?:` + bySystem + `|` + labelled + `(?:Workspace(?:::v\d+)?: |Replying to[^:\n]*: "|Triggering message id: |` +
		`model was just switched |MCP servers have been |Watch patterns disabled |The following skill\(s\) |` +
		`Session was just handed off ))`)
	// inline matches a whole note that shares its line with the message.
	inline = lazy.Regexp(`^\[(?:Voice input — [^\]\n]*|[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d:\d\d \S+)\] `)

	// backlog matches a channel's earlier messages, which the agent puts before the one addressed to it.
	backlog = lazy.Regexp(`(?s)^\[.*?\n(?:\n\[New message\]|\[End of thread context\]|\n\[Current addressed message[^\]\n]*\])\n`)
	// label matches a few words before a message on its line, as in "[System: Debian 12] it fails". The agent writes sentences.
	label = lazy.Regexp(`^` + bySystem + `(?:[^\s\]]+ ){0,2}[^\s\]]*[^\s\].]\] +\S`)

	// Any other note must be a paragraph that speaks of the user or the conversation from outside.
	aboutTheChat = lazy.Regexp(`^\[[A-Z][^\]]*\b(?:[Tt]he user|[Tt]his (?:session|conversation|chat|channel|thread|turn))\b`)
	firstPerson  = lazy.Regexp(`\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur)\b|\?`)

	quotation  = lazy.Regexp(`(?s)^\[Replying to[^:\n]*: ".*?"\]\n\n`)
	picture    = lazy.Regexp(`(?s)^\[The user \w+ an image.*?\]\n\[If you need a closer look, [^\n]*\]`)
	transcript = lazy.Regexp(`(?s)^\[The user sent a voice message[^"]*said: "(.*)"\]$`)
	contextTag = lazy.Regexp(`^<([a-z]+(?:[_-][a-z]+)*[_-](?:context|policy|reminder))(?:\s(?:"[^"]*"|[^">])*?)?(/?)>`)

	appendix = lazy.Regexp(`\n\n(?:--- (?:Attached Context|Context Warnings) ---\n|\[Your active task list was preserved|` +
		`\[(?:System note|Image attached(?: at)?|Attached files): (?s:.*)\](?:\s*\[(?:image|screenshot)[^\]]*\])*$)`)
)

// cutNote removes the note that text begins with, and says what kind of message it belongs to. If there is no note, the
// kind is empty.
func cutNote(text string) (kind Kind, rest string) {
	if tag := contextTag().FindStringSubmatch(text); tag != nil {
		if tag[2] == "/" {
			return Notice, text[len(tag[0]):]
		}
		if _, rest, closed := strings.Cut(text, "</"+tag[1]+">"); closed {
			return Notice, rest
		}
	}
	switch {
	case !strings.HasPrefix(text, "["), label().MatchString(text):
		return "", text
	case inline().MatchString(text):
		return Notice, text[len(inline().FindString(text)):]
	case report().MatchString(text):
		return Notice, ""
	case strings.HasPrefix(text, "[Your active task list was preserved"): // the list is one paragraph
		if _, rest, _ = strings.Cut(text, "\n\n"); strings.HasPrefix(rest, "[") {
			rest = ""
		}
		return Notice, rest
	}
	end := noteEnd(text)
	note, rest := text[:end], text[end:]
	switch {
	case schedule().MatchString(note):
		return Schedule, rest
	case transcript().MatchString(note):
		return Attachment, transcript().FindStringSubmatch(note)[1] + rest
	case attachment().MatchString(note):
		return Attachment, rest
	case end > 0 && routing().MatchString(text),
		strings.HasPrefix(rest, "\n\n") && aboutTheChat().MatchString(note) && !firstPerson().MatchString(note):
		return Notice, rest
	default:
		return "", text
	}
}

// noteEnd returns the length of the bracketed text at the start of text, or 0 if it is not closed. A note may quote
// anything, so its brackets need not balance; one that ends a line is then preferred.
func noteEnd(text string) int {
	if quoting := cmp.Or(quotation().FindString(text), picture().FindString(text)); quoting != "" {
		return len(quoting)
	}
	depth, balanced, firstLineEnd := 0, 0, 0
	for i := range len(text) {
		switch text[i] {
		case '[':
			depth++
		case ']':
			depth--
			endsLine := i+1 == len(text) || text[i+1] == '\n' || text[i+1] == '\r'
			switch {
			case endsLine && (depth < 0 || depth == 0 && balanced == 0):
				return i + 1
			case endsLine:
				firstLineEnd = cmp.Or(firstLineEnd, i+1)
			case depth == 0:
				balanced = cmp.Or(balanced, i+1)
			}
		}
	}
	return cmp.Or(balanced, firstLineEnd)
}

// withoutAppendix removes what the agent added after a person's words.
func withoutAppendix(words string) string {
	if !strings.Contains(words, "\n\n[") && !strings.Contains(words, "\n\n---") { // much quicker than the pattern
		return words
	}
	if at := appendix().FindStringIndex(words); at != nil {
		return strings.TrimSpace(words[:at[0]])
	}
	return words
}
