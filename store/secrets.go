package store

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store/guard"
	"cairn/store/sys/lazy"
)

// shortestSecret keeps placeholders such as "none" and "ollama" from counting as secrets.
const shortestSecret = 8

var secretName = lazy.Regexp(`(?i)(^|[_-])((api)?keys?|token|secret|password|passwd|pass|passphrase|credentials?|authorization)$`)

// Secrets returns the values that the home is configured with under names such as api_key or
// BOT_TOKEN: in its .env, the environment, and both configurations. They need not have a shape
// that [Redact] knows. The longest comes first, so that replacing them in order leaves no part of one.
func (h Home) Secrets() *guard.Secrets {
	found := map[string]bool{}
	note := func(name, value string) {
		if value = strings.TrimSpace(strings.TrimPrefix(value, "Bearer ")); len(value) >= shortestSecret && secretName().MatchString(name) {
			found[value] = true
		}
	}
	for name, value := range h.Env().file {
		note(name, value)
	}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		note(name, value)
	}
	for _, c := range []*Config{h.Config(), h.Settings()} {
		for _, l := range c.layers {
			eachPair(l.root, func(name, value string) { note(name, c.expand(value)) })
		}
	}
	return guard.NewSecrets(slices.SortedFunc(maps.Keys(found), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }))
}

// eachPair visits every key below node, with its value if that is a scalar.
func eachPair(node *yaml.Node, visit func(name, value string)) {
	for i, item := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			visit(node.Content[i-1].Value, resolve(item).Value)
		}
		eachPair(item, visit)
	}
}
