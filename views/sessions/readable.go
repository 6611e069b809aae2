package sessions

import (
	"encoding/json"
	"fmt"
	"strings"
)

// maxIndent keeps deeply nested JSON from being pushed off the pane.
const maxIndent = 12

// readable lays out a tool's JSON for a person: a field to a line, in the stored order, with strings
// unescaped. Any other text is returned as it is.
func readable(text string) string {
	trimmed := strings.TrimSpace(text)
	if len(trimmed) <= len("{}") || !strings.ContainsAny(trimmed[:1], "{[") || !json.Valid([]byte(trimmed)) {
		return strings.TrimRight(text, "\r\n")
	}
	l := layout{tokens: json.NewDecoder(strings.NewReader(trimmed))}
	l.tokens.UseNumber()
	l.members(l.next(), "", "")
	return strings.TrimRight(l.out.String(), "\n")
}

// layout writes out JSON that is known to be valid.
type layout struct {
	tokens *json.Decoder
	out    strings.Builder
}

func (l *layout) next() json.Token {
	token, _ := l.tokens.Token()
	return token
}

// members writes what an object or a list holds. The first line begins with lead, the rest with indent.
func (l *layout) members(opening json.Token, lead, indent string) {
	for ; l.tokens.More(); lead = indent {
		label := "-"
		if opening == json.Delim('{') {
			label = fmt.Sprint(l.next(), ":")
		}
		l.value(lead+label, indent[:min(len(indent), maxIndent)]+"  ")
	}
	l.next()
}

func (l *layout) value(label, indent string) {
	switch token := l.next().(type) {
	case json.Delim:
		switch {
		case !l.tokens.More():
			fmt.Fprintf(&l.out, "%s %v%v\n", label, token, l.next())
		case strings.HasSuffix(label, "-") && len(label) < maxIndent:
			l.members(token, label+" ", indent)
		default:
			fmt.Fprintln(&l.out, label)
			l.members(token, indent, indent)
		}
	case string:
		if token = strings.TrimRight(token, "\r\n"); strings.Contains(token, "\n") {
			fmt.Fprintf(&l.out, "%s\n%s%s\n", label, indent, strings.ReplaceAll(token, "\n", "\n"+indent))
		} else {
			fmt.Fprintln(&l.out, label, token)
		}
	case nil:
		fmt.Fprintln(&l.out, label, "null")
	default:
		fmt.Fprintln(&l.out, label, token)
	}
}

// gist returns the values among a call's arguments on one line, as far as a pane could show them.
func gist(arguments string) string {
	const enough = 400 // bytes
	if !json.Valid([]byte(arguments)) {
		return arguments[:min(len(arguments), enough)]
	}
	var values []string
	for line := range strings.Lines(readable(arguments)) {
		if _, value, ok := strings.Cut(line, ":"); ok && !strings.HasPrefix(line, " ") {
			line = value
		}
		if values = append(values, line); len(values) == 8 {
			break
		}
	}
	line := strings.Join(values, " ")
	return strings.ToValidUTF8(line[:min(len(line), enough)], "")
}
