package sessions

import (
	"strconv"
	"strings"
	"unicode/utf16"

	"cairn/store/sessions/internal/fts"
	"cairn/store/sys/textfmt"
)

// snippet returns a line of a row around its match: from the text, or else from the tool call or the
// tool's name if the match is there.
func snippet(m fts.Matcher, r *searchRow) string {
	content := decodeContent(r.content.String)
	opening := strings.TrimSpace(content)
	encoded := r.Role == Tool && (strings.HasPrefix(opening, "{") || strings.HasPrefix(opening, "["))
	if at, ok := m.Locate(content); ok {
		return excerpt(content, at, encoded)
	}
	for _, call := range DecodeToolCalls(r.toolCalls.String) {
		line := call.Name + " " + call.Arguments
		if at, ok := m.Locate(line); ok {
			return excerpt(line, at, true)
		}
		if opening == "" {
			opening, encoded = line, true
		}
	}
	if _, ok := m.Locate(r.toolName.String); ok {
		opening = textfmt.Head(opening, 1000)
		opening = r.toolName.String + " " + opening
	}
	return excerpt(opening, 0, encoded)
}

// excerpt cuts a line from s. If s is JSON it undoes the escapes in that line, which avoids decoding the whole of a
// large tool result.
func excerpt(s string, at int, encoded bool) string {
	line := fts.Excerpt(s, at)
	if !encoded || !strings.Contains(line, `\`) {
		return line
	}
	return strings.Join(strings.Fields(unescape(line)), " ")
}

// unescape undoes the escapes of JSON in s, and leaves any other backslash as it is.
func unescape(s string) string {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	var plain strings.Builder
	for {
		i := strings.IndexByte(s, '\\')
		if i < 0 || i == len(s)-1 {
			return plain.String() + s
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
