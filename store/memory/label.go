package memory

import (
	"regexp"
	"slices"
	"strings"

	"cairn/store/sys/lazy"
)

var (
	boldLabel  = lazy.Regexp(`^(?:[-*+] +)?\*\*([^*:\n]+)(?::\*\*|\*\*:)[ \t]*(.*)`)
	plainLabel = lazy.Regexp(`^(?:[-*+] +)?(\pL[^*:\n]{0,60}):[ \t]+(.*)`)
)

// Label splits a line such as "- **Editor:** Helix" or "Editor: Helix" into its label and its value.
func Label(line string) (label, value string, ok bool) {
	for _, form := range []*regexp.Regexp{boldLabel(), plainLabel()} {
		if found := form.FindStringSubmatch(strings.TrimSpace(line)); found != nil {
			return strings.TrimSpace(found[1]), strings.TrimSpace(found[2]), true
		}
	}
	return "", "", false
}

// Field returns the index of the line among old that has the label of line, which is one of added.
// It is -1 if there is none, or if either side uses the label twice: such a label heads a list.
func Field(old, added []string, line string) int {
	label, value, _ := Label(line)
	same := func(other string) bool {
		theirs, _, ok := Label(other)
		return ok && foldText(theirs) == foldText(label)
	}
	repeats := func(lines []string) bool { return slices.ContainsFunc(lines[slices.IndexFunc(lines, same)+1:], same) }
	if value == "" || repeats(old) || repeats(added) {
		return -1
	}
	return slices.IndexFunc(old, same)
}
