package typed

import (
	"bytes"
	"strings"

	"cairn/store/sys/lazy"
)

// code matches Markdown's code blocks and spans. A tag inside one is being talked about.
const code = "```.*?(?:```|$)|`[^`\n]*`"

var (
	recalled = lazy.Regexp(`(?is)` + code + `|<\s*memory-context\s*>(.*?)</\s*memory-context\s*>|(?m:^</?memory-context>$)`)
	// privateTag matches the tags of a model's reasoning, and of tool calls that leaked into its text.
	privateTag = lazy.Regexp(`(?is)` + code + `|</?(?:think|thinking|reasoning|thought|reasoning_scratchpad|` +
		`tool_calls?|tool_result|function_calls?)(?:\s[^<>]*)?>|<function\s[^<>]*\bname\s*=[^<>]*>`)
)

// RecalledIn returns the blocks of memory that the agent fetched into a message.
func RecalledIn(text string) (blocks []string) {
	for _, m := range recalled().FindAllStringSubmatch(text, -1) {
		if m[1] != "" {
			blocks = append(blocks, m[1])
		}
	}
	return blocks
}

// WithoutRecalled removes the memory that the agent fetched into a message, and trims the rest.
func WithoutRecalled(text string) string {
	if strings.Contains(text, "memory-context") {
		text = recalled().ReplaceAllStringFunc(text, func(match string) string {
			if match[0] == '`' && (!strings.HasPrefix(match, "```") || strings.HasSuffix(match[3:], "```")) {
				return match
			}
			if match[0] == '`' { // a fence that is never closed does not quote what the agent appended
				return "```" + WithoutRecalled(match[3:])
			}
			return ""
		})
	}
	return strings.TrimSpace(text)
}

// Reply returns the kind of a message from the model, and its answer without reasoning or a summary.
func Reply(text string) (kind Kind, answer string) {
	if answer = WithoutRecalled(text); answer == "" && strings.TrimSpace(text) != "" {
		return Recalled, ""
	}
	if rest, ok := WithoutSummary(answer); ok {
		kind, answer = Summary, rest
	}
	return kind, withoutReasoning(answer)
}

// withoutReasoning removes the blocks that privateTag marks. A tag that stands in a sentence, as a word would, is kept.
func withoutReasoning(text string) string {
	var kept []byte
	for strings.Contains(text, "<") {
		m := privateTag().FindStringIndex(text)
		if m == nil {
			break
		}
		tag, after := text[m[0]:m[1]], text[m[1]:]
		kept, text = append(kept, text[:m[1]]...), after
		before := kept[:len(kept)-len(tag)]
		if tag[0] == '`' || inSentence(before) {
			continue
		}
		name := strings.ToLower(strings.Trim(strings.Fields(tag)[0], "</>"))
		if tag[1] == '/' {
			if kept = before; strings.HasPrefix(name, "think") && strings.HasPrefix(after, "\n") && strings.TrimSpace(after) != "" {
				kept = nil // some servers leave out the opening tag
			}
			continue
		}
		isCall := strings.HasPrefix(name, "tool") || strings.HasPrefix(name, "function")
		if rest, closed := afterTag(after, "</"+name+">"); closed {
			kept, text = before, rest
		} else if !isCall && !strings.HasPrefix(after, " ") { // the model was cut off while it reasoned
			kept, text = before, ""
		}
	}
	return strings.TrimSpace(string(kept) + text)
}

// afterTag returns what follows the first tag in text, in any case.
func afterTag(text, tag string) (rest string, found bool) {
	for i := 0; i+len(tag) <= len(text); i++ {
		if text[i] == '<' && strings.EqualFold(text[i:i+len(tag)], tag) {
			return text[i+len(tag):], true
		}
	}
	return "", false
}

// inSentence reports whether a word that follows text would be in the middle of a sentence.
func inSentence(text []byte) bool {
	trimmed := bytes.TrimRight(text, " \t\"'(*")
	return len(trimmed) < len(text) && len(trimmed) > 0 && !bytes.ContainsAny(trimmed[len(trimmed)-1:], "\n.!?")
}
