package profile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sys/lazy"
)

// maxSettings bounds a file of settings. Hermes's fully commented example is a fiftieth of it.
const maxSettings = 4 << 20

var jsonEscape = lazy.Regexp(`\\\\|\\/|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})`)

// settings is a YAML or JSON file, and the credentials in it.
type settings struct {
	data    []byte
	source  string // data in UTF-8, without its byte-order mark
	root    yaml.Node
	scalars []*yaml.Node          // keys and values, in the order of the text
	keys    map[*yaml.Node]string // the dotted key of each value
	emptied map[*yaml.Node]bool
	seen    map[visit]bool
}

// visit keeps aliases from being followed without end.
type visit struct {
	node *yaml.Node
	role role
}

func parseSettings(data []byte) (*settings, error) {
	s, err := parseText(data)
	if err != nil {
		return nil, err
	}
	s.search(&s.root, "", plain)
	return s, nil
}

func parseText(data []byte) (*settings, error) {
	if len(data) > maxSettings {
		return nil, errors.New("too large")
	}
	s := &settings{
		data: data, source: strings.TrimPrefix(string(data), "\ufeff"), keys: map[*yaml.Node]string{},
		emptied: map[*yaml.Node]bool{}, seen: map[visit]bool{},
	}
	if decoded := store.Decode(data); decoded.Encoding != store.UTF8 && decoded.Encoding != store.UTF8BOM {
		s.source = decoded.Text
	}
	if json.Valid([]byte(s.source)) {
		s.source = asYAML(s.source)
	}
	decoder := yaml.NewDecoder(strings.NewReader(s.source))
	if err := decoder.Decode(&s.root); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return nil, errors.New("more than one document")
	}
	eachNode(&s.root, func(node *yaml.Node) {
		if node.Kind == yaml.ScalarNode {
			s.scalars = append(s.scalars, node)
		}
	})
	return s, nil
}

// asYAML spells out the escapes that JSON has and YAML lacks: that of a slash, and the pair for an emoji.
func asYAML(text string) string {
	return jsonEscape().ReplaceAllStringFunc(text, func(escape string) string {
		var char string
		if escape == `\\` || json.Unmarshal([]byte(`"`+escape+`"`), &char) != nil {
			return escape
		}
		return char
	})
}

func eachNode(node *yaml.Node, fn func(*yaml.Node)) {
	fn(node)
	for _, child := range node.Content {
		eachNode(child, fn)
	}
}

// structured reports whether the file has keys. Nearly any text is valid YAML, as one long scalar.
func (s *settings) structured() bool {
	return len(s.root.Content) > 0 && s.root.Content[0].Kind != yaml.ScalarNode
}

// search finds the credentials in node, which is at the dotted key.
func (s *settings) search(node *yaml.Node, key string, r role) {
	if s.seen[visit{node, r}] {
		return
	}
	s.seen[visit{node, r}] = true
	switch node.Kind {
	case yaml.AliasNode:
		s.search(node.Alias, key, r)
	case yaml.ScalarNode:
		// Through aliases one value can have several roles, of which the strictest holds.
		if !s.emptied[node] {
			s.keys[node], s.emptied[node] = key, r.empties(node.Value)
		}
	case yaml.MappingNode:
		s.searchMapping(node, key, r)
	case yaml.SequenceNode, yaml.DocumentNode:
		next := r
		for _, child := range node.Content {
			s.search(child, key, next)
			if next = r; strings.HasPrefix(child.Value, "-") && !strings.ContainsAny(child.Value, "= ") && roleOf(child.Value, plain) == secret {
				next = secret
			}
		}
	}
}

func (s *settings) searchMapping(node *yaml.Node, key string, section role) {
	named := section // of "value" in {name: API_KEY, value: …}
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Value == "name" {
			named = roleOf(pair[1].Value, section)
		}
	}
	for pair := range slices.Chunk(node.Content, 2) {
		name, value := pair[0].Value, pair[1]
		if value.Alias != nil {
			value = value.Alias
		}
		r := roleOf(name, section)
		switch lower := strings.ToLower(name); {
		case name == "<<":
		case name == "value":
			r = named
		case among(value.Tag, "!!int !!float") && len(value.Value) < 8 && !hasSuffix(lower, "key token secret pass password passwd"):
			r = plain // a setting about tokens, such as their number
		case value.Kind == yaml.MappingNode && hasSuffix(lower, "env environment headers"):
			r = passed
		case value.Kind == yaml.MappingNode && !hasSuffix(lower, "keys tokens secrets credentials passwords cookies key token password"):
			r = plain // a section may be named anything, as a server or a provider is
		}
		s.search(value, strings.TrimPrefix(key+"."+name, "."), r)
	}
}

// without returns the file with its credentials emptied and its other secrets masked, and the keys that
// held them. No other byte differs. It is not ok unless the result reads back as it should.
func (s *settings) without(known *guard.Secrets) (clean []byte, keys []string, ok bool) {
	text := newSplicer(s.source, known.Mask)
	for _, node := range s.scalars {
		value := known.Mask(maskInline(node.Value))
		if s.emptied[node] || value == guard.Mask { // the agent would take the mask for a key, and send it
			value = ""
		}
		text.scalar(node, value)
		if value != node.Value {
			keys, s.emptied[node] = append(keys, cmp.Or(s.keys[node], "a key")), true
		}
		node.Value = value
	}
	result, ok := text.finish()
	if !ok {
		return nil, keys, false
	}
	if result == s.source {
		return s.data, keys, true
	}
	if len(keys) == 0 {
		keys = []string{"a comment"}
	}
	if bytes.HasPrefix(s.data, []byte("\ufeff")) {
		result = "\ufeff" + result
	}
	again, err := parseText([]byte(result))
	return []byte(
			result,
		), keys, err == nil &&
			slices.EqualFunc(s.scalars, again.scalars, func(a, b *yaml.Node) bool { return a.Value == b.Value })
}

// rewritten encodes the values that [settings.without] left, for a file that it could not splice.
func (s *settings) rewritten() ([]byte, error) {
	eachNode(&s.root, func(node *yaml.Node) {
		node.HeadComment, node.LineComment, node.FootComment = "", "", ""
		if s.emptied[node] {
			node.Tag, node.Style = "!!str", yaml.DoubleQuotedStyle
		}
	})
	return yaml.Marshal(&s.root)
}
