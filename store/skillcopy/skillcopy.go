// Package skillcopy is the file in which cairn keeps earlier versions of the skills' files. They are exact, since a
// revert restores from them, so a purge and the doctor must look there.
package skillcopy

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"cairn/store"
	"cairn/store/files"
)

// Name is that of the file, in cairn's own folder.
const Name = "skill-copies.gob"

const (
	format   = 1
	lockWait = 30 * time.Second // for another cairn that is changing the file
)

// Copies is what cairn has seen in the files of the home's skills. It is in gob, since JSON takes too long at a thousand skills.
type Copies struct {
	Format  int
	Updated time.Time
	Files   map[Key][]Sighting   // oldest first
	Roots   map[string]time.Time // when each folder of skills was last looked at, if the folders depend on the project
}

// Key names a file of a skill. Both paths have forward slashes, and Dir starts from the home.
type Key struct{ Dir, File string }

// Sighting is a file as it was at one visit.
type Sighting struct {
	Seen     time.Time
	Modified time.Time
	Size     int64
	Content  Content
	Shipped  bool // its skill was then as it came with the agent
}

// Content is what a file holds at some point. The zero value is unknown.
type Content struct {
	State State
	Text  string
}

// State says what is known of a file.
type State int

// The states.
const (
	Unknown State = iota
	Absent
	Present
	Opaque // it is too large or not text, and Text only describes it
)

// Known reports whether c says anything of its file.
func (c Content) Known() bool { return c.State != Unknown }

// Read returns the saved copies. After an error, such as [store.Damaged], they are empty.
func Read(home store.Home) (Copies, error) {
	fresh := Copies{Format: format, Files: map[Key][]Sighting{}}
	data, err := os.ReadFile(home.Own(Name))
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, nil
	} else if err != nil {
		return fresh, err
	}
	c := Copies{Files: map[Key][]Sighting{}}
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&c) != nil || c.Format != format {
		return fresh, store.Errorf(store.Damaged, "%s is damaged, or from a newer cairn; upgrade cairn, or delete it", home.Own(Name))
	}
	return c, nil
}

// Update changes the saved copies under a lock, and dates them.
func Update(ctx context.Context, home store.Home, change func(*Copies) error) error {
	if err := home.Writable(); err != nil {
		return err
	}
	if err := files.MkdirAll(home.Own("locks")); err != nil {
		return err
	}
	lock, err := files.Lock(ctx, home.Own("locks", Name+".lock"), Name, lockWait)
	if err != nil {
		return err
	}
	defer lock.Close()
	c, err := Read(home)
	if err != nil {
		return err
	}
	if err := change(&c); err != nil {
		return err
	}
	c.Updated = time.Now().UTC()
	return files.Stream(home.Own(Name), true, func(w io.Writer) error { return gob.NewEncoder(w).Encode(c) })
}

// Forget drops the versions that hold a text, and reports whether there were any. It does not mask them, since a revert
// would write the mask. Their sizes and times stay, so that a file which has not changed is not copied again.
func (c *Copies) Forget(needle store.Needle) (found bool) {
	for key, past := range c.Files {
		if needle.In(key.Dir) || needle.In(key.File) {
			delete(c.Files, key)
			found = true
		}
		for i := range past {
			if needle.In(past[i].Content.Text) {
				past[i].Content, found = Content{}, true
			}
		}
	}
	return found
}
