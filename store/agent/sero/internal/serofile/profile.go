package serofile

import (
	"slices"
	"strings"
	"time"

	"cairn/store/memory"
	"cairn/store/sys/lazy"
)

// boldLabel matches the start of a "**Label:** value" line, which begins an entry without a list marker.
var boldLabel = lazy.Regexp(`^(?:[-*+] +)?\*\*[^*:\n]+(?::\*\*|\*\*:)`)

// Profile is a USER.md or an IDENTITY.md. Its entries are its list items and paragraphs, each as
// it is written, list marker and all.
type Profile struct{ document }

// ParseProfile reads a USER.md or an IDENTITY.md. Any text is one.
func ParseProfile(text string) *Profile {
	p := Profile{blocks(Body(text))}
	for i, s := range p.slots {
		p.slots[i].Text = strings.TrimSpace(s.raw)
	}
	return &p
}

// Format returns the file with the given entries in place of its own, stamped with now. Headings,
// comments and unchanged entries stay as they are. Blank lines keep new entries apart.
func (p *Profile) Format(entries []Entry, now time.Time) string {
	var text strings.Builder
	apart := func() bool { return text.Len() == 0 || strings.HasSuffix(text.String(), "\n\n") }
	afterEntry := false
	keep := func(lines string) {
		if apart() {
			lines = strings.TrimLeft(lines, "\n") // the gap that a removed entry leaves
		}
		text.WriteString(lines)
		afterEntry = afterEntry && lines == ""
	}
	p.arrange(entries, keep, func(e Entry, from *slot) {
		raw := strings.TrimSpace(e.Text) + "\n"
		if from != nil && from.Text == e.Text {
			raw = from.raw
		}
		runsOn := afterEntry && !listMarker().MatchString(raw) && !boldLabel().MatchString(raw)
		if (from == nil || runsOn) && !apart() {
			text.WriteString("\n")
		}
		text.WriteString(raw)
		afterEntry = true
	})
	return StampLine(now) + terminated(strings.TrimRight(text.String(), "\n"))
}

// AppendProfile returns the entries of a profile after Sero's append: a line of content that names
// a [memory.Field] gives that entry its value, and the other lines are one new entry.
func AppendProfile(old []string, content string) []string {
	entries := slices.Clone(old)
	var rest strings.Builder
	added := slices.Collect(strings.Lines(content))
	for _, line := range added {
		_, value, _ := memory.Label(line)
		i := memory.Field(old, added, line)
		if i < 0 {
			rest.WriteString(line)
			continue
		}
		first, more, _ := strings.Cut(entries[i], "\n")
		_, was, _ := memory.Label(first)
		lead := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(first), was))
		entries[i] = strings.TrimSpace(lead + " " + value + "\n" + more)
	}
	if text := strings.TrimSpace(rest.String()); text != "" {
		entries = append(entries, text)
	}
	return entries
}
