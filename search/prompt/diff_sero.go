package prompt

import (
	"regexp"
	"slices"
	"strings"

	"cairn/store/sys/lazy"
)

// seroSections recognise, in a stored prompt of either layout, the heading of a section and an entry under it.
var seroSections = map[Name]struct{ heading, entry func() *regexp.Regexp }{
	Memory: {lazy.Regexp(`^### (?:MEMORY\.md|Pinned memories \(global\)|Unsorted memories)`), lazy.Regexp(`^(?:§ |- \[mem-)`)},
	User:   {lazy.Regexp(`^### (?:User \()?USER\.md`), lazy.Regexp(`^[-*+] `)},
}

// seroChange compares the block at an index with a stored prompt. Memory may be several blocks, of
// which the first answers for what has gone. An entry that a budget now cuts has not gone.
func (c Context) seroChange(index int, frozen string) (added, removed []string) {
	b := c.Blocks[index]
	added, removed = []string{}, []string{}
	if b.Included {
		added = without(seroLines(b.Text), seroLines(frozen))
	}
	if index != slices.IndexFunc(c.Blocks, func(other Block) bool { return other.Name == b.Name }) {
		return added, removed
	}
	var now []string
	for _, other := range c.Blocks {
		if other.Name == b.Name {
			now = append(now, seroLines(other.Text)...)
		}
	}
	return added, without(seroEntries(b.Name, frozen), now)
}

// seroEntries returns the entries that a stored prompt holds in the named block.
func seroEntries(name Name, frozen string) []string {
	section, known := seroSections[name]
	if !known {
		return nil
	}
	var entries []string
	inside := false
	for line := range strings.SplitSeq(frozen, "\n") {
		if strings.HasPrefix(line, "### ") || line == "---" {
			inside = section.heading().MatchString(line)
		} else if inside && section.entry().MatchString(line) {
			entries = append(entries, line)
		}
	}
	return entries
}

// seroLines returns the lines of Sero's sections without their headings, which change with every write.
func seroLines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "### ") || strings.HasPrefix(line, "_[")
	})
}
