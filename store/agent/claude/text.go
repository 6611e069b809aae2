package claude

import (
	"slices"
	"strings"

	"cairn/store/transcript"
)

// injectedTags open the blocks that Claude Code and its editor extensions add to a prompt.
var injectedTags = []string{"<system-reminder>", "<ide_opened_file>", "<ide_selection>", "<ide_diagnostics>"}

// contentText returns the text of a content field, which is a string or a list of blocks, without what was injected.
func contentText(content transcript.Value) string {
	if content.IsString() {
		return content.Text()
	}
	var text string
	for block := range content.Items() {
		switch kind := block.Get("type"); {
		case kind.Is("text"):
			text = join(text, "\n", withoutInjected(block.Get("text").Text()))
		case kind.Is("image"):
			text = join(text, "\n", "[image]")
		case kind.Is("document"):
			text = join(text, "\n", "[document]")
		}
	}
	return text
}

// withoutInjected removes the injected elements with which text starts.
func withoutInjected(text string) string {
	for {
		trimmed := strings.TrimSpace(text)
		i := slices.IndexFunc(injectedTags, func(tag string) bool { return strings.HasPrefix(trimmed, tag) })
		if i < 0 {
			return text
		}
		_, rest, closed := strings.Cut(trimmed, "</"+injectedTags[i][1:])
		if !closed {
			return text
		}
		text = rest
	}
}

func join(a, separator, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + separator + b
}

// element returns the trimmed text inside the first element of that name.
func element(text, name string) string {
	_, rest, _ := strings.Cut(text, "<"+name+">")
	inside, _, _ := strings.Cut(rest, "</"+name+">")
	return strings.TrimSpace(inside)
}

// removeBetween takes out of text each stretch that runs from open through the next end.
func removeBetween(text, open, end string) string {
	var kept strings.Builder
	for {
		before, rest, _ := strings.Cut(text, open)
		_, after, closed := strings.Cut(rest, end)
		if !closed {
			return join(kept.String(), "", text)
		}
		kept.WriteString(before)
		text = after
	}
}

// typedText returns a prompt without the tags that are put around what was pasted into it.
func typedText(text string) string {
	return strings.TrimSpace(removeBetween(removeBetween(text, "<pasted_content id=", ">"), "</pasted_content", ">"))
}

// commandText returns a slash command as it was typed.
func commandText(text string) string {
	return join("/"+strings.TrimPrefix(element(text, "command-name"), "/"), " ", typedText(element(text, "command-args")))
}

// outputText returns a tool's output without the reminders that are added for the model, or the tags around it.
func outputText(content transcript.Value) string {
	text := removeBetween(contentText(content), "<system-reminder>", "</system-reminder>")
	for _, wrapper := range []string{"persisted-output", "tool_use_error"} {
		if strings.HasPrefix(text, "<"+wrapper+">") {
			return element(text, wrapper)
		}
	}
	return strings.TrimRight(text, "\n")
}

// summaryTrailers begin the instructions that follow a compaction's summary.
var summaryTrailers = []string{
	"\nIf you need specific details from before compaction", "\nPlease continue the conversation from where",
	"\nContinue the conversation from where", "\nRecent messages are preserved", "\nThe messages after this summary",
}

// summaryText returns the model's summary without the fixed text around it.
func summaryText(text string) string {
	preamble, summary, found := strings.Cut(text, "\nSummary:\n")
	if !found {
		summary = text
		if strings.HasPrefix(text, "This session is being continued") {
			_, summary, _ = strings.Cut(text, "\n")
			summary = withoutInjected(summary)
		}
	}
	whole := len(summary)
	for _, trailer := range summaryTrailers {
		summary, _, _ = strings.Cut(summary, trailer)
	}
	// The versions that put a reminder in the preamble always add a trailer, however they word it.
	if end := strings.LastIndex(summary, "\n\n"); len(summary) == whole && end > 0 && strings.Contains(preamble, "<system-reminder>") {
		summary = summary[:end]
	}
	return strings.TrimSpace(summary)
}
