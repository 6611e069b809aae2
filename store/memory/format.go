package memory

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

const (
	separator = "§"
	// Delimiter stands between two entries, in a [Spec.Delimited] file and in the text that an editor gets.
	Delimiter = "\n" + separator + "\n"
	byteOrder = '\ufeff'
)

// IsSpace reports whether r is white space to Python, and so is trimmed by Hermes.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

// Trim removes white space from both ends, and the byte-order marks that joining two files leaves between entries.
func Trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return IsSpace(r) || r == byteOrder })
}

// IsSeparator reports whether a line holds nothing but §.
func IsSeparator(line string) bool { return Trim(line) == separator }

func hasSeparator(text string) bool {
	return slices.ContainsFunc(strings.Split(text, "\n"), IsSeparator)
}

// Parse reads entries as a person means them: any line that holds nothing but § separates two.
func Parse(text string) []string {
	return Distinct(slices.Collect(Pieces(text, IsSeparator)))
}

// Pieces yields the trimmed text between the lines that separate.
func Pieces(text string, separates func(line string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, end := 0, 0
		for line := range strings.Lines(text) {
			if separates(line) {
				if !yield(Trim(text[start:end])) {
					return
				}
				start = end + len(line)
			}
			end += len(line)
		}
		yield(Trim(text[start:]))
	}
}

// Distinct returns entries without the empty ones and without repeats, keeping the first of each.
func Distinct(entries []string) []string {
	seen := map[string]bool{"": true}
	kept := make([]string, 0, len(entries))
	for _, entry := range entries {
		if !seen[entry] {
			seen[entry] = true
			kept = append(kept, entry)
		}
	}
	return kept
}

// Join returns entries with a § line between each two.
func Join(entries []string) string { return strings.Join(entries, Delimiter) }

// cleanDraft returns a draft as it would stand in the file.
func cleanDraft(draft string) string { return Trim(guard.Clean(store.UnixLines(draft))) }

// with returns entries with text in the place of old, or after them all if old is not among them.
// An empty text removes old. The meter and every write go through it, so they cannot disagree.
func with(entries []string, old, text string) []string {
	entries = slices.Clone(entries)
	if i := slices.Index(entries, old); i >= 0 {
		entries[i] = text
	} else {
		entries = append(entries, text)
	}
	return Distinct(entries)
}

// excerpt shortens text to one quoted line, for a message.
func excerpt(text string) string {
	return "“" + textfmt.Shorten(textfmt.OneLine(text), 60) + "”"
}

// Requote returns the summary of a change with its quotation of entry taken from masked instead.
// The summary itself cannot be masked, since the quotation may end in the middle of a secret.
func Requote(summary, entry, masked string) string {
	return strings.ReplaceAll(summary, excerpt(entry), excerpt(masked))
}

var (
	boldLabel  = lazy.Regexp(`^(?:[-*+] +)?\*\*([^*:\n]+)(?::\*\*|\*\*:)[ \t]*(.*)`)
	plainLabel = lazy.Regexp(`^(?:[-*+] +)?(\pL[^*:\n]{0,60}):[ \t]+(.*)`)
)

// Label splits a line such as "- **Editor:** Helix" or "Editor: Helix" into its label and its value.
func Label(line string) (label, value string, ok bool) {
	for _, form := range []*regexp.Regexp{boldLabel(), plainLabel()} {
		if found := form.FindStringSubmatch(strings.TrimSpace(line)); found != nil {
			return strings.TrimSpace(found[1]), strings.TrimSpace(found[2]), true
		}
	}
	return "", "", false
}

// Field returns the index of the line among old that has the label of line, which is one of added.
// It is -1 if there is none, or if either side uses the label twice: such a label heads a list.
func Field(old, added []string, line string) int {
	label, value, _ := Label(line)
	same := func(other string) bool {
		theirs, _, ok := Label(other)
		return ok && foldText(theirs) == foldText(label)
	}
	repeats := func(lines []string) bool { return slices.ContainsFunc(lines[slices.IndexFunc(lines, same)+1:], same) }
	if value == "" || repeats(old) || repeats(added) {
		return -1
	}
	return slices.IndexFunc(old, same)
}

// Amount returns a size with its unit, which is a plural: "1 line", "7 lines".
func Amount(n int, unit string) string { return english.Plural(n, strings.TrimSuffix(unit, "s"), unit) }
