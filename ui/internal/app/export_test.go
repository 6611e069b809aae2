package app

import (
	"slices"
	"testing"

	"cairn/store/agent"
)

// Register adds an agent for the length of a test, which must not be parallel.
func Register(t *testing.T, a agent.Agent) {
	t.Helper()
	before := agents
	agents = append(slices.Clone(before), a)
	t.Cleanup(func() { agents = before })
}
