package merge

import (
	"go.yaml.in/yaml/v3"

	"cairn/store/yamldoc"
)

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
