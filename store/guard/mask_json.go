package guard

import (
	"encoding/json"
	"strings"
)

// isJSON reports whether text is a JSON object, array or string, or has one on each line.
func isJSON(text string) bool {
	valid := func(s string) bool {
		s = strings.TrimSpace(s)
		return len(s) > 1 && inList(s[:1]+s[len(s)-1:], `{} [] ""`) && json.Valid([]byte(s))
	}
	if valid(text) {
		return true
	}
	lines := 0
	for line := range strings.Lines(strings.TrimSpace(text)) {
		if lines++; !valid(line) {
			return false
		}
	}
	return lines > 1
}

// findInJSON searches each string and number of valid JSON by itself, so that no secret reaches over
// a quote or ends inside an escape. The string before a value serves as its label.
func (s *Secrets) findInJSON(text string, depth int) []hit {
	var found []hit
	label, named := "", "" // named is the name in {"name": …, "value": …}
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case c == '"':
			end := endOfString(text, i+1)
			inner := text[i+1 : end]
			switch {
			case inList(strings.ToLower(label), "name key"):
				named = inner
			case strings.EqualFold(label, "value") && named != "":
				label, named = named, ""
			}
			for _, h := range s.findInString(label, inner, depth) {
				h.from, h.to = h.from+i+1, h.to+i+1
				found = append(found, h)
			}
			label, i = "", end+1
			if isKey := strings.HasPrefix(strings.TrimLeft(ahead(text, i, 8), " \t\r\n"), ":"); isKey || strings.HasPrefix(inner, "--") {
				label = inner
			}
		case isDigit(c) || c == '-':
			end := skip(text, i, func(c byte) bool { return isDigit(c) || strings.IndexByte("+-.eE", c) >= 0 })
			if hasLabel(label, passwordLabels) && len(s.findLabelled(label, text[i:end])) > 0 {
				found = append(found, hit{secret{span{i, end}, "password"}, `"` + Mask + `"`})
			}
			label, i = "", end
		case c == '{', c == '}':
			label, named, i = "", "", i+1
		case c == ']', c == ',' && !strings.HasPrefix(label, "--"):
			label = ""
			i++
		default:
			i++
		}
	}
	return found
}

// findInString searches the inside of a JSON string.
func (s *Secrets) findInString(label, inner string, depth int) []hit {
	plain := backslashes.decode(inner, false).text
	found := merge(append(s.find(plain, depth+1), s.findLabelled(label, plain)...))
	if len(found) == 0 {
		return nil
	}
	for i := range found {
		found[i].with = strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(found[i].with)
	}
	return backslashes.decode(inner, true).back(found)
}

// findLabelled returns all of a JSON value as one hit, if its label makes it a secret.
func (s *Secrets) findLabelled(label, value string) []hit {
	if label == "" || value == "" || len(label) > maxLabel || strings.ContainsAny(value[:1], "{[") || strings.Contains(value, "\n") {
		return nil
	}
	// Only the start of the value is judged, with nothing in it that would end the quotation.
	start := strings.Map(func(r rune) rune {
		if r == '"' || r == '\\' {
			return '#'
		}
		return r
	}, ahead(value, 0, maxValue/2))
	member := label + `: "` + start + `"`
	at := span{len(label) + len(`: "`), len(member) - len(`"`)}
	found := s.appendWords(nil, member)
	for shaped := range secrets(member) {
		if shaped.rule == "password" || shaped.rule == "labelled_token" {
			found = append(found, hit{secret: shaped})
		}
	}
	for _, h := range found {
		if h.span == at {
			return []hit{{secret: secret{span{0, len(value)}, h.rule}}}
		}
	}
	return nil
}

// endOfString returns the offset of the quote that closes the JSON string whose inside starts at i.
func endOfString(text string, i int) int {
	for ; text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}
