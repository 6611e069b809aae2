package sessions

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/agent"
)

// hermesTimeout is how long one run of `hermes sessions delete` may take.
const hermesTimeout = 2 * time.Minute

// hermesDelete returns the command line that has Hermes delete a session of this home, less the id. It is
// Unsupported if Hermes is not installed, or cannot be sent to the home.
func (db *DB) hermesDelete() ([]string, error) {
	program, err := exec.LookPath("hermes")
	launcher, ok := db.home.Agent.(agent.Launcher)
	if err != nil || !ok {
		return nil, store.Errorf(store.Unsupported, "only Hermes can delete a chat that its gateway owns, and hermes is not on your PATH").
			Hintf("add it to PATH, or run cairn where Hermes is installed")
	}
	argv, _, err := launcher.Launch(db.home, "sessions", "delete")
	argv[0] = program
	return argv, err
}

// deleteWithHermes has Hermes delete the sessions, and checks that they have gone. Hermes takes a whole
// chat with any of its sessions, but other conversations one segment at a time.
func (db *DB) deleteWithHermes(ctx context.Context, ids []string) error {
	command, err := db.hermesDelete()
	if err != nil {
		return err
	}
	var tried, said string
	for {
		// Hermes exits with 0 when it refuses, so only the store can tell.
		left, err := readOne(context.WithoutCancel(ctx), db, func(tx *txn) (string, error) {
			return tx.first(context.WithoutCancel(ctx), "SELECT s.id FROM json_each(?) j CROSS JOIN sessions s ON s.id = j.value", jsonList(ids))
		})
		switch {
		case left == "" || err != nil:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case left == tried:
			return store.Errorf(store.Unavailable, "Hermes did not delete session %s: %s", left, said).
				Hintf("run `hermes sessions delete` on it to see why")
		}
		tried, said = left, db.runHermes(ctx, command, left)
	}
}

// runHermes runs a command of [DB.hermesDelete] on one session, and returns the last that it said.
func (db *DB) runHermes(ctx context.Context, command []string, id string) string {
	if strings.HasPrefix(id, "-") {
		return "it would take the id for an option"
	}
	ctx, cancel := context.WithTimeout(ctx, hermesTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Args = append(cmd.Args, id, "--yes")
	cmd.Env, cmd.WaitDelay = append(cmd.Environ(), "HERMES_HOME="+db.home.Dir), time.Second
	output, err := cmd.CombinedOutput()
	said := strings.TrimSpace(string(output))
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "it did not finish in " + hermesTimeout.String()
	case said != "":
		return shorten(db.home.Secrets().Mask(said[strings.LastIndexByte(said, '\n')+1:]), 300)
	case err != nil:
		return err.Error()
	default:
		return "it gave no reason"
	}
}
