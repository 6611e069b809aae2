package memory

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/guard"
)

// document is a target loaded for one operation: its files, parsed entries and settings.
type document struct {
	Settings
	spec          Spec
	rules         Rules
	agent         string // its name
	sealed        bool   // the home is a sample, which no repository around it holds
	name          string // what messages call it
	path          string
	files         map[string][]byte
	content       Content
	entries       []string
	warnings      []string // about the settings, and about side effects of the edit
	droppedSecret bool
	ids           idAssigner
	former        *markdown // the earlier version that the edit goes back to, if it does
	chosen        string    // the entry on the line that the edit names, if it names one
	modified      bool
	secrets       func() *guard.Secrets // the home's, read on first use
}

func (d *document) parse() {
	format := d.spec.Format
	if d.spec.inFolder() {
		format = d.spec.Folder.Format
	}
	d.content = format(maps.Clone(d.files))
	if m, ok := d.content.(*markdown); ok {
		m.unit = d.rules.Unit
	}
	d.entries = Texts(d.content.Entries())
}

func (d *document) warnf(format string, args ...any) {
	d.warnings = append(d.warnings, fmt.Sprintf(format, args...))
}

// stored returns entries as the file would hold them, with the types that the edit has given them.
func (d *document) stored(entries []string) []Stored {
	assigned := d.ids.assign(d.content.Entries(), normalizeNew(d.content, entries))
	if m, ok := d.content.(*markdown); ok && len(d.ids.repeated) > 0 {
		return m.withoutRepeats(assigned, d.ids.repeated)
	}
	return assigned
}

// used returns what entries would cost.
func (d *document) used(entries []string) int { return d.content.Size(d.stored(entries)) }

// meter measures entries against the file's limit, or against the one that they would break. It reports whether they may be
// saved: they must be within every limit, or at least take no more of it than the file does.
func (d *document) meter(entries []string) (Meter, bool) {
	if m, ok := d.content.(*markdown); ok {
		return m.checkLimits(m.bytesWith(d.stored(entries)))
	}
	meter := Meter{Unit: d.rules.Unit.Name, Used: d.used(entries), Limit: d.Limit}
	return meter, d.Unlimited || fits(meter.Used, d.used(d.entries), d.Limit)
}

// put stages writes, and makes d show the result. Every change to a memory file goes through it.
func (d *document) put(tx *store.Tx, writes ...Write) error {
	if d.spec.ReadOnly != nil {
		return d.spec.ReadOnly
	}
	for _, w := range writes {
		if err := tx.Restore(w.Path, w.Data, newFileMode(tx.Home(), w.Path)); err != nil {
			return err
		}
		d.files[w.Path], d.modified = w.Data, true
	}
	d.parse()
	return nil
}

// putInPlace is [document.put] for an edit that must give no item another parent.
func (d *document) putInPlace(tx *store.Tx, writes ...Write) error {
	before := d.content
	if err := d.put(tx, writes...); err != nil {
		return err
	}
	return d.keepsParents(before)
}

// goBackTo notes an earlier text of a Markdown file, so that the entries which return from it are written as they were.
func (d *document) goBackTo(data []byte) {
	if m, ok := d.content.(*markdown); ok {
		d.former = parseMarkdown(m.path, data, m.measure)
		d.ids.former = d.former.Entries()
	}
}

// newFileMode is 0, for a private file, except outside the home: others share a project's files.
func newFileMode(home store.Home, path string) fs.FileMode {
	if home.Path(path) != filepath.Join(home.Dir, path) {
		return 0o644
	}
	return 0
}

// save stages entries, if they fit the budget and the new ones repeat nothing.
func (d *document) save(tx *store.Tx, entries []string) error {
	entries = normalizeNew(d.content, entries)
	for _, entry := range except(entries, d.entries) {
		if err := d.refuseDuplicate(entry, with(entries, entry, "")); err != nil {
			return err
		}
	}
	if meter, ok := d.meter(entries); !ok {
		return d.overBudget(meter)
	}
	return d.write(tx, entries)
}

// write stages entries whatever their size. If they are what the file holds, its bytes stay as they are.
func (d *document) write(tx *store.Tx, entries []string) error {
	if entries = normalizeNew(d.content, entries); slices.Equal(entries, d.entries) && d.ids.details == (Details{}) && d.ids.repeated == nil {
		return nil
	}
	assigned, kept := d.stored(entries), except(entries, except(entries, d.entries))
	if verifier, ok := d.content.(Verifier); ok {
		warnings, err := verifier.Verify(assigned)
		if err != nil {
			return err
		}
		d.warnings = append(d.warnings, warnings...)
	}
	if err := d.putInPlace(tx, d.content.Encode(assigned)...); err != nil {
		return err
	}
	if lost := except(kept, d.entries); len(lost) > 0 {
		return store.Errorf(store.BadArguments, "the edit would run into %s", excerpt(lost[0])).
			Hintf("close any code fence that it opens, or edit the whole file with `%s`", d.spec.command("edit"))
	}
	return nil
}

func (d *document) overBudget(m Meter) error {
	limit := strconv.Itoa(m.Limit)
	if m.Shared > 0 {
		limit += fmt.Sprintf(", of which other files take %d", m.Shared)
	}
	e := store.Errorf(store.OverBudget, "%s would hold %d %s; its limit is %s", d.name, m.Used, m.Unit, limit)
	longest := listEntries("; the longest", longestFirst(d.entries))
	if now, _ := d.meter(d.entries); now.Unit != m.Unit { // tidy would count in another unit
		return e.Hintf("free %d %s by shortening or removing an entry%s", m.Used-m.Room(), m.Unit, longest)
	}
	return e.Hintf("free %d with `%s --free %[1]d`, or by shortening or removing an entry%[3]s",
		m.Used-m.Room(), d.spec.command("tidy"), longest)
}

func longestFirst(entries []string) []string {
	return slices.SortedStableFunc(slices.Values(entries), func(a, b string) int {
		return utf8.RuneCountInString(b) - utf8.RuneCountInString(a)
	})
}

// ErrDuplicate is the cause of the [store.Conflict] by which an agent with a [Rules.DuplicateKey] refuses
// an entry that it already holds.
var ErrDuplicate = errors.New("a duplicate is not stored")

// refuseDuplicate fails if the agent refuses duplicates and text says what one of others does.
func (d *document) refuseDuplicate(text string, others []string) error {
	if d.rules.DuplicateKey == nil || text == "" {
		return nil
	}
	key := d.rules.DuplicateKey(text)
	for _, other := range others {
		if other == text || key != "" && d.rules.DuplicateKey(other) == key {
			return store.Errorf(store.Conflict, "%w: %s already holds %s", ErrDuplicate, d.name, excerpt(other)).
				Hintf("replace that entry if it needs other words")
		}
	}
	return nil
}

// refuseSharedText fails if another id has the text of entry: an edit by one id would change both.
func (d *document) refuseSharedText(entry Stored) error {
	for _, other := range d.content.Entries() {
		if other.Text == entry.Text && other.ID != entry.ID {
			return store.Errorf(store.Ambiguous, "%s holds the text of %s more than once, and the copies change together", d.name, entry.ID).
				Hintf("name the entry by its words to change them all, or delete one copy by hand in %s", d.path)
		}
	}
	return nil
}
