package skills

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"cairn/store"
	"cairn/store/sys/textfmt"
)

// indexDescription is how many characters of a description reach the system prompt, unless the settings allow more.
const indexDescription = 60

// indexStyle is how a version of Hermes writes its index.
type indexStyle struct {
	store.Dialect
	limit int // of a description, in characters
}

func newIndexStyle(dialect store.Dialect, config *store.Config) indexStyle {
	style := indexStyle{dialect, indexDescription}
	if dialect.CutsAtWords {
		style.limit = min(max(config.Int("skills.index_desc_limit", 0), indexDescription), maxDescription)
	}
	return style
}

// build returns the block that Hermes puts in the system prompt, and records what each skill's
// line in it costs. It goes by Hermes's reading of each skill, not the author's.
func (style indexStyle) build(skills []Skill, descriptions map[string]string, m machine) string {
	listed := map[string]map[string]*Skill{} // by category, then by name
	named := map[string]bool{}
	for i := range skills {
		s := &skills[i]
		name, category := cmp.Or(s.indexName, s.seen.name), indexCategory(s.Path)
		repeated := s.Origin == External && named[name] || listed[category][name] != nil
		if cause, _ := m.unavailableReason(s.seen, s.folder()); s.seen.absent || s.outOfReach || repeated || cause != "" {
			continue
		}
		if listed[category] == nil {
			listed[category] = map[string]*Skill{}
		}
		listed[category][name], named[name] = s, true
		s.IndexLine = style.line(name, s)
	}
	if len(listed) == 0 {
		return ""
	}
	var block strings.Builder
	block.WriteString("<available_skills>\n")
	for _, category := range slices.Sorted(maps.Keys(listed)) {
		indent := "    "
		switch description := descriptions[category]; {
		case style.CompactIndex && len(listed[category]) == 1:
			indent = "  "
		case style.CompactIndex || description == "":
			block.WriteString("  " + category + ":\n")
		default:
			block.WriteString("  " + category + ": " + description + "\n")
		}
		for _, name := range slices.Sorted(maps.Keys(listed[category])) {
			s := listed[category][name]
			line := indent + s.IndexLine + "\n"
			block.WriteString(line)
			s.IndexLine, s.Tokens = strings.TrimSpace(line), store.Tokens(line)
		}
	}
	return block.String() + "</available_skills>"
}

func (style indexStyle) line(name string, s *Skill) string {
	description := style.cut(trimQuotes(s.seen.description))
	if s.tier == projectTier {
		description = strings.TrimSpace("[project] " + description)
	}
	if description == "" {
		return "- " + name
	}
	return "- " + name + ": " + description
}

// cut fits a description to the limit: at a word, if this version does so and there is a space to cut at.
func (style indexStyle) cut(description string) string {
	short, head := shorten(description, style.limit), textfmt.Head(description, style.limit-2)
	space := strings.LastIndexFunc(head, unicode.IsSpace)
	if !style.CutsAtWords || short == description || space <= 0 {
		return short
	}
	dangles := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(".,;:-–—(/", r) }
	return strings.TrimRightFunc(head[:space], dangles) + "..."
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
		text, err := store.ReadText(filepath.Join(f.root.dir, filepath.FromSlash(dir), categoryFile))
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
