package store

import "unicode"

// Tokens estimates what text costs a model: a token for every four characters, which comes within
// 7% on English skills, and one for each Chinese, Japanese or Korean character. Show it with "≈".
func Tokens(text string) int {
	quarters := 0
	for _, r := range text {
		if r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul) {
			quarters += 4
		} else {
			quarters++
		}
	}
	return (quarters + 3) / 4
}
