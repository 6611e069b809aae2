package codex

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/sys/textfmt"
)

const (
	maxListedDescription = 1024

	// listingFormat is the block that Codex sends, word for word.
	listingFormat = "<skills_instructions>\n## Skills\n" +
		"A skill is a set of local instructions to follow that is stored in a `SKILL.md` file. " +
		"Below is the list of skills that can be used. Each entry includes a %s a short path that can be expanded into an absolute path " +
		"using the skill roots table.\n### Skill roots\n%s### Available skills\n%s</skills_instructions>"
)

// listEntry is the line of one skill, with as much of its description as has got room.
type listEntry struct {
	skill       *agent.Skill
	file        string
	description []rune
	kept        int
}

func (e listEntry) line() string {
	if e.kept == 0 {
		return fmt.Sprintf("- %s: (file: %s)", e.skill.Name, e.file)
	}
	return fmt.Sprintf("- %s: %s (file: %s)", e.skill.Name, string(e.description[:e.kept]), e.file)
}

// cost counts a token for every four bytes of the line and its line break.
func (e listEntry) cost() int { return (len(e.line()) + 4) / 4 }

// rootTable is the numbered folders from which the list gives its paths.
type rootTable struct {
	dirs      []string
	perPlugin map[string]int // how many skills each lists
}

// newRootTable numbers the roots of the skills that are listed, in the order of those skills.
func newRootTable(skills []agent.Skill) rootTable {
	t := rootTable{perPlugin: map[string]int{}}
	skills = slices.DeleteFunc(slices.Clone(skills), func(s agent.Skill) bool { return s.Hidden.Cause != "" })
	for _, s := range skills {
		t.perPlugin[s.Root.Plugin]++
	}
	for _, s := range skills {
		if dir := t.dirOf(s); !slices.Contains(t.dirs, dir) {
			t.dirs = append(t.dirs, dir)
		}
	}
	return t
}

// dirOf returns a skill's root, except that plug-ins with only one skill share the folder of their marketplace.
func (t rootTable) dirOf(s agent.Skill) string {
	if s.Root.Plugin != "" && t.perPlugin[s.Root.Plugin] == 1 {
		return filepath.Dir(filepath.Dir(s.Root.Plugin))
	}
	return s.Root.Dir
}

// shortPath returns a path such as r0/plan/SKILL.md.
func (t rootTable) shortPath(s agent.Skill) string {
	dir := t.dirOf(s)
	return fmt.Sprintf("r%d%s", slices.Index(t.dirs, dir), filepath.ToSlash(strings.TrimPrefix(s.File(), dir)))
}

// writeListing sets the text of the list and the line of each skill. Of a budget in tokens, names and paths come first.
func writeListing(list *agent.SkillList, roots rootTable, budget int, described bool) {
	var entries []listEntry
	omitted := 0
	for i := range list.Skills {
		s := &list.Skills[i]
		if s.Hidden.Cause != "" {
			continue
		}
		e := listEntry{skill: s, file: roots.shortPath(*s)}
		if e.cost() > budget {
			s.Hide(agent.CauseNoRoom, "Codex's list of skills is full")
			omitted++
			continue
		}
		if described {
			e.description = []rune(s.Description)
		}
		if len(e.description) > maxListedDescription {
			e.description = append(e.description[:maxListedDescription-3], []rune("...")...)
			s.Warnings.Addf(agent.DescriptionCut, "Codex cuts the description at 1,024 characters; shorten it")
		}
		entries, budget = append(entries, e), budget-e.cost()
	}
	const advice = "; turn off those that you do not use, or raise skills.max_context_tokens in " + configFile
	if omitted > 0 {
		list.Warnings.Addf(agent.ListFull, "the list of skills is over its limit, so Codex leaves out %s"+advice,
			textfmt.Count(omitted, "skill", "skills"))
	} else if cut := shareRoom(entries, budget); cut > 0 {
		list.Warnings.Addf(agent.ListFull, "the list of skills is over its limit, so Codex shortens the description of %s"+advice,
			textfmt.Count(cut, "skill", "skills"))
	}
	if len(entries) == 0 {
		return
	}
	var table, lines strings.Builder
	for i, dir := range roots.dirs {
		fmt.Fprintf(&table, "- `r%d` = `%s`\n", i, filepath.ToSlash(store.ResolveSymlinks(dir)))
	}
	for _, e := range entries {
		e.skill.Line = e.line()
		lines.WriteString(e.skill.Line + "\n")
	}
	parts := "name and"
	if described {
		parts = "name, description, and"
	}
	list.Text = fmt.Sprintf(listingFormat, parts, table.String(), lines.String())
}

// shareRoom lengthens the descriptions by one character each in turn while there is room, and returns how many stay short.
func shareRoom(entries []listEntry, room int) (cut int) {
	for grew := true; grew; {
		grew, cut = false, 0
		for i, e := range entries {
			if e.kept == len(e.description) {
				continue
			}
			cut++
			e.kept++
			if extra := e.cost() - entries[i].cost(); extra <= room {
				entries[i], room, grew = e, room-extra, true
			}
		}
	}
	return cut
}
