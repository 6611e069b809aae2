package checkup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"cairn/store"
	"cairn/store/memory"
)

// BOM is UTF-8's byte-order mark.
const BOM = "\ufeff"

// Fix describes a repair, which the doctor makes and journals. One of Memory, Mode and File is set.
type Fix struct {
	Memory memory.Target // rewrite this memory file
	Mode   *ModeChange
	File   string                   // edit this file, which is relative to the home
	Edit   func(data []byte) []byte // returns nil if the edit no longer applies
}

// ModeChange is a change of a file's permissions.
type ModeChange struct {
	Path   string      `json:"path"`
	Before fs.FileMode `json:"before"`
	After  fs.FileMode `json:"after"`
}

// Offer gives f a repair. The description also identifies the repair, so it must be unique.
func (f *Finding) Offer(fix Fix, format string, args ...any) {
	f.Fix, f.Repair = fix, fmt.Sprintf(format, args...)
	f.Hint = "run `cairn doctor --fix`, or " + f.Hint
}

// OfferBOMRemoval offers to remove the byte-order mark from a file, unless a link puts it outside the home.
func (r *Report) OfferBOMRemoval(f *Finding, file string) {
	if InHome(r.Home, file) {
		f.Offer(Fix{File: file, Edit: func(data []byte) []byte {
			if !bytes.HasPrefix(data, []byte(BOM)) {
				return nil
			}
			return append([]byte{}, bytes.TrimLeft(data, BOM)...)
		}}, "Drop the byte-order mark from %s", file)
	}
}

// InHome reports whether a file exists, and is still inside the home once links are resolved.
func InHome(home store.Home, file string) bool {
	dir, dirErr := filepath.EvalSymlinks(home.Dir)
	target, targetErr := filepath.EvalSymlinks(home.Path(file))
	rel, err := filepath.Rel(dir, target)
	return errors.Join(dirErr, targetErr, err) == nil && filepath.IsLocal(rel)
}
