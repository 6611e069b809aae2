package guard

import (
	"strings"

	"cairn/store/sys/lazy"
)

// harmlessValue matches a word, a number, a path, an address or a media type.
var harmlessValue = lazy.Regexp(`^([a-z]{1,12}|[\d.:]{1,15}|\.{0,2}/\S*|~/.*|\w[\w+.-]*://\S*|[a-z]+/[a-z+.-]+)$`)

// inlineCredential matches the name and the value of a password in a URL, a field of its query, or an option.
var inlineCredential = lazy.Regexp(`(://[^\s/:@]*:)([^\s/]+)@|([?&;][\w.-]+=|--[\w-]+[= ])([^\s&;#"'-][^\s&;#"']*)`)

// role says how a value in a settings file is treated, given its key and section.
type role int

const (
	rolePlain  role = iota // only masked
	rolePassed             // handed to another program by name: emptied unless it is plainly no credential
	roleSecret             // named as a credential: emptied
)

// roleOf returns the role of the value of a key, in a section whose other values have the given role.
func roleOf(key string, section role) role {
	switch {
	case plainName(nameWords(key)):
		return rolePlain
	case SecretName(key):
		return roleSecret
	default:
		return section
	}
}

// empties reports whether a value in this role is removed entirely.
func (r role) empties(value string) bool {
	if Placeholder(value) || inList(strings.ToLower(value), "yes no on off") ||
		strings.HasPrefix(value, "op://") { // 1Password's references
		return false
	}
	return r == roleSecret || r == rolePassed && len(value) >= 8 && !harmlessValue().MatchString(value)
}

// maskInline masks the credentials that a URL or a command in a setting names as such, however short.
func maskInline(value string) string {
	return inlineCredential().ReplaceAllStringFunc(value, func(match string) string {
		switch m := inlineCredential().FindStringSubmatch(match); {
		case m[1] != "" && roleSecret.empties(m[2]):
			return m[1] + Mask + "@"
		case SecretName(m[3]) && roleSecret.empties(m[4]):
			return m[3] + Mask
		default:
			return match
		}
	})
}

// mayHoldCredentials reports whether settings that cannot be parsed have a word that could be the key of a credential.
func mayHoldCredentials(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n:=,\"'{}[]#", r) }) {
		if SecretName(word) || hasSuffix(strings.ToLower(word), "env environment headers args") {
			return true
		}
	}
	return len(text) > MaxSettings
}
