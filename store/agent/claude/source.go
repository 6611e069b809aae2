package claude

import (
	"strings"
	"time"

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
