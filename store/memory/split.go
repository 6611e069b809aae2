package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/sys/lazy"
)

// wrappedWidth is the shortest line that may have been broken by an editor and not by its author.
const wrappedWidth = 60

var (
	heading = lazy.Regexp(`^#{1,6}\s`)
	bullet  = lazy.Regexp(`^[-*+•][ \t]+`)
	fence   = lazy.Regexp("^(```|~~~)")
)

// Split proposes entries for text that was written by hand without separators: one for each
// heading, bullet or line. Indented lines, code blocks, tables, wrapped lines and the steps under a
// line that ends in a colon stay with what they belong to. Only bullet marks and repeats are dropped.
func Split(text string) []string {
	var parts []string
	var previous, opening string
	start, end, fenced := 0, 0, false
	for line := range strings.Lines(text) {
		if len(parts) == 0 || !fenced && !continues(opening, previous, line) {
			parts, start, opening = append(parts, ""), end, strings.TrimSuffix(line, "\n")
		}
		end += len(line)
		parts[len(parts)-1] = text[start:end]
		fenced = fenced != fence().MatchString(Trim(line))
		previous = Trim(line)
	}
	for i, part := range parts {
		parts[i] = Trim(part)
		if bare := Trim(bullet().ReplaceAllString(parts[i], "")); bare != "" && !hasSeparator(bare) {
			parts[i] = bare
		}
	}
	return Distinct(parts)
}

// continues reports whether line belongs to the part that runs from the line opening to previous.
func continues(opening, previous, line string) bool {
	first, _ := utf8.DecodeRuneInString(line)
	switch {
	case first == '\n', fence().MatchString(line):
		return true
	case IsSpace(first): // unless the whole list is indented
		return !heading().MatchString(opening) && indent(line) > indent(opening) || Trim(line) == ""
	case first == '|':
		return strings.HasPrefix(previous, "|")
	case unicode.IsDigit(first):
		return strings.HasSuffix(Trim(opening), ":") && previous != ""
	}
	last, _ := utf8.DecodeLastRuneInString(previous)
	return unicode.IsLower(first) && utf8.RuneCountInString(previous) >= wrappedWidth && !strings.ContainsRune(".!?", last)
}

func indent(line string) int { return len(line) - len(strings.TrimLeftFunc(line, IsSpace)) }

// needsSplit reports whether entry is likely to be several, written by hand without separators.
func (d *document) needsSplit(entry string) bool {
	return d.spec.Delimited && (len(d.entries) == 1 || utf8.RuneCountInString(entry) > d.Limit) && len(Split(entry)) > 1
}

// unsplitList reports whether that is nearly certain: the agent would not have written entry.
func (d *document) unsplitList(entry string) bool {
	return d.needsSplit(entry) && (utf8.RuneCountInString(entry) > d.Limit || bullet().MatchString(entry) || heading().MatchString(entry))
}

// Unsplit returns the first entry that looks like several, or "" unless NeedsSplit is set.
func (f File) Unsplit() string { return f.unsplit }

// Split replaces the entry that old matches by the proposal of [Split]. The text is there already,
// so neither the guard nor the budget refuses it. The errors are those of the match.
func (s *Store) Split(ctx context.Context, target Target, old Match) (File, error) {
	return s.edit(ctx, target, func(tx *store.Tx, d *document) error {
		entry, err := d.find(old, d.entries)
		if err != nil {
			return err
		}
		parts, at := Split(entry), slices.Index(d.entries, entry)
		if len(parts) < 2 {
			tx.Summary = excerpt(entry) + " has nothing to split"
			return nil
		}
		tx.Summary = fmt.Sprintf("Split %s into %d entries in %s", excerpt(entry), len(parts), d.name)
		return d.write(tx, Distinct(slices.Concat(d.entries[:at], parts, d.entries[at+1:])))
	})
}
