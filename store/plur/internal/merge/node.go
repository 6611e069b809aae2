package merge

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store/yamldoc"
)

// text returns the scalar at a key, or "".
func text(n *yaml.Node, key string) string {
	if value := yamldoc.Field(n, key); value != nil {
		return value.Value
	}
	return ""
}

// with returns a copy of a mapping in which a key that it has holds value.
func with(n *yaml.Node, key, value string) *yaml.Node {
	if yamldoc.Field(n, key) == nil || text(n, key) == value {
		return n
	}
	return rebuild(n, func(k string, child *yaml.Node) *yaml.Node {
		if k == key {
			return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
		}
		return child
	})
}

// rebuild returns a copy of n with each child replaced by what edit makes of
// it, or left out for nil. In a list the key is "".
func rebuild(n *yaml.Node, edit func(key string, child *yaml.Node) *yaml.Node) *yaml.Node {
	out := *n
	out.Content = make([]*yaml.Node, 0, len(n.Content))
	for i := 0; i < len(n.Content); i++ {
		if n.Kind != yaml.MappingNode {
			if child := edit("", n.Content[i]); child != nil {
				out.Content = append(out.Content, child)
			}
			continue
		}
		key := n.Content[i]
		i++
		if child := edit(key.Value, n.Content[i]); child != nil {
			out.Content = append(out.Content, key, child)
		}
	}
	return &out
}

// withoutComments returns a copy of n without its comments, which are private.
func withoutComments(n *yaml.Node) *yaml.Node {
	out := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value}
	for _, child := range n.Content {
		out.Content = append(out.Content, withoutComments(child))
	}
	return out
}

// anyText reports whether a key or a value anywhere in n satisfies match.
func anyText(n *yaml.Node, match func(string) bool) bool {
	if n.Kind == yaml.ScalarNode {
		return match(n.Value)
	}
	return slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return anyText(child, match) })
}

// same reports whether two values are equal, however they are laid out. nil is an absent value.
func same(a, b *yaml.Node) bool {
	switch {
	case a == b || a == nil || b == nil:
		return a == b
	case a.Kind != b.Kind || len(a.Content) != len(b.Content):
		return false
	case a.Kind == yaml.ScalarNode:
		return a.Value == b.Value || canonical(a) == canonical(b)
	case a.Kind == yaml.SequenceNode:
		return slices.EqualFunc(a.Content, b.Content, same)
	}
	theirs := fields(b)
	for key, value := range fields(a) {
		if !same(value, theirs[key]) {
			return false
		}
	}
	return true
}

// fields indexes a mapping, which may be nil.
func fields(n *yaml.Node) map[string]*yaml.Node {
	if n == nil || n.Kind != yaml.MappingNode {
		return nil
	}
	byKey := make(map[string]*yaml.Node, len(n.Content)/2)
	for i := 0; i+1 < len(n.Content); i += 2 {
		byKey[n.Content[i].Value] = n.Content[i+1]
	}
	return byKey
}

// canonical encodes n so that equal values give equal text.
func canonical(n *yaml.Node) string {
	var parts []string
	if n.Kind == yaml.MappingNode {
		for key, value := range fields(n) {
			parts = append(parts, strconv.Quote(key)+":"+canonical(value))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ",") + "}"
	}
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			parts = append(parts, canonical(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	if value, ok := number(n); ok {
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
	if n.ShortTag() == "!!null" {
		return "null"
	}
	return strconv.Quote(n.Value)
}

// parse reads the output of canonical, and gives nil for anything that is not YAML.
func parse(encoded string) *yaml.Node {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(encoded), &doc); err != nil || len(doc.Content) == 0 {
		return nil
	}
	return doc.Content[0]
}

func number(n *yaml.Node) (float64, bool) {
	if n == nil || n.ShortTag() != "!!int" && n.ShortTag() != "!!float" {
		return 0, false
	}
	value, err := strconv.ParseFloat(n.Value, 64)
	return value, err == nil
}
