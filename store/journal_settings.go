package store

import (
	"slices"

	"cairn/store/internal/journal"
)

// holdsCredentials reports whether a file of the home is one in which keys are configured.
func holdsCredentials(path string) bool {
	return slices.Contains([]string{"config.yaml", ".env", "auth.json", "settings.json", "cairn/config.yaml"}, path)
}

// dropCredentials reduces a record's copies of such files to patches, and reports whether it had any.
// What others did to them is dropped whole: the change may have been to a key, and is never undone.
func dropCredentials(record *Record) bool {
	isCopy := func(c journal.Change) bool { return c.Patch == nil && holdsCredentials(c.Path) }
	if !slices.ContainsFunc(record.Files, isCopy) {
		return false
	}
	if record.By != ByCairn {
		record.Files = slices.DeleteFunc(record.Files, isCopy)
	}
	for i, change := range record.Files {
		if isCopy(change) {
			record.Files[i] = change.AsPatch()
		}
	}
	return true
}
