package claude

import (
	"cairn/store"
	"cairn/store/memory"
)

// Memory describes the files that Claude Code loads.
func (Agent) Memory(store.Home) []memory.Spec { return nil }

// Rules gives the places of the notes that cairn keeps.
func (Agent) Rules(store.Home) memory.Rules {
	return memory.Rules{Identity: "CLAUDE.md", Scratchpad: "cairn/SCRATCHPAD.md", DailyDir: "cairn/daily"}
}

const memoryFolder = "memory"
