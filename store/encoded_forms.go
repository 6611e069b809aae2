package store

import (
	"encoding/json"
	"slices"
	"strings"

	"cairn/store/internal/pyjson"
)

// EncodedForms returns the forms that text can take in a file or a column: as it is, with CRLF, and inside one or two JSON
// strings, each with or without ASCII escapes.
func EncodedForms(text string) []string {
	all := []string{text}
	for range 2 {
		for _, inner := range all {
			all = append(all, quoted(inner, false), quoted(inner, true), pyjson.ASCII(quoted(inner, false)))
		}
	}
	all = append(all, strings.ReplaceAll(text, "\n", "\r\n"))
	slices.Sort(all)
	return slices.Compact(all)
}

// quoted returns the inside of text's JSON string.
func quoted(text string, escapeHTML bool) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // a string always encodes
	return out.String()[1 : out.Len()-len("\"\n")]
}
