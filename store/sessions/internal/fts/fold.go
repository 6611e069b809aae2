package fts

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// fold maps a character to the one that FTS5's unicode61 tokenizer indexes for it: lower case, and
// for a Latin letter with one accent, the bare letter.
func fold(r rune) rune {
	switch {
	case 'A' <= r && r <= 'Z':
		return r + 'a' - 'A'
	case r < utf8.RuneSelf || r == 'ı':
		return r
	}
	r = unicode.ToLower(unicode.ToUpper(r))
	if r < 0x250 || (0x1E00 <= r && r < 0x1F00) {
		var buf [utf8.UTFMax]byte
		parts := norm.NFD.Properties(utf8.AppendRune(buf[:0], r)).Decomposition()
		if len(parts) == 3 && parts[0] < utf8.RuneSelf { // a letter and one two-byte mark
			return rune(parts[0])
		}
	}
	return r
}

// isAccent reports whether r is a combining accent, which the tokenizer drops from a word.
func isAccent(r rune) bool { return 0x300 <= r && r <= 0x331 }

// inWord reports whether r is part of a word, as opposed to a separator.
func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.In(r, unicode.Letter, unicode.Number, unicode.Co) || isAccent(r)
}

// isCJK reports whether r is in the ranges for which Hermes turns to substrings.
func isCJK(r rune) bool {
	return 0x3001 <= r && r <= 0x30FF || 0x3400 <= r && r <= 0x4DBF || 0x4E00 <= r && r <= 0x9FFF ||
		0xAC00 <= r && r <= 0xD7AF || 0x20000 <= r && r <= 0x2A6DF
}
