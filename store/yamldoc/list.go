package yamldoc

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const byteOrderMark = "\uFEFF"

var errLayout = errors.New("it is laid out in a way that cannot be edited safely")

// List returns the names at path. A lone string is one name, unless it spells out a list.
func List(src string, path []string) ([]string, error) {
	d, err := parse(strings.TrimPrefix(src, byteOrderMark), path)
	return d.names, err
}

// SetList returns src with just the given names at path. Those that are there keep their place, and new
// ones go last. It parses the result, and fails unless that list is all that has changed.
func SetList(src string, path, names []string) (string, error) {
	text, marked := strings.CutPrefix(src, byteOrderMark)
	before, err := parse(text, path)
	if err != nil {
		return "", err
	}
	d := before
	for i, name := range slices.Backward(before.names) {
		if !slices.Contains(names, name) {
			if d, err = parse(d.without(i), path); err != nil || len(d.names) < i {
				return "", errLayout
			}
		}
	}
	want := slices.DeleteFunc(slices.Clone(before.names), func(name string) bool { return !slices.Contains(names, name) })
	kept := len(want)
	for _, name := range names {
		if !slices.Contains(want, name) {
			want = append(want, name)
		}
	}
	if len(want) > kept {
		d, err = parse(d.with(want[kept:]), path)
	}
	if err != nil || !slices.Equal(d.names, want) || !slices.Equal(flatten(before.root, path), flatten(d.root, path)) {
		return "", errLayout
	}
	if marked {
		return byteOrderMark + d.text, nil
	}
	return d.text, nil
}

// document is a text, and how far a path leads into it.
type document struct {
	text      string
	root      *yaml.Node // nil if the text is empty or only comments
	key, node *yaml.Node // the last step of the path that is there; key is nil for the root
	inFlow    bool       // node is inside braces
	missing   []string   // the steps after it
	items     []*yaml.Node
	names     []string
}

func parse(text string, path []string) (document, error) {
	d := document{text: text, missing: path}
	if !utf8.ValidString(text) {
		return d, errors.New("it is not saved as UTF-8")
	}
	root, err := Parse(text)
	if root == nil {
		return d, err
	}
	d.root, d.node = root, root
	for {
		if d.node.Anchor != "" || d.node.Kind == yaml.AliasNode {
			return d, errors.New("a YAML anchor shares the value with other keys")
		}
		if len(d.missing) == 0 {
			return d, d.readItems()
		}
		if IsNull(d.node) {
			return d, nil
		}
		if d.node.Kind != yaml.MappingNode {
			return d, errors.New("what should hold " + d.missing[0] + " is not keys and values")
		}
		i := lastKey(d.node, d.missing[0])
		if i < 0 && lastKey(d.node, "<<") >= 0 {
			return d, errors.New("the value may come from a YAML anchor")
		}
		if i < 0 {
			return d, nil
		}
		d.inFlow, d.missing = isFlow(d.node), d.missing[1:]
		d.key, d.node = d.node.Content[i], d.node.Content[i+1]
	}
}

func (d *document) readItems() error {
	var parsed yaml.Node
	switch n := d.node; {
	case IsNull(n) || n.Kind == yaml.ScalarNode && n.Value == "":
	case n.Kind == yaml.SequenceNode:
		d.items = n.Content
	case strings.HasPrefix(n.Value, "[") && yaml.Unmarshal([]byte(n.Value), &parsed) == nil:
		d.items = parsed.Content[0].Content
	default:
		d.items = []*yaml.Node{n}
	}
	for _, item := range d.items {
		if item.Kind != yaml.ScalarNode || item.Anchor != "" {
			return errors.New("the value is not a plain list of names")
		}
		d.names = append(d.names, item.Value)
	}
	return nil
}

// lastKey finds a key in a mapping. Of repeated keys the last counts, as it does for Hermes.
func lastKey(mapping *yaml.Node, name string) int {
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		if mapping.Content[i].Value == name {
			return i
		}
	}
	return -1
}

// flatten lists every tag, anchor and value of a node, apart from what is at path.
func flatten(n *yaml.Node, path []string) []string {
	if n == nil || len(path) > 0 && IsNull(n) {
		return nil
	}
	var parts []string
	at := -1
	if len(path) > 0 {
		at = lastKey(n, path[0])
	} else {
		parts = []string{n.ShortTag(), n.Anchor, n.Value}
	}
	for i, child := range n.Content {
		switch {
		case at < 0 || i != at && i != at+1:
			parts = append(append(parts, flatten(child, nil)...), "end")
		case i == at+1 && len(path) > 1:
			parts = append(parts, flatten(child, path[1:])...)
		}
	}
	return parts
}

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }
