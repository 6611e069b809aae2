package sessions

import (
	"encoding/json"
	"strings"

	"cairn/internal/lazy"
	"cairn/store/sessions/internal/fts"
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
	for _, call := range decodeToolCalls(r.toolCalls.String) {
		line := call.Name + " " + call.Arguments
		if at, ok := m.Locate(line); ok {
			return excerpt(line, at, true)
		}
		if opening == "" {
			opening, encoded = line, true
		}
	}
	if _, ok := m.Locate(r.toolName.String); ok {
		opening, _ = cut(opening, 1000)
		opening = r.toolName.String + " " + opening
	}
	return excerpt(opening, 0, encoded)
}

// jsonEscapes takes a run of \u escapes together, since two may make one character.
var jsonEscapes = lazy.Regexp(`(?:\\u[0-9a-fA-F]{4})+|\\["\\/bfnrt]`)

// excerpt cuts a line from s. If s is JSON it undoes the escapes in that line, which spares decoding
// the whole of a large tool result.
func excerpt(s string, at int, encoded bool) string {
	line := fts.Excerpt(s, at)
	if !encoded || !strings.Contains(line, `\`) {
		return line
	}
	line = jsonEscapes().ReplaceAllStringFunc(line, func(escape string) string {
		_ = json.Unmarshal([]byte(`"`+escape+`"`), &escape) // the pattern admits only valid escapes
		return escape
	})
	return strings.Join(strings.Fields(line), " ")
}
