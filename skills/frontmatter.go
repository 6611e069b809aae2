package skills

import (
	"errors"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/sys/lazy"
	"cairn/store/yamldoc"
)

var (
	openingFence = lazy.Regexp(`\A\s*---+[ \t]*\n`)
	closingFence = lazy.Regexp(`(?m)^---+[ \t]*$`)
	documentEnd  = lazy.Regexp(`(?m)^\.\.\.[ \t]*\n`) // YAML allows no field after it
	topLevelKey  = lazy.Regexp(`^["']?[\pL_][\pL\d_. -]*["']?:`)
	keyAndValue  = lazy.Regexp(`^(\s*(?:- +)?[\w.-]+): +(\S.*)$`)
)

// document is a Markdown file, split at its front matter.
type document struct {
	header  string // the text between the fences
	body    string
	fields  value
	invalid error // why header is not YAML; fields then holds what could be recovered
}

// parse splits text, and recovers front matter that is not valid YAML.
func parse(text string) document {
	opening := openingFence().FindString(text)
	if opening == "" {
		return document{body: text}
	}
	rest := text[len(opening):]
	end := closingFence().FindStringIndex(rest)
	if end == nil {
		return document{body: text}
	}
	doc := document{header: rest[:end[0]], body: strings.TrimLeft(rest[end[1]:], "\n")}
	if doc.fields, doc.invalid = parseYAML(doc.header); doc.invalid != nil && doc.checkHeaderLimits() == nil {
		doc.fields = recoverFields(doc.header)
	}
	return doc
}

func parseYAML(text string) (value, error) {
	root, err := yamldoc.ParseSingle(text)
	return value{root}, err
}

// checkHeaderLimits returns a TooLong error if the front matter is too large or intricate to be read.
func (d document) checkHeaderLimits() error {
	if _, past := errors.AsType[yamldoc.LimitError](d.invalid); !past {
		return nil
	}
	return store.Errorf(store.TooLong, "the front matter is not read, as %w", d.invalid).
		Hintf("simplify what stands between the two --- lines")
}

// fieldBlocks splits front matter into its top-level fields.
func fieldBlocks(header string) []string {
	var blocks []string
	var block strings.Builder
	for line := range strings.Lines(header) {
		if topLevelKey().MatchString(line) {
			block.Reset()
			blocks = append(blocks, "")
		}
		if len(blocks) > 0 && line[0] != '#' {
			block.WriteString(line)
			blocks[len(blocks)-1] = block.String()
		}
	}
	return blocks
}

// recoverFields reads each top-level field by itself, so that one mistake spoils no other.
func recoverFields(header string) value {
	fields := mapping()
	for _, block := range fieldBlocks(header) {
		fields.node.Content = append(fields.node.Content, recoverField(block).node.Content...)
	}
	return fields
}

// recoverField reads one key and its value: as YAML if need be after quoting it, or else as prose.
func recoverField(block string) value {
	block = strings.ReplaceAll(block, "\t", "  ")
	key, rest, _ := strings.Cut(block, ":")
	attempts := []string{block}
	if strings.HasPrefix(strings.TrimLeft(rest, " "), "\n") {
		attempts = append(attempts, quoteBadValues(block))
	}
	for _, attempt := range attempts {
		if field, err := parseYAML(attempt); err == nil && field.is(yaml.MappingNode) {
			return field
		}
	}
	words := strings.Fields(rest)
	if len(words) > 0 && strings.Trim(words[0], "|>+-") == "" {
		words = words[1:]
	}
	return mapping(strings.Trim(key, `"' `), unquote(strings.Join(words, " ")))
}

// quoteBadValues puts quotes around the value of each line that is not YAML without them.
func quoteBadValues(block string) string {
	lines := strings.Split(block, "\n")
	for i, line := range lines {
		if _, err := parseYAML(line); err == nil {
			continue
		}
		if m := keyAndValue().FindStringSubmatch(line); m != nil {
			lines[i] = m[1] + ": " + strconv.Quote(unquote(m[2]))
		}
	}
	return strings.Join(lines, "\n")
}

func unquote(s string) string {
	if len(s) >= 2 && s[0] == s[len(s)-1] && (s[0] == '"' || s[0] == '\'') {
		return s[1 : len(s)-1]
	}
	return s
}

// value is a YAML value, or none. Scalars stay the text that was typed: 1.10 is not 1.1.
type value struct{ node *yaml.Node }

// mapping returns a map of alternating keys and strings.
func mapping(pairs ...string) value {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, s := range pairs {
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s})
	}
	return value{node}
}

func resolved(node *yaml.Node) value {
	if node = yamldoc.Resolve(node); yamldoc.IsNull(node) {
		return value{}
	}
	return value{node}
}

func (v value) is(kind yaml.Kind) bool { return v.node != nil && v.node.Kind == kind }

// at follows keys down nested maps. The last of repeated keys wins.
func (v value) at(keys ...string) value {
	if len(keys) == 0 {
		return v
	}
	if v.is(yaml.MappingNode) {
		for i := len(v.node.Content) - 2; i >= 0; i -= 2 {
			if v.node.Content[i].Value == keys[0] {
				return resolved(v.node.Content[i+1]).at(keys[1:]...)
			}
		}
	}
	return value{}
}

// hermes returns a field that belongs under metadata.hermes, and is often put at the top level.
func (v value) hermes(key string) value {
	if nested := v.at("metadata", "hermes", key); nested.node != nil {
		return nested
	}
	return v.at(key)
}

// text returns a scalar, or the scalars of a list with commas between them.
func (v value) text() string { return strings.Join(v.items(), ", ") }

// items returns the scalars of a list. A lone scalar is a list of one.
func (v value) items() []string {
	var items []string
	for _, item := range v.members() {
		if item.is(yaml.ScalarNode) && strings.TrimSpace(item.node.Value) != "" {
			items = append(items, strings.TrimSpace(item.node.Value))
		}
	}
	return items
}

// list is like items, but also reads a list that is written inside a string: "a, b" or "[a, b]".
func (v value) list() []string {
	if !v.is(yaml.ScalarNode) {
		return v.items()
	}
	var items []string
	for item := range strings.SplitSeq(v.node.Value, ",") {
		if item = strings.Trim(item, "[]\"' \t\n"); item != "" {
			items = append(items, item)
		}
	}
	return items
}
