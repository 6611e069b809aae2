package profile

import (
	"strings"

	"cairn/store/guard"
	"cairn/store/sys/lazy"
)

// harmless matches a word, a number, a path, an address or a media type.
var harmless = lazy.Regexp(`^([a-z]{1,12}|[\d.:]{1,15}|\.{0,2}/\S*|~/.*|\w[\w+.-]*://\S*|[a-z]+/[a-z+.-]+)$`)

// inline matches the name and the value of a password in a URL, a field of its query, or an option.
var inline = lazy.Regexp(`(://[^\s/:@]*:)([^\s/]+)@|([?&;][\w.-]+=|--[\w-]+[= ])([^\s&;#"'-][^\s&;#"']*)`)

// role is what its place in a file of settings says about a value. There the key tells of a
// credential that is too short or too plain to be masked in other text.
type role int

const (
	plain  role = iota // only masked
	passed             // handed to another program by name: emptied unless it is plainly no credential
	secret             // named as a credential: emptied
)

// roleOf returns the role of the value of a key, in a section whose other values have the given role.
func roleOf(key string, section role) role {
	switch {
	case guard.PlainName(key):
		return plain
	case guard.SecretName(key):
		return secret
	default:
		return section
	}
}

// empties reports whether a value in this role stays out of the archive whole.
func (r role) empties(value string) bool {
	if guard.Placeholder(value) || among(strings.ToLower(value), "yes no on off") ||
		strings.HasPrefix(value, "op://") { // 1Password's references
		return false
	}
	return r == secret || r == passed && len(value) >= 8 && !harmless().MatchString(value)
}

// maskInline masks the credentials that a URL or a command in a setting names as such, however short.
func maskInline(value string) string {
	return inline().ReplaceAllStringFunc(value, func(match string) string {
		switch m := inline().FindStringSubmatch(match); {
		case m[1] != "" && secret.empties(m[2]):
			return m[1] + guard.Mask + "@"
		case guard.SecretName(m[3]) && secret.empties(m[4]):
			return m[3] + guard.Mask
		default:
			return match
		}
	})
}

// innocent reports whether settings that cannot be parsed have no word under which a credential could stand.
func innocent(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n:=,\"'{}[]#", r) }) {
		if guard.SecretName(word) || hasSuffix(strings.ToLower(word), "env environment headers args") {
			return false
		}
	}
	return len(text) <= maxSettings
}
