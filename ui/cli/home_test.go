package cli_test

import (
	"os"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["isempty"] = checkEmpty }

// checkEmpty checks that a folder is there and holds nothing.
func checkEmpty(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: isempty DIR")
	}
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	if len(entries) > 0 {
		ts.Fatalf("%s holds %s", args[0], entries[0].Name())
	}
}
