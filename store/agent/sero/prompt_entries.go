package sero

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/agent/sero/internal/serofile"
	"cairn/store/files"
	"cairn/store/memory"
	"cairn/store/sys/jstext"
	"cairn/store/sys/textfmt"
)

// entryStore returns the sections of the system prompt, then the message of recalled entries.
func (r promptReader) entryStore(message string) []agent.Block {
	global, local := r.home.Path(serofile.EntriesDir), filepath.Join(workspaceOf(r.home), serofile.WorkspaceEntriesDir)
	sections := slices.Concat(
		[]agent.Block{r.whole(memory.Identity, serofile.IdentityPath, "Identity"), r.whole(memory.Profile, serofile.UserPath, "User")},
		pinned(global, "Pinned", "global", r.settings.globalCap),
	)
	if files.Exists(local) {
		sections = append(sections, pinned(local, "Pinned here", "this workspace", r.settings.workspaceCap)...)
	}
	return slices.Concat(sections, r.unsorted(global), []agent.Block{r.openItems(), r.recalled(message, global, local)})
}

func (r promptReader) whole(target memory.Target, file, heading string) agent.Block {
	s := r.section(target, file)
	text, err := r.read(file)
	if body := strings.TrimSpace(serofile.Body(text)); body != "" {
		return s.Include(fmt.Sprintf("### %s (%s)\n\n%s", heading, s.Title, body), agent.Because("always", "loaded whole when a session starts"))
	}
	return absent(s, err)
}

func pinned(dir, title, scope string, limit int) (sections []agent.Block) {
	s, records, err := folder(dir, serofile.Pinned, title)
	if len(records) == 0 {
		return []agent.Block{absent(s, err)}
	}
	slices.SortStableFunc(records, func(a, b serofile.Record) int {
		return cmp.Or(cmp.Compare(b.Get("confirmed"), a.Get("confirmed")), cmp.Compare(a.Get("id"), b.Get("id")))
	})
	n := min(len(records), limit)
	if n > 0 {
		sections = append(sections, s.Include("### Pinned memories ("+scope+")\n\n"+list(records[:n]),
			agent.Because("always", "the most lately confirmed first")))
		s.Title = fmt.Sprintf("%d more", len(records)-n)
	}
	if n < len(records) {
		sections = append(sections, omit(s, list(records[n:]), agent.Because("over the cap", fmt.Sprintf("Sero loads %d pinned memories", n))))
	}
	return sections
}

// unsorted returns the unsorted entries. While a MEMORY.md remains, Sero loads that in their place.
func (r promptReader) unsorted(dir string) []agent.Block {
	const heading = "### Unsorted memories\n\nOlder memories that are not sorted yet. Treat them like pinned memories.\n\n"
	s, records, err := folder(dir, serofile.Unsorted, "Unsorted")
	old, _ := r.read(serofile.MemoryPath)
	switch {
	case strings.TrimSpace(old) != "":
		file := absent(r.section(memory.Notes, serofile.MemoryPath), nil)
		if body := serofile.UnconvertedMemory(old); body != "" {
			file = file.Include(heading+body, agent.Because("always", "loaded whole until Sero has converted it"))
		}
		if len(records) == 0 {
			return []agent.Block{file}
		}
		reason := agent.Because("not converted", "while MEMORY.md remains, Sero loads it in their place")
		return []agent.Block{file, omit(s, list(records), reason)}
	case len(records) == 0:
		return []agent.Block{absent(s, err)}
	default:
		return []agent.Block{s.Include(heading+list(records), agent.Because("always", "loaded until Sero sorts them"))}
	}
}

func (r promptReader) openItems() agent.Block {
	s := r.section(memory.Scratchpad, r.mem.Rules().Scratchpad)
	items, err := r.mem.Scratchpad()
	if len(items.Open()) == 0 {
		return absent(s, err)
	}
	return s.Include(
		"### Open scratchpad items (this workspace)\n\n- "+strings.Join(items.Open(), "\n- "),
		agent.Because("always", "the items that are not ticked"),
	)
}

// recalled returns the on-match entries of both scopes whose terms are in message, those with the most first.
func (r promptReader) recalled(message, global, local string) agent.Block {
	s, records, err := folder(global, serofile.OnMatch, "On match")
	_, own, localErr := folder(local, serofile.OnMatch, "")
	if records = append(records, own...); len(records) == 0 {
		return absent(s, cmp.Or(err, localErr))
	}
	score := func(record serofile.Record) float64 {
		return 1 - math.Pow(0.5, float64(termsIn(message, record.Terms())))
	}
	records = slices.DeleteFunc(records, func(record serofile.Record) bool { return score(record) < r.settings.threshold })
	if len(records) == 0 {
		s.Reason = agent.Because("no match", "these come only with a message that has one of their terms, or that Sero finds close in meaning")
		return s
	}
	slices.SortStableFunc(records, func(a, b serofile.Record) int { return cmp.Compare(score(b), score(a)) })
	s.Name = agent.Match
	return s.Include(fmt.Sprintf("Memories that may apply to this message (%d):\n%s", len(records), list(records)),
		agent.Because(agent.CauseMatch, "the question has their terms; they follow it as a message, outside the system prompt"))
}

// termsIn counts the terms that stand in message as whole words, or as their plurals. A single letter never counts.
func termsIn(message string, terms []string) (n int) {
	message = textfmt.OneLine(message)
	for _, term := range terms {
		pattern := `(?i)(?:^|[^\pL\pN])` + regexp.QuoteMeta(textfmt.OneLine(term)) + `s?(?:$|[^\pL\pN])`
		if found, _ := regexp.MatchString(pattern, message); found && jstext.Len(term) > 1 { // a quoted term always compiles
			n++
		}
	}
	return n
}

// folder reads the entries of one delivery folder in dir, in order of name. Like Sero, it skips invalid files.
func folder(dir, delivery, title string) (agent.Block, []serofile.Record, error) {
	s := agent.Block{Name: agent.Memory, Title: title, Source: filepath.Join(dir, delivery)}
	files, err := os.ReadDir(s.Source)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	var records []serofile.Record
	for _, file := range files {
		text, _ := store.ReadText(filepath.Join(s.Source, file.Name()))
		if record, err := serofile.ParseRecord(text.Text); err == nil && filepath.Ext(file.Name()) == ".md" {
			records = append(records, record)
		}
	}
	return s, records, err
}

func list(records []serofile.Record) string {
	texts := make([]string, len(records))
	for i, record := range records {
		e := record.Entry()
		texts[i] = fmt.Sprintf("- [%s] (%s) %s", e.ID, e.Type, textfmt.OneLine(e.Text))
	}
	return strings.Join(texts, "\n")
}
