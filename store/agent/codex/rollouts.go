package codex

const (
	sessionsDir = "sessions"
	archiveDir  = "archived_sessions"
	titlesFile  = "session_index.jsonl"
)
