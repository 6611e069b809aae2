package memory

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/guard"
)

const (
	separator = "§"
	delimiter = "\n" + separator + "\n"
	byteOrder = '\ufeff'
)

// isSpace is Python's idea of white space, by which Hermes trims.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

// trim also takes the byte-order marks that joining two files leaves between entries.
func trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return isSpace(r) || r == byteOrder })
}

func isSeparator(line string) bool { return trim(line) == separator }

func hasSeparator(text string) bool {
	return slices.ContainsFunc(strings.Split(text, "\n"), isSeparator)
}

// decodeHermes is [store.Decode], except that a line holding only the byte 0xA7 is a separator. That is § in the one-byte
// encodings, and the entries of such a file must still be told apart.
func decodeHermes(data []byte) string {
	if utf8.Valid(data) || store.HasUTF16Mark(data) {
		return store.Decode(data).Text
	}
	lines := strings.Split(store.UnixLines(string(data)), "\n")
	for i, line := range lines {
		if trim(line) == "\xa7" {
			lines[i] = separator
		}
	}
	return store.Decode([]byte(strings.Join(lines, "\n"))).Text
}

// parse reads entries as a person means them: any line that holds nothing but § separates two.
func parse(text string) []string {
	return distinct(slices.Collect(pieces(text, isSeparator)))
}

// pieces yields the trimmed text between the lines that separate.
func pieces(text string, separates func(line string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, end := 0, 0
		for line := range strings.Lines(text) {
			if separates(line) {
				if !yield(trim(text[start:end])) {
					return
				}
				start = end + len(line)
			}
			end += len(line)
		}
		yield(trim(text[start:]))
	}
}

// distinct returns entries without the empty ones and without repeats, keeping the first of each.
func distinct(entries []string) []string {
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

func join(entries []string) string { return strings.Join(entries, delimiter) }

// size is what entries cost against a budget: the code points of the file that holds them.
func size(entries []string) int { return utf8.RuneCountInString(join(entries)) }

// stored returns a draft as it would stand in the file.
func stored(draft string) string { return trim(guard.Clean(store.UnixLines(draft))) }

// with returns entries with text in the place of old, or after them all if old is not among them.
// An empty text removes old. The meter and every write go through it, so they cannot disagree.
func with(entries []string, old, text string) []string {
	entries = slices.Clone(entries)
	if i := slices.Index(entries, old); i >= 0 {
		entries[i] = text
	} else {
		entries = append(entries, text)
	}
	return distinct(entries)
}

// spellings maps each entry of a file that is not valid UTF-8 to the bytes that spell it there.
func spellings(data []byte) map[string]string {
	read := func(raw string) string { return trim(decodeHermes([]byte(raw))) }
	spelled := map[string]string{}
	for raw := range pieces(store.UnixLines(string(data)), func(line string) bool { return read(line) == separator }) {
		entry := read(raw)
		if earlier, ok := spelled[entry]; ok && strings.ContainsRune(entry, utf8.RuneError) {
			raw = earlier + delimiter + raw // they may differ in the very bytes that have no reading
		}
		spelled[entry] = raw
	}
	return spelled
}

// excerpt shortens text to one quoted line, for a message.
func excerpt(text string) string {
	const width = 60
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > width {
		line = append(line[:width-1], '…')
	}
	return "“" + string(line) + "”"
}
