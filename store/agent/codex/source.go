package codex

import (
	"strings"
	"time"
)

// Source returns the thread that a rollout summary names in its first lines, and when that was last used.
func (Agent) Source(text string) (sessionID string, at time.Time) {
	header, _, _ := strings.Cut(text, "\n\n")
	for line := range strings.Lines(header) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), ": "); name {
		case "thread_id":
			sessionID = value
		case "updated_at":
			at, _ = time.Parse(time.RFC3339, value) // the thread counts without it
		}
	}
	return sessionID, at
}
