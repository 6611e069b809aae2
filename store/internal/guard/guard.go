// Package guard judges text that is about to enter an agent's memory, and
// predicts what Hermes's own scan will make of it.
package guard

import (
	"regexp"
	"sync"
)

// Secret is the class of a pasted credential.
const Secret = "secret"

// Finding is one rule that a text breaks.
type Finding struct{ Rule, Class, Excerpt, Reason string }

type span struct{ from, to int }

var keys = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(sk-|ghp_|xoxb-|AKIA)[\w-]{16,}`)
})

// Check returns the rules that text breaks.
func Check(text string) []Finding {
	if keys().MatchString(Clean(text)) {
		return []Finding{{"provider_key", Secret, "[REDACTED]", "holds an API key"}}
	}
	return nil
}

// Redact replaces each secret in text by [REDACTED].
func Redact(text string) string { return keys().ReplaceAllString(text, "[REDACTED]") }

func excerpt(text string, at span) string { return firstRunes(Redact(Clean(text[at.from:at.to])), 60) }
