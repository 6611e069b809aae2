package claude

import (
	"cairn/store/sys/lazy"
)

// The fixed text in which Claude Code 2.1.358 sends its files.
const (
	reminderOpen        = "<system-reminder>\n"
	reminderClose       = "\n</system-reminder>"
	instructionsPreface = "Codebase and user instructions are shown below. Be sure to adhere to these instructions. " +
		"IMPORTANT: These instructions OVERRIDE any default behavior and you MUST follow them exactly as written."
	memoryPreface = "Auto-memory is shown below."
	quoteNote     = `Each line's leading "> " was added here: leave it out of edits to the file.`
	headerPrefix  = "Contents of "
	removedPrefix = "Instructions no longer present: "
)

var scopeLabels = map[scope]string{
	scopeManaged: "organization-managed policy instructions",
	scopeUser:    "user's private global instructions for all projects",
	scopeProject: "project instructions, checked into the codebase",
	scopeLocal:   "user's private project instructions, not checked in",
	scopeAuto:    "user's auto-memory, persists across conversations",
}

// sentFile is a file as the instructions attachment of a transcript lists it.
type sentFile struct {
	path  string
	scope scope
	text  string
}

// frame returns the blocks that carry files to the model: one for the instructions, and one for auto memory.
func frame(sent []sentFile) string {
	var instructions, auto string
	for _, file := range sent {
		header := "\n\n" + headerPrefix + file.path + " (" + scopeLabels[file.scope] + "):\n\n"
		if file.scope == scopeAuto {
			auto += header + quoteNote + "\n\n" + quote(file.text)
		} else {
			instructions += header + file.text
		}
	}
	wrap := func(preface, files string) string {
		if files == "" {
			return ""
		}
		return reminderOpen + preface + files + reminderClose
	}
	return join(wrap(instructionsPreface, instructions), "\n\n", wrap(memoryPreface, auto))
}

var (
	reminderTag = lazy.Regexp(`(?i)<(/?\s*system[-_]reminder\b)`)
	lineStart   = lazy.Regexp(`(?:\r\n|[\n\r\v\f\x{85}\x{2028}\x{2029}])(?:> )*`)
)

// quote returns the text of MEMORY.md as it stands in its block.
func quote(text string) string {
	return lineStart().ReplaceAllString("\n"+reminderTag().ReplaceAllString(text, `<\$1`), "\n> ")[1:]
}
