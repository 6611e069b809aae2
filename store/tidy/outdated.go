package tidy

import (
	"slices"

	"cairn/store/memory"
	"cairn/store/tidy/internal/likeness"
)

// Outdated returns the entry of file that draft looks like an update of, the last if there are
// several, or "". It asks no model. A draft that file already holds updates nothing.
func Outdated(file memory.File, draft string) string {
	entries := file.Texts()
	if slices.Contains(entries, draft) {
		return ""
	}
	for _, entry := range slices.Backward(entries[max(len(entries)-likeness.MaxEntries, 0):]) {
		if likeness.Outdates(draft, entry) {
			return entry
		}
	}
	return ""
}
