package guard

import (
	"slices"
	"strings"

	"cairn/store/sys/lazy"
)

var cutWord = lazy.Regexp(`([\w-]+)(\.\.\.|…)`)

// MaskExcerpt is [Secrets.Mask] for text that was cut before it could be masked. It also hides what is left of a
// secret beside the dots that mark a cut.
func (s *Secrets) MaskExcerpt(text string) string {
	const telling = 6 // the shortest part of a secret that is worth hiding
	text = s.Mask(text)
	for _, dots := range []string{"...", "…"} {
		if !strings.Contains(text, dots) {
			continue
		}
		for _, value := range s.values {
			for n := len(value) - 1; n >= telling; n-- {
				text = strings.ReplaceAll(text, value[:n]+dots, Mask+dots)
				text = strings.ReplaceAll(text, dots+value[len(value)-n:], dots+Mask)
			}
		}
	}
	return cutWord().ReplaceAllStringFunc(text, func(cut string) string {
		word := strings.TrimRight(cut, ".…")
		begins := func(prefix string) bool { return strings.HasPrefix(word, prefix) && len(word) >= len(prefix)+telling }
		if slices.ContainsFunc(keyPrefixes, begins) {
			return Mask + cut[len(word):]
		}
		return cut
	})
}
