package human

import (
	"math"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/sys/lazy"
)

var (
	clockPattern = lazy.Regexp(`^(.*?)(?:^|T|,? +(?:AT +)?)(\d\d?:\d\d.*|\d\d? ?[AP]M)$`)
	ordinal      = lazy.Regexp(`(\d)(?:ST|ND|RD|TH)\b`)
	weekday      = lazy.Regexp(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]* `)

	dayLayouts   = []string{"2006 1 2", "2 1 2006", "1 2 2006", "20060102", "2 Jan 2006", "Jan 2 2006", "2006 Jan 2", "2Jan2006"}
	monthLayouts = []string{"2006 1", "Jan 2006"}
	clockLayouts = []string{"15:04", "15:04:05", "3:04PM", "3:04:05PM", "3PM"}
	zoneLayouts  = []string{"", "Z07:00", "Z0700", "Z07"}
)

// Time reads a moment: a day or a month, which stands for its start; a day with a time; or an age
// before now, such as 90m, "3 days" or 6mo. What names no zone is in now's.
func Time(text string, now time.Time) (time.Time, error) {
	from, _, err := period(text, now, false)
	return from, err
}

// Until is [Time] for the end of a period, where a day or a month is taken in whole.
func Until(text string, now time.Time) (time.Time, error) {
	_, to, err := period(text, now, false)
	return to, err
}

// Cutoff is [Time] for a step that deletes, where 6m is refused: it may mean minutes or months.
func Cutoff(text string, now time.Time) (time.Time, error) {
	from, _, err := period(text, now, true)
	return from, err
}

// Day reads one day, and returns its start.
func Day(text string, now time.Time) (time.Time, error) {
	from, next, err := date(strings.ToUpper(text), now)
	if err == nil && (from.IsZero() || !next.Equal(from.AddDate(0, 0, 1))) {
		err = store.Errorf(store.BadArguments, "%q is not a date", text).Hintf("give a day as YYYY-MM-DD, today or yesterday")
	}
	return from, err
}

// period returns the first and last moments that text stands for.
func period(text string, now time.Time, strict bool) (from, to time.Time, err error) {
	if nanoseconds, ok, err := age(text, strict); ok || err != nil {
		// A Duration ends at 292 years, which is before any conversation.
		from = now.Add(-time.Duration(min(nanoseconds, math.MaxInt64/2)))
		return from, from, err
	}
	dayText, clock := strings.ToUpper(strings.TrimSpace(text)), ""
	if dayText == "NOW" {
		return now, now, nil
	}
	if m := clockPattern().FindStringSubmatch(dayText); m != nil {
		if dayText, clock = m[1], m[2]; dayText == "" {
			dayText = "TODAY"
		}
	}
	from, next, err := date(dayText, now)
	if err != nil {
		return from, to, err
	}
	to = next.Add(-time.Microsecond)
	if clock != "" && !from.IsZero() {
		from = atClock(from, clock)
		to = from
	}
	if from.IsZero() {
		err = store.Errorf(store.BadArguments, "%q is not a date, a time or an age", text).
			Hintf(`write it as 2025-06-15, "15 Jun 2025 09:30", yesterday or 3d (the units are s, min, h, d, w, mo and y)`)
	}
	return from, to, err
}

// date returns the start of the day or month that upper-case text names, and of the next one. They
// are zero if it names none. A weekday, or a day with no year, is the latest such day.
func date(text string, now time.Time) (from, next time.Time, err error) {
	words := strings.FieldsFunc(ordinal().ReplaceAllString(text, "$1"), func(r rune) bool { return strings.ContainsRune(" \t\r\n,./-", r) })
	s := strings.Join(words, " ")
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	for back := range 8 {
		d := today.AddDate(0, 0, -back)
		name := strings.ToUpper(d.Weekday().String())
		if back == 0 && s == "TODAY" || back == 1 && s == "YESTERDAY" || s == name || s == name[:3] || back > 0 && s == "LAST "+name {
			return d, d.AddDate(0, 0, 1), nil
		}
	}
	s = strings.NewReplacer(" OF ", " ", "SEPTEMBER", "SEP", "SEPT", "SEP").Replace(weekday().ReplaceAllString(s, ""))
	parse := func(s string, layouts ...string) time.Time {
		for _, layout := range layouts {
			for _, month := range []string{"Jan", "January"} {
				if t, err := time.ParseInLocation(strings.Replace(layout, "Jan", month, 1), s, now.Location()); err == nil {
					return t
				}
			}
		}
		return time.Time{}
	}
	if from = parse(s, monthLayouts...); !from.IsZero() {
		return from, from.AddDate(0, 1, 0), nil
	}
	if a, b := parse(s, "2 1 2006"), parse(s, "1 2 2006"); !a.IsZero() && !b.IsZero() && !a.Equal(b) {
		const long = "2 January"
		return from, next, store.Errorf(store.BadArguments, "%q is ambiguous: it may be %s or %s", text, a.Format(long), b.Format(long)).
			Hintf("write %s or %s", a.Format(time.DateOnly), b.Format(time.DateOnly))
	}
	from = parse(s, dayLayouts...)
	for year := today; from.IsZero() && today.Year()-year.Year() <= 8; year = year.AddDate(-1, 0, 0) { // as far as a 29 February
		if t := parse(s+year.Format(" 2006"), "2 Jan 2006", "Jan 2 2006"); !t.After(today) {
			from = t
		}
	}
	return from, from.AddDate(0, 0, 1), nil
}

// atClock returns the time that clock names on a day, or zero.
func atClock(day time.Time, clock string) time.Time {
	text := day.Format(time.DateOnly) + " " + strings.NewReplacer(" ", "", "UTC", "Z", "GMT", "Z").Replace(clock)
	for _, layout := range clockLayouts {
		for _, zone := range zoneLayouts {
			if t, err := time.ParseInLocation(time.DateOnly+" "+layout+zone, text, day.Location()); err == nil {
				return t
			}
		}
	}
	return time.Time{}
}
