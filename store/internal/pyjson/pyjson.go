// Package pyjson spells JSON as Python does by default, which is how Hermes stores it.
package pyjson

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

// ASCII returns encoded JSON with a \u escape for each UTF-16 unit from DEL upwards.
func ASCII(encoded string) string {
	var out strings.Builder
	for _, r := range encoded {
		if r < 0x7f {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
