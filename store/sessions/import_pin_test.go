package sessions_test

import (
	"testing"

	"cairn/store/sessions"
)

func TestImportLeavesHermesItsSchemaAndNamesTheSessionThatLosesItsPin(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "here"})
	b.exec("CREATE TABLE compression_locks (session_id TEXT PRIMARY KEY, holder TEXT, acquired_at REAL, expires_at REAL)")
	const export = `{"id":"dear","source":"cli","started_at":1,"pinned":1,"messages":[]}
{"id":"plain","source":"cli","started_at":2,"pinned":0,"messages":[]}
`
	equal(t, "warnings", b.imported(export).Warnings,
		[]string{
			"session dear was pinned, but this store's Hermes has no pins, so a prune will not spare it",
			"keep the export: only it holds what this store could not",
		})
	equal(t, "columns added", column(t, b.agent, "SELECT name FROM pragma_table_info('sessions') WHERE name = 'pinned'"), nil)
}
