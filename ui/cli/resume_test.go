package cli_test

import (
	"context"
	"errors"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

func init() { commands["resumable"] = writeResumable }

// writeResumable fills the home in the given folder with conversations to resume. The last to be
// used is a1, which was compressed into a2 and then a3; its branch a4 was started after them.
func writeResumable(ts *testscript.TestScript, _ bool, args []string) {
	home := storetest.Recognized(store.Home{Dir: ts.MkAbs(args[0])})
	ctx, db := context.Background(), sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	hour := func(n int) time.Time { return time.Date(2026, 3, 1, n, 0, 0, 0, time.UTC) }
	for i, o := range []sessions.StartOptions{
		{ID: "b1", Title: "memory", Cwd: ts.MkAbs("gone")},
		{ID: "c1", Title: "my garden; $(touch ran) {home}"},
		{ID: "-d1", Title: "--yolo"},
		{ID: "a1", Title: "my project"},
		{ID: "a2", Title: "my project #2", Parent: "a1"},
		{ID: "a3", Title: "my project #3", Parent: "a2", Cwd: ts.MkAbs("project")},
		{ID: "a4", Title: "a side track", Parent: "a1", Relation: sessions.Branch},
	} {
		o.Time = hour(i)
		used := o.Time
		if o.ID == "a3" {
			used = hour(20)
		}
		_, err := db.Start(ctx, o)
		ts.Check(errors.Join(err, db.Append(ctx, o.ID,
			sessions.Message{Role: sessions.User, Text: "question \x1b[2Jin " + o.ID, Time: sessions.Time{Time: used}},
			sessions.Message{Role: sessions.Assistant, Text: "answer in " + o.ID, Time: sessions.Time{Time: used}})))
		if o.ID == "a1" || o.ID == "a2" {
			ts.Check(db.End(ctx, o.ID, sessions.Compressed, hour(i+1).Add(time.Second)))
		}
	}
}
