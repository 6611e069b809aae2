package plur

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"

	"cairn/store/sys/lazy"
	"cairn/store/yamldoc"
)

// A rule says what is wrong with a value, in words that follow its name, or "" if nothing is.
type rule func(*yaml.Node) string

// fields are the rules for the keys of a mapping. Other keys may hold anything.
type fields map[string]rule

const (
	types        = "behavioral terminological procedural architectural"
	visibilities = "private public template"
	commitments  = "exploring leaning decided locked draft"
)

// engramSchema is what PLUR 0.20 asks of an engram. It sets aside one that falls short.
var engramSchema = sync.OnceValue(func() rule {
	texts, unit, count := listOf(isText), between(0, 1), whole(0, math.Inf(1))
	anyWhole, positive := whole(math.Inf(-1), math.Inf(1)), whole(1, math.Inf(1))
	named := object("name", fields{"name version": isText})
	return object("id status type scope statement", fields{
		"id":         matching(`^(ENG|ABS|META)-[A-Za-z0-9-]+$`, "must be like ENG-2026-03-01-001"),
		"statement":  matching(`(?s).`, "is empty"),
		"status":     oneOf("active dormant retired candidate"),
		"type":       oneOf(types),
		"visibility": oneOf(visibilities),
		"commitment": oneOf(commitments),
		"polarity":   nullOr(oneOf("do dont")),
		"summary":    atMost(80),

		"scope created_at updated_at rationale source domain content_hash locked_at locked_reason": isText,
		"derivation_count write_count injection_count recurrence_count":                            count,

		"tags contraindications source_patterns episode_ids": texts,
		"pack abstract derived_from":                         nullOr(isText),
		"version engram_version":                             positive,
		"consolidated pinned":                                isBool,

		"activation": object("retrieval_strength storage_strength frequency last_accessed",
			fields{"retrieval_strength storage_strength": unit, "frequency": count, "last_accessed": isText}),
		"feedback_signals": object("", fields{"positive negative neutral": anyWhole}),
		"relations":        object("", fields{"broader narrower related conflicts supersedes superseded_by": texts}),
		"temporal":         object("learned_at", fields{"learned_at valid_from valid_until ingested_at": isText}),
		"episodic":         object("", fields{"emotional_weight confidence": whole(1, 10), "trigger_context journal_ref": isText}),
		"sources":          listOf(object("scope stored_at", fields{"scope stored_at": isText, "session_id": nullOr(isText)})),
		"provenance":       object("origin", fields{"origin license": isText, "chain": texts, "signature": nullOr(isText)}),
		"attribution":      object("", fields{"asserted_by on_behalf_of": isText, "runtime model tool": named}),
		"claim_class":      oneOf("observed documented structural asserted inferred revised"),
		"knowledge_type": object("memory_class cognitive_level", fields{
			"memory_class":    oneOf("semantic episodic procedural metacognitive"),
			"cognitive_level": oneOf("remember understand apply analyze evaluate create"),
		}),
		"associations": listOf(object("target_type target strength type", fields{
			"target_type": oneOf("engram document"), "target updated_at": isText,
			"strength": between(0, 0.95), "type": oneOf("semantic temporal causal co_accessed"),
		})),
		"knowledge_anchors": listOf(object("path", fields{
			"path snippet_extracted_at": isText, "snippet": atMost(200), "relevance": oneOf("primary supporting example"),
		})),
		"entities": listOf(object("name type", fields{
			"name uri": isText, "type": oneOf("person organization technology concept project tool place event standard other"),
		})),
		"usage":                object("", fields{"injections hits misses": anyWhole, "last_hit_at": isText}),
		"exchange":             object("", fields{"fitness_score contradiction_rate": unit, "environmental_diversity adoption_count": anyWhole}),
		"dual_coding":          object("", fields{"example analogy": isText}),
		"insight":              object("operation synthesized_at", fields{"operation synthesized_at": isText}),
		"previous_version_ref": object("event_id changed_at", fields{"event_id changed_at": isText}),
		"measured_under":       object("", fields{"model source_type hardware dataset date": isText}),
		"structured_data":      object("", nil),
	})
})

var episodeSchema = sync.OnceValue(func() rule {
	return object("id summary timestamp", fields{"id summary": isText})
})

// object checks a mapping. required, and each key of rules, is a space-separated list of names.
func object(required string, rules fields) rule {
	needed, byKey := strings.Fields(required), fields{}
	for keys, check := range rules {
		for key := range strings.FieldsSeq(keys) {
			byKey[key] = check
		}
	}
	return func(n *yaml.Node) string {
		if n.Kind != yaml.MappingNode {
			return "must be a mapping"
		}
		if key := repeatedKey(n); key != "" {
			return fmt.Sprintf("has %q twice", key)
		}
		for _, key := range needed {
			if yamldoc.Field(n, key) == nil {
				return "has no " + key
			}
		}
		for pair := range slices.Chunk(n.Content, 2) {
			if check := byKey[pair[0].Value]; check != nil {
				if problem := check(pair[1]); problem != "" {
					return pair[0].Value + " " + problem
				}
			}
		}
		return ""
	}
}

func repeatedKey(n *yaml.Node) string {
	if n.Kind != yaml.MappingNode {
		return ""
	}
	keys := make([]string, 0, 48)
	for i := 0; i < len(n.Content); i += 2 {
		keys = append(keys, n.Content[i].Value)
	}
	slices.Sort(keys)
	for i := 1; i < len(keys); i++ {
		if keys[i] == keys[i-1] {
			return keys[i]
		}
	}
	return ""
}

func unless(ok bool, problem string) string {
	if ok {
		return ""
	}
	return problem
}

func isText(n *yaml.Node) string {
	tag := n.ShortTag()
	switch {
	case tag == "!!null" || n.Kind != yaml.ScalarNode:
		return "must be text"
	case n.Style != 0 || tag == "!!bool":
		return unless(tag == "!!str", "must be in quotes")
	}
	return unless(n.Value == "" || n.Value[0] > '9' || !numberOrTime().MatchString(n.Value), "must be in quotes")
}

// numberOrTime is what PLUR's parser takes for one when it is unquoted. Ours draws the line elsewhere:
// it takes 1_000 for a number and 2026-3-1 for a date, both of which PLUR writes bare as text.
var numberOrTime = lazy.Regexp(
	`^(([-+]?\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?|[-+]?(0b[01]+|0o[0-7]+|0x[[:xdigit:]]+|\.(inf|Inf|INF))|\.(nan|NaN|NAN)` +
		`|\d{4}-\d\d-\d\d|\d{4}-\d\d?-\d\d?([Tt]|\s+)\d\d?:\d\d:\d\d(\.\d*)?\s*(Z|[-+]\d\d?(:\d\d)?)?)$`,
)

func isBool(n *yaml.Node) string { return unless(n.ShortTag() == "!!bool", "must be true or false") }

func matching(pattern, problem string) rule {
	re := regexp.MustCompile(pattern)
	return func(n *yaml.Node) string { return cmp.Or(isText(n), unless(re.MatchString(n.Value), problem)) }
}

// atMost counts as JavaScript does.
func atMost(length int) rule {
	problem := fmt.Sprintf("is longer than %d characters", length)
	return func(n *yaml.Node) string {
		return cmp.Or(isText(n), unless(len(utf16.Encode([]rune(n.Value))) <= length, problem))
	}
}

func oneOf(words string) rule {
	allowed := strings.Fields(words)
	problem := "must be one of " + strings.Join(allowed, ", ")
	return func(n *yaml.Node) string { return unless(slices.Contains(allowed, n.Value), problem) }
}

func between(low, high float64) rule {
	problem := fmt.Sprintf("must be a number from %g to %g", low, high)
	return func(n *yaml.Node) string { return unless(inRange(n, low, high), problem) }
}

func whole(low, high float64) rule {
	return func(n *yaml.Node) string {
		if _, fraction := math.Modf(numberAt(n, math.NaN())); fraction != 0 {
			return "must be a whole number"
		}
		return unless(inRange(n, low, high), "is quoted or out of range")
	}
}

func inRange(n *yaml.Node, low, high float64) bool {
	tag, value := n.ShortTag(), numberAt(n, math.NaN())
	return (tag == "!!int" || tag == "!!float") && low <= value && value <= high
}

func nullOr(check rule) rule {
	return func(n *yaml.Node) string { return unless(n.ShortTag() == "!!null", check(n)) }
}

func listOf(check rule) rule {
	return func(n *yaml.Node) string {
		if n.Kind != yaml.SequenceNode {
			return "must be a list"
		}
		for i, item := range n.Content {
			if problem := check(item); problem != "" {
				return fmt.Sprintf("item %d %s", i+1, problem)
			}
		}
		return ""
	}
}
