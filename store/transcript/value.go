package transcript

import (
	"bytes"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"
)

// Value is JSON that has not been decoded, checked or copied. Most of a transcript is never wanted, and a Value steps over it
// at the speed of a search for a quote. Asking for the wrong type gives the zero value, so a field that
// changes its type loses only itself. It may be the head of a longer line: what is cut off is absent.
type Value []byte

// Fields yields the name and value of each field of an object, in order. A name is as it is written, without its quotes.
func (v Value) Fields() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		if len(v) == 0 || v[0] != '{' {
			return
		}
		for rest := v[1:]; ; {
			var name, value Value
			name, rest = rest.cut()
			value, rest = rest.cut()
			if !name.IsString() || value == nil || !yield(name[1:len(name)-1], value) {
				return
			}
		}
	}
}

// Items yields the items of a list.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if len(v) == 0 || v[0] != '[' {
			return
		}
		for item, rest := v[1:].cut(); item != nil && yield(item); {
			item, rest = rest.cut()
		}
	}
}

// Get returns the value at a path of field names, or nil.
func (v Value) Get(path ...string) Value {
	if len(path) == 0 {
		return v
	}
	for name, value := range v.Fields() {
		if string(name) == path[0] {
			return value.Get(path[1:]...)
		}
	}
	return nil
}

// Whole reports whether v is one value whose quotes and brackets all close, as those of a torn line do not.
func (v Value) Whole() bool { return len(v) > 0 && v.end() == len(v) }

// EndsWith is [Value.Whole] for an object whose fields have all been read, of which last is the last. It reads nothing again.
func (v Value) EndsWith(last Value) bool {
	end := cap(v) - cap(last) + len(last) // last is a slice of v
	return string(bytes.TrimSpace(v[end:])) == "}"
}

// IsString reports whether v is a string.
func (v Value) IsString() bool { return len(v) >= 2 && v[0] == '"' }

// Is reports whether v is the string s, which must need no escapes.
func (v Value) Is(s string) bool { return v.IsString() && string(v[1:len(v)-1]) == s }

// Text decodes a string, to valid UTF-8.
func (v Value) Text() (text string) {
	if !v.IsString() {
		return ""
	}
	if text, ok := unescape(v[1 : len(v)-1]); ok {
		return text
	}
	_ = json.Unmarshal(v, &text) // one that is not valid reads as empty
	return text
}

// unescape decodes a string that is valid UTF-8 and has only the escapes of one letter, as nearly all do. It copies
// whole runs, where a JSON decoder goes by character, and so halves the time that a transcript takes.
func unescape(s []byte) (text string, ok bool) {
	var out strings.Builder
	out.Grow(len(s))
	for {
		i := bytes.IndexByte(s, '\\')
		if i < 0 || i == len(s)-1 {
			out.Write(s)
			return out.String(), utf8.ValidString(out.String())
		}
		letter := strings.IndexByte(`n"\tr/`, s[i+1])
		if letter < 0 {
			return "", false
		}
		out.Write(s[:i])
		out.WriteByte("\n\"\\\t\r/"[letter])
		s = s[i+2:]
	}
}

// Int decodes a whole number.
func (v Value) Int() int {
	n, _ := strconv.Atoi(string(v))
	return n
}

// Bool reports whether v is true.
func (v Value) Bool() bool { return string(v) == "true" }

// cut returns the next name or value in an object or list, and what follows it. There is none at the end, or if it is cut off.
func (v Value) cut() (next, rest Value) {
	for len(v) > 0 && (v[0] == ',' || v[0] == ':' || v[0] <= ' ') {
		v = v[1:]
	}
	if end := v.end(); end > 0 {
		return v[:end], v[end:]
	}
	return nil, nil
}

// end returns the length of the value with which v starts, or 0.
func (v Value) end() int {
	if len(v) > 0 && v[0] != '"' && v[0] != '{' && v[0] != '[' {
		return max(0, bytes.IndexAny(v, ",]} \t\r\n"))
	}
	for i, depth := 0, 0; i < len(v); i++ {
		switch v[i] {
		case '"':
			if i = v.closingQuote(i); i < 0 {
				return 0
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	return 0
}

// closingQuote returns the index of the quote that ends the string which opens at i, or -1.
func (v Value) closingQuote(i int) int {
	for {
		n := bytes.IndexByte(v[i+1:], '"')
		if n < 0 {
			return -1
		}
		i += 1 + n
		slashes := 0
		for v[i-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i
		}
	}
}
