package serofile

import (
	"strings"

	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

var comment = lazy.Regexp(`(?s)<!--.*?-->`)

// Normalize returns text without case, comments and extra spaces. Two entries are duplicates if
// they are equal in this form. Sero also ignores dates, which takes different facts for one.
func Normalize(text string) string {
	return textfmt.OneLine(comment().ReplaceAllString(strings.ToLower(text), " "))
}
