// Package linediff compares texts line by line, and takes back an old change in a text that has changed since.
package linediff

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Gap stands between two parts of a text in the result of [Lines].
const Gap = "…"

// Lines returns the lines that differ, each after a "-" or a "+", and two on either side, each after a space.
func Lines(before, after string) (lines []string) {
	const contextLines = 2
	before, after = terminated(before), terminated(after)
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines) // its own edits are consistent
	marks := map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+", udiff.Equal: " "}
	for i, hunk := range diff.Hunks {
		if i > 0 {
			lines = append(lines, Gap)
		}
		for _, line := range hunk.Lines {
			lines = append(lines, marks[line.Kind]+strings.TrimSuffix(line.Content, "\n"))
		}
	}
	return lines
}

// Revert returns now without the change that made after out of before. It fails if a later change touched the same lines.
func Revert(before, after, now string) (text string, ok bool) {
	if now == after {
		return before, true
	}
	base := terminated(after)
	edits, ok := udiff.Merge(udiff.Lines(base, terminated(before)), udiff.Lines(base, terminated(now)))
	if !ok {
		return "", false
	}
	text, err := udiff.Apply(base, edits)
	if !strings.HasSuffix(now, "\n") {
		text = strings.TrimSuffix(text, "\n")
	}
	return text, err == nil
}

// terminated ends the last line, so that adding a line after it does not count as changing it.
func terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
