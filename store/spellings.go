package store

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// Spellings returns the ways in which a file or a column may spell text: as it is, with CRLF, and
// inside one or two JSON strings, each with or without ASCII escapes.
func Spellings(text string) []string {
	all := []string{text}
	for range 2 {
		for _, inner := range all {
			all = append(all, quoted(inner, false), quoted(inner, true), asciiOnly(quoted(inner, false)))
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

func asciiOnly(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < 0x7f {
			out.WriteRune(rune(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
