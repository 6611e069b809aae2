package sero

import (
	"strings"

	"cairn/store/sys/lazy"
)

var incidental = lazy.Regexp(`(?s)<!--.*?-->|\b\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?z?)?\b`)

// Normalize returns text without case, comments, ISO dates and extra spaces. Two entries are
// duplicates if they are equal in this form.
func Normalize(text string) string {
	return OneLine(incidental().ReplaceAllString(strings.ToLower(text), " "))
}
