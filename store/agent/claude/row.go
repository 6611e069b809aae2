package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"cairn/store/transcript"
)

// row holds the fields of one line of a transcript that cairn reads.
type row struct {
	kind, uuid, parent, logicalParent, timestamp, cwd, entrypoint, sessionID transcript.Value
	message, attachment, result, origin, promptSource                        transcript.Value
	requestID, requestSession, forkedFrom                                    transcript.Value
	sidechain, meta, summary, apiError, partial                              bool
}

// isCopy reports whether rows of that type only repeat what others hold. They are most of a file.
func isCopy(kind transcript.Value) bool {
	switch string(kind) {
	case `"api-request"`, `"api-request-blob"`, `"api-request-shape"`, `"call-started"`, `"queue-operation"`, `"last-prompt"`,
		`"file-history-snapshot"`:
		return true
	}
	return false
}

// decode fills in r, and reports false for a line that is a copy or is not a whole object.
func (r *row) decode(line transcript.Value) bool {
	*r = row{}
	var last transcript.Value
	for name, value := range line.Fields() {
		switch last = value; string(name) {
		case "type":
			if r.kind = value; isCopy(value) {
				return false
			}
		case "uuid":
			r.uuid = value
		case "parentUuid":
			r.parent = value
		case "logicalParentUuid":
			r.logicalParent = value
		case "compactMetadata":
			r.partial = value.Get("messagesSummarized") != nil
		case "timestamp":
			r.timestamp = value
		case "cwd":
			r.cwd = value
		case "entrypoint":
			r.entrypoint = value
		case "sessionId":
			r.sessionID = value
		case "message":
			r.message = value
		case "attachment":
			r.attachment = value
		case "toolUseResult":
			r.result = value
		case "origin":
			r.origin = value
		case "promptSource":
			r.promptSource = value
		case "requestId", "requestRef":
			r.requestID = value
		case "requestSessionId":
			r.requestSession = value
		case "forkedFrom":
			r.forkedFrom = value
		case "isSidechain":
			r.sidechain = value.Bool()
		case "isMeta":
			r.meta = value.Bool()
		case "isCompactSummary":
			r.summary = value.Bool()
		case "isApiErrorMessage":
			r.apiError = value.Bool()
		}
	}
	return last != nil && line.EndsWith(last)
}

// fromPerson reports whether origin, which old versions do not record, allows that the person wrote a prompt.
func fromPerson(origin transcript.Value) bool {
	kind := origin.Get("kind")
	return !kind.IsString() || kind.Is("human")
}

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

// remove takes out of text each stretch that runs from open through the next end.
func remove(text, open, end string) string {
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
	return strings.TrimSpace(remove(remove(text, "<pasted_content id=", ">"), "</pasted_content", ">"))
}

// outputText returns a tool's output without the reminders that are added for the model, or the tags around it.
func outputText(content transcript.Value) string {
	text := remove(contentText(content), "<system-reminder>", "</system-reminder>")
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

// editsOf returns the changes that a call of a tool asks for. A relative path starts from cwd.
func editsOf(tool string, input, cwd transcript.Value) (edits []transcript.Edit) {
	if tool != "Write" && tool != "Edit" && tool != "MultiEdit" {
		return nil
	}
	path := input.Get("file_path").Text()
	if path == "" {
		return nil
	}
	path = absolute(cwd.Text(), filepath.FromSlash(path))
	replace := func(v transcript.Value) {
		edits = append(edits, transcript.Edit{Path: path, Old: v.Get("old_string").Text(), New: v.Get("new_string").Text()})
	}
	switch tool {
	case "Write":
		return []transcript.Edit{{Path: path, Whole: true, New: input.Get("content").Text()}}
	case "Edit":
		replace(input)
	default:
		for edit := range input.Get("edits").Items() {
			replace(edit)
		}
	}
	return edits
}

// replacedBy returns what the file held before a call of Write, by its path, if the call's toolUseResult says.
func replacedBy(result, cwd transcript.Value) map[string]string {
	path, original := result.Get("filePath").Text(), result.Get("originalFile")
	if path == "" || !original.IsString() && !result.Get("type").Is("create") {
		return nil
	}
	return map[string]string{absolute(cwd.Text(), filepath.FromSlash(path)): original.Text()}
}
