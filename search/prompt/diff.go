package prompt

import (
	"context"
	"maps"
	"slices"
	"strings"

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
	Added   []string        `json:"added"` // entries, names of skills, or paragraphs
	Removed []string        `json:"removed"`
}

// Since compares c with the prompt stored in a session. Ref and the errors are as for [Read].
func (c Context) Since(ctx context.Context, db *sessions.DB, ref string) (Diff, error) {
	stored, err := Read(ctx, db, ref)
	if err != nil {
		return Diff{}, err
	}
	if db.Indexed() { // the stored prompt is masked
		secrets := db.Home.Secrets()
		c.Blocks = slices.Clone(c.Blocks)
		for i, b := range c.Blocks {
			c.Blocks[i].Text = secrets.Mask(b.Text)
		}
	}
	diff := Diff{stored.SessionID, stored.Name, stored.StartedAt, stored.Text != "", c.changes(stored.Text)}
	if splitter, ok := c.agent.(agent.FileSplitter); ok && diff.Stored {
		diff.Changes = append(c.fileChanges(splitter.SplitFiles(stored.Text)), diff.Changes...)
	} else if diff.Stored {
		diff.Changes = append(diff.Changes, c.projectChanges(stored.Text)...)
	}
	return diff, nil
}

func (c Context) changes(frozen string) []Change {
	found := []Change{}
	if frozen == "" {
		return found
	}
	differ, ownFormat := c.agent.(agent.PromptDiffer)
	for i, b := range c.Blocks {
		change := Change{Name: b.Name, Title: b.Title, Removed: []string{}}
		if b.Extra {
			b.Text = ""
		}
		switch {
		case !b.Frozen() || b.Name == agent.Project:
		case ownFormat:
			change.Added, change.Removed = differ.DiffBlock(c.Blocks, i, frozen)
		case b.Name == agent.Identity:
			change.Added = agent.Without(paragraphs(b.Text), paragraphs(frozen))
			if splitter, ok := c.agent.(agent.PromptSplitter); ok && b.Text != "" { // the text of a built-in identity is not known
				then, _ := splitter.SplitPrompt(frozen)
				change.Removed = agent.Without(paragraphs(then), paragraphs(b.Text))
			}
		default:
			now, then := items(b.Name, b.Text), items(b.Name, frozen)
			change.Added, change.Removed = agent.Without(now, then), agent.Without(then, now)
		}
		if !change.empty() {
			found = append(found, change)
		}
	}
	return found
}

// GoneProject is the title of the change that holds what no file of the project has any more.
const GoneProject = "Project files"

// fileChanges compares each of the project's files with its own text in a stored prompt, by line.
func (c Context) fileChanges(then map[string]string) []Change {
	changes, gone := []Change{}, Change{Name: agent.Project, Title: GoneProject, Added: []string{}}
	for _, b := range c.Blocks {
		if b.Name == agent.Project {
			now, was := lines(b.Text), lines(then[b.Source])
			changes = append(changes, Change{b.Name, b.Title, agent.Without(now, was), agent.Without(was, now)})
			delete(then, b.Source)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(then)) {
		gone.Removed = append(gone.Removed, lines(then[path])...)
	}
	return slices.DeleteFunc(append(changes, gone), Change.empty)
}

func (c Change) empty() bool { return len(c.Added)+len(c.Removed) == 0 }

// projectChanges compares the project's files with a stored prompt that does not say where each ends. What is gone goes with
// the only file that is sent, or the first that has gained something, or else with none.
func (c Context) projectChanges(frozen string) (changes []Change) {
	split := paragraphs
	if c.agent.Layout().Guest { // its files are lists of entries
		split = lines
	}
	var gone []string
	if splitter, ok := c.agent.(agent.PromptSplitter); ok {
		_, then := splitter.SplitPrompt(frozen)
		gone = split(then)
	}
	for _, b := range c.Blocks {
		if now := split(b.Text); b.Name == agent.Project && len(now) > 0 {
			gone = agent.Without(gone, now)
			changes = append(changes, Change{Name: b.Name, Title: b.Title, Added: agent.Without(now, split(frozen)), Removed: []string{}})
		}
	}
	if len(changes) != 1 {
		changes = append(slices.DeleteFunc(changes, Change.empty), Change{Name: agent.Project, Title: GoneProject, Added: []string{}})
	}
	changes[0].Removed = gone
	return slices.DeleteFunc(changes, Change.empty)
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

func paragraphs(text string) []string { return nonBlank(strings.Split(text, "\n\n")) }

func lines(text string) []string { return nonBlank(strings.Split(text, "\n")) }

func nonBlank(parts []string) []string {
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}
