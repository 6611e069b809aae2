package sero

import (
	"regexp"
	"slices"
	"strings"

	"cairn/store/agent"
	"cairn/store/sys/lazy"
)

// storedSections recognise, in a stored prompt of either layout, the heading of a section and an entry under it.
var storedSections = map[agent.BlockName]struct{ heading, entry func() *regexp.Regexp }{
	agent.Memory: {lazy.Regexp(`^### (?:MEMORY\.md|Pinned memories|Unsorted memories)`), lazy.Regexp(`^(?:§ |- \[mem-)`)},
	agent.User:   {lazy.Regexp(`^### (?:User \()?USER\.md`), lazy.Regexp(`^[-*+] `)},
}

// DiffBlock compares the block at an index with a stored prompt. Memory may be several blocks, of
// which the first reports the removals. An entry that a budget now cuts does not count as removed.
func (Agent) DiffBlock(blocks []agent.Block, index int, stored string) (added, removed []string) {
	b := blocks[index]
	added, removed = []string{}, []string{}
	if b.Included {
		added = agent.Without(bodyLines(b.Text), bodyLines(stored))
	}
	if index != slices.IndexFunc(blocks, func(other agent.Block) bool { return other.Name == b.Name }) {
		return added, removed
	}
	var now []string
	for _, other := range blocks {
		if other.Name == b.Name {
			now = append(now, bodyLines(other.Text)...)
		}
	}
	return added, agent.Without(storedEntries(b.Name, stored), now)
}

// storedEntries returns the entries that a stored prompt holds in the named block.
func storedEntries(name agent.BlockName, stored string) []string {
	section, known := storedSections[name]
	if !known {
		return nil
	}
	var entries []string
	inside := false
	for line := range strings.SplitSeq(stored, "\n") {
		if strings.HasPrefix(line, "### ") || line == "---" {
			inside = section.heading().MatchString(line)
		} else if inside && section.entry().MatchString(line) {
			entries = append(entries, line)
		}
	}
	return entries
}

// bodyLines returns the lines of Sero's sections without their headings, which change with every write.
func bodyLines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "### ") || strings.HasPrefix(line, "_[")
	})
}
