package guard

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store/sys/lazy"
	"cairn/store/yamldoc"
)

// MaxSettings limits the size of a settings file. Hermes's fully commented example is a fiftieth of it.
const MaxSettings = 4 << 20

// MaskedSettings is the result of [Secrets.MaskSettings].
type MaskedSettings struct {
	Text        string
	Keys        []string // the dotted key of each value that changed
	Reformatted bool     // the file could not be edited in place, so it is now YAML without its comments and layout
}

// MaskSettings empties the credentials in a YAML or JSON file, and masks its other secrets. It finds more than
// [Secrets.Mask], since a key can identify a credential that is too short or too plain to mask in other text.
// It fails if text cannot be parsed and might hold a credential.
func (s *Secrets) MaskSettings(text string) (MaskedSettings, error) {
	doc, err := parseSettings(text)
	if err != nil && !mayHoldCredentials(text) {
		return MaskedSettings{Text: text}, nil
	} else if err != nil {
		return MaskedSettings{}, err
	}
	doc.search(&doc.root, "", rolePlain)
	var keys []string
	masked := map[*yaml.Node]string{}
	for _, node := range doc.scalars {
		value := s.Mask(maskInline(node.Value))
		if doc.emptied[node] || value == Mask { // the agent would take the mask for a key, and send it
			value = ""
		}
		if masked[node] = value; value != node.Value {
			keys, doc.emptied[node] = append(keys, cmp.Or(doc.keys[node], "a key")), true
		}
	}
	result, ok := yamldoc.ReplaceScalars(doc.source, doc.scalars, func(node *yaml.Node) string { return masked[node] }, s.Mask)
	switch {
	case ok && result == doc.source:
		return MaskedSettings{Text: text, Keys: keys}, nil
	case ok && len(keys) == 0:
		keys = []string{"a comment"}
	}
	again, err := parseSettings(result)
	if ok && err == nil && slices.EqualFunc(doc.scalars, again.scalars, func(a, b *yaml.Node) bool { return masked[a] == b.Value }) {
		return MaskedSettings{Text: result, Keys: keys}, nil
	}
	eachNode(&doc.root, func(node *yaml.Node) {
		node.HeadComment, node.LineComment, node.FootComment = "", "", ""
		if doc.emptied[node] {
			node.Value, node.Tag, node.Style = masked[node], "!!str", yaml.DoubleQuotedStyle
		}
	})
	encoded, err := yaml.Marshal(&doc.root)
	return MaskedSettings{Text: string(encoded), Keys: keys, Reformatted: true}, err
}

// settings is a parsed YAML or JSON file, and the credentials found in it.
type settings struct {
	source  string
	root    yaml.Node
	scalars []*yaml.Node          // keys and values, in the order of the text
	keys    map[*yaml.Node]string // the dotted key of each value
	emptied map[*yaml.Node]bool
	seen    map[visit]bool
}

func parseSettings(text string) (*settings, error) {
	if len(text) > MaxSettings {
		return nil, errors.New("too large")
	}
	if json.Valid([]byte(text)) {
		text = asYAML(text)
	}
	s := &settings{source: text, keys: map[*yaml.Node]string{}, emptied: map[*yaml.Node]bool{}, seen: map[visit]bool{}}
	decoder := yaml.NewDecoder(strings.NewReader(text))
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

var jsonEscape = lazy.Regexp(`\\\\|\\/|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})`)

// visit is a node seen in one role. Recording visits stops cycles of aliases.
type visit struct {
	node *yaml.Node
	role role
}

// asYAML decodes the escapes that JSON has and YAML lacks: an escaped slash, and surrogate pairs.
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
			if next = r; strings.HasPrefix(child.Value, "-") && !strings.ContainsAny(child.Value, "= ") &&
				roleOf(child.Value, rolePlain) == roleSecret {
				next = roleSecret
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
		case inList(value.Tag, "!!int !!float") && len(value.Value) < 8 && !hasSuffix(lower, "key token secret pass password passwd"):
			r = rolePlain // a setting about tokens, such as their number
		case value.Kind == yaml.MappingNode && hasSuffix(lower, "env environment headers"):
			r = rolePassed
		case value.Kind == yaml.MappingNode && !hasSuffix(lower, "keys tokens secrets credentials passwords cookies key token password"):
			r = rolePlain // a section may be named anything, as a server or a provider is
		}
		s.search(value, strings.TrimPrefix(key+"."+name, "."), r)
	}
}
