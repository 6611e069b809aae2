package codex

import (
	"strings"
	"time"

	"cairn/store"
)

// Source returns the thread that a rollout summary names in its first line. Its updated_at is the thread's, and not the time of writing.
func (Agent) Source(text string) (sessionID string, at time.Time) {
	first, _, _ := strings.Cut(text, "\n")
	if id, ok := strings.CutPrefix(first, "thread_id:"); ok {
		sessionID = strings.TrimSpace(id)
	}
	return sessionID, at
}

// DeleteCommand returns Codex's own command, since another thread may build on a rollout.
func (Agent) DeleteCommand(home store.Home, id string, _ []string) string {
	return "CODEX_HOME=" + store.ShellQuote(home.Dir) + " codex delete " + store.ShellQuote(id)
}
