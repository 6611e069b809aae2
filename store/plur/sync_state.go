package plur

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/plur/internal/merge"
	"cairn/store/plur/internal/remote"
)

const (
	// syncStateFile is in the store, not in a home, because all profiles share the store.
	syncStateFile    = ".cairn-sync.json"
	syncStateVersion = 1
)

// syncState is what one sync leaves for the next.
type syncState struct {
	Version int    `json:"version"`
	Chosen  string `json:"chosen,omitempty"` // the remote that was last named
	Remote  string `json:"remote,omitempty"` // the one that Last is about

	Last mergeBase `json:"last"`

	// Pending is noted before a push. Whether or not the sync lives to see the
	// outcome, the next one finds it in the remote's history, and counts nothing twice.
	Pending mergeBase `json:"pending,omitzero"`

	// Moves are those that the engrams have made and the episodes have yet to follow.
	Moves []merge.Move `json:"moves,omitempty"`

	Next *nextState `json:"next,omitempty"`
}

// nextState is noted just before a file of the store is replaced, and holds from the instant that it is.
// So no crash can leave the file and the state at odds, which would count pulled feedback again.
type nextState struct {
	File  string    `json:"file"`
	State syncState `json:"state"`
}

// mergeBase is the base for merging with any remote that holds a commit.
type mergeBase struct {
	Commit string     `json:"commit"`
	Base   merge.Base `json:"base"`
}

func readSyncState(path string) (syncState, error) {
	state := syncState{Version: syncStateVersion}
	data, err := files.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return state, nil
	} else if err != nil {
		return state, err
	}
	err = json.Unmarshal(data, &state)
	if state.Version > syncStateVersion {
		return state, store.Errorf(store.Unsupported, "%s was written by a newer cairn", path).Hintf("upgrade cairn")
	}
	if err != nil {
		return state, store.Errorf(store.Damaged, "%s cannot be read: %w", path, err).
			Hintf("delete it and sync again, naming the remote; it holds only notes on the last sync")
	}
	next := state.Next
	if state.Next = nil; next == nil {
		return state, nil
	}
	if staged, err := files.IsStaged(filepath.Join(filepath.Dir(path), next.File)); staged || err != nil {
		return state, err
	}
	return next.State, nil
}

// advance edits a file of the store and moves on to the state that edit returns, as one step.
func (r *syncRun) advance(ctx context.Context, name string, sh shape, edit func(*document) (syncState, error)) error {
	s, noted := r.store, r.state
	noted.Next = &nextState{File: name}
	_, err := s.updateWith(ctx, s.path(name), sh, func(doc *document) (_ []event, err error) {
		noted.Next.State, err = edit(doc)
		return nil, err
	}, func(path string, data []byte) error {
		return s.writeNoted(path, data, func() error { return noted.write(s.path(syncStateFile)) })
	})
	if err != nil {
		return err
	}
	r.state = noted.Next.State
	if err := r.state.write(s.path(syncStateFile)); err != nil {
		return err
	}
	return files.Unstage(s.path(name))
}

func (st syncState) write(path string) error {
	data, err := json.Marshal(st)
	if err != nil {
		return err
	}
	return files.Write(path, data)
}

// agreed returns the latest agreement that holds for a remote.
func (st syncState) agreed(ctx context.Context, address remote.Address, fetched *remote.Copy) (mergeBase, error) {
	for _, a := range []mergeBase{st.Pending, st.Last} {
		if a.Commit == "" {
			continue
		}
		if held, err := fetched.Holds(ctx, a.Commit); held || err != nil {
			return a, err
		}
	}
	// A rewritten history voids the counts, but not which statement had which id.
	statements := merge.Base{}
	if st.Remote == address.String() {
		for id, was := range st.Last.Base {
			statements[id] = merge.Agreed{Hash: was.Hash}
		}
	}
	return mergeBase{Base: statements}, nil
}
