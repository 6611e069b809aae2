package agent

import (
	"time"

	"cairn/store"
)

// CallLogger is an agent that logs each call of a tool, even one that no stored conversation holds.
type CallLogger interface {
	// LoggedCalls returns the calls of a tool that the log shows to have succeeded, oldest first. A log that cannot be read has none.
	LoggedCalls(home store.Home, tool string) []LoggedCall
}

// LoggedCall is what a log says of one call of a tool.
type LoggedCall struct {
	SessionID   string
	Time        time.Time // when it ended
	ResultChars int
}
