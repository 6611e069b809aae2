package guard

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/store/sys/lazy"
)

// maxValue is how much of a value is read to judge it.
const maxValue = 256

// A value is a word or quotation that may be a secret.
type value struct {
	span
	link   string // what ties it to its label: "=", ":", "is", or "" for mere nearness
	quoted bool
	code   bool // the quotes are backticks
	next   bool // no other word lies between it and its label
	cut    bool // it goes on beyond what was read
}

// whole extends a value that was too long to be read to its end.
func (v value) whole(text string) span {
	if !v.cut {
		return v.span
	}
	return span{v.from, skip(text, v.to, inValue)}
}

func inValue(c byte) bool { return c > ' ' && c != '"' && c != '\'' && c != '`' && c != '\\' }

// valuesAfter returns the word after a label, and those that the same sentence
// ties to it, as in "password for the router is …".
func valuesAfter(text string, i int) []value {
	const maxWords = 8
	limit := i + maxValue
	text = ahead(text, 0, limit)
	var values []value
	link := ""
	if strings.HasPrefix(text[i:], "'s ") {
		i += len("'s")
	}
	for i < len(text) && strings.IndexByte("\"'`*\\", text[i]) >= 0 && escaped(text, i) == 0 {
		i++
	}
	for n := 0; n < maxWords && i < len(text); {
		switch c := text[i]; {
		case c == '\\' && escaped(text, i) == 't':
			i = skip(text, i, isBackslash) + 1
		case escaped(text, i) != 0, !inValue(c) && c > ' ' && escaped(text, i+1) == 'n': // the line ends, perhaps after a closing quote
			return values
		case c == '=', c == ':':
			link = text[i : i+1]
			i++
		case c == ' ', c == '\t', c == '\\', c == '>' && link != "", c == '*' && link != "" && strings.HasPrefix(text[i:], "** "):
			i = skip(text, i+1, func(d byte) bool { return d == c })
		case c < ' ', c == ',', c == '.', c == ';':
			return values
		case c >= utf8.RuneSelf && startsUnspaced(text[i:]):
			r, size := utf8.DecodeRuneInString(text[i:])
			switch i += size; {
			case r == '：', r == '＝':
				link = ":"
			case strings.ContainsRune(unspacedCopulas, r):
				link = "is"
			case strings.ContainsRune("「『\u3000", r):
			case link == ":", link == "=", unicode.IsPunct(r):
				return values
			default:
				link, n = "", n+1
			}
		default:
			v, end := valueAt(text, i)
			v.next, v.cut = n == 0, end == len(text) && !v.quoted && len(text) == limit
			word := text[v.from:v.to]
			if n == 0 && link == "" && strings.Contains(word, "</") { // the text of a tag
				return values
			}
			if inList(word, copulas) {
				link, i = "is", end
				continue
			}
			if link == ":" && !v.quoted && inList(strings.ToLower(word), "bearer basic token digest bot") { // a header's scheme
				i = end
				continue
			}
			if v.link = link; n == 0 || link != "" {
				values = append(values, v)
			}
			if link == "=" || link == ":" || strings.IndexByte(".;,", text[end-1]) >= 0 {
				return values
			}
			if link, i, n = "", end, n+1; text[end-1] == ':' {
				link = ":"
			}
		}
	}
	return values
}

// markedUp matches what follows a label that is a tag, a table's cell, an argument, the name in a name and
// value pair, or a key with its value indented below. One of its groups is the value.
var markedUp = lazy.Regexp(`^(?:>([^\s<]+)</|[*\x60]* *\| *\x60?([^\s|\x60]+)\x60? *\||["'], *(?:"value": *)?["']([^\s"']+)["']\s*[)}]|` +
	`\r?\n +value: *["']?([^\s"']+)|:\r?\n[ \t]+([^\s:]+)(?:\r?\n|$))`)

// valueInMarkup returns the value, if any, that the structure of a document ties to the label that ends at i.
func valueInMarkup(text string, i int) []value {
	if !strings.ContainsAny(ahead(text, i, 24), ">|,\n") {
		return nil
	}
	m := markedUp().FindStringSubmatchIndex(ahead(text, i, maxValue))
	for group := 2; group < len(m); group += 2 {
		if m[group] >= 0 {
			return []value{{span: span{i + m[group], i + m[group+1]}, link: ":", next: true}}
		}
	}
	return nil
}

// escaped returns n, r or t if JSON's escape for such a space is at i, once or more over, and otherwise 0.
func escaped(text string, i int) byte {
	if end := skip(text, i, isBackslash); end > i && end < len(text) && strings.IndexByte("nrt", text[end]) >= 0 {
		return text[end]
	}
	return 0
}

func startsUnspaced(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return isUnspaced(r)
}

func isBackslash(c byte) bool { return c == '\\' }

// valueAt reads the word or quotation at i, and returns where the next may start.
func valueAt(text string, i int) (v value, end int) {
	if !inValue(text[i]) {
		if n := strings.IndexAny(text[i+1:], text[i:i+1]+"\n"); n >= 0 && text[i+1+n] == text[i] {
			inside := span{i + 1, i + 1 + len(strings.TrimSuffix(text[i+1:i+1+n], `\`))}
			return value{span: inside, quoted: true, code: text[i] == '`'}, i + n + 2
		}
		i++
	}
	end = skip(text, i, inValue)
	if at := strings.IndexFunc(text[i:end], isUnspaced); at > 0 {
		end = i + at
	}
	word := text[i:end]
	// In a query or connection string the next field follows at once.
	if cut := strings.IndexAny(word, "&;"); cut > 0 && strings.Contains(word[cut:], "=") {
		word = word[:cut]
	}
	return value{span: span{i, i + len(strings.TrimRight(word, ".,;:)}"))}}, end
}
