package memory

import (
	"regexp"
	"slices"
)

// otherCases returns the other spellings of the text, in upper and lower case, that entries and the
// notes would go on holding after a purge.
func (s *Store) otherCases(t Traces, entries []string) []string {
	spellings := []string{}
	anyCase, err := regexp.Compile("(?i)" + regexp.QuoteMeta(t.Text))
	if err != nil { // the text is not UTF-8, and so has no case
		return spellings
	}
	staying := absent(distinct(entries), t.holding(entries))
	notes := []*noteFile{s.note(Identity, ""), s.note(Scratchpad, "")}
	dates, _ := s.DailyDates() // the search of the files reports what cannot be read
	for _, date := range dates {
		notes = append(notes, s.note(Daily, date))
	}
	for _, n := range notes {
		if n.read() == nil {
			staying = append(staying, n.text.Text)
		}
	}
	for _, text := range staying {
		spellings = append(spellings, anyCase.FindAllString(text, -1)...)
	}
	slices.Sort(spellings)
	return slices.DeleteFunc(slices.Compact(spellings), func(spelling string) bool { return spelling == t.Text })
}
