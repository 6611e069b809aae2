package yamldoc

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Lookup returns the value at a dotted key below node, or nil.
func Lookup(node *yaml.Node, key string) *yaml.Node {
	for name := range strings.SplitSeq(key, ".") {
		if node == nil {
			break
		}
		node = child(node, name, map[*yaml.Node]bool{})
	}
	return node
}

// child returns the value under a map's key or a list's index. The last of repeated keys wins, and
// maps merged in with << come after; seen keeps maps that merge one another from looping.
func child(parent *yaml.Node, name string, seen map[*yaml.Node]bool) *yaml.Node {
	if i, err := strconv.Atoi(name); err == nil && parent.Kind == yaml.SequenceNode && i >= 0 && i < len(parent.Content) {
		return Resolve(parent.Content[i])
	}
	if parent.Kind != yaml.MappingNode || seen[parent] {
		return nil
	}
	seen[parent] = true
	var merged []*yaml.Node
	for i := len(parent.Content) - 2; i >= 0; i -= 2 {
		switch key, value := parent.Content[i].Value, Resolve(parent.Content[i+1]); {
		case key == name:
			return value
		case key == "<<" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key == "<<":
			merged = append(merged, value)
		}
	}
	for _, other := range merged {
		if value := child(Resolve(other), name, seen); value != nil {
			return value
		}
	}
	return nil
}

// Resolve returns the value that an alias names, and any other node as it is.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// IsNull reports whether node is YAML's null.
func IsNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// Field returns the value at a path of keys, or nil. Unlike [Lookup] it follows no alias or merge, and the first of repeated keys wins.
func Field(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		i := ValueIndex(node, key)
		if i < 0 {
			return nil
		}
		node = node.Content[i]
	}
	return node
}

// ValueIndex returns the index in node.Content of the value of key, or -1 if node is no mapping or lacks it.
func ValueIndex(node *yaml.Node, key string) int {
	if node != nil && node.Kind == yaml.MappingNode {
		for i := 0; i+1 < len(node.Content); i += 2 {
			if node.Content[i].Value == key {
				return i + 1
			}
		}
	}
	return -1
}
