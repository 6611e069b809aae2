package fts

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// gap stands in a pattern for a run of separators, or in a substring for a run of white space.
const gap = -1

// pattern is a term made ready for matching. It reads text in place, since a folded copy of each
// message would cost more than the search.
type pattern struct {
	runes          []rune
	prefix, within bool
}

func compile(t Term) pattern {
	// Punctuation and emoji are not words, so they can only be matched as they stand.
	p := pattern{prefix: t.Prefix, within: t.Substring || !t.HasWord()}
	for _, word := range strings.FieldsFunc(t.Text, p.separates) {
		if word = strings.TrimLeftFunc(word, isAccent); word != "" && len(p.runes) > 0 {
			p.runes = append(p.runes, gap)
		}
		for _, r := range word {
			if !isAccent(r) {
				p.runes = append(p.runes, fold(r))
			}
		}
	}
	return p
}

func (p pattern) separates(r rune) bool {
	if p.within {
		return unicode.IsSpace(r)
	}
	return !inWord(r)
}

// matches yields the start and end of each match in s.
func (p pattern) matches(s string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := p.next(s, 0); start < len(s); {
			end, ok := p.matchAt(s, start)
			if !ok {
				_, size := utf8.DecodeRuneInString(s[start:])
				end = start + size
			} else if !yield(start, end) {
				return
			}
			start = p.next(s, end)
		}
	}
}

func (p pattern) in(s string) bool {
	for range p.matches(s) {
		return true
	}
	return false
}

// next returns the first place in s, from i on, that has the pattern's first character, or len(s).
func (p pattern) next(s string, i int) int {
	if len(p.runes) == 0 {
		return len(s)
	}
	first := p.runes[0]
	if !unicode.IsLower(first) && unicode.SimpleFold(first) == first { // it has only one spelling
		if n := strings.IndexRune(s[i:], first); n >= 0 {
			return i + n
		}
		return len(s)
	}
	for i < len(s) {
		switch b := s[i]; {
		case b < utf8.RuneSelf && rune(b|0x20) == first:
			return i
		case b < 0xC0 || 0xE3 <= b && b <= 0xE9: // those begin Chinese and Japanese, which have no case
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if fold(r) == first {
			return i
		}
		i += size
	}
	return i
}

// matchAt returns the end of the match that begins at start, if one does. A prefix takes in the rest of its word.
func (p pattern) matchAt(s string, start int) (int, bool) {
	if before, _ := utf8.DecodeLastRuneInString(s[:start]); !p.within && joins(before) && !endsWithCode(s[:start]) {
		return 0, false
	}
	end := start
	for _, want := range p.runes {
		from := end
		if want == gap {
			end = p.skipGap(s, end)
		} else if r, size := utf8.DecodeRuneInString(s[end:]); size > 0 && fold(r) == want {
			end = skip(s, end+size, isAccent)
		}
		if end == from {
			return 0, false
		}
	}
	if p.within {
		return end, true
	}
	if p.prefix {
		return skip(s, end, joins), true
	}
	after, _ := utf8.DecodeRuneInString(s[end:])
	return end, !joins(after)
}

// skip returns the end of the run of characters from i that pass the test.
func skip(s string, i int, test func(rune) bool) int {
	return len(s) - len(strings.TrimLeftFunc(s[i:], test))
}

// fold maps a character to lower case, and a Latin letter to the bare one.
func fold(r rune) rune {
	if r = indexFold(r); r < 'ø' || r >= 0x250 && r < 0x1E00 || r >= 0x1F00 {
		return r
	}
	if bare, ok := stroked[r]; ok {
		return bare
	}
	if parts := decompose(r); len(parts) > 0 && parts[0] < utf8.RuneSelf {
		return rune(parts[0])
	}
	return r
}

// stroked has the letters whose mark Unicode does not count as an accent.
var stroked = map[rune]rune{'ø': 'o', 'đ': 'd', 'ħ': 'h', 'ı': 'i', 'ł': 'l', 'ŧ': 't'}

// indexFold maps a character to the one that FTS5's unicode61 tokenizer indexes for it: lower case, and
// for a Latin letter with one accent, the bare letter.
func indexFold(r rune) rune {
	switch {
	case 'A' <= r && r <= 'Z':
		return r + 'a' - 'A'
	case r < utf8.RuneSelf || r == 'ı':
		return r
	}
	r = unicode.ToLower(unicode.ToUpper(r))
	if r < 0x250 || (0x1E00 <= r && r < 0x1F00) {
		if parts := decompose(r); len(parts) == 3 && parts[0] < utf8.RuneSelf { // a letter and one two-byte mark
			return rune(parts[0])
		}
	}
	return r
}

func decompose(r rune) []byte {
	var buf [utf8.UTFMax]byte
	return norm.NFD.Properties(utf8.AppendRune(buf[:0], r)).Decomposition()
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

func isASCIISeparator(r rune) bool { return r < utf8.RuneSelf && !inWord(r) }

// isCJK reports whether r is in the ranges for which Hermes turns to substrings.
func isCJK(r rune) bool {
	return 0x3001 <= r && r <= 0x30FF || 0x3400 <= r && r <= 0x4DBF || 0x4E00 <= r && r <= 0x9FFF ||
		0xAC00 <= r && r <= 0xD7AF || 0x20000 <= r && r <= 0x2A6DF
}

// isUnspaced reports whether r is of a script that need not put spaces around words.
func isUnspaced(r rune) bool {
	return r >= 0xE00 && (isCJK(r) || unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Katakana))
}

// joins reports whether r makes one word with a letter beside it.
func joins(r rune) bool { return inWord(r) && !isUnspaced(r) }
