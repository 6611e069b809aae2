package plur

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store/yamldoc"
)

// textAt returns the scalar at a path of keys, or "".
func textAt(n *yaml.Node, keys ...string) string {
	if n = yamldoc.Field(n, keys...); n == nil || yamldoc.IsNull(n) {
		return ""
	}
	return n.Value
}

// textsAt returns the scalars of the list at a path of keys, and never nil.
func textsAt(n *yaml.Node, keys ...string) []string {
	texts := []string{}
	for _, item := range itemsAt(n, keys...) {
		texts = append(texts, item.Value)
	}
	return texts
}

func itemsAt(n *yaml.Node, keys ...string) []*yaml.Node {
	if n = yamldoc.Field(n, keys...); n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	return n.Content
}

func numberAt(n *yaml.Node, fallback float64, keys ...string) float64 {
	if n = yamldoc.Field(n, keys...); n == nil {
		return fallback
	}
	if f, err := strconv.ParseFloat(n.Value, 64); err == nil {
		return f
	}
	if i, err := strconv.ParseInt(n.Value, 0, 64); err == nil {
		return float64(i)
	}
	return fallback
}

func countAt(n *yaml.Node, fallback int, keys ...string) int {
	return int(max(min(numberAt(n, float64(fallback), keys...), math.MaxInt32), math.MinInt32))
}

func flagAt(n *yaml.Node, keys ...string) bool { return strings.EqualFold(textAt(n, keys...), "true") }

// scalar returns a node for a string, an int, a float64, a bool or nil.
func scalar(value any) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode}
	switch v := value.(type) {
	case nil:
		n.Value = "null"
	case string:
		n.Tag, n.Value = "!!str", v
		if !isPlainScalar(v) {
			n.Style = yaml.DoubleQuotedStyle
		}
	case float64:
		n.Value = strconv.FormatFloat(math.Round(v*1e9)/1e9, 'f', -1, 64)
	default:
		n.Value = fmt.Sprint(v)
	}
	return n
}

// isPlainScalar reports whether every version of YAML reads s as a string without quotes. Numbers, dates and
// the other special scalars either start with something other than a letter or are one of a few words.
func isPlainScalar(s string) bool {
	word := strings.ToLower(s)
	if word == "" || word[0] < 'a' || word[0] > 'z' ||
		slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, word) {
		return false
	}
	return !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' })
}

// nodeOf returns value as a node. It is a node already, a list of strings, or what scalar takes.
func nodeOf(value any) *yaml.Node {
	switch v := value.(type) {
	case *yaml.Node:
		return v
	case []string:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, s := range v {
			list.Content = append(list.Content, scalar(s))
		}
		return list
	}
	return scalar(value)
}

// mapping builds a mapping from alternating keys and values, leaving out each value that is "".
func mapping(pairs ...any) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(pairs, 2) {
		if s, ok := pair[1].(string); !ok || s != "" {
			n.Content = append(n.Content, scalar(pair[0]), nodeOf(pair[1]))
		}
	}
	return n
}

// set gives key a value in the mapping n, keeping the comments around the old one.
func set(n *yaml.Node, key string, value any) {
	fresh := nodeOf(value)
	i := yamldoc.ValueIndex(n, key)
	if i < 0 {
		n.Content = append(n.Content, scalar(key), fresh)
		return
	}
	old := n.Content[i]
	fresh.HeadComment, fresh.LineComment, fresh.FootComment = old.HeadComment, old.LineComment, old.FootComment
	n.Content[i] = fresh
}

// ensure returns the value of key in the mapping n, which becomes fallback if there is none.
func ensure(n *yaml.Node, key string, fallback any) *yaml.Node {
	if yamldoc.Field(n, key) == nil {
		set(n, key, fallback)
	}
	return yamldoc.Field(n, key)
}

// push appends to the list at key in the mapping n.
func push(n *yaml.Node, key string, value any) {
	list := ensure(n, key, []string{})
	list.Content = append(list.Content, nodeOf(value))
}
