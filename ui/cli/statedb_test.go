package cli_test

import (
	"context"
	"database/sql"

	"github.com/rogpeppe/go-internal/testscript"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

func init() { commands["statedb"] = fillStateDB }

// fillStateDB runs a file of SQL on .hermes/state.db, which it first creates if need be:
//
//	statedb rows.sql
func fillStateDB(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: statedb FILE")
	}
	ctx, home := context.Background(), storetest.Recognized(store.Home{Dir: ts.MkAbs(".hermes")})
	db := sessions.New(home, sessions.DefaultPath(home))
	first, err := db.Start(ctx, sessions.StartOptions{})
	ts.Check(err)
	ts.Check(db.Close())

	raw, err := sql.Open("sqlite", home.Path("state.db"))
	ts.Check(err)
	defer raw.Close()
	_, err = raw.ExecContext(ctx, "DELETE FROM sessions WHERE id = ?", first.ID)
	ts.Check(err)
	_, err = raw.ExecContext(ctx, ts.ReadFile(args[0]))
	ts.Check(err)
}
