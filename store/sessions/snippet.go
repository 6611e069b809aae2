package sessions

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf16"

	"cairn/store/guard"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/fts"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

// text returns the content of a row as a reader sees it: without pictures, and for a tool's JSON without escapes.
func (r *searchRow) text() string {
	content := decodeContent(r.content.String)
	if r.Role == Tool && isJSON(content) {
		return unescape(content)
	}
	return content
}

// innerText returns the text with any JSON inside it decoded too, such as an MCP server's answer in a tool's result, or
// a pasted reply. It is empty if there is none. It does not replace the text, in which a backslash may be part of a path.
func (r *searchRow) innerText() string {
	key := `":`
	if r.Role == Tool {
		key = `\":`
	}
	if !strings.Contains(r.content.String, key) {
		return ""
	}
	return unescape(r.text())
}

// isJSON reports whether a tool's result is JSON, or has some inside a wrapper.
func isJSON(result string) bool {
	result = strings.TrimSpace(result)
	return strings.IndexAny(result, `{["`) == 0 || strings.Contains(result, `{"`)
}

// around returns more of s around the byte at than an excerpt needs, cut at spaces so that no escape is split.
func around(s string, at int) string {
	start, end := max(0, strings.LastIndexByte(s[:max(0, at-256)], ' ')), min(len(s), at+1024)
	if n := strings.IndexByte(s[end:], ' '); n >= 0 {
		return s[start : end+n]
	}
	return s[start:]
}

var (
	jsonPiece  = lazy.Regexp(`\{ ?"|" ?\}|": ?(["\[{\d-]|true|false|null)|","|", "[^"]*", "`)
	jsonColon  = lazy.Regexp(`" ?: ?(([\[{] ?)*")?`)
	jsonComma  = lazy.Regexp(`"?( ?[\]}])*,[ \[{]*"`)
	jsonBraces = lazy.Regexp(`(?:[\[{] ?)+"|"(?: ?[\]}]"?)+|^(…?)"|"(…?)$|(\d|true|false|null)(?: ?\])* ?\}(?: ?[\]}])*`)
)

// PlainExcerpt returns a line without the punctuation of any JSON in it, and reports whether it had some.
func PlainExcerpt(line string) (string, bool) {
	if !jsonPiece().MatchString(line) {
		return line, false
	}
	if strings.Contains(line, `\":`) {
		line = unescape(line)
	}
	strip := func(s string) string {
		s = jsonComma().ReplaceAllString(jsonColon().ReplaceAllString(s, ": "), ", ")
		return textfmt.OneLine(jsonBraces().ReplaceAllString(s, "$1$2$3"))
	}
	// Quotes may be all that shows where a secret ends, and then it cannot be masked later.
	var shapes guard.Secrets
	if masked := shapes.MaskExcerpt(line); masked != line && strip(masked) != shapes.MaskExcerpt(strip(line)) {
		line = masked
	}
	return strip(line), true
}

// excerpt returns a line of a row around its match: from the text, or else from the tool call or the
// tool's name if the match is there.
func excerpt(m fts.Matcher, r *searchRow) string {
	if raw := r.content.String; r.Role == Tool && len(raw) > 2048 && !strings.HasPrefix(raw, conv.PartsPrefix) {
		if at, ok := m.Locate(raw); ok { // decode only that part of a long result
			part := around(raw, at)
			if isJSON(raw) {
				part = unescape(part)
			}
			if at, ok = m.Locate(part); ok {
				return fts.Excerpt(part, at)
			}
		}
	}
	content := r.text()
	if at, ok := m.Locate(content); ok {
		return fts.Excerpt(content, at)
	}
	inner := r.innerText()
	if at, ok := m.Locate(inner); ok {
		return fts.Excerpt(inner, at)
	}
	opening := strings.TrimSpace(content)
	for _, call := range DecodeToolCalls(r.toolCalls.String) {
		line := call.Name + " " + unescape(call.Arguments)
		if at, ok := m.Locate(line); ok {
			return fts.Excerpt(line, at)
		}
		opening = cmp.Or(opening, line)
	}
	if _, ok := m.Locate(r.toolName.String); ok {
		opening = r.toolName.String + " " + textfmt.Head(opening, 1000)
	}
	return fts.Excerpt(opening, 0)
}

// unescape undoes the escapes of JSON in s, and leaves any other backslash as it is.
func unescape(s string) string {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	if !strings.Contains(s, `\`) {
		return s
	}
	var plain strings.Builder
	plain.Grow(len(s))
	for {
		i := strings.IndexByte(s, '\\')
		if i < 0 || i == len(s)-1 {
			plain.WriteString(s)
			return plain.String()
		}
		plain.WriteString(s[:i])
		s = s[i:]
		if n := strings.IndexByte(letters, s[1]); n >= 0 {
			plain.WriteByte(meanings[n])
			s = s[2:]
			continue
		}
		var units []uint16 // a run is taken together, since two may make one character
		for ; len(s) >= 6 && strings.HasPrefix(s, `\u`); s = s[6:] {
			unit, err := strconv.ParseUint(s[2:6], 16, 16)
			if err != nil {
				break
			}
			units = append(units, uint16(unit))
		}
		if plain.WriteString(string(utf16.Decode(units))); units == nil {
			plain.WriteByte('\\')
			s = s[1:]
		}
	}
}
