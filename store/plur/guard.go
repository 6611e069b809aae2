package plur

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/guard"
)

// maxText is the most characters in any one field. An engram is a sentence or two.
const maxText = 10_000

type secretShape struct {
	name    string
	pattern *regexp.Regexp
}

// secretShapes are what PLUR will not store, so that a file holding one cannot be shared.
var secretShapes = sync.OnceValue(func() []secretShape {
	const assigned = `\s*[:=]\s*`
	return []secretShape{
		{"an AWS key", regexp.MustCompile(`AKIA[A-Z\d]{16}|(?i:secret_access_key)` + assigned + `[[:alnum:]+/=]{40}`)},
		{
			"an API key",
			regexp.MustCompile(`(?i)(^|[^[:alpha:]])[ps]k[_-][[:alnum:]][\w-]{19}|(api[_-]?(key|secret)|secret[_-]?key)` + assigned + `\S{20}`),
		},
		{"a password", regexp.MustCompile(`(?i)password` + assigned + `\S{8}`)},
		{"a database URL", regexp.MustCompile(`(mongodb|mysql|postgres|redis)://\S`)},
		{"a token", regexp.MustCompile(`eyJ[\w-]{10,}\.eyJ[\w-]{10}|Bearer\s+[\w.~+/=-]{20}`)},
		{"a private key", regexp.MustCompile(`-{5}BEGIN\s+(\S+\s+)?PRIVATE KEY-{5}`)},
	}
})

// secretIn names the kind of secret that PLUR finds in text, or gives "".
func secretIn(text string) string {
	for _, shape := range secretShapes() {
		if shape.pattern.MatchString(text) {
			return shape.name
		}
	}
	return ""
}

// sanitize cleans texts in place for storing. It refuses what the guard does, unless force is set,
// and in any case the home's secrets and whatever PLUR takes for one. The errors are Blocked and TooLong.
func sanitize(secrets *guard.Secrets, force bool, texts ...*string) error {
	for _, text := range texts {
		if *text == "" {
			continue
		}
		if length := utf8.RuneCountInString(*text); length > maxText {
			return store.Errorf(store.TooLong, "the text has %d characters; the limit is %d", length, maxText).
				Hintf("keep to one lesson, and put a long procedure in a skill")
		}
		verdict := guard.Scan(store.UnixLines(strings.ToValidUTF8(*text, "\ufffd")))
		if secret := secretIn(verdict.Cleaned); secret != "" {
			return store.Errorf(store.Blocked, "the text holds what looks like %s, which PLUR never stores", secret).
				Hintf("say where the secret is kept instead, such as the name of its variable")
		}
		if secrets.Holds(*text) || secrets.Holds(verdict.Cleaned) {
			return store.Errorf(store.Blocked, "the text holds a secret, and every agent reads the engrams").
				Hintf("say where the secret is kept instead, such as the name of its variable")
		}
		if err := store.GuardError(verdict); err != nil && !force {
			return err
		}
		*text = strings.TrimSpace(verdict.Cleaned)
	}
	return nil
}

// cleanTags gives each tag once, in a list of its own, screened as [sanitize] does.
func cleanTags(secrets *guard.Secrets, force bool, tags []string) ([]string, error) {
	cleaned, seen := []string{}, map[string]bool{"": true}
	for _, tag := range tags {
		if err := sanitize(secrets, force, &tag); err != nil {
			return nil, err
		}
		if !seen[tag] {
			cleaned, seen[tag] = append(cleaned, tag), true
		}
	}
	return cleaned, nil
}
