// Package jstext measures and cuts text as JavaScript does, in UTF-16 code units. It never splits a character.
package jstext

import (
	"unicode"
	"unicode/utf16"
)

// Len returns the number of units in text.
func Len(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// Head returns the characters in the first n units of text.
func Head(text string, n int) string {
	for i, r := range text {
		if n -= utf16.RuneLen(r); n < 0 {
			return text[:i]
		}
	}
	return text
}

// Tail returns the characters in the last n units of text.
func Tail(text string, n int) string {
	skip := Len(text) - n
	for i, r := range text {
		if skip <= 0 {
			return text[i:]
		}
		skip -= utf16.RuneLen(r)
	}
	return ""
}

// IsSpace reports whether JavaScript trims r.
func IsSpace(r rune) bool { return r == '\ufeff' || r != '\u0085' && unicode.IsSpace(r) }
