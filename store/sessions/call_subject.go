package sessions

import (
	"encoding/json"
	"strings"

	"cairn/store/files"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sys/lazy"
)

// subjectKeys are the arguments that say what a tool was run on, the most telling first.
var subjectKeys = strings.Fields("command cmd pattern file_path notebook_path path url query skill description patch input")

// patchedFile matches the line of a patch that names a file.
var patchedFile = lazy.Regexp(`(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)$`)

// Subject returns what a call acts on, such as its command or its files, or "" if no one argument says that.
// A path in the folder project is relative to it.
func (c ToolCall) Subject(project string) string {
	var arguments map[string]any
	if json.Unmarshal([]byte(c.Arguments), &arguments) != nil {
		var text string
		_ = json.Unmarshal([]byte(c.Arguments), &text) // some tools take one string
		arguments = map[string]any{"input": text}
	}
	if arguments["action"] != nil || arguments["name"] != nil { // then a path or a query is only a detail
		return ""
	}
	relative := func(path string) string {
		if rel, ok := files.Rel(project, path); ok {
			return rel
		}
		return path
	}
	for _, key := range subjectKeys {
		switch value := arguments[key].(type) {
		case string:
			if strings.HasSuffix(key, "path") {
				return relative(value)
			}
			if files := patchedFile().FindAllStringSubmatch(value, -1); files != nil {
				return strings.Join(conv.Map(files, func(match []string) string { return relative(match[1]) }), ", ")
			}
			return value
		case []any:
			return commandLine(value)
		}
	}
	return ""
}

// commandLine joins the words of a command. Of one that only hands a script to a shell, it returns the script.
func commandLine(argv []any) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i], _ = word.(string)
	}
	if len(words) == 3 && strings.HasSuffix(words[0], "sh") && (words[1] == "-c" || words[1] == "-lc") {
		return words[2]
	}
	return strings.Join(words, " ")
}
