package agent

import (
	"time"

	"cairn/store"
)

// Tracer is an agent whose memory files can name the conversation that they came from.
type Tracer interface {
	// Source returns the id of the conversation that a file with this text names, or "", and the time that it gives, if any.
	Source(text string) (sessionID string, at time.Time)
}

// Deleter is an agent with transcripts that can say how a person deletes one, which cairn never does.
type Deleter interface {
	// DeleteCommand returns the shell command that deletes the conversation with this id and these files.
	DeleteCommand(home store.Home, id string, paths []string) string
}
