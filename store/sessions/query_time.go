package sessions

import (
	"math"
	"strconv"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/sys/lazy"
)

const day = 24 * time.Hour

var (
	agePattern = lazy.Regexp(`^(\d+(?:\.\d+)?) ?([a-z]+)$`)
	ageUnits   = map[string]time.Duration{
		"s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day, "mo": 30 * day, "y": 365 * day,
	}
	timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}
)

// ParseTime reads a moment as people give it: a date, which stands for the start of that day; an
// RFC 3339 time; or an age before now, such as 90m, 12h, 3d, 2w, 6mo or 1y. A date, or a time with no
// zone, is in now's zone. Anything else is BadArguments.
func ParseTime(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1), now.Location()); err == nil {
			return t, nil
		}
	}
	if m := agePattern().FindStringSubmatch(strings.ToLower(text)); m != nil {
		count, err := strconv.ParseFloat(m[1], 64)
		if unit, known := ageUnits[m[2]]; known && err == nil {
			// A Duration ends at 292 years, which is before any conversation.
			return now.Add(-time.Duration(min(count*float64(unit), math.MaxInt64/2))), nil
		}
	}
	return time.Time{}, store.Errorf(store.BadArguments, "%q is not a date, a time or an age", text).
		Hintf("write it as 2025-06-15, 2025-06-15T09:30:00Z or 3d (the units are s, m, h, d, w, mo and y)")
}

// ParseUntil is [ParseTime] for the end of a period, where a date takes in the whole of its day.
func ParseUntil(text string, now time.Time) (time.Time, error) {
	if date, err := time.ParseInLocation(time.DateOnly, strings.TrimSpace(text), now.Location()); err == nil {
		return date.AddDate(0, 0, 1).Add(-time.Microsecond), nil
	}
	return ParseTime(text, now)
}
