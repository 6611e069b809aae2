package guard

import (
	"slices"
	"strings"

	"cairn/store/sys/lazy"
)

// minFragment is the length of the shortest part of a secret that is masked.
const minFragment = 6

var (
	cutMark = lazy.Regexp(`\.\.\.|…`)

	// lastWord matches the word with which a text ends, less the end of an escape or a colour code before it.
	lastWord = lazy.Regexp(`(?:\\[nrt]|\[[\d;]*m|%[[:xdigit:]]{2}|^|[^\w\\%\[-]|[\\%\[])([\w-]+)$`)
)

// MaskExcerpt is [Secrets.Mask] for text that was cut before it could be masked. It also hides what is left of a
// secret beside the dots that mark a cut.
func (s *Secrets) MaskExcerpt(text string) string {
	text = s.Mask(text)
	var found []hit
	for _, dots := range cutMark().FindAllStringIndex(text, -1) {
		if n := s.secretPrefixAtEnd(text[max(0, dots[0]-maxValue):dots[0]]); n > 0 {
			found = append(found, hit{secret: secret{span: span{dots[0] - n, dots[0]}}})
		}
		if n := s.secretSuffixAtStart(text[dots[1]:]); n > 0 {
			found = append(found, hit{secret: secret{span: span{dots[1], dots[1] + n}}})
		}
	}
	return replace(text, merge(found)).text
}

// secretPrefixAtEnd returns how many bytes at the end of text are the start of a secret.
func (s *Secrets) secretPrefixAtEnd(text string) int {
	for _, value := range s.values {
		start := ahead(value, 0, minFragment)
		for at := index(text, start, 0); at >= 0; at = index(text, start, at+1) {
			// The cut may have fallen inside an escape, so the value is compared up to the first.
			if plain, _, _ := strings.Cut(text[at:], `\`); strings.HasPrefix(value, plain) {
				return len(text) - at
			}
		}
	}
	m := lastWord().FindStringSubmatch(text)
	if m != nil && slices.ContainsFunc(keyPrefixes, func(prefix string) bool {
		body, ok := strings.CutPrefix(m[1], prefix)
		return ok && len(body) >= minFragment && (!madeOfWords(body) || generated(body) || strings.ContainsAny(body, "0123456789"))
	}) {
		return len(m[1])
	}
	return 0
}

// secretSuffixAtStart returns how many bytes at the start of text are the end of a configured value.
func (s *Secrets) secretSuffixAtStart(text string) int {
	for _, value := range s.values {
		for n := min(len(value)-1, len(text)); n >= minFragment; n-- {
			if strings.HasSuffix(value, text[:n]) {
				return n
			}
		}
	}
	return 0
}
