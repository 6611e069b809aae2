package memory

import (
	"path"
	"strconv"
	"strings"

	"cairn/store"
	"cairn/store/internal/journal"
)

// noteOf returns the note that a change was made to, or nil if it was to another kind of file.
func (s *Store) noteOf(change journal.Change) *noteFile {
	date := strings.TrimSuffix(path.Base(change.Path), ".md")
	for _, n := range []*noteFile{s.note(Identity, ""), s.note(Scratchpad, ""), s.note(Daily, date)} {
		if n.path == change.Path {
			return n
		}
	}
	return nil
}

// revert stages the opposite of change. In a file that has changed since, it goes line by line and
// drops nothing newer.
func (n *noteFile) revert(tx *store.Tx, change journal.Change) error {
	if err := n.open(tx); err != nil {
		return err
	}
	if change.After.Equal(n.data) {
		return n.put(tx, change.Before)
	}
	now := n.content(n.text.Text)
	merged, _ := merge(noteLines(n.content(store.Decode(change.After).Text)), noteLines(n.content(store.Decode(change.Before).Text)), noteLines(now))
	for i, line := range merged {
		_, merged[i], _ = strings.Cut(line, " ")
	}
	header, end := strings.TrimSuffix(n.text.Text, now), now[len(strings.TrimRight(now, "\n")):]
	n.remarks = append(n.remarks, n.name()+" has changed since, and what is newer is kept")
	return n.write(tx, header+strings.TrimLeft(strings.Join(merged, "\n"), "\n")+end)
}

// noteLines returns each line of text with the blank lines and time stamps above it. As [merge]
// needs them distinct, each starts with the number of equal ones before it and a space.
func noteLines(text string) []string {
	var lines, held []string
	seen := map[string]int{}
	flush := func() {
		if line := strings.Join(held, "\n"); line != "" {
			lines = append(lines, strconv.Itoa(seen[line])+" "+line)
			seen[line]++
		}
		held = nil
	}
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		if held = append(held, line); trim(line) != "" && !noteStamp.MatchString(line) {
			flush()
		}
	}
	flush()
	return lines
}
