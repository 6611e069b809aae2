package memory

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/internal/sero"
)

// ErrDuplicate is the cause of the [store.Conflict] by which a Sero home refuses an entry that it
// already holds, in whatever case and spacing.
var ErrDuplicate = errors.New("a duplicate is not stored")

// seroFile is one of Sero's Markdown files, whose other lines stay around its entries.
type seroFile struct {
	entries []sero.Entry
	format  func([]sero.Entry, time.Time) string
	used    func(text string) int
	text    string
}

// classicFile is a MEMORY.md with an entry on each § line.
type classicFile struct{ seroFile }

// profileFile is a USER.md, whose entries are its list items and paragraphs.
type profileFile struct{ seroFile }

func newClassicFile(text string) classicFile {
	m := sero.ParseMemory(text)
	return classicFile{seroFile{m.Entries(), m.Format, sero.MemoryUsed, text}}
}

func newProfileFile(text string) profileFile {
	p := sero.ParseProfile(text)
	return profileFile{seroFile{p.Entries(), p.Format, sero.ProfileUsed, text}}
}

// shape also drops id comments, by which a text could pose as another entry.
func (classicFile) shape(text string) string {
	return strings.Join(texts(sero.ParseMemory("§ [fact] "+sero.OneLine(text)+" <!-- id: mem-0 -->").Entries()), " ")
}

// classicLines parts each new entry that is written wholly as lines of a classic MEMORY.md, such as
// "§ [lesson] text". It also returns those lines, for their types.
func classicLines(entries, known []string) (parted []string, spelled []sero.Entry) {
	held := set(known)
	for _, entry := range entries {
		lines := sero.ParseMemory(entry).Entries()
		if held[entry] || !strings.HasPrefix(entry, "§ ") ||
			len(lines) != len(strings.FieldsFunc(entry, func(r rune) bool { return r == '\n' })) {
			parted = append(parted, entry)
			continue
		}
		parted, spelled = append(parted, texts(lines)...), append(spelled, lines...)
	}
	return parted, spelled
}

func (profileFile) shape(text string) string { return text }

func (f seroFile) held() []sero.Entry { return f.entries }

func (f seroFile) count(entries []string) int { return f.used(f.encode(lineage{}, entries)) }

func (f seroFile) encode(l lineage, entries []string) string {
	if slices.Equal(entries, texts(f.entries)) {
		return f.text
	}
	return f.format(l.label(f.entries, entries), time.Now())
}

func (f seroFile) stage(tx *store.Tx, d *document, entries []string) error {
	text, was := f.encode(d.lineage, entries), d.text.Encoding
	if was == store.UTF16 {
		if strings.ContainsRune(text, utf8.RuneError) {
			return store.Errorf(store.Damaged, "%s holds bytes that are not %s either, and converting would lose them", d.path, was).
				Hintf("correct the lines that show �, or save the file as UTF-8 in an editor")
		}
		d.remarkf("%s was %s and is now plain UTF-8, which Sero reads", d.name, was)
	}
	kept := absent(entries, absent(entries, d.entries))
	if lost := absent(kept, entriesAt(d.file, []byte(text))); len(lost) > 0 {
		return store.Errorf(store.BadArguments, "the edit would run into %s", excerpt(lost[0])).Hintf("close any code fence that it opens")
	}
	if d.file == sero.MemoryPath && sero.ParseMemory(f.text).Unstructured {
		d.remarkf("each list item and paragraph of %s is now one § line, as Sero would make it; `cairn memory undo` takes that back", d.name)
	}
	return d.put(tx, []byte(text))
}

// As returns a Store that gives a type, such as "decision", to the entries that it adds in a Sero
// home. As in Sero, a type that the layout lacks becomes its default.
func (s *Store) As(kind string) *Store {
	typed := *s
	typed.kind = strings.ToLower(kind)
	return &typed
}

// refuseRepeat fails if d is Sero's and text says what one of others does.
func (d *document) refuseRepeat(text string, others []string) error {
	if !d.sero || text == "" {
		return nil
	}
	key := sero.Normalize(text)
	for _, other := range others {
		if other == text || key != "" && sero.Normalize(other) == key {
			return store.Errorf(store.Conflict, "%w: %s already holds %s", ErrDuplicate, d.name, excerpt(other)).
				Hintf("replace that entry if it needs other words")
		}
	}
	return nil
}

// refuseTwin fails if another id has the text of entry: an edit by one id would change both.
func (d *document) refuseTwin(entry sero.Entry) error {
	for _, other := range d.form.held() {
		if other.Text == entry.Text && other.ID != entry.ID {
			return store.Errorf(store.Ambiguous, "%s holds the text of %s more than once, and the copies change together", d.name, entry.ID).
				Hintf("name the entry by its words to change them all, or delete one copy by hand in %s", d.path)
		}
	}
	return nil
}

// seroWarnings says where Sero will not make of d what its author meant.
func (d *document) seroWarnings() []string {
	warnings := slices.Clone(d.remarks)
	if d.text.Encoding == store.InvalidUTF8 {
		warnings = append(warnings, fmt.Sprintf("%s is not UTF-8 (%s), so Sero misreads it; %s", d.name, d.text.BadByte, store.IconvHint))
	} else if was := d.text.Encoding; was == store.UTF16 {
		warnings = append(warnings, fmt.Sprintf("%s is %s, which Sero misreads; the next edit saves it as UTF-8", d.name, was))
	}
	if used := d.used(d.entries); !d.unlimited && used > d.limit {
		warnings = append(
			warnings,
			fmt.Sprintf("%s is %d over its limit of %d: Sero can add nothing until it fits", d.name, used-d.limit, d.limit),
		)
	}
	if folder, ok := d.form.(entryStore); ok {
		warnings = append(warnings, folder.ignored...)
	}
	return warnings
}
