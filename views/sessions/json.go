package sessions

import (
	"encoding/json"
	"fmt"
	"strings"

	"cairn/store/sessions"
	"cairn/store/sys/textfmt"
)

// maxIndent keeps deeply nested JSON from being pushed off the pane.
const maxIndent = 12

// formatJSON lays out a tool's JSON for reading: one field per line, in the stored order, with strings
// unescaped. Any other text is returned as it is.
func formatJSON(text string) string {
	trimmed := strings.TrimSpace(text)
	if len(trimmed) <= len("{}") || !strings.ContainsAny(trimmed[:1], "{[") || !json.Valid([]byte(trimmed)) {
		return strings.TrimRight(text, "\r\n")
	}
	l := jsonPrinter{tokens: json.NewDecoder(strings.NewReader(trimmed))}
	l.tokens.UseNumber()
	l.members(l.next(), "", "")
	return strings.TrimRight(l.out.String(), "\n")
}

// jsonPrinter writes out JSON that is known to be valid.
type jsonPrinter struct {
	tokens *json.Decoder
	out    strings.Builder
}

func (l *jsonPrinter) next() json.Token {
	token, _ := l.tokens.Token()
	return token
}

// members writes what an object or a list holds. The first line begins with prefix, the rest with indent.
func (l *jsonPrinter) members(opening json.Token, prefix, indent string) {
	for ; l.tokens.More(); prefix = indent {
		label := "-"
		if opening == json.Delim('{') {
			label = fmt.Sprint(l.next(), ":")
		}
		l.value(prefix+label, indent[:min(len(indent), maxIndent)]+"  ")
	}
	l.next()
}

func (l *jsonPrinter) value(label, indent string) {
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

// summarizeCall returns what a call acts on, or else the values of its arguments, cut to about a pane's width.
func summarizeCall(call sessions.ToolCall, project string) string {
	const enough = 400 // bytes
	if subject := call.Subject(project); subject != "" {
		return textfmt.Head(subject, enough)
	}
	arguments := call.Arguments
	if !json.Valid([]byte(arguments)) {
		return arguments[:min(len(arguments), enough)]
	}
	var values []string
	for line := range strings.Lines(formatJSON(arguments)) {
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
