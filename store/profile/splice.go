package profile

import (
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// splicer copies YAML text, changing only the scalars and comments that it is asked to. It must be
// given every scalar in order, since a # is known to start a comment by lying between them.
type splicer struct {
	text    string
	comment func(string) string
	out     strings.Builder
	done    int  // how much of text has been dealt with
	lost    bool // a scalar was not where the parser said

	offset, line, column int // the last position looked up
}

func newSplicer(text string, comment func(string) string) *splicer {
	return &splicer{text: text, comment: comment, line: 1, column: 1}
}

// scalar copies the text up to the end of node, which is given value.
func (s *splicer) scalar(node *yaml.Node, value string) {
	if node.Value == "" || s.lost {
		return
	}
	from := s.pastProperties(s.seek(node.Line, node.Column))
	body := from
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		body = s.endOfLine(from)
	}
	to := s.end(node, body)
	if s.lost = from < s.done || to < 0; s.lost {
		return
	}
	if value == node.Value {
		s.between(body)
		s.out.WriteString(s.text[body:to])
	} else {
		s.between(from)
		s.out.WriteString(quote(value))
	}
	s.done = to
}

func (s *splicer) finish() (text string, ok bool) {
	s.between(len(s.text))
	return s.out.String(), !s.lost
}

// between copies the text before offset, in which there is no scalar.
func (s *splicer) between(offset int) {
	for line := range strings.Lines(s.text[s.done:offset]) {
		if i := strings.IndexByte(line, '#'); i >= 0 {
			line = line[:i] + s.comment(line[i:])
		}
		s.out.WriteString(line)
	}
}

// seek returns the offset of a position, which is not before the last one.
func (s *splicer) seek(line, column int) int {
	for s.offset < len(s.text) && (s.line < line || s.line == line && s.column < column) {
		r, size := utf8.DecodeRuneInString(s.text[s.offset:])
		s.offset += size
		if s.column++; r == '\n' {
			s.line, s.column = s.line+1, 1
		}
	}
	return s.offset
}

func (s *splicer) endOfLine(i int) int { return s.next(i, "\r\n") }

// next returns the offset of the first of chars from i on, or the end of the text.
func (s *splicer) next(i int, chars string) int {
	if n := strings.IndexAny(s.text[i:], chars); n >= 0 {
		return i + n
	}
	return len(s.text)
}

// pastProperties skips the anchor and tag at i, which the parser counts as part of a node.
func (s *splicer) pastProperties(i int) int {
	for i < len(s.text) {
		switch s.text[i] {
		case '&', '!':
			i = s.next(i, " \t\r\n")
		case '#':
			i = s.endOfLine(i)
		case ' ', '\t', '\r', '\n':
			i++
		default:
			return i
		}
	}
	return i
}

// end returns the offset after the scalar whose text starts at i, or -1 if it is not there.
func (s *splicer) end(node *yaml.Node, i int) int {
	switch {
	case node.Style&yaml.DoubleQuotedStyle != 0:
		return s.endOfQuoted(i, `"`, `\`)
	case node.Style&yaml.SingleQuotedStyle != 0:
		return s.endOfQuoted(i, `'`, `''`)
	}
	// The other styles have no escapes: they differ from their value only in white space.
	for word := range strings.FieldsSeq(node.Value) {
		rest, ok := strings.CutPrefix(strings.TrimLeftFunc(s.text[i:], unicode.IsSpace), word)
		if !ok {
			return -1
		}
		i = len(s.text) - len(rest)
	}
	return i
}

func (s *splicer) endOfQuoted(i int, mark, escape string) int {
	if !strings.HasPrefix(s.text[i:], mark) {
		return -1
	}
	for i++; i < len(s.text); i++ {
		if strings.HasPrefix(s.text[i:], escape) {
			i++
		} else if strings.HasPrefix(s.text[i:], mark) {
			return i + 1
		}
	}
	return -1
}

// quote spells value in the way that YAML and JSON share.
func quote(value string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}
