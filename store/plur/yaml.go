package plur

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store/sys/lazy"
	"cairn/store/yamldoc"
)

const (
	maxDepth   = 64      // PLUR's own records are 4 deep
	maxAliased = 200_000 // values that the aliases of one file may stand for
)

// decodeYAML parses exactly one document. Text with none gives nil.
func decodeYAML(text string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(asYAML11(text)))
	var doc, next yaml.Node
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) {
		return nil, errors.New("it holds more than one YAML document")
	}
	return &doc, nil
}

// asYAML11 changes a "%YAML 1.2" directive, which PLUR accepts, to the only one that the parser does.
func asYAML11(text string) string {
	at := 0
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, "%YAML"); ok {
			return text[:at] + "%YAML" + strings.Replace(rest, "1.2", "1.1", 1) + text[at+len(line):]
		}
		if !isBlankOrComment(line) && line[0] != '%' {
			break
		}
		at += len(line)
	}
	return text
}

var jsonEscape = lazy.Regexp(`(?i)\\ud[89ab]..\\ud[c-f]..|\\.`)

// joinSurrogates decodes the pairs of escapes in which JSON writes an emoji, and which the parser refuses.
func joinSurrogates(text string) string {
	if !json.Valid([]byte(text)) {
		return text
	}
	return jsonEscape().ReplaceAllStringFunc(text, func(escape string) string {
		var char string
		if len(escape) == 2 && escape != `\/` || json.Unmarshal([]byte(`"`+escape+`"`), &char) != nil {
			return escape
		}
		return char
	})
}

func encodeYAML(n *yaml.Node) (string, error) {
	fixScalarStyles(n)
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(n), encoder.Close())
	return text.String(), err
}

// fixScalarStyles sets the style of the scalars that the encoder can otherwise change: multi-line ones, and an empty null.
func fixScalarStyles(n *yaml.Node) {
	switch {
	case n.Kind != yaml.ScalarNode:
		for _, child := range n.Content {
			fixScalarStyles(child)
		}
	case n.Style&(yaml.FoldedStyle|yaml.LiteralStyle) != 0 || strings.ContainsAny(n.Value, "\n\u0085\u2028\u2029"):
		n.Style = n.Style&yaml.TaggedStyle | yaml.DoubleQuotedStyle
	case n.Value == "" && n.ShortTag() == "!!null":
		n.Value = "null"
	}
}

// selfContained reports whether n is of a sane depth, and has no anchor or alias.
func selfContained(n *yaml.Node, depth int) bool {
	return depth <= maxDepth && n.Anchor == "" && n.Kind != yaml.AliasNode &&
		!slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !selfContained(child, depth+1) })
}

// expander expands aliases, so that changing one record cannot change another.
type expander struct{ aliased int }

func (x *expander) expand(n *yaml.Node, depth int, inAlias bool) (*yaml.Node, error) {
	if inAlias {
		x.aliased++
	}
	switch {
	case depth > maxDepth:
		return nil, fmt.Errorf("it is nested more than %d deep", maxDepth)
	case x.aliased > maxAliased:
		return nil, fmt.Errorf("its aliases stand for more than %d values", maxAliased)
	case n.Kind == yaml.AliasNode:
		return x.expand(n.Alias, depth+1, true)
	case inAlias:
		x.aliased += len(n.Value) / 64 // a long text weighs as much as many short ones
	}
	clone := *n
	clone.Anchor, clone.Content = "", make([]*yaml.Node, len(n.Content))
	for i, child := range n.Content {
		var err error
		if clone.Content[i], err = x.expand(child, depth+1, inAlias); err != nil {
			return nil, err
		}
	}
	mergeKeys(&clone)
	return &clone, nil
}

// mergeKeys replaces the "<<" of a mapping by the keys that it brings in.
func mergeKeys(n *yaml.Node) {
	i := yamldoc.ValueIndex(n, "<<")
	if i < 0 || n.Content[i-1].ShortTag() != "!!merge" {
		return
	}
	bases := []*yaml.Node{n.Content[i]}
	if n.Content[i].Kind == yaml.SequenceNode {
		bases = n.Content[i].Content
	}
	if slices.ContainsFunc(bases, func(base *yaml.Node) bool { return base.Kind != yaml.MappingNode }) {
		return
	}
	n.Content = slices.Delete(n.Content, i-1, i+1)
	has := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		has[pair[0].Value] = true
	}
	for _, base := range bases {
		for pair := range slices.Chunk(base.Content, 2) {
			if !has[pair[0].Value] {
				has[pair[0].Value], n.Content = true, append(n.Content, pair...)
			}
		}
	}
}
