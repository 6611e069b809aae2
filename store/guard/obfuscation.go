package guard

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// variant is one decoding of a text that a model might act on.
type variant struct{ text, disguise string }

func variants(text string) []variant {
	cleaned := Clean(text)
	all := []variant{{cleaned, ""}}
	if cleaned != text {
		all = append(all, variant{Clean(strings.Map(revealInvisible, text)), "invisible characters"})
	}
	for word := range strings.FieldsFuncSeq(cleaned, notBase64) {
		if decoded, ok := decode(word); ok {
			all = append(all, variant{decoded, "an encoded string"})
		}
	}
	if strings.Count(cleaned, "%") > 1 {
		if decoded, err := url.QueryUnescape(cleaned); err == nil {
			all = append(all, variant{Clean(decoded), "an encoded string"})
		}
	}
	return all
}

// revealInvisible turns a tag character into the letter it stands for, and any other
// invisible character into the gap between words that it may have been.
func revealInvisible(r rune) rune {
	switch {
	case tagBase+' ' <= r && r < cancelTag:
		return r - tagBase
	case invisible(r) && r != 0x1B:
		return ' '
	}
	return r
}

func notBase64(r rune) bool {
	return r > unicode.MaxASCII || !isWordByte(byte(r)) && r != '+' && r != '/'
}

// decode returns the sentence that word spells in hexadecimal or base64.
func decode(word string) (string, bool) {
	if len(word) < 20 {
		return "", false
	}
	for _, from := range []func(string) ([]byte, error){hex.DecodeString, base64.RawStdEncoding.DecodeString, base64.RawURLEncoding.DecodeString} {
		if b, err := from(word); err == nil && utf8.Valid(b) {
			return Clean(string(b)), true
		}
	}
	return "", false
}

// Each of lookalikes passes for the Latin letter at the same place in latin.
const (
	lookalikes = "аеорсухіјѕԁһӏкмтАВЕКМНОРСТХІЈЅУαεικνορτυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡɑᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ"
	latin      = "aeopcyxijsdhlkmtABEKMHOPCTXIJSYaeikvoptuxABEZHIKMNOPTYXigaabcdefghijklmnoprstuvwyz"
)

// fold undoes what changes a word's code points but not how it reads:
// compatibility forms, accents, and foreign letters inside a Latin word.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return text
	}
	var b strings.Builder
	for rest := norm.NFKD.String(text); rest != ""; {
		word := rest
		if i := strings.IndexAny(rest, " \n"); i >= 0 {
			word = rest[:i+1]
		}
		rest = rest[len(word):]
		isLatin := strings.ContainsFunc(word, func(r rune) bool { return unicode.Is(unicode.Latin, r) })
		for _, r := range word {
			switch {
			case r <= unicode.MaxASCII:
			case r == '’', r == '‘':
				r = '\''
			case invisible(r), isLatin && unicode.IsMark(r):
				continue
			case isLatin:
				if i := strings.IndexRune(lookalikes, r); i >= 0 {
					r = rune(latin[utf8.RuneCountInString(lookalikes[:i])])
				}
			}
			b.WriteRune(r)
		}
	}
	return norm.NFC.String(b.String())
}

var leet = strings.NewReplacer("0", "o", "1", "i", "3", "e", "4", "a", "5", "s", "7", "t")

// undoLeetspeak reads digits as the letters they resemble where that gives a known
// word, and joins letters that were spaced out.
func (g *grammar) undoLeetspeak(tokens []token) []token {
	const shortestRun = 4
	out := make([]token, 0, len(tokens))
	for len(tokens) > 0 {
		n := 0
		for n < len(tokens) && len(tokens[n].word) == 1 && isLetter(tokens[n].word[0]) {
			n++
		}
		if n >= shortestRun {
			out, tokens = append(out, g.joinLetters(tokens[:n])...), tokens[n:]
			continue
		}
		t := tokens[0]
		if len(t.word) > 2 && strings.ContainsAny(t.word, "013457") && strings.ContainsFunc(t.word, unicode.IsLetter) {
			if word := leet.Replace(t.word); g.known[word] {
				t.word = word
			}
		}
		out, tokens = append(out, t), tokens[1:]
	}
	return out
}

// joinLetters makes words of single letters, taking the longest known word each time.
func (g *grammar) joinLetters(letters []token) []token {
	const longestWord = 16
	var words []token
	for len(letters) > 0 {
		best, length, word := letters[0], 1, ""
		for i, t := range letters[:min(longestWord, len(letters))] {
			if word += t.word; g.known[word] {
				best.word, best.to, length = word, t.to, i+1
			}
		}
		words, letters = append(words, best), letters[length:]
	}
	return words
}
