package honcho

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"cairn/store"
	"cairn/store/files"
)

const lockWait = 10 * time.Second

// partID identifies one part of a message that cairn has sent. It is stored both as the part's metadata and in the
// ledger, so that either is enough to avoid sending the part twice.
type partID struct {
	Session string `json:"hermes_session_id"`
	Message int64  `json:"hermes_message_id"`
	Time    int64  `json:"hermes_time"`  // in Unix milliseconds
	Digest  string `json:"cairn_digest"` // of the whole message; it stays the same when the id changes
	Part    int    `json:"cairn_part"`   // from 1
	Parts   int    `json:"cairn_parts"`
}

// ledgerEntry is a line of the ledger. Each batch writes one before it is sent, and one when the outcome is known.
type ledgerEntry struct {
	Version int       `json:"version"`
	Sending *partID   `json:"sending,omitempty"` // the first of the batch, which is stored whole or not at all
	Until   time.Time `json:"until,omitzero"`    // when it can no longer arrive
	Sent    []partID  `json:"sent,omitempty"`    // none if the server refused them
}

// ledger is the path of the file that records what has gone to one workspace.
type ledger string

func (c *Client) ledger() ledger {
	sum := sha256.Sum256([]byte(c.settings.URL + " " + c.settings.Workspace))
	return ledger(c.home.Own("honcho", fmt.Sprintf("pushed-%x.jsonl", sum[:8])))
}

// read returns what has been sent, and the last entry. It skips damaged lines, since the server has the same
// information.
func (l ledger) read() (sent []partID, last ledgerEntry, err error) {
	data, err := files.Read(string(l))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, ledgerEntry{}, err
	}
	for line := range bytes.Lines(data) {
		var e ledgerEntry
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		if e.Version > formatVersion {
			return nil, ledgerEntry{}, store.Errorf(store.Unsupported, "%s was written by a newer cairn", l).Hintf("upgrade cairn")
		}
		sent, last = append(sent, e.Sent...), e
	}
	return sent, last, nil
}

func (l ledger) add(e ledgerEntry) error {
	e.Version = formatVersion
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	file, err := files.Open(string(l), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "\n%s", line) // the newline comes first, to end a line cut short by a crash
	return errors.Join(err, file.Sync(), file.Close())
}

// lockPushes takes the lock that allows one push at a time. It is Busy after lockWait.
func lockPushes(ctx context.Context, home store.Home) (*flock.Flock, error) {
	path := home.Own("honcho", "push.lock")
	if err := files.Touch(path); err != nil {
		return nil, err
	}
	lock, err := files.Lock(ctx, path, "the record of pushes", lockWait)
	if errors.Is(err, files.ErrLockTimeout) {
		err = store.Errorf(store.Busy, "another push to Honcho is under way").Hintf("let it finish, then push again")
	}
	return lock, err
}
