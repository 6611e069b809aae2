package yamldoc

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"cairn/store/sys/plainjson"
)

// ReplaceScalars returns text with each scalar set to value(node) and each comment to comment(text). No other byte changes.
// It must be given every scalar of the document in order, since a # only starts a comment between two of them.
// ok is false if a scalar is not where the parser placed it.
func ReplaceScalars(text string, scalars []*yaml.Node, value func(*yaml.Node) string, comment func(string) string) (_ string, ok bool) {
	s := &scalarSplicer{text: text, comment: comment, line: 1, column: 1}
	for _, node := range scalars {
		s.scalar(node, value(node))
	}
	s.copyGap(len(text))
	return s.out.String(), !s.failed
}

// scalarSplicer is the state of [ReplaceScalars].
type scalarSplicer struct {
	text    string
	comment func(string) string
	out     strings.Builder
	done    int  // how much of text has been copied
	failed  bool // a scalar was not where the parser said

	offset, line, column int // the last position looked up
}

// scalar copies the text up to the end of node, which is given value.
func (s *scalarSplicer) scalar(node *yaml.Node, value string) {
	if node.Value == "" || s.failed {
		return
	}
	from := s.skipProperties(s.seek(node.Line, node.Column))
	body := from
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		body = s.endOfLine(from)
	}
	to := s.end(node, body)
	if s.failed = from < s.done || to < 0; s.failed {
		return
	}
	if value == node.Value {
		s.copyGap(body)
		s.out.WriteString(s.text[body:to])
	} else {
		s.copyGap(from)
		s.out.WriteString(plainjson.Quote(value))
	}
	s.done = to
}

// copyGap copies the text before offset, in which there is no scalar.
func (s *scalarSplicer) copyGap(offset int) {
	for line := range strings.Lines(s.text[s.done:offset]) {
		if i := strings.IndexByte(line, '#'); i >= 0 {
			line = line[:i] + s.comment(line[i:])
		}
		s.out.WriteString(line)
	}
}

// seek returns the offset of a position, which is not before the last one.
func (s *scalarSplicer) seek(line, column int) int {
	for s.offset < len(s.text) && (s.line < line || s.line == line && s.column < column) {
		r, size := utf8.DecodeRuneInString(s.text[s.offset:])
		s.offset += size
		if s.column++; r == '\n' {
			s.line, s.column = s.line+1, 1
		}
	}
	return s.offset
}

func (s *scalarSplicer) endOfLine(i int) int { return s.next(i, "\r\n") }

// next returns the offset of the first of chars from i on, or the end of the text.
func (s *scalarSplicer) next(i int, chars string) int {
	if n := strings.IndexAny(s.text[i:], chars); n >= 0 {
		return i + n
	}
	return len(s.text)
}

// skipProperties skips the anchor and tag at i, which the parser counts as part of a node.
func (s *scalarSplicer) skipProperties(i int) int {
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
func (s *scalarSplicer) end(node *yaml.Node, i int) int {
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

func (s *scalarSplicer) endOfQuoted(i int, mark, escape string) int {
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
