// Package jsondoc reads JSON and JSON5 settings, and changes one value in them while keeping every other byte:
// comments, order, indentation, line ends and a byte-order mark. Its errors name a line and never quote the text, which may hold keys.
package jsondoc

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"cairn/store/sys/lazy"
)

const maxDepth = 200

// SyntaxError says where and why a text does not parse.
type SyntaxError struct {
	Line  int
	Cause string
}

func (e SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

func errorAt(text string, offset int, cause string) error {
	return SyntaxError{1 + strings.Count(text[:offset], "\n"), cause}
}

// Parse reads a JSON5 object. Values are those of [json.Unmarshal], except that a number is the [json.Number] that was typed.
// A text with no value is an empty object, and the last of repeated keys wins.
func Parse(text string) (map[string]any, error) {
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	return root.value.(map[string]any), nil
}

// CheckStrict returns a [SyntaxError] unless text is blank or an object in plain JSON, with or without a byte-order mark.
func CheckStrict(text string) error {
	text = strings.TrimPrefix(text, "\ufeff")
	if _, err := parse(text); err != nil || strings.TrimSpace(text) == "" {
		return err
	}
	syntax, failed := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage)))
	if !failed {
		return nil
	}
	at, cause := max(int(syntax.Offset)-1, 0), "plain JSON allows no such key, string or number"
	switch text[at] {
	case '/':
		cause = "plain JSON allows no comments"
	case '}', ']':
		cause = "plain JSON allows no comma before a closing bracket"
	}
	return errorAt(text, at, cause)
}

// node is a value, which stands in text[start:end]. A text with no value has a root with end 0.
type node struct {
	start, end int
	value      any
	members    []member // of an object
}

type member struct {
	key   string
	start int
	node  node
	comma int // the offset of the comma after it, or -1
}

var (
	spaceToken  = lazy.Regexp(`\A(?:[\s\v\pZ\x{feff}]+|//[^\r\n]*|/\*(?s:.*?)\*/)*`)
	stringToken = lazy.Regexp(`\A(?:"(?:[^"\\\r\n]|\\\r\n|\\(?s:.))*"|'(?:[^'\\\r\n]|\\\r\n|\\(?s:.))*')`)
	numberToken = lazy.Regexp(`\A[+-]?(?:Infinity|NaN|0[xX][[:xdigit:]]+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)`)
	nameToken   = lazy.Regexp(`\A[\pL$_][\pL\pM\pN$_]*`)
	escapes     = lazy.Regexp(`(?:\\u[[:xdigit:]]{4})+|\\x[[:xdigit:]]{2}|\\\r\n|\\(?s:.)`)
)

type parser struct {
	text string
	at   int
}

func parse(text string) (node, error) {
	p := &parser{text: text}
	if p.skipSpace(); p.at == len(text) {
		return node{value: map[string]any{}}, nil
	}
	if text[p.at] != '{' {
		return node{}, p.fail("the settings must begin with {")
	}
	root, err := p.value(0)
	if p.skipSpace(); err == nil && p.at < len(text) {
		err = p.fail("there is more text after the last }")
	}
	return root, err
}

func (p *parser) fail(cause string) error {
	if p.at == len(p.text) {
		return errorAt(p.text, len(strings.TrimRightFunc(p.text, unicode.IsSpace)), "the text ends before its brackets are closed")
	}
	return errorAt(p.text, p.at, cause)
}

func (p *parser) skipSpace() { p.at += len(spaceToken().FindString(p.text[p.at:])) }

// accept passes over white space, and then over token if it comes next.
func (p *parser) accept(token string) bool {
	p.skipSpace()
	found := strings.HasPrefix(p.text[p.at:], token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) value(depth int) (n node, err error) {
	p.skipSpace()
	n.start = p.at
	quoted, number := stringToken().FindString(p.text[p.at:]), numberToken().FindString(p.text[p.at:])
	switch {
	case depth > maxDepth:
		err = p.fail("the values are nested too deep")
	case quoted != "":
		n.value, p.at = unquote(quoted), p.at+len(quoted)
	case number != "":
		n.value, p.at = json.Number(number), p.at+len(number)
	case p.accept("{"):
		n.value, n.members, err = p.object(depth)
	case p.accept("["):
		n.value, err = p.array(depth)
	case p.accept("true"):
		n.value = true
	case p.accept("false"):
		n.value = false
	case !p.accept("null"):
		err = p.fail("a value is missing, or lacks a quote")
	}
	n.end = p.at
	return n, err
}

func (p *parser) object(depth int) (values map[string]any, members []member, err error) {
	values = map[string]any{}
	for more := true; !p.accept("}"); {
		if !more {
			return nil, nil, p.fail("a comma or a } is missing")
		}
		m := member{start: p.at, comma: -1}
		if quoted := stringToken().FindString(p.text[p.at:]); quoted != "" {
			m.key, p.at = unquote(quoted), p.at+len(quoted)
		} else if m.key = nameToken().FindString(p.text[p.at:]); m.key != "" {
			p.at += len(m.key)
		} else {
			return nil, nil, p.fail("a key is missing, or lacks a quote")
		}
		if !p.accept(":") {
			return nil, nil, p.fail("a colon is missing after a key")
		}
		if m.node, err = p.value(depth + 1); err != nil {
			return nil, nil, err
		}
		if more = p.accept(","); more {
			m.comma = p.at - 1
		}
		values[m.key], members = m.node.value, append(members, m)
	}
	return values, members, nil
}

func (p *parser) array(depth int) ([]any, error) {
	items := []any{}
	for more := true; !p.accept("]"); more = p.accept(",") {
		if !more {
			return nil, p.fail("a comma or a ] is missing")
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		items = append(items, item.value)
	}
	return items, nil
}

// unquote decodes a string token.
func unquote(token string) string {
	return escapes().ReplaceAllStringFunc(token[1:len(token)-1], func(escape string) (decoded string) {
		if json.Unmarshal([]byte(`"`+escape+`"`), &decoded) == nil {
			return decoded
		}
		if r, _, _, err := strconv.UnquoteChar(escape, '\''); err == nil {
			return string(r)
		}
		if escape == `\0` {
			return "\x00"
		}
		return strings.Trim(escape[1:], "\r\n\u2028\u2029") // an escaped line break continues the line
	})
}
