package claude

import (
	"path/filepath"

	"cairn/store/files"
	"cairn/store/transcript"
)

// row holds the fields of one line of a transcript that cairn reads.
type row struct {
	kind, uuid, parent, logicalParent, timestamp, cwd, entrypoint, sessionID transcript.Value
	message, attachment, result, origin, promptSource                        transcript.Value
	content, turnOrigin, decision                                            transcript.Value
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
		case "content":
			r.content = value
		case "turnOrigin":
			r.turnOrigin = value
		case "permissionDecision":
			r.decision = value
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

// editsOf returns the changes that a call of a tool asks for. A relative path starts from cwd.
func editsOf(tool string, input, cwd transcript.Value) (edits []transcript.Edit) {
	if tool != "Write" && tool != "Edit" && tool != "MultiEdit" {
		return nil
	}
	path := input.Get("file_path").Text()
	if path == "" {
		return nil
	}
	path = files.Abs(cwd.Text(), filepath.FromSlash(path))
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

// replacedBy returns what the file held before a call of Write or Edit, by its path, if the call's toolUseResult says.
func replacedBy(result, cwd transcript.Value) map[string]string {
	path, original := result.Get("filePath").Text(), result.Get("originalFile")
	if path == "" || !original.IsString() && !result.Get("type").Is("create") {
		return nil
	}
	return map[string]string{files.Abs(cwd.Text(), filepath.FromSlash(path)): original.Text()}
}
