package human

import (
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/sys/lazy"
)

const day = 24 * time.Hour

var (
	agePart = lazy.Regexp(`(?i)^(\d[\d.,]*|\.\d+|(?:an?|one|last)\s)[\s-]*([a-z]+)[\s,]*`)
	units   = map[time.Duration]string{
		time.Second: "s sec secs second seconds",
		time.Minute: "m min mins minute minutes",
		time.Hour:   "h hr hrs hour hours",
		day:         "d day days",
		7 * day:     "w wk wks week weeks",
		30 * day:    "mo mos mon mth mths month months",
		365 * day:   "y yr yrs year years",
	}
)

// Days reads how long something is kept before it is deleted: a number of days, or an age such as 2w.
// As in [Cutoff], a bare m is refused.
func Days(text string) (float64, error) {
	if decimal().MatchString(strings.TrimSpace(text)) {
		return Number(text)
	}
	nanoseconds, ok, err := age(text, true)
	if !ok && err == nil {
		err = store.Errorf(store.BadArguments, "%q is not a number of days or an age", text).Hintf("write it as 30, 30d, 2w, 6mo or 1y")
	}
	return nanoseconds / float64(day), err
}

// age reads a length of time such as 3d, "a week ago" or 1y6mo. It is not ok if text is something
// else. M is months; m is minutes, or with strict an error, since people use it for both.
func age(text string, strict bool) (nanoseconds float64, ok bool, err error) {
	rest := strings.TrimSpace(text)
	if strings.HasSuffix(strings.ToLower(rest), " ago") {
		rest = rest[:len(rest)-len(" ago")]
	}
	for {
		m := agePart().FindStringSubmatch(rest)
		if m == nil {
			return 0, false, nil
		}
		unit := unitOf(m[2])
		if unit == 0 {
			return 0, false, nil
		}
		if strict && m[2] == "m" {
			return 0, false, store.Errorf(store.BadArguments, "%q is unclear, since m may be minutes or months", text).
				Hintf("write %[1]smo for months, or %[1]smin for minutes", m[1])
		}
		count := 1.0
		if !strings.HasSuffix(m[1], " ") {
			if count, err = Number(m[1]); err != nil {
				return 0, false, err
			}
		}
		nanoseconds += count * float64(unit)
		if rest = rest[len(m[0]):]; rest == "" {
			return nanoseconds, true, nil
		}
	}
}

func unitOf(word string) time.Duration {
	if word == "M" {
		word = "months"
	}
	for unit, words := range units {
		if slices.Contains(strings.Fields(words), strings.ToLower(word)) {
			return unit
		}
	}
	return 0
}
