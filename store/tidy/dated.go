package tidy

import (
	"strconv"
	"strings"
	"time"

	"cairn/store/memory"
	"cairn/store/sys/lazy"
)

const (
	datedShown = 5
	monthNames = "janfebmaraprmayjunjulaugsepoctnovdec"
	monthName  = `(?P<name>Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|` +
		`(?:Nov|Dec)(?:ember)?)\b`
	dayNumber  = `(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b`
	yearNumber = `(?P<year>(?:19|20)\d\d)`
)

var (
	date = lazy.Regexp(`(?i)\b(?:` + strings.Join([]string{
		yearNumber + `[-/年](?P<month>[01]?\d)[-/月](?P<day>[0-3]?\d)`,
		`(?P<day>[0-3]?\d)[./](?P<month>[0-3]?\d)[./]` + yearNumber + `\b`,
		dayNumber + ` (?:of )?` + monthName + `(?:,? ` + yearNumber + `)?`,
		monthName + ` ` + yearNumber + `\b`,
		monthName + ` ` + dayNumber + `(?:,? ` + yearNumber + `)?`,
	}, "|") + `)`)
	inProgress = caseless(`\b(?:currently \w+ing|in progress|(?:this|next) (?:week|month|sprint)|step \d+ of \d+|for now|tomorrow)\b`)
)

// dated returns the longest of the entries that may have gone out of date.
func dated(entries []memory.Entry, now time.Time) []Sized {
	found := []Sized{}
	for _, entry := range bySize(entries) {
		if day := pastDate(entry.Text, now); day != "" {
			entry.Why = "“" + day + "” has passed"
		} else if phrase := inProgress().FindString(entry.Text); phrase != "" {
			entry.Why = "“" + phrase + "” may no longer hold"
		} else {
			continue
		}
		if found = append(found, entry); len(found) == datedShown {
			break
		}
	}
	return found
}

// pastDate returns the last date in text, as written, if every date in it has passed.
func pastDate(text string, now time.Time) (last string) {
	for _, match := range date().FindAllStringSubmatch(text, -1) {
		parts := map[string]int{}
		for i, name := range date().SubexpNames() {
			if n, err := strconv.Atoi(match[i]); err == nil {
				parts[name] = n
			} else if name == "name" && match[i] != "" {
				parts["month"] = strings.Index(monthNames, strings.ToLower(match[i][:3]))/3 + 1
			}
		}
		if !dayAfter(parts["year"], parts["month"], parts["day"], now).Before(now) {
			return ""
		}
		last = match[0]
	}
	return last
}

// dayAfter returns when a date ends. Without a day that is the end of the month, and without a year the nearest such date.
func dayAfter(year, month, day int, now time.Time) time.Time {
	if month > 12 { // written month first
		month, day = day, month
	}
	if day == 0 {
		month++
	}
	if year != 0 {
		return time.Date(year, time.Month(month), day+1, 0, 0, 0, 0, now.Location())
	}
	end := dayAfter(now.Year()-1, month, day, now)
	for end.Before(now.AddDate(0, -6, 0)) {
		end = end.AddDate(1, 0, 0)
	}
	return end
}
