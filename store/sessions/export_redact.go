package sessions

import (
	"encoding/json"
	"strings"

	"cairn/store"
	"cairn/store/sys/lazy"
)

// redactor masks secrets: those with a known shape, and those that the home is configured with.
type redactor struct{ known *strings.Replacer }

func newRedactor(secrets []string) redactor {
	var pairs []string
	for _, secret := range secrets {
		for _, spelling := range store.Spellings(secret) {
			pairs = append(pairs, spelling, "[REDACTED]")
		}
	}
	return redactor{strings.NewReplacer(pairs...)}
}

const quotedString = `"(?:[^"\\]|\\.)*"`

var jsonString = lazy.Regexp(quotedString)

// text masks s. JSON stays JSON, and its strings are read decoded, since an escape can hide a secret's start.
func (r redactor) text(s string) string {
	if !strings.Contains(s, `"`) || !json.Valid([]byte(s)) {
		return store.Redact(r.known.Replace(s))
	}
	s = jsonString().ReplaceAllStringFunc(s, func(quoted string) string {
		var plain string
		_ = json.Unmarshal([]byte(quoted), &plain) // it is part of valid JSON
		if masked := r.text(plain); masked != plain {
			return quoteASCII(masked)
		}
		return quoted
	})
	return jsonMember().ReplaceAllStringFunc(s, func(member string) string {
		key := jsonString().FindString(member)
		if key == member || strings.Contains(member, "[REDACTED]") || store.Redact(member) == member {
			return member
		}
		return key + `: "[REDACTED]"` // a secret only by its key
	})
}

// jsonMember matches every string, with the string that is its value if it has one. That is short
// of a backslash, so that one in which JSON is nested, and has been masked already, is left whole.
var jsonMember = lazy.Regexp(quotedString + `(?:\s*:\s*"[^"\\]*")?`)
