package openclaw

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync/atomic"

	"cairn/store"
	"cairn/store/transcript"
)

// workspaceState is what OpenClaw's shared database says of a workspace.
type workspaceState struct {
	untrusted map[string]bool // by path from the workspace
	setUp     bool            // the first-run ritual is over
	err       error

	source stateSource
}

// stateSource is all that a workspaceState depends on.
type stateSource struct {
	path, workspace string
	file, log       stamp
}

// lastState spares opening the database for each of the many questions about memory in one command.
var lastState atomic.Pointer[workspaceState]

func (c *config) state() *workspaceState {
	path := c.home.Path(stateDatabase)
	source := stateSource{path, store.ResolveSymlinks(c.workspace), fileStamp(path), fileStamp(path + "-wal")}
	if last := lastState.Load(); last != nil && last.source == source && last.err == nil {
		return last
	}
	s := &workspaceState{untrusted: map[string]bool{}, source: source}
	ctx, key := context.Background(), fmt.Sprintf("%x", sha256.Sum256([]byte(filepath.ToSlash(source.workspace))))
	err := readDatabase(ctx, path, func(d database) error {
		marksErr := d.each(ctx, "plugin_state_entries", "value_json", func(r row) error {
			v := transcript.Value(r["value_json"])
			if of := v.Get("workspaceKey"); (of == nil || of.Is(key)) && v.Get("originClass").Is("untrusted") {
				s.untrusted[v.Get("relativePath").Text()] = true
			}
			return nil
		}, "WHERE plugin_id = 'core:memory-artifact-provenance'")
		setUpErr := d.each(ctx, "workspace_setup_state", "workspace_path setup_completed_at", func(r row) error {
			s.setUp = s.setUp || r["setup_completed_at"] != "" && store.SamePath(r["workspace_path"], source.workspace)
			return nil
		}, "")
		return errors.Join(marksErr, setUpErr)
	})
	if !errors.Is(err, fs.ErrNotExist) {
		s.err = err
	}
	lastState.Store(s)
	return s
}
