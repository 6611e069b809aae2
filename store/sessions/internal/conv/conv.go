// Package conv converts between Go values and the forms in which Hermes stores and shows them.
package conv

import (
	"strings"
	"time"

	humanize "github.com/dustin/go-humanize"

	"cairn/store/internal/pyjson"
	"cairn/store/sys/plainjson"
	"cairn/store/sys/textfmt"
)

// PartsPrefix begins content that is a JSON list of text and media parts.
const PartsPrefix = "\x00json:"

// QuoteASCII returns s as a JSON string in which everything beyond ASCII is escaped.
func QuoteASCII(s string) string {
	return pyjson.ASCII(plainjson.Quote(s))
}

// Seconds returns t as the store keeps it. The driver would write a time.Time as text.
func Seconds(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }

// Storable replaces invalid UTF-8, which Hermes cannot read, and NUL, which versions of SQLite index differently, so
// that each would find the other's index corrupt.
func Storable(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// OrNull returns s as [Storable] makes it, or nil if it is empty.
func OrNull(s string) any {
	if s == "" {
		return nil
	}
	return Storable(s)
}

// OrNow returns t, or the current time if t is zero.
func OrNow(t time.Time) time.Time {
	if t.IsZero() {
		return time.Now()
	}
	return t
}

// Shorten keeps n characters of s, and marks a cut with three dots, as Hermes does.
func Shorten(s string, n int) string {
	if head := textfmt.Head(s, n); head != s {
		return head + "..."
	}
	return s
}

// MaxTitle is the most characters that Hermes allows in a title.
const MaxTitle = 100

// CleanTitle removes control and invisible characters and collapses white space, as Hermes does.
func CleanTitle(title string) string {
	title = strings.Map(func(r rune) rune {
		switch {
		case r == '\t', r == '\n', r == '\r':
			return ' '
		case r < ' ', r == 0x7f, r == 0xfeff, r >= 0x200b && r <= 0x200f, r >= 0x2028 && r <= 0x202e,
			r >= 0x2060 && r <= 0x2069, r >= 0xfff9 && r <= 0xfffc:
			return -1
		default:
			return r
		}
	}, title)
	return strings.Join(strings.Fields(title), " ")
}

// Set returns ids as a set.
func Set(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// ByteSize formats a number of bytes, as in "4.1 KiB".
func ByteSize(n int64) string { return humanize.IBytes(uint64(max(0, n))) }

// MaskValue applies mask to a text or blob, and returns the result and the number of secrets replaced.
func MaskValue(value any, mask func(string) (string, int)) (masked any, n int) {
	switch value := value.(type) {
	case string:
		rest := strings.TrimPrefix(value, PartsPrefix) // so that mask sees the rest as JSON
		text, n := mask(rest)
		return value[:len(value)-len(rest)] + text, n
	case []byte:
		text, n := mask(string(value))
		return []byte(text), n
	default:
		return value, 0
	}
}

// Map returns what fn gives for each item of list. The result is never nil.
func Map[T, U any](list []T, fn func(T) U) []U {
	result := make([]U, len(list))
	for i, item := range list {
		result[i] = fn(item)
	}
	return result
}
