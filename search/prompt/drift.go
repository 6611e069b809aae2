package prompt

import (
	"context"
	"fmt"
	"strings"

	"cairn/store/agent"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/sys/textfmt"
)

// How much of the stale entries a warning quotes.
const (
	maxStaleNamed = 3
	maxStaleChars = 160
)

// Drift is how far memory has moved from the snapshot that a resumed session keeps.
type Drift struct {
	Changed      int      `json:"changed"`       // entries added, removed or reworded
	Stale        int      `json:"stale"`         // those of them whose old text the session still holds
	StaleEntries []string `json:"stale_entries"` // those old texts, with secrets masked
}

// MemoryDrift measures the drift of session id. There is none if the agent will build it a new prompt, as when it has
// none stored. It reads no skills, so it is quick. The errors are those of [sessions.DB.Prompt].
func MemoryDrift(ctx context.Context, mem *memory.Store, db *sessions.DB, id string) (Drift, error) {
	d, home := Drift{StaleEntries: []string{}}, mem.Home()
	if db.Indexed() { // such an agent sends the files again when they have changed
		return d, nil
	}
	frozen, err := db.Prompt(ctx, id)
	if err != nil || frozen.Text == "" {
		return d, err
	}
	if r, ok := home.Agent.(agent.PromptRebuilder); ok && r.RebuildsPrompt(home, frozen.Text) {
		return d, nil
	}
	c := Context{agent: home.Agent}
	c.Blocks = agentPrompt(home, agent.MemoryOnly(mem)).Blocks
	var changes []Change
	var added, removed []string
	for _, change := range c.changes(frozen.Text) {
		if change.Name != agent.Identity {
			changes, added, removed = append(changes, change), append(added, change.Added...), append(removed, change.Removed...)
		}
	}
	for _, change := range changes {
		stale := agent.Without(change.Removed, added) // an entry that moved to another file is still true
		d.Changed += max(len(agent.Without(change.Added, removed)), len(stale))
		for _, entry := range stale {
			d.StaleEntries = append(d.StaleEntries, mem.Secrets().Mask(entry))
		}
	}
	d.Stale = len(d.StaleEntries)
	return d, nil
}

// Warning says what resuming means for memory, and quotes the stale entries. It is "" if nothing has changed.
func (d Drift) Warning() string {
	const one, many = "memory entry has", "memory entries have"
	switch {
	case d.Changed == 0:
		return ""
	case d.Stale == 0:
		return textfmt.Count(d.Changed, one, many) + " been added since; this session keeps its old snapshot"
	}
	var quotes []string
	for _, entry := range d.StaleEntries[:min(d.Stale, maxStaleNamed)] {
		quotes = append(quotes, "“"+textfmt.Shorten(textfmt.OneLine(entry), maxStaleChars)+"”")
	}
	named := strings.Join(quotes, ", ")
	if more := d.Stale - len(quotes); more > 0 {
		named += fmt.Sprintf(" and %d more", more)
	}
	return textfmt.Count(d.Stale, one, many) + " changed or gone since; this session still believes " + named
}
