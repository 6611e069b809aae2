package codex

import (
	"strings"

	"cairn/store/transcript"
)

// changeEdits returns the edits that a FileChange records, and the same as a patch for a person to read.
func changeEdits(changes transcript.Value, dir string) (edits []transcript.Edit, patch string) {
	var out strings.Builder
	for name, change := range changes.Fields() {
		path := transcript.Resolve(dir, transcript.Value(`"`+string(name)+`"`).Text())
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
				path = transcript.Resolve(dir, to)
				out.WriteString(moveTo + path + "\n")
			}
			diff := change.Get("unified_diff").Text()
			out.WriteString(diff)
			_, hunks, _ := strings.Cut(diff, "@@")
			edits = append(edits, transcript.HunkEdits(path, "@@"+hunks)...)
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
