package skills

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/sys/lazy"
)

// maxDescription is the length, in characters, beyond which Hermes cuts a description.
const maxDescription = 1024

// The conditions on the agent's tools that a skill can set.
const (
	requiresToolsets    = "requires_toolsets"
	requiresTools       = "requires_tools"
	fallbackForToolsets = "fallback_for_toolsets"
	fallbackForTools    = "fallback_for_tools"
)

var (
	conditionKeys = []string{requiresToolsets, requiresTools, fallbackForToolsets, fallbackForTools}
	hermesFence   = lazy.Regexp(`\n---\s*\n`)
	yaml11Boolean = lazy.Regexp(`^(?i:yes|no|on|off)$`)
)

// profile is the part of the front matter that decides whether and how a skill is offered.
type profile struct {
	name, description       string
	platforms, environments []string
	apps, surfaces          []string // requires_apps and session_platforms, as Hermes reads them
	conditions              map[string][]string
	absent                  bool // never in the index, whatever the machine
}

// intendedProfile reads the fields as their author meant them.
func intendedProfile(fields value, folder string) profile {
	p := profile{
		name:         cmp.Or(fields.at("name").text(), folder),
		description:  fields.at("description").text(),
		platforms:    fields.at("platforms").list(),
		environments: fields.at("environments").list(),
		conditions:   map[string][]string{},
	}
	for _, key := range conditionKeys {
		if names := fields.hermes(key).list(); len(names) > 0 {
			p.conditions[key] = names
		}
	}
	return p
}

// hermesProfile reads the same file by Hermes's rules.
func hermesProfile(text store.Text, doc document, folder string) profile {
	fields, _ := hermesFields(text, doc)
	p := profile{
		name:         cmp.Or(fields.at("name").text(), folder),
		description:  fields.at("description").text(),
		platforms:    fields.at("platforms").items(),
		environments: fields.at("environments").items(),
		apps:         fields.at("requires_apps").items(),
		surfaces:     fields.at("metadata", "hermes", "session_platforms").items(),
		conditions:   map[string][]string{},
	}
	for _, key := range conditionKeys {
		switch names := fields.at("metadata", "hermes", key); {
		case names.is(yaml.SequenceNode):
			p.conditions[key] = names.items()
		case names.text() != "" && strings.HasPrefix(key, "requires"):
			p.absent = true // it is read letter by letter, and no tool is named by one letter
		}
	}
	return p
}

// hermesFields returns the front matter that Hermes gets from a file, and whether it finds any.
// On a YAML error it splits every line at its first colon, whatever the nesting.
func hermesFields(text store.Text, doc document) (fields value, found bool) {
	rest, opens := strings.CutPrefix(text.Text, "---")
	if !opens || text.Encoding != store.UTF8 {
		return value{}, false
	}
	end := hermesFence().FindStringIndex(rest)
	if end == nil {
		return value{}, false
	}
	header := rest[:end[0]]
	fields, err := doc.fields, doc.invalid
	if strings.TrimSpace(header) != strings.TrimSpace(doc.header) {
		fields, err = parseYAML(header)
	}
	if err == nil {
		return fields, true
	}
	var pairs []string
	for line := range strings.Lines(header) {
		if key, rest, ok := strings.Cut(line, ":"); ok {
			pairs = append(pairs, strings.TrimSpace(key), strings.TrimSpace(rest))
		}
	}
	return mapping(pairs...), true
}

// differences lists where Hermes reads the skill otherwise than it was meant, each with its fix.
func (s *Skill) differences(text store.Text, doc document) store.Problems {
	var warnings store.Problems
	if base := path.Base(s.Path); base != skillFile {
		warnings.Addf(WrongFileName, "the file is named %s, so Hermes does not find it; rename it to %s", base, skillFile)
	}
	_, found := hermesFields(text, doc)
	switch {
	case text.Encoding == store.UTF8BOM:
		warnings.Addf(ByteOrderMark, "a byte-order mark hides the front matter from Hermes 0.18.2, which sees only the folder name "+
			"and offers the skill on every platform (later versions read it); save it as UTF-8 without the mark")
	case text.Encoding == store.InvalidUTF8:
		warnings.Addf(NotUTF8, "the file is not UTF-8 (%s), so Hermes cannot load it; %s", text.BadByte, store.IconvHint)
	case text.Encoding == store.UTF16:
		warnings.Addf(NotUTF8, "the file is UTF-16, not UTF-8, so Hermes cannot load it; save it as UTF-8")
	case doc.header == "":
		warnings.Addf(NoFrontMatter,
			"there is no front matter between two --- lines, so the agent's index has only the folder name; add a name and a description")
	case !found:
		warnings.Addf(MisplacedFrontMatter,
			"Hermes misses the front matter; put --- on the very first line, and a line break after the closing ---")
	case doc.invalid != nil:
		warnings.Addf(InvalidYAML, "%s", s.invalidYAML(doc.header))
	default:
		warnings = append(warnings, fieldDifferences(doc.fields)...)
	}
	if utf8.RuneCountInString(s.asWritten.description) > maxDescription {
		warnings.Addf(LongDescription,
			"the description is over 1,024 characters, so Hermes cuts it and the agent cannot edit the skill; shorten it")
	}
	if strings.TrimSpace(doc.body) == "" {
		warnings.Addf(EmptyBody, "the body is empty, so the skill tells the agent nothing; write its instructions")
	}
	return warnings
}

// invalidYAML names the field at fault, since the parser's line numbers often point elsewhere.
func (s *Skill) invalidYAML(header string) string {
	where, advice := "the front matter", "indent with spaces, and quote a value that holds a colon or brackets"
	if documentEnd().MatchString(header) {
		advice = "remove the line of three dots"
	}
	for _, block := range fieldBlocks(header) {
		if field, _ := parseYAML(block); !field.is(yaml.MappingNode) {
			key, _, _ := strings.Cut(block, ":")
			where = "the field " + key
			break
		}
	}
	effect := "reads the front matter line by line and the agent cannot edit the skill"
	switch {
	case !slices.Equal(s.seen.platforms, s.asWritten.platforms):
		effect = "misreads the platforms and may hide the skill"
	case s.seen.name != s.asWritten.name:
		effect = fmt.Sprintf("calls the skill %q", s.seen.name)
	case len(s.asWritten.conditions) > 0:
		effect = "ignores the conditions on tools"
	}
	return fmt.Sprintf("%s is not valid YAML, so Hermes %s; %s", where, effect, advice)
}

// fieldDifferences checks front matter that is valid YAML.
func fieldDifferences(fields value) store.Problems {
	var warnings store.Problems
	if name := fields.at("name"); name.node != nil && !isString(name.node) {
		warnings.Addf(MisreadField, "YAML does not read the name %s as text, so Hermes leaves the skill out of its list; put it in quotes",
			name.text())
	}
	if description := fields.at("description"); description.text() == "" {
		warnings.Addf(NoDescription, "there is no description, so the agent's index has only the name; add one")
	} else if description.node.Style == 0 && description.node.LineComment != "" {
		warnings.Addf(MisreadField, "YAML drops %q from the description as a comment; put the description in quotes to keep it",
			description.node.LineComment)
	}
	for _, key := range []string{"platforms", "environments"} {
		if v := fields.at(key); !slices.Equal(v.items(), v.list()) {
			warnings.Addf(MisreadField, "%s is one string, which Hermes does not split; write %s: [%s]", key, key, strings.Join(v.list(), ", "))
		}
	}
	for _, key := range conditionKeys {
		switch nested := fields.at("metadata", "hermes", key); {
		case nested.is(yaml.ScalarNode):
			warnings.Addf(MisreadField, "%s is not a list, so Hermes reads it letter by letter; write %s: [%s]", key, key,
				strings.Join(nested.list(), ", "))
		case nested.node == nil && fields.at(key).text() != "":
			warnings.Addf(MisreadField, "Hermes ignores %s at the top level; move it under metadata.hermes", key)
		}
	}
	if date := findDate(fields.at("metadata").node); date != "" {
		warnings.Addf(MisreadField, "the bare date %s under metadata stops Hermes from loading the skill; put it in quotes", date)
	}
	for _, key := range repeatedKeys(fields) {
		warnings.Addf(MisreadField, "%s is given more than once and only the last counts; remove the others", key)
	}
	return warnings
}

func isString(node *yaml.Node) bool {
	return node.ShortTag() == "!!str" && (node.Style != 0 || !yaml11Boolean().MatchString(node.Value))
}

func findDate(node *yaml.Node) string {
	if node == nil {
		return ""
	}
	if node.ShortTag() == "!!timestamp" {
		return node.Value
	}
	for _, child := range node.Content {
		if date := findDate(child); date != "" {
			return date
		}
	}
	return ""
}

func repeatedKeys(fields value) []string {
	if !fields.is(yaml.MappingNode) {
		return nil
	}
	var repeated []string
	count := map[string]int{}
	for pair := range slices.Chunk(fields.node.Content, 2) {
		key := pair[0].Value
		if count[key]++; count[key] == 2 {
			repeated = append(repeated, key)
		}
	}
	return repeated
}
