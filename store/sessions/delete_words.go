package sessions

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
)

// Totals says how much goes, as in "3 sessions (12 messages, 4.1 KiB)".
func (r Removal) Totals() string {
	return fmt.Sprintf("%s (%s, %s)", english.Plural(len(r.Deleted), "session", ""), english.Plural(r.Messages, "message", ""), byteSize(r.Bytes))
}

// Remarks returns a sentence for each consequence that a person may not expect.
func (r Removal) Remarks() []string {
	var remarks []string
	subagents, open := 0, false
	for _, s := range r.Sessions {
		if open = open || s.Open; s.Subagent {
			subagents++
		}
	}
	if segments := len(r.Sessions) - subagents; r.whole && segments > 1 {
		remarks = append(remarks, fmt.Sprintf("The conversation was compressed, and all %d segments will go.", segments))
	}
	if subagents > 0 {
		remarks = append(remarks, english.Plural(subagents, "subagent session goes", "subagent sessions go")+" with it.")
	}
	if n := len(r.Orphaned); n > 0 {
		remarks = append(remarks, english.Plural(n, "child session stays", "child sessions stay")+", with no parent.")
	}
	if open {
		remarks = append(remarks, "It has not ended: an agent that is still in it will fail to save its next message.")
	}
	return remarks
}
