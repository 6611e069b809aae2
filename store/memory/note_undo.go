package memory

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"cairn/store"
	"cairn/store/internal/journal"
)

// errNotNote aborts the update when the change to undo is to entries, not to a note.
var errNotNote = errors.New("the change is not to a note")

// revertNote reverts the record that choose picks if it changed a note, and else fails with errNotNote.
func (s *Store) revertNote(ctx context.Context, choose recordPicker) (File, error) {
	var n *noteFile
	var summary string
	err := s.home.Update(ctx, scope, []string{noteLock}, func(tx *store.Tx) error {
		record, warnings, err := choose(tx)
		if err != nil {
			return err
		}
		if len(record.Files) != 1 || s.Rules().noteAt(record.Files[0].Path) == "" {
			return errNotNote
		}
		change := record.Files[0]
		n, summary = s.note(s.Rules().noteAt(change.Path), ""), tx.Summary
		n.path = change.Path
		err = n.revert(tx, change)
		n.warnings = append(n.warnings, warnings...)
		return err
	})
	if err != nil {
		return File{}, err
	}
	return n.describe(summary).File, nil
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
	merged, _ := merge(
		noteLines(n.content(store.Decode(change.After).Text)),
		noteLines(n.content(store.Decode(change.Before).Text)),
		noteLines(now),
	)
	for i, line := range merged {
		_, merged[i], _ = strings.Cut(line, " ")
	}
	header, end := strings.TrimSuffix(n.text.Text, now), now[len(strings.TrimRight(now, "\n")):]
	n.warnings = append(n.warnings, n.name()+" has changed since, and what is newer is kept")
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
		if held = append(held, line); Trim(line) != "" && !noteStamp().MatchString(line) {
			flush()
		}
	}
	flush()
	return lines
}
