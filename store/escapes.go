package store

import (
	"cairn/store/sys/lazy"
)

var escapeSequence = lazy.Regexp(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b\n]*(?:\a|\x1b\\)`)

// StripEscapes removes the colour codes and other terminal sequences that tools leave in their
// output, for text that is to be stored again as a title, a skill or a document.
func StripEscapes(text string) string { return escapeSequence().ReplaceAllString(text, "") }
