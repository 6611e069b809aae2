package skills

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/sys/textfmt"
)

// indexDescription is how many characters of a description reach the system prompt.
const indexDescription = 60

// buildIndex returns the block that Hermes puts in the system prompt, and records what each skill's
// line in it costs. It goes by Hermes's reading of each skill, not the author's.
func buildIndex(skills []Skill, descriptions map[string]string, m machine) string {
	lines := map[string]map[string]string{} // by category, then by name
	named := map[string]bool{}
	for i := range skills {
		s := &skills[i]
		name, category := s.seen.name, indexCategory(s.Path)
		if s.seen.absent || m.unavailableReason(s.seen, s.folder()) != "" || s.Origin == External && named[name] || lines[category][name] != "" {
			continue
		}
		line := "    - " + name
		if description := trimQuotes(s.seen.description); description != "" {
			line += ": " + shorten(description, indexDescription)
		}
		if lines[category] == nil {
			lines[category] = map[string]string{}
		}
		lines[category][name], named[name] = line+"\n", true
		s.IndexLine, s.Tokens = strings.TrimSpace(line), store.Tokens(line+"\n")
	}
	if len(lines) == 0 {
		return ""
	}
	var block strings.Builder
	block.WriteString("<available_skills>\n")
	for _, category := range slices.Sorted(maps.Keys(lines)) {
		block.WriteString("  " + category + ":")
		if description := descriptions[category]; description != "" {
			block.WriteString(" " + description)
		}
		block.WriteString("\n")
		for _, name := range slices.Sorted(maps.Keys(lines[category])) {
			block.WriteString(lines[category][name])
		}
	}
	return block.String() + "</available_skills>"
}

// indexCategory is every folder above the skill's own or, if there is none, its own.
func indexCategory(file string) string {
	dir := path.Dir(file)
	return categoryName(cmp.Or(strings.TrimSuffix(strings.TrimSuffix(dir, path.Base(dir)), "/"), dir))
}

func categoryName(dir string) string {
	if dir == "." {
		return "general"
	}
	return dir
}

// describeCategories adds the text of each DESCRIPTION.md under f, unless an earlier root already describes the category.
func describeCategories(descriptions map[string]string, f *finder) {
	for _, dir := range f.categories {
		text, err := store.ReadText(filepath.Join(f.root, filepath.FromSlash(dir), categoryFile))
		if category := categoryName(dir); err == nil && descriptions[category] == "" {
			fields, _ := hermesFields(text, parse(text.Text))
			descriptions[category] = trimQuotes(fields.at("description").text())
		}
	}
}

func trimQuotes(s string) string { return strings.Trim(s, `"'`) }

// shorten cuts s to limit characters, ending in three dots as Hermes does.
func shorten(s string, limit int) string {
	if textfmt.Head(s, limit) == s {
		return s
	}
	return textfmt.Head(s, limit-3) + "..."
}
