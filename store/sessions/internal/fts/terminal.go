package fts

import "strings"

// A terminal code, such as a colour, is ESC, "[", parameters and a letter. The index joins the last parameter and that
// letter to the word that follows: ESC[1;32mPASSED becomes "1 32mpassed".

const (
	codeStart      = "\x1b["
	codeParameters = "0123456789;:?"
	// codeLetters end the codes that come before text: colour, erasing, placing and hiding the cursor. None is a hex
	// digit, which would make every hash look like a code.
	codeLetters = "mkjghl"
)

// commonCodes are the ends of codes that are looked up when the vocabulary is too large to read.
var commonCodes = strings.Fields("0m 00m 1m 01m 2m 22m 31m 32m 33m 34m 35m 36m 37m 39m 90m 91m 92m 93m 2k")

// numberedCodeLen returns the length of the number and letter of a code that token begins with, or 0.
func numberedCodeLen[T string | []byte](token T) int {
	const mostDigits = 4
	n := 0
	for n < min(len(token), mostDigits) && '0' <= token[n] && token[n] <= '9' {
		n++
	}
	if n == 0 || n+1 >= len(token) || strings.IndexByte(codeLetters, token[n]) < 0 {
		return 0
	}
	return n + 1
}

// afterBareCodes returns the spellings of a folded word after ESC[m and ESC[K, which have no number. One letter before a
// short word often makes a common one, as in "know", so a short word is looked for only where JSON spells out the ESC.
func afterBareCodes(word string, prefix bool) []string {
	if len(word) < 4 {
		return []string{quote("u001b m" + word), quote("u001b k" + word)}
	}
	return []string{Term{Text: "m" + word, Prefix: prefix}.Words(), Term{Text: "k" + word, Prefix: prefix}.Words()}
}

// endsWithCode reports whether the last character of s, which is part of a word, ends a terminal code.
func endsWithCode(s string) bool {
	rest := s[:len(s)-1]
	if s[len(rest)] < 'A' || rest == "" || rest[len(rest)-1] > '[' { // most words stop here, which matters to every search
		return false
	}
	return strings.HasSuffix(strings.TrimRight(rest, codeParameters), codeStart)
}

// skipGap returns the end of the run of separators and terminal codes from i.
func (p pattern) skipGap(s string, i int) int {
	for {
		i = skip(s, i, func(r rune) bool { return r != '\x1b' && p.separates(r) })
		if rest, ok := strings.CutPrefix(s[i:], codeStart); ok {
			i = min(len(s), len(s)-len(strings.TrimLeft(rest, codeParameters))+1)
		} else if !p.within && strings.HasPrefix(s[i:], "\x1b") {
			i++
		} else {
			return i
		}
	}
}
