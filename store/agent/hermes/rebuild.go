package hermes

import (
	"cmp"
	"strings"
	"unicode"

	"cairn/store"
)

// RebuildsPrompt reports whether the stored prompt names another model than the configured one, and this version of
// Hermes resumes with the configured one.
func (Agent) RebuildsPrompt(home store.Home, stored string) bool {
	const label = "\nModel:"
	at := strings.LastIndex(stored, label)
	if at < 0 || home.Dialect().RestoresModel {
		return false
	}
	line, _, _ := strings.Cut(stored[at+len(label):], "\n")
	config := home.Config()
	then, now := modelKey(
		line,
	), modelKey(
		cmp.Or(config.String("model.default", ""), config.String("model.model", ""), config.String("model", "")),
	)
	return then != "" && now != "" && then != now
}

// modelKey is a model's name without its vendor, case and punctuation, which Hermes adapts to each provider.
func modelKey(name string) string {
	words := strings.FieldsFunc(name[strings.LastIndex(name, "/")+1:], func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) })
	return strings.ToLower(strings.Join(words, "-"))
}
