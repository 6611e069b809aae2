package claude

import (
	"strings"
	"time"

	"cairn/store"
	"cairn/store/sys/lazy"
)

var sourceField = lazy.Regexp(`(?m)^ *(originSessionId|modified): *["']?([\w:.+-]+)`)

// Source returns the conversation that Claude Code noted in a topic file's front matter as it wrote the file.
func (Agent) Source(text string) (sessionID string, at time.Time) {
	rest, opened := strings.CutPrefix(text, "---\n")
	front, _, closed := strings.Cut(rest, "\n---")
	if !opened || !closed {
		return "", at
	}
	for _, field := range sourceField().FindAllStringSubmatch(front, -1) {
		if field[1] == "modified" {
			at, _ = time.Parse(time.RFC3339, field[2]) // the conversation counts without it
		} else {
			sessionID = field[2]
		}
	}
	return sessionID, at
}

// DeleteCommand removes a transcript and the folder beside it, since Claude Code has no command for that.
func (Agent) DeleteCommand(_ store.Home, _ string, paths []string) string {
	if folder := strings.TrimSuffix(paths[0], ".jsonl"); isDir(folder) {
		return "rm -r " + store.ShellQuote(paths[0]) + " " + store.ShellQuote(folder)
	}
	return "rm " + store.ShellQuote(paths[0])
}
