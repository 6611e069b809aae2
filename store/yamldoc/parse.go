package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxBytes bounds the text, and also the text that its aliases stand for.
	MaxBytes = 2 << 20
	maxDepth = 100
)

// LimitError says which limit a text is past.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// Parse returns the top value of the first document in text, or nil if there is none. Past a limit
// the error is a [LimitError], and otherwise the parser's.
func Parse(text string) (*yaml.Node, error) {
	if len(text) > MaxBytes {
		return nil, LimitError(fmt.Sprintf("it is larger than %d MiB", MaxBytes>>20))
	}
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil || len(doc.Content) == 0 {
		return nil, err
	}
	if err := CheckLimits(doc.Content[0]); err != nil {
		return nil, err
	}
	return doc.Content[0], nil
}

// ParseSingle is [Parse] for a text in which a second document is an error.
func ParseSingle(text string) (*yaml.Node, error) {
	if len(text) > MaxBytes {
		return Parse(text)
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var doc, second yaml.Node
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	switch err := decoder.Decode(&second); {
	case errors.Is(err, io.EOF):
		return doc.Content[0], CheckLimits(doc.Content[0])
	case err != nil:
		return nil, err
	default:
		return nil, fmt.Errorf("yaml: line %d: a second document", second.Line)
	}
}

// CheckLimits returns a [LimitError] if root is nested too deep, or its aliases stand for too much.
func CheckLimits(root *yaml.Node) error {
	s := sizer{anchored: map[*yaml.Node]int{}}
	_, err := s.size(root, 0)
	return err
}

type sizer struct {
	anchored map[*yaml.Node]int // the weight of each value that an alias may name
	aliased  int
}

// size returns about how many bytes n would take with its aliases expanded. An alias inside the
// value that it names counts as zero, so callers that follow aliases must detect cycles.
func (s *sizer) size(n *yaml.Node, depth int) (int, error) {
	if depth > maxDepth {
		return 0, LimitError(fmt.Sprintf("it is nested more than %d deep", maxDepth))
	}
	if n.Kind == yaml.AliasNode {
		if s.aliased += s.anchored[n.Alias]; s.aliased > MaxBytes {
			return 0, LimitError(fmt.Sprintf("its aliases stand for more than %d MiB", MaxBytes>>20))
		}
		return s.anchored[n.Alias], nil
	}
	total := 1 + len(n.Value)
	for _, child := range n.Content {
		weight, err := s.size(child, depth+1)
		if err != nil {
			return 0, err
		}
		total += weight
	}
	if n.Anchor != "" {
		s.anchored[n] = total
	}
	return total, nil
}
