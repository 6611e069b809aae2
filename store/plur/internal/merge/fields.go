package merge

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store/yamldoc"
)

// combine merges the value at a dotted path of an engram: ours and theirs, both
// of which started as base. Any may be nil, for a value that is absent. Where
// both changed and no rule applies, theirs wins, so that all clones agree.
func combine(path string, base, ours, theirs *yaml.Node) *yaml.Node {
	switch {
	case same(base, ours):
		return theirs
	case same(base, theirs):
		return ours
	case ours == nil || theirs == nil || ours.Kind != theirs.Kind:
		return cmp.Or(theirs, ours)
	case ours.Kind == yaml.MappingNode:
		return combineFields(strings.TrimPrefix(path+".", "."), base, ours, theirs)
	case ours.Kind == yaml.SequenceNode:
		return combineItems(base, ours, theirs)
	}
	switch path {
	case "feedback_signals.positive", "feedback_signals.negative", "feedback_signals.neutral",
		"write_count", "recurrence_count", "injection_count", "activation.frequency":
		return combineNumbers(base, ours, theirs, math.MaxInt32)
	case "activation.retrieval_strength":
		return combineNumbers(base, ours, theirs, 1)
	case "updated_at", "activation.last_accessed":
		if ours.Value > theirs.Value {
			return ours
		}
	case "status":
		return later(ours, theirs, "candidate", "active", "dormant", "retired")
	case "commitment":
		return later(ours, theirs, "draft", "exploring", "leaning", "decided", "locked")
	}
	return theirs
}

func combineFields(prefix string, base, ours, theirs *yaml.Node) *yaml.Node {
	was, mine, other := fields(base), fields(ours), fields(theirs)
	out := rebuild(ours, func(key string, value *yaml.Node) *yaml.Node {
		return combine(prefix+key, was[key], value, other[key])
	})
	for pair := range slices.Chunk(theirs.Content, 2) {
		if key := pair[0].Value; mine[key] == nil {
			if value := combine(prefix+key, was[key], nil, pair[1]); value != nil {
				out.Content = append(out.Content, pair[0], value)
			}
		}
	}
	return out
}

// combineItems merges lists as sets: what either side added is in, and what either removed is out.
func combineItems(base, ours, theirs *yaml.Node) *yaml.Node {
	was, mine, other := items(base), items(ours), items(theirs)
	out := rebuild(theirs, func(_ string, item *yaml.Node) *yaml.Node {
		if key := canonical(item); was[key] && !mine[key] {
			return nil
		}
		return item
	})
	for _, item := range ours.Content {
		if key := canonical(item); !was[key] && !other[key] {
			out.Content = append(out.Content, item)
		}
	}
	return out
}

func items(list *yaml.Node) map[string]bool {
	set := map[string]bool{}
	if list != nil {
		for _, item := range list.Content {
			set[canonical(item)] = true
		}
	}
	return set
}

// combineNumbers adds up what each side did since base. With no base it cannot
// tell what both have counted, and takes the larger.
func combineNumbers(base, ours, theirs *yaml.Node, most float64) *yaml.Node {
	mine, ok := number(ours)
	other, alsoOK := number(theirs)
	if !ok || !alsoOK {
		return theirs
	}
	sum := max(mine, other)
	if was, ok := number(base); ok {
		sum = math.Round((mine+other-was)*1e6) / 1e6
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatFloat(min(max(sum, 0), most), 'f', -1, 64)}
}

// later returns the value that comes later in order.
func later(ours, theirs *yaml.Node, order ...string) *yaml.Node {
	if slices.Index(order, ours.Value) > slices.Index(order, theirs.Value) {
		return ours
	}
	return theirs
}

// emptyBase is the base of two engrams that were learnt apart: no feedback on one is the other's.
const emptyBase = "{feedback_signals: {positive: 0, negative: 0, neutral: 0}, activation: {retrieval_strength: 0.7, frequency: 0}, injection_count: 0}"

// Revert returns the engram now without its change from before to after, and with every change made
// since. A nil before means that the change created it. The result is nil if nothing is left to revert.
func Revert(before, after, now *yaml.Node) *yaml.Node {
	if before == nil {
		before = rebuild(with(after, "status", "retired"), func(key string, value *yaml.Node) *yaml.Node {
			switch key {
			case "write_count":
				return &yaml.Node{Kind: yaml.ScalarNode, Value: "0"}
			case "relations": // it no longer corrects anything
				return nil
			}
			return value
		})
	}
	if same(before, now) {
		return nil
	}
	reverted := combine("", after, withCounts(before, after, now), now)
	// An engram that someone else has learned too stays in force.
	left, _ := number(yamldoc.Field(reverted, "write_count"))
	if left > 0 && text(now, "status") == "active" && text(reverted, "status") == "retired" {
		reverted = with(reverted, "status", "active")
	}
	if same(reverted, now) {
		return nil
	}
	return reverted
}

// withCounts writes explicitly the counts that before left to their defaults, where they have changed again
// since after: a change can be subtracted only from a number.
func withCounts(before, after, now *yaml.Node) *yaml.Node {
	out := rebuild(before, func(_ string, value *yaml.Node) *yaml.Node { return value })
	defaults := parse("{write_count: 1, recurrence_count: 0, feedback_signals: {positive: 0, negative: 0, neutral: 0}}")
	for i := 0; i < len(defaults.Content); i += 2 {
		if key := defaults.Content[i].Value; yamldoc.Field(before, key) == nil && yamldoc.Field(after, key) != nil &&
			!same(yamldoc.Field(after, key), yamldoc.Field(now, key)) {
			out.Content = append(out.Content, defaults.Content[i:i+2]...)
		}
	}
	return out
}
