package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Patch is a change to a file of which the journal must not hold a copy. It keeps only the bytes
// that the change took out, and so can be reverted only while the file is as the change left it.
type Patch struct {
	Before string `json:"before_sha256"` // "" if there was no file
	After  string `json:"after_sha256"`
	Edits  []Edit `json:"edits"` // they turn the file after into the file before; in rising order
}

// Edit puts Text in the place of the bytes from Start up to End.
type Edit struct {
	Start int     `json:"start"`
	End   int     `json:"end"`
	Text  Content `json:"text"`
}

// AsPatch returns c with a [Patch] in the place of the file's two versions.
func (c Change) AsPatch() Change {
	if c.Patch != nil {
		return c
	}
	patch := &Patch{Before: digest(c.Before), After: digest(c.After), Edits: []Edit{}}
	for _, diff := range lcs.DiffBytes(c.After, c.Before) {
		patch.Edits = append(patch.Edits, Edit{diff.Start, diff.End, append(Content{}, c.Before[diff.ReplStart:diff.ReplEnd]...)})
	}
	return Change{Path: c.Path, Mode: c.Mode, Patch: patch}
}

// Revert returns what the file held before c, provided that now is what c left in it.
func (c Change) Revert(now Content) (before Content, ok bool) {
	switch {
	case c.Patch == nil:
		return c.Before, c.After.Equal(now)
	case c.Patch.After != digest(now):
		return nil, false
	case c.Patch.Before == "":
		return nil, true
	}
	before = append(Content{}, now...)
	for _, edit := range slices.Backward(c.Patch.Edits) {
		if edit.Start < 0 || edit.Start > edit.End || edit.End > len(before) {
			return nil, false
		}
		before = slices.Replace(before, edit.Start, edit.End, edit.Text...)
	}
	return before, digest(before) == c.Patch.Before
}

// Began reports whether data is what the file held before c.
func (c Change) Began(data Content) bool {
	if c.Patch != nil {
		return c.Patch.Before == digest(data)
	}
	return c.Before.Equal(data)
}

// Contents returns every piece of the file that c holds.
func (c *Change) Contents() []*Content {
	all := []*Content{&c.Before, &c.After}
	if c.Patch != nil {
		for i := range c.Patch.Edits {
			all = append(all, &c.Patch.Edits[i].Text)
		}
	}
	return all
}

func digest(data Content) string {
	if data == nil {
		return ""
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
