package hermes

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/memory"
	"cairn/store/sys/lazy"
)

// The codes of the problems that Hermes's memory files can have.
const (
	ProblemMisread   store.ProblemCode = "misread"
	ProblemUnsplit   store.ProblemCode = "unsplit"
	ProblemOverLimit store.ProblemCode = "over_limit"
	// ProblemQuotedSwitch is a switch that reads as false, but is text, which Hermes 0.18.2 takes as true.
	ProblemQuotedSwitch store.ProblemCode = "quoted_switch"
)

// file is a memory file with entries between § lines, parsed leniently.
type file struct {
	memoryFile
	home    store.Home
	dialect store.Dialect
	data    []byte
	text    store.Text
	entries []string
}

func parseFile(home store.Home, m memoryFile, data []byte) file {
	return file{m, home, home.Dialect(), data, store.Decode(data), memory.Parse(decode(data))}
}

func (f file) Entries() []memory.Stored {
	entries := make([]memory.Stored, len(f.entries))
	for i, text := range f.entries {
		entries[i].Text = text
	}
	return entries
}

func (file) Normalize(text string) string { return text }

func (file) Size(entries []memory.Stored) int { return size(memory.Texts(entries)) }

func size(entries []string) int { return utf8.RuneCountInString(memory.Join(entries)) }

// Encode keeps the bytes of untouched entries in a file that is not UTF-8.
func (f file) Encode(entries []memory.Stored) []memory.Write {
	texts := memory.Texts(entries)
	if f.text.Encoding != store.InvalidUTF8 {
		return f.write(texts)
	}
	writes := f.write(withOriginalBytes(f.data, texts))
	// One-byte separators stay while other bad bytes do, so that iconv can still convert the whole file.
	if data := writes[0].Data; !utf8.Valid(data) && strings.Contains(store.UnixLines(string(f.data)), "\n\xa7\n") {
		writes[0].Data = bytes.ReplaceAll(data, []byte("\n§\n"), []byte("\n\xa7\n"))
	}
	return writes
}

func (f file) write(entries []string) []memory.Write {
	return []memory.Write{{Path: f.path(), Data: append([]byte{}, memory.Join(entries)...)}}
}

func (f file) Verify(entries []memory.Stored) (warnings []string, err error) {
	texts := memory.Texts(entries)
	if f.text.Encoding != store.InvalidUTF8 {
		warnings, err = f.checkConversion(texts)
	}
	return warnings, cmp.Or(err, f.checkReadBack(f.Encode(entries), texts))
}

func (f file) Repair() (writes []memory.Write, warnings []string, err error) {
	if f.misread(f.load()) == "" {
		return nil, nil, nil
	}
	writes = f.write(f.entries)
	warnings, err = f.checkConversion(f.entries)
	return writes, warnings, cmp.Or(err, f.checkReadBack(writes, f.entries))
}

// checkConversion fails if saving entries as UTF-8 would lose bytes that could not be decoded.
func (f file) checkConversion(entries []string) (warnings []string, err error) {
	undecoded := func(entry string) bool {
		return strings.ContainsRune(entry, utf8.RuneError) && slices.Contains(entries, entry)
	}
	switch was := f.text.Encoding; {
	case was == store.UTF8, was == store.UTF8BOM && f.dialect.StripsBOM:
		return nil, nil
	case was != store.UTF8BOM && slices.ContainsFunc(f.entries, undecoded):
		return nil, store.Errorf(store.Damaged, "%s is not UTF-8, and converting it would lose bytes", f.home.Path(f.path())).
			Hintf("correct or remove the entries that show �, or %s", store.IconvHint)
	default:
		return []string{fmt.Sprintf("%s was repaired: it was %s and is now plain UTF-8, which Hermes reads", f.target.Name(), was)}, nil
	}
}

func (f file) checkReadBack(writes []memory.Write, entries []string) error {
	if !slices.Equal(memory.Parse(decode(writes[0].Data)), entries) {
		return store.Errorf(store.Damaged, "%s would not read back as it was written", f.home.Path(f.path())).
			Hintf("look in an editor for control characters or mixed encodings in it")
	}
	return nil
}

var heading = lazy.Regexp(`^#{1,6}\s`)

// Describe reports where Hermes parses the file differently from cairn, and which entries it hides.
func (f file) Describe(out *memory.File) {
	v := f.load()
	out.Loaded = out.Loaded && v.loads
	for i, entry := range f.entries {
		reason := v.hiddenReason(entry)
		out.Entries[i].HiddenByHermes, out.Entries[i].HiddenReason = reason != "", reason
	}
	warnf := func(code store.ProblemCode, format string, args ...any) {
		out.Problems.Addf(code, "%s %s", out.Name(), fmt.Sprintf(format, args...))
	}
	if fault := f.misread(v); f.text.Encoding == store.InvalidUTF8 {
		warnf(ProblemMisread, "%s; %s", fault, store.IconvHint)
	} else if fault != "" {
		out.NeedsRepair = true
		warnf(ProblemMisread, "%s; `%s` mends it", fault, f.target.Command("repair"))
	}
	switch {
	case len(f.entries) == 1 && out.NeedsSplit:
		warnf(ProblemUnsplit,
			"has no § lines, so it is shown whole: to Hermes it is one entry, and removing any line removes all; `%s` offers to part it",
			f.target.Command("split"))
	case len(f.entries) > 1 && heading().MatchString(f.entries[0]) && strings.Contains(f.entries[0], "\n"):
		warnf(ProblemUnsplit, "starts with a heading, which is part of its first entry and goes when that entry does")
	}
	if slices.ContainsFunc(out.Entries, func(e memory.Entry) bool { return e.Chars > out.Limit }) {
		warnf(
			ProblemOverLimit,
			"has an entry longer than the whole limit: Hermes still puts it in the prompt, but %s",
			oversizedEffect(f.dialect),
		)
	}
	if out.Used > max(out.Limit, 0) {
		over := out.Used - out.Limit
		warnf(ProblemOverLimit, "is %d over its limit of %d: Hermes loads all of it, but can add nothing until it fits", over, out.Limit)
	}
	if !out.Enabled {
		code := memory.ProblemSwitchedOff
		if switchedOn(f.dialect, f.home.Config(), f.enabledKey) {
			code = ProblemQuotedSwitch
		}
		warnf(code, "is left out of the prompt, because %s is false in config.yaml", f.enabledKey)
	}
}

// loaded is the file as Hermes loads it, with its stricter parser.
type loaded struct {
	loads      bool
	scanner    guard.Scanner
	entries    []string
	containing map[string]string // maps each entry as cairn parses it to the entry of Hermes's that contains it
	reasons    map[string]string // hiddenReason's cache
	untidy     bool              // the layout alone makes it refuse to replace or remove entries
}

func (f file) load() loaded {
	if !utf8.Valid(f.data) {
		return loaded{}
	}
	text := store.UnixLines(withoutBOM(f.dialect, string(f.data)))
	var kept []string
	for piece := range strings.SplitSeq(text, memory.Delimiter) {
		if piece = strings.TrimFunc(piece, memory.IsSpace); piece != "" {
			kept = append(kept, piece)
		}
	}
	v := loaded{
		loads: true, scanner: f.dialect.Scanner, entries: memory.Distinct(kept),
		containing: map[string]string{}, reasons: map[string]string{},
	}
	v.untidy = !f.dialect.EditsUntidy && memory.Join(kept) != strings.TrimFunc(text, memory.IsSpace)
	for _, whole := range v.entries {
		for entry := range memory.Pieces(whole, memory.IsSeparator) {
			if v.containing[entry] == "" || entry == whole {
				v.containing[entry] = whole
			}
		}
	}
	return v
}

// hiddenReason says why the model will not see an entry, or returns "". Hermes judges its own entries, and
// one of those may be this one with a byte-order mark or a neighbour attached.
func (v loaded) hiddenReason(entry string) string {
	if !v.loads {
		return "Hermes cannot load the file, which is not UTF-8"
	}
	whole := cmp.Or(v.containing[entry], entry)
	reason, judged := v.reasons[whole]
	if !judged {
		reason = v.scanner.HiddenReason(whole)
		v.reasons[whole] = reason
	}
	return reason
}

// misread describes a fault that rewriting the file in canonical form would fix, or returns "".
func (f file) misread(v loaded) string {
	switch {
	case f.text.Encoding == store.InvalidUTF8:
		return "is not UTF-8 (" + f.text.BadByte + "), so Hermes cannot load it and " + undecodedEffect(f.dialect)
	case f.text.Encoding == store.UTF16:
		return "is UTF-16, so Hermes cannot load it and " + undecodedEffect(f.dialect)
	case f.text.Encoding == store.UTF8BOM && !f.dialect.StripsBOM:
		return "starts with a byte-order mark (U+FEFF), so Hermes hides its first entry from the model"
	case len(v.entries) != len(f.entries):
		return fmt.Sprintf("has stray characters on a § line, so Hermes counts its %d entries as %d", len(f.entries), len(v.entries))
	case !slices.Equal(v.entries, f.entries):
		return "has a spare § line or a byte-order mark, which Hermes reads as part of an entry"
	case v.untidy:
		return "has blank lines or spaces beside a § line, so Hermes refuses to replace or remove its entries"
	}
	return ""
}

// withoutBOM returns the text of a file without its byte-order mark, if Hermes strips that.
func withoutBOM(dialect store.Dialect, text string) string {
	if dialect.StripsBOM {
		return strings.TrimPrefix(text, "\ufeff")
	}
	return text
}

// undecodedEffect completes "Hermes …" for a memory file that is not UTF-8.
func undecodedEffect(dialect store.Dialect) string {
	if dialect.LoadsApart {
		return "starts without its entries"
	}
	return "starts with no memory"
}

// oversizedEffect completes "Hermes …" for an entry that is longer than the whole limit.
func oversizedEffect(dialect store.Dialect) string {
	if dialect.EditsUntidy {
		return "can only remove entries from the file"
	}
	return "refuses to edit the file"
}

// withOriginalBytes returns entries with the original bytes of each that is in data, which is not valid UTF-8.
func withOriginalBytes(data []byte, entries []string) []string {
	read := func(raw string) string { return memory.Trim(decode([]byte(raw))) }
	original := map[string]string{}
	for raw := range memory.Pieces(store.UnixLines(string(data)), func(line string) bool { return read(line) == "§" }) {
		entry := read(raw)
		if earlier, ok := original[entry]; ok && strings.ContainsRune(entry, utf8.RuneError) {
			raw = earlier + memory.Delimiter + raw // they may differ in the bytes that cannot be decoded
		}
		original[entry] = raw
	}
	encoded := make([]string, len(entries))
	for i, entry := range entries {
		encoded[i] = cmp.Or(original[entry], entry)
	}
	return encoded
}

// decode is [store.Decode], except that a line holding only the byte 0xA7 is a separator. That is § in the one-byte
// encodings, and the entries of such a file must still be told apart.
func decode(data []byte) string {
	if utf8.Valid(data) || store.HasUTF16Mark(data) {
		return store.Decode(data).Text
	}
	lines := strings.Split(store.UnixLines(string(data)), "\n")
	for i, line := range lines {
		if memory.Trim(line) == "\xa7" {
			lines[i] = "§"
		}
	}
	return store.Decode([]byte(strings.Join(lines, "\n"))).Text
}
