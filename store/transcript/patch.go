package transcript

import (
	"cmp"
	"strings"

	"cairn/store/files"
)

// Resolve returns the absolute path that a call made in dir means by path.
func Resolve(dir, path string) string {
	if expanded, err := files.ExpandHome(path); err == nil {
		path = expanded
	}
	return files.Abs(dir, path)
}

// PatchEdits returns the edits that the patch in text asks for, in the form of the apply_patch tool. Paths start from dir.
func PatchEdits(text, dir string) (edits []Edit) {
	_, patch, _ := strings.Cut(text, "*** Begin Patch")
	patch = patch[:max(strings.LastIndex(patch, "*** End Patch"), 0)]
	var path string
	for _, section := range strings.Split(strings.ReplaceAll(patch, "\r\n", "\n"), "\n*** ")[1:] {
		heading, body, _ := strings.Cut("*** "+section, "\n")
		action, name, ok := strings.Cut(heading, ": ")
		if ok {
			path = Resolve(dir, strings.TrimSpace(name))
		}
		switch hunks := HunkEdits(path, body); action {
		case "*** Add File":
			edits = append(edits, Edit{Path: path, Whole: true, New: cmp.Or(hunks...).New})
		case "*** Delete File":
			edits = append(edits, Edit{Path: path, Whole: true})
		default:
			edits = append(edits, hunks...)
		}
	}
	return edits
}

// HunkEdits returns an edit for each hunk of a diff. Both its sides have the lines of context.
func HunkEdits(path, diff string) (edits []Edit) {
	var before, after strings.Builder
	flush := func() {
		if before.String() != after.String() {
			edits = append(edits, Edit{Path: path, Old: before.String(), New: after.String()})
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
