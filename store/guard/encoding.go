package guard

import (
	"html"
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxDepth bounds how many encodings, one inside the other, are undone.
const maxDepth = 8

// An encoding is a way of writing text that can hide a secret from a plain search.
type encoding struct {
	starts string // the bytes with which its sequences begin

	// read decodes the sequence at the start of s and returns its length, or 0 if there is none.
	read func(s string) (decoded string, n int)
}

var (
	backslashes = encoding{`\`, readBackslash}
	encodings   = []encoding{backslashes, {"\x1b[\xe2\xc2\xef", readInvisible}, {"%", readPercent}, {"&", readEntity}}
)

// A view is a text that was made from another by edits.
type view struct {
	text  string
	edits []edit // in order
}

// An edit says which bytes of the source became which bytes of a view.
type edit struct{ source, result span }

// back moves hits from their places in v to those in its source. It never splits an edit.
func (v view) back(hits []hit) []hit {
	for i, h := range hits {
		if n := sort.Search(len(v.edits), func(n int) bool { return v.edits[n].result.from > h.from }); n > 0 {
			if e := v.edits[n-1]; h.from < e.result.to {
				hits[i].from = e.source.from
			} else {
				hits[i].from = e.source.to + h.from - e.result.to
			}
		}
		if n := sort.Search(len(v.edits), func(n int) bool { return v.edits[n].result.from >= h.to }); n > 0 {
			e := v.edits[n-1]
			hits[i].to = e.source.to + max(0, h.to-e.result.to)
		}
	}
	return hits
}

// next finds the first sequence at or after from. Its length n is 0 if there is none.
func (e encoding) next(text string, from int) (at int, decoded string, n int) {
	var starts [256]bool
	for i := range len(e.starts) {
		starts[e.starts[i]] = true
	}
	for at = from; at < len(text); at++ {
		if starts[text[at]] {
			if decoded, n = e.read(text[at:]); n > 0 {
				break
			}
		}
	}
	return at, decoded, n
}

func (e encoding) occursIn(text string) bool {
	for i := range len(e.starts) {
		for at := index(text, e.starts[i:i+1], 0); at >= 0; at = index(text, e.starts[i:i+1], at+1) {
			if _, n := e.read(text[at:]); n > 0 {
				return true
			}
		}
	}
	return false
}

// decode undoes e once. The edits take memory, so they are listed only when asked for.
func (e encoding) decode(text string, withEdits bool) view {
	var out strings.Builder
	var edits []edit
	for done := 0; ; {
		at, decoded, n := e.next(text, done)
		if n == 0 && done == 0 {
			return view{text: text}
		}
		if done == 0 {
			out.Grow(len(text))
		}
		out.WriteString(text[done:at])
		if n == 0 {
			return view{out.String(), edits}
		}
		if withEdits {
			edits = append(edits, edit{span{at, at + n}, span{out.Len(), out.Len() + len(decoded)}})
		}
		out.WriteString(decoded)
		done = at + n
	}
}

// readBackslash reads an escape of JSON, or one that Python, shells and Markdown use.
func readBackslash(s string) (string, int) {
	const escapes, meanings = `nrtbf"'\/$!&_#@`, "\n\r\t\b\f\"'\\/$!&_#@"
	if len(s) < 2 {
		return "", 0
	}
	if i := strings.IndexByte(escapes, s[1]); i >= 0 {
		return meanings[i : i+1], 2
	}
	if r, ok := hexAfter(s, `\u`, 4); ok {
		if low, ok := hexAfter(s[6:], `\u`, 4); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
			return string(utf16.DecodeRune(r, low)), 12
		}
		return string(r), 6
	}
	if r, ok := hexAfter(s, `\x`, 2); ok {
		return string([]byte{byte(r)}), 4
	}
	return "", 0
}

func readPercent(s string) (string, int) {
	if r, ok := hexAfter(s, "%", 2); ok {
		return string([]byte{byte(r)}), 3
	}
	return "", 0
}

// readEntity reads a character reference of HTML or XML.
func readEntity(s string) (string, int) {
	end := skip(ahead(s, 0, 12), 1, func(c byte) bool { return isLetter(c) || isDigit(c) || c == '#' })
	if !strings.HasPrefix(s[end:], ";") {
		return "", 0
	}
	if decoded := html.UnescapeString(s[:end+1]); utf8.RuneCountInString(decoded) == 1 {
		return decoded, end + 1
	}
	return "", 0
}

// readInvisible reads what takes no room on a screen: a terminal code or an invisible character.
func readInvisible(s string) (string, int) {
	if r, n := utf8.DecodeRuneInString(s); n > 1 && invisible(r) {
		return "", n
	}
	return "", terminalCode(s)
}

// terminalCode returns the length of the colour or cursor code with which s starts, or 0. A colour
// code also counts without its ESC, which programs often drop or spell out.
func terminalCode(s string) int {
	parameter := func(c byte) bool { return '0' <= c && c <= '?' }
	switch s = ahead(s, 0, 64); {
	case strings.HasPrefix(s, "\x1b["):
		if end := skip(s, 2, parameter); end < len(s) && '@' <= s[end] && s[end] <= '~' {
			return end + 1
		}
	case strings.HasPrefix(s, "\x1b(B"):
		return 3
	case strings.HasPrefix(s, "["):
		if end := skip(s, 1, parameter); end > 1 && strings.HasPrefix(s[end:], "m") {
			return end + 1
		}
	}
	return 0
}

func hexAfter(s, prefix string, digits int) (rune, bool) {
	if len(s) < len(prefix)+digits || !strings.HasPrefix(s, prefix) {
		return 0, false
	}
	n, err := strconv.ParseUint(s[len(prefix):len(prefix)+digits], 16, 16)
	return rune(n), err == nil
}
