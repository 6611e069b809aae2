package widget

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// Number writes n with thousands separators.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Age writes how long before now a time was, in at most four cells: 5m, 3h, 2d, 3w, 11mo.
// It is empty for the zero time.
func Age(then, now time.Time) string {
	const day = 24 * time.Hour
	switch age := now.Sub(then); {
	case then.IsZero():
		return ""
	case age < time.Minute:
		return "now"
	case age < time.Hour:
		return fmt.Sprintf("%dm", age/time.Minute)
	case age < day:
		return fmt.Sprintf("%dh", age/time.Hour)
	case age < 14*day:
		return fmt.Sprintf("%dd", age/day)
	case age < 60*day:
		return fmt.Sprintf("%dw", age/(7*day))
	case age < 365*day:
		return fmt.Sprintf("%dmo", age/(30*day))
	default:
		return fmt.Sprintf("%dy", age/(365*day))
	}
}

// Ago is [Age] in words, such as "2 days ago".
func Ago(then, now time.Time) string {
	switch {
	case then.IsZero():
		return ""
	case now.Sub(then) < time.Minute:
		return "just now"
	default:
		return humanize.RelTime(then, now, "ago", "from now")
	}
}

// OrZero returns an optional time, or the zero time if it is not set.
func OrZero(t *time.Time) time.Time { return *cmp.Or(t, new(time.Time)) }
