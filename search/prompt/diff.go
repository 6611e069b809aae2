package prompt

import (
	"context"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/history"
	"cairn/store/sessions"
	"cairn/store/sys/lazy"
)

// Diff is how a context differs from the prompt frozen in a stored session.
type Diff struct {
	SessionID string        `json:"session_id"`
	Name      string        `json:"name"` // what to call the conversation
	StartedAt sessions.Time `json:"started_at"`
	Stored    bool          `json:"stored"`  // false if the session has no prompt, so that nothing was compared
	Changes   []Change      `json:"changes"` // one for each block that differs
}

// Change is what has happened to one block since a session began. A reworded entry is one removed and
// one added.
type Change struct {
	Name    agent.BlockName `json:"name"`
	Title   string          `json:"title"`
	Added   []string        `json:"added"`   // entries, names of skills, or paragraphs of the identity
	Removed []string        `json:"removed"` // always empty for the identity, since nothing marks its end in a prompt
}

// Since compares c with the prompt stored in a session. Ref is as for [sessions.DB.Resolve], whose
// errors it has, except that the full id of an earlier segment means that very segment.
func (c Context) Since(ctx context.Context, db *sessions.DB, ref string) (Diff, error) {
	session, err := db.Resolve(ctx, ref)
	if err != nil {
		return Diff{}, err
	}
	frozen, err := db.Prompt(ctx, strings.TrimSpace(ref))
	if store.Is(err, store.NotFound) {
		frozen, err = db.Prompt(ctx, session.ID)
	}
	if err != nil {
		return Diff{}, err
	}
	return Diff{
		SessionID: frozen.SessionID, Name: session.Name(), StartedAt: frozen.Time,
		Stored: frozen.Text != "", Changes: c.changes(frozen.Text),
	}, nil
}

func (c Context) changes(frozen string) []Change {
	found := []Change{}
	if frozen == "" {
		return found
	}
	differ, ownFormat := c.agent.(agent.PromptDiffer)
	for i, b := range c.Blocks {
		change := Change{Name: b.Name, Title: b.Title, Removed: []string{}}
		switch {
		case b.Name == agent.Match || b.Name == agent.Scratchpad || b.Name == agent.Engrams || b.Name == agent.Honcho: // none is frozen
		case ownFormat:
			change.Added, change.Removed = differ.DiffBlock(c.Blocks, i, frozen)
		case b.Name == agent.Identity:
			change.Added = agent.Without(paragraphs(b.Text), paragraphs(frozen))
		default:
			now, then := items(b.Name, b.Text), items(b.Name, frozen)
			change.Added, change.Removed = agent.Without(now, then), agent.Without(then, now)
		}
		if len(change.Added)+len(change.Removed) > 0 {
			found = append(found, change)
		}
	}
	return found
}

// items returns what the named block lists, wherever in text it stands.
func items(name agent.BlockName, text string) []string {
	if name == agent.Skills {
		return indexedSkills(text)
	}
	var entries []string
	for _, block := range history.Blocks(text) {
		if agent.BlockName(block.Target) == name {
			entries = block.Entries // memory ends the prompt, so an earlier block is a quotation
		}
	}
	return entries
}

var (
	indexBlock = lazy.Regexp(`(?ms)^<available_skills>$.*?^</available_skills>$`)
	indexLine  = lazy.Regexp(`(?m)^(?:  ){1,2}- (.+?)(?:: .*)?$|^  .+? \[names only\]: (.+)$`)
)

// indexedSkills returns the names in a prompt's skill index, whether it is in full or in focus mode.
func indexedSkills(text string) []string {
	var names []string
	for _, match := range indexLine().FindAllStringSubmatch(indexBlock().FindString(text), -1) {
		if match[1] != "" {
			names = append(names, match[1])
		} else {
			names = append(names, strings.Split(match[2], ", ")...)
		}
	}
	return names
}

func paragraphs(text string) []string {
	parts := strings.Split(text, "\n\n")
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}
