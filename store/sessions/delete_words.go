package sessions

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
)

// Totals says how much goes, as in "3 sessions (12 messages, 4.1 KiB)".
func (r Removal) Totals() string {
	return fmt.Sprintf(
		"%s (%s, %s)",
		english.Plural(len(r.Deleted), "session", ""),
		english.Plural(r.Messages, "message", ""),
		byteSize(r.Bytes),
	)
}

// Cutoff gives the moment before which a prune takes what was last used, as a local date and time.
func (r Removal) Cutoff() string { return r.Before.Local().Format("2006-01-02 15:04") }

// Outcome says what became of the sessions, as in "Deleted 3 sessions (12 messages, 4.1 KiB) for good".
func (r Removal) Outcome() string {
	if r.Permanent {
		return "Deleted " + r.Totals() + " for good"
	}
	return fmt.Sprintf("Deleted %s; the trash keeps a copy for %d days", r.Totals(), TrashDays)
}

// Unended counts the sessions that a prune spares only because they never ended.
func (r Removal) Unended() (n int) {
	for _, s := range r.Spared {
		if s.Reason == sparedUnended {
			n++
		}
	}
	return n
}

// Remarks returns a sentence for each consequence that a person may not expect.
func (r Removal) Remarks() []string {
	if r.trashed {
		return []string{"It is in the trash, and will be erased from there."}
	}
	var remarks []string
	subagents, open := 0, false
	for _, s := range r.Sessions {
		if open = open || s.Open; s.Subagent {
			subagents++
		}
	}
	if segments := len(r.Sessions) - subagents; r.whole && segments > 1 && r.needsHermes() {
		remarks = append(remarks, fmt.Sprintf("The chat has %d sessions, and all of them will go.", segments))
	} else if r.whole && segments > 1 {
		remarks = append(remarks, fmt.Sprintf("The conversation was compressed, and all %d segments will go.", segments))
	}
	if r.needsHermes() {
		remarks = append(remarks, "Hermes will be run to delete what its gateway owns.")
	}
	if subagents > 0 {
		remarks = append(remarks, english.Plural(subagents, "subagent session goes", "subagent sessions go")+" with it.")
	}
	if n := len(r.Orphaned); n > 0 {
		remarks = append(remarks, english.Plural(n, "child session stays", "child sessions stay")+", with no parent.")
	}
	if open && r.whole {
		remarks = append(remarks, "It has not ended: an agent that is still in it will fail to save its next message.")
	}
	return remarks
}
