package guard

import (
	"slices"
	"strings"
	"unicode"
)

const (
	nonJoiner = 0x200C
	joiner    = 0x200D
	blackFlag = 0x1F3F4
	tagBase   = 0xE0000 // a tag character is this plus an ASCII code
	cancelTag = 0xE007F
)

var (
	// joiningScripts spell words with U+200C and U+200D.
	joiningScripts = []*unicode.RangeTable{
		unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Mongolian, unicode.Devanagari, unicode.Bengali,
		unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada,
		unicode.Malayalam, unicode.Sinhala, unicode.Tibetan, unicode.Myanmar, unicode.Khmer,
	}
	rightToLeft = []*unicode.RangeTable{unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam}
)

// Clean returns text as valid UTF-8 with LF line ends and without control or
// invisible characters. It keeps tabs, and the joiners, variation selectors,
// direction marks and flag tags that an emoji or a script needs.
func Clean(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r == unicode.ReplacementChar || invisible(r) }) {
		return text
	}
	in := []rune(strings.ReplaceAll(text, "\r\n", "\n"))
	out := make([]rune, 0, len(in))
	bidi := slices.ContainsFunc(in, func(r rune) bool { return unicode.IsLetter(r) && unicode.In(r, rightToLeft...) })
	for i := 0; i < len(in); i++ {
		switch r := in[i]; {
		case r == blackFlag:
			n := flagTags(in[i+1:])
			out = append(out, in[i:i+1+n]...)
			i += n
		case r == 0x1B:
			i += controlSequence(in[i+1:])
		case r == '\r', r == '\v', r == '\f', r == 0x85, r == 0x2028, r == 0x2029:
			out = append(out, '\n')
		case !invisible(r), needed(r, out, in[i+1:], bidi):
			out = append(out, r)
		}
	}
	return string(out)
}

func invisible(r rune) bool {
	if r < 0xA0 {
		return r != '\n' && r != '\t' && unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// needed reports whether the invisible r does a job between the text kept so
// far and the text to come. bidi is whether there is right-to-left writing.
func needed(r rune, before, after []rune, bidi bool) bool {
	prev, next := ' ', ' '
	if len(before) > 0 {
		prev = before[len(before)-1]
	}
	if len(after) > 0 {
		next = after[0]
	}
	switch {
	case r == 0x200E, r == 0x200F, r == 0x061C:
		return bidi && !invisible(prev)
	case r == joiner && (isEmoji(prev) || prev == 0xFE0F):
		return isEmoji(next)
	case invisible(prev): // a run of them carries data, not spelling
		return false
	case r == joiner, r == nonJoiner:
		return unicode.In(prev, joiningScripts...) || unicode.IsMark(prev) && unicode.In(next, joiningScripts...)
	case r == 0xFE0E, r == 0xFE0F:
		return isEmoji(prev) || next == 0x20E3 && strings.ContainsRune("0123456789#*", prev)
	case unicode.Is(unicode.Mongolian, r):
		return unicode.Is(unicode.Mongolian, prev)
	case unicode.Is(unicode.Variation_Selector, r):
		return unicode.In(prev, unicode.Han, unicode.Myanmar) || r <= 0xFE01 && isEmoji(prev)
	}
	return false
}

func isEmoji(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r, unicode.So, unicode.Sk, unicode.Sm) ||
		0x1F000 <= r && r <= 0x1FAFF || strings.ContainsRune("‼⁉ℹ〰〽", r)
}

// flagTags returns the length of the region code and its terminator with which
// s starts, or 0. Only England, Scotland and Wales have flags that fonts draw.
func flagTags(s []rune) int {
	const length = 6
	if len(s) < length || s[length-1] != cancelTag {
		return 0
	}
	var region []rune
	for _, r := range s[:length-1] {
		region = append(region, r-tagBase)
	}
	if !slices.Contains([]string{"gbeng", "gbsct", "gbwls"}, string(region)) {
		return 0
	}
	return length
}

// controlSequence returns how much of s, which follows an ESC, is the rest of a
// colour or cursor code such as "[31m".
func controlSequence(s []rune) int {
	if len(s) == 0 || s[0] != '[' {
		return 0
	}
	for i, r := range s[1:] {
		switch {
		case '@' <= r && r <= '~':
			return i + 2
		case r < '0' || r > '?':
			return 0
		}
	}
	return 0
}
