package sessions_test

import (
	"slices"
	"strings"
	"testing"

	"cairn/store/sessions"
	"cairn/store/storetest"
)

func TestImportNamesTheSessionThatLosesItsPin(t *testing.T) {
	db := sessions.New(storetest.Home(t, nil))
	t.Cleanup(func() { _ = db.Close() })
	const export = `{"id":"dear","source":"cli","started_at":1,"pinned":1,"messages":[]}
{"id":"plain","source":"cli","started_at":2,"pinned":0,"messages":[]}
`
	done, err := db.Import(t.Context(), strings.NewReader(export), nil)
	want := []string{"session dear was pinned, but this store has no pins, so a prune will not spare it"}
	if err != nil || done.Sessions != 2 || !slices.Equal(done.Warnings, want) {
		t.Errorf("Import = %+v, %v; want 2 sessions and the warnings %q", done, err, want)
	}
}
