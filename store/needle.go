package store

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Needle matches a text in any case, with any white space between its words, and in each of its [EncodedForms].
type Needle struct {
	*regexp.Regexp
	core string // in lower case, a part that every spelling has; looking for it is much faster than the pattern
}

// NewNeedle returns the needle for text. It is [BadArguments] if text is blank, not UTF-8, or far too long.
func NewNeedle(text string) (Needle, error) {
	if strings.TrimSpace(text) == "" || !utf8.ValidString(text) {
		return Needle{}, Errorf(BadArguments, "the text to look for is empty, or not UTF-8").Hintf("quote the secret itself")
	}
	var patterns []string
	for _, spelling := range EncodedFormsInAnyCase(text) {
		patterns = append(patterns, strings.Join(strings.Fields(regexp.QuoteMeta(spelling)), `\s+`))
	}
	pattern, err := regexp.Compile("(?i)" + strings.Join(patterns, "|"))
	if err != nil {
		return Needle{}, Errorf(BadArguments, "the text to look for is too long").Hintf("quote a part of it")
	}
	needle := Needle{Regexp: pattern}
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > unicode.MaxASCII || !unicode.In(r, unicode.L, unicode.N) }) {
		if len(run) > len(needle.core) {
			needle.core = strings.ToLower(run)
		}
	}
	return needle, nil
}

// In reports whether text holds the needle.
func (n Needle) In(text string) bool {
	return strings.Contains(strings.ToLower(text), n.core) && n.MatchString(text)
}

// InFile reports whether the bytes of a file hold the needle, as they are or once they are decoded.
func (n Needle) InFile(data []byte) bool { return n.In(string(data)) || n.In(Decode(data).Text) }

// EncodedFormsInAnyCase returns the [EncodedForms] of text as typed, in upper case and in lower case, each with
// its ASCII letters in lower case. It is for a search that can fold only those, or meets escaped letters.
func EncodedFormsInAnyCase(text string) []string {
	all := slices.Concat(EncodedForms(text), EncodedForms(strings.ToUpper(text)), EncodedForms(strings.ToLower(text)))
	for i, spelling := range all {
		all[i] = strings.Map(func(r rune) rune {
			if r > unicode.MaxASCII {
				return r
			}
			return unicode.ToLower(r)
		}, spelling)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
