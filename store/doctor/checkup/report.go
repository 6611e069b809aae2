// Package checkup collects the findings of the doctor's checks, including those that agents and skills add.
//
// A report can be pasted into a bug report. So every message is made of fixed words, numbers, ids and paths
// relative to the home. The errors and warnings of other packages may quote files, and are never passed on.
package checkup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/memory"
)

// Report is the findings so far about one home.
type Report struct {
	Home     store.Home
	Findings []*Finding
}

// Finding is the result of a check, with its repair if it has one.
type Finding struct {
	store.Check
	Fix Fix
}

// Add records a finding. Its name is an area and a subject, such as memory.budget.
func (r *Report) Add(name string, status store.Status, format string, args ...any) *Finding {
	f := &Finding{Check: store.Check{Name: name, Status: status, Message: fmt.Sprintf(format, args...)}}
	r.Findings = append(r.Findings, f)
	return f
}

// Warn records a finding with [store.StatusWarn].
func (r *Report) Warn(name, format string, args ...any) *Finding {
	return r.Add(name, store.StatusWarn, format, args...)
}

// Fail records a finding with [store.StatusFail].
func (r *Report) Fail(name, format string, args ...any) *Finding {
	return r.Add(name, store.StatusFail, format, args...)
}

// Pass records that a check passed, unless it already has a finding.
func (r *Report) Pass(name, format string, args ...any) {
	if !slices.ContainsFunc(r.Findings, func(f *Finding) bool { return f.Name == name }) {
		r.Add(name, store.StatusOK, format, args...)
	}
}

// HasFault reports whether the named check has a warning or a failure.
func (r *Report) HasFault(name string) bool {
	return slices.ContainsFunc(r.Findings, func(f *Finding) bool { return f.Name == name && f.Status != store.StatusOK })
}

// Unreadable records the failure to read a file or folder.
func (r *Report) Unreadable(name, what string, err error) {
	r.Fail(name, "%s cannot be read: %s", what, Cause(err)).Hintf("check what kind of file it is, its size, its owner and its permissions")
}

// Hintf sets the next step and returns f.
func (f *Finding) Hintf(format string, args ...any) *Finding {
	f.Hint = fmt.Sprintf(format, args...)
	return f
}

// Cause says why something failed, without the path or text that the error's message may hold.
func Cause(err error) string {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err.Error()
	}
	switch code := store.Explain(err).Code; code {
	case store.Damaged:
		return "it is damaged, or is not the right kind of file"
	case store.TooLong:
		return "it is too large"
	case store.Busy:
		return "another program is keeping it locked"
	case store.ReadOnly:
		return "permission denied"
	default:
		return strings.ReplaceAll(string(code), "_", " ")
	}
}

// MemoryCommand returns a quoted `cairn memory` command that acts on file.
func MemoryCommand(verb string, file memory.File) string {
	return "`" + file.Command(verb) + "`"
}

// NotUTF8 reports whether a program that reads only UTF-8 cannot decode a file in this encoding.
func NotUTF8(encoding store.Encoding) bool {
	return encoding != store.UTF8 && encoding != store.UTF8BOM && encoding != ""
}

// EncodingOf returns the encoding of a file, or "" if it cannot be read. Another check reports that.
func EncodingOf(path string) store.Encoding {
	text, _ := store.ReadText(path)
	return text.Encoding
}

// CheckUTF8 reports a memory file that an agent which reads only UTF-8 cannot decode.
func (r *Report) CheckUTF8(file memory.File, hint string) {
	if encoding := EncodingOf(file.Path); NotUTF8(encoding) {
		r.Fail("memory.format", "%s is not UTF-8 (it reads as %s), so %s misreads it", file.Name(), encoding, r.Home.Agent.Name()).
			Hintf("%s", hint)
	}
}

// BOM is UTF-8's byte-order mark.
const BOM = "\ufeff"

// Fix describes a repair, which the doctor makes and journals. One of Memory, Mode and File is set.
type Fix struct {
	Memory memory.Target // rewrite this memory file
	Mode   *ModeChange
	File   string                   // edit this file, which is relative to the home
	Edit   func(data []byte) []byte // returns nil if the edit no longer applies

	// KeepsTranscripts marks the change of a setting that deletes transcripts. That is its owner's choice,
	// and no fault, so it is made only when it is asked for by name.
	KeepsTranscripts bool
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
	if !fix.KeepsTranscripts {
		f.Hint = "run `cairn doctor --fix`, or " + f.Hint
	}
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
