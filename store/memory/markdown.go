package memory

import (
	"strings"

	"cairn/store"
)

// Markdown returns the format of a Markdown file, in which each list item or paragraph is an entry. A nil measure is no limit.
func Markdown(measure Measure) Format {
	return func(files map[string][]byte) Content {
		m := markdown{measure: measure}
		for m.path, m.data = range files {
		}
		return m
	}
}

type markdown struct {
	path    string
	data    []byte
	measure Measure
}

func (m markdown) Entries() (entries []Stored) {
	for _, text := range Distinct(strings.Split(Trim(store.Decode(m.data).Text), "\n\n")) {
		entries = append(entries, Stored{Text: text})
	}
	return entries
}

func (m markdown) Normalize(text string) string { return text }
func (m markdown) Size([]Stored) int            { return len(m.data) }
func (m markdown) Encode([]Stored) []Write      { return nil }
