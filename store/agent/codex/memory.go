package codex

import (
	"cairn/store"
	"cairn/store/memory"
)

const summaryFile = "memory_summary.md"

// Memory describes the files that Codex loads for the home's project.
func (Agent) Memory(store.Home) []memory.Spec { return nil }

// Rules says that Codex counts in bytes.
func (Agent) Rules(store.Home) memory.Rules {
	return memory.Rules{Unit: memory.Unit{Name: "bytes", Len: func(text string) int { return len(text) }}}
}
