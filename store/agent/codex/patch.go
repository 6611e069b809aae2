package codex

import (
	"cmp"
	"strings"

	"cairn/store/transcript"
)

// changeEdits returns the edits that a FileChange records, and the same as a patch for a person to read.
func changeEdits(changes transcript.Value, dir string) (edits []transcript.Edit, patch string) {
	var out strings.Builder
	for name, change := range changes.Fields() {
		path := resolve(dir, transcript.Value(`"`+string(name)+`"`).Text())
		switch content := change.Get("content").Text(); change.Get("type").Text() {
		case "add":
			edits = append(edits, transcript.Edit{Path: path, Whole: true, New: content})
			out.WriteString(addFile + path + "\n")
			for line := range strings.Lines(content) {
				out.WriteString("+" + strings.TrimSuffix(line, "\n") + "\n")
			}
		case "delete":
			edits = append(edits, transcript.Edit{Path: path, Whole: true, Old: content})
			out.WriteString(deleteFile + path + "\n")
		case "update":
			out.WriteString(updateFile + path + "\n")
			if to := change.Get("move_path").Text(); to != "" {
				path = resolve(dir, to)
				out.WriteString(moveTo + path + "\n")
			}
			diff := change.Get("unified_diff").Text()
			out.WriteString(diff)
			_, hunks, _ := strings.Cut(diff, "@@")
			edits = append(edits, hunkEdits(path, "@@"+hunks)...)
		}
	}
	return edits, out.String()
}

// The lines that head a file in Codex's patches.
const (
	addFile    = "*** Add File: "
	deleteFile = "*** Delete File: "
	updateFile = "*** Update File: "
	moveTo     = "*** Move to: "
)

// patchEdits returns the edits that the patch in text asks for, in the form of Codex's apply_patch.
func patchEdits(text, dir string) (edits []transcript.Edit) {
	patch, _ := between(text, "*** Begin Patch", "*** End Patch")
	var path string
	for _, section := range strings.Split(strings.ReplaceAll(patch, "\r\n", "\n"), "\n*** ")[1:] {
		heading, body, _ := strings.Cut("*** "+section, "\n")
		action, name, ok := strings.Cut(heading, ": ")
		if ok {
			path = resolve(dir, strings.TrimSpace(name))
		}
		switch hunks := hunkEdits(path, body); action + ": " {
		case addFile:
			edits = append(edits, transcript.Edit{Path: path, Whole: true, New: cmp.Or(hunks...).New})
		case deleteFile:
			edits = append(edits, transcript.Edit{Path: path, Whole: true})
		default:
			edits = append(edits, hunks...)
		}
	}
	return edits
}

// hunkEdits returns an edit for each hunk of a diff. Both its sides have the lines of context.
func hunkEdits(path, diff string) (edits []transcript.Edit) {
	var before, after strings.Builder
	flush := func() {
		if before.String() != after.String() {
			edits = append(edits, transcript.Edit{Path: path, Old: before.String(), New: after.String()})
		}
		before.Reset()
		after.Reset()
	}
	for line := range strings.Lines(diff) {
		switch text := strings.TrimSuffix(line[1:], "\n") + "\n"; line[0] {
		case '@':
			flush()
		case '-':
			before.WriteString(text)
		case '+':
			after.WriteString(text)
		case ' ', '\n':
			before.WriteString(text)
			after.WriteString(text)
		}
	}
	flush()
	return edits
}
