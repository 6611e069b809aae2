package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"time"
	"unicode/utf8"

	"cairn/store/sys/plainjson"
)

// The versions of a record. It is written in the lowest that can hold it, so that an older cairn
// reads all that it can, and skips a patch rather than take it for a removed file.
const (
	formatWhole = 1
	formatPatch = 2 // it has a [Patch]
)

// Record is one change to one or several files.
type Record struct {
	Format  int       `json:"format"`
	ID      int       `json:"id"` // rises by one with each record in a folder
	Time    time.Time `json:"time"`
	By      string    `json:"by"`
	Client  string    `json:"client,omitempty"`  // the agent that made the change through cairn
	Project string    `json:"project,omitempty"` // the folder that cairn worked for, where that decides which files an agent reads
	Summary string    `json:"summary"`
	Undoes  int       `json:"undoes,omitempty"` // the change that this one takes back
	Redoes  int       `json:"redoes,omitempty"` // the undo that this one takes back
	First   bool      `json:"first,omitempty"`  // the journal first saw the file here, so its earlier content is unknown
	Erased  bool      `json:"erased,omitempty"` // all that it changed has been purged
	Files   []Change  `json:"files"`            // in the order in which they were written
}

// Change is what a record did to one file.
type Change struct {
	Path   string      `json:"path"`           // slash-separated, from the home, or a name for a file outside it
	Mode   fs.FileMode `json:"mode,omitempty"` // the permissions before, for bringing back a deleted file
	Before Content     `json:"before"`
	After  Content     `json:"after"`
	Patch  *Patch      `json:"patch,omitempty"` // if set, it stands for Before and After
}

// marshal returns the record's file.
func (r Record) marshal() ([]byte, error) {
	r.Format = formatWhole
	if slices.ContainsFunc(r.Files, func(c Change) bool { return c.Patch != nil }) {
		r.Format = formatPatch
	}
	return plainjson.MarshalIndent(r)
}

// Content is the exact bytes of a file. Nil means that there is no file, which differs from an empty one.
type Content []byte

// stored is a Content that exists, in JSON: text if it is UTF-8, so that a person can read it.
type stored struct {
	Text   *string `json:"text,omitempty"`
	Base64 []byte  `json:"base64,omitempty"`
}

// Equal reports whether c and other are both absent, or hold the same bytes.
func (c Content) Equal(other Content) bool {
	return (c == nil) == (other == nil) && bytes.Equal(c, other)
}

// MarshalJSON implements [json.Marshaler].
func (c Content) MarshalJSON() ([]byte, error) {
	switch {
	case c == nil:
		return plainjson.MarshalIndent(nil)
	case utf8.Valid(c):
		return plainjson.MarshalIndent(stored{Text: new(string(c))})
	default:
		return plainjson.MarshalIndent(stored{Base64: c})
	}
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Content) UnmarshalJSON(data []byte) error {
	var s *stored
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	switch {
	case s == nil:
		*c = nil
	case s.Text != nil:
		*c = append(Content{}, *s.Text...)
	case s.Base64 != nil:
		*c = s.Base64
	default:
		return errors.New("a file's content has neither text nor base64")
	}
	return nil
}
