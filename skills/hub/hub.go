// Package hub installs skills from elsewhere and keeps them up to date, in records that Hermes
// shares. Every file is scanned first, and a refused skill waits in quarantine. Nothing is
// installed over existing files, no local edit is lost, and nothing in a skill is ever executed.
package hub

import (
	"context"
	"errors"
	"os"
	"time"

	"cairn/skills/hub/source"
	"cairn/store"
	"cairn/store/files"
)

// Hub is the installed and the quarantined skills of one home.
type Hub struct {
	home    store.Home
	sources *source.Client
}

// New returns the hub of a home. It touches nothing.
func New(home store.Home) *Hub {
	return &Hub{home: home, sources: source.New(home)}
}

// Status is the state of a skill, or the outcome of an action on it.
type Status string

// The values of Status, which are part of the JSON contract.
const (
	Installed       Status = "installed"
	Uninstalled     Status = "uninstalled"
	Quarantined     Status = "quarantined" // refused by the scan
	Removed         Status = "removed"     // from quarantine
	UpToDate        Status = "up_to_date"
	UpdateAvailable Status = "update_available"
	Updated         Status = "updated"
	Skipped         Status = "skipped"     // an update would lose a local edit
	Unavailable     Status = "unavailable" // the source cannot be reached, or its skill cannot be used
	Missing         Status = "missing"     // on record, but its folder is gone
	Damaged         Status = "damaged"     // its record or its folder cannot be used
)

// Origin identifies a skill: its name, its source and its install path.
type Origin struct {
	Name       string `json:"skill"` // of its folder
	Path       string `json:"path"`  // of that folder, below the skills folder
	Source     string `json:"source"`
	Identifier string `json:"identifier"`
	Trust      string `json:"trust_level"`
	Revision   string `json:"revision"`
	URL        string `json:"url"`
}

// Result is what an action did with one skill.
type Result struct {
	Origin
	Status   Status    `json:"status"`
	Reason   string    `json:"reason"` // why it was not done
	Verdict  string    `json:"verdict"`
	Findings []Finding `json:"findings"`
	Kept     []string  `json:"kept_edits"` // the locally edited files that an update carried over
	Backup   string    `json:"backup"`     // the folder that holds the edited skill as it was
	Warnings []string  `json:"warnings,omitempty"`
}

func newResult(origin Origin, status Status) Result {
	return Result{Origin: origin, Status: status, Findings: []Finding{}, Kept: []string{}}
}

const lockTimeout = 10 * time.Second

// lock keeps other cairn processes out of the hub until unlock is called. [store.Home.Update] is not enough, since a
// change moves folders as well as writing the lock file. It first recovers any change that a crash interrupted.
func (h *Hub) lock(ctx context.Context) (unlock func(), err error) {
	if err := h.home.Writable(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(h.home.Own(), 0o700); err != nil {
		return nil, err
	}
	lock, err := files.Lock(ctx, h.home.Own("hub.lock"), "the installed skills", lockTimeout)
	if errors.Is(err, files.ErrLockTimeout) {
		return nil, store.Errorf(store.Busy, "another cairn is changing the installed skills").
			Hintf("try again in a moment; if it lasts, look for a cairn that is stuck or suspended")
	}
	if err != nil {
		return nil, err
	}
	if err := h.recoverChange(ctx); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _ = lock.Close() }, nil
}
