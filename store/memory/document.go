package memory

import (
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/guard"
)

// document is what a target holds, what that means, and the settings that govern it.
type document struct {
	target        Target
	name          string // what messages call it
	file          string // from the home
	path          string
	sero          bool
	limit         int
	unlimited     bool
	enabled       bool
	remarks       []string // about the settings, and about what an edit did on the way
	data          []byte   // nil if there is no file, and in an entry store
	text          store.Text
	form          form
	entries       []string
	droppedSecret bool
	lineage       lineage
	modified      bool
	secrets       func() *guard.Secrets // the home's, read on first use
}

func (d *document) load(data []byte) {
	d.data, d.text = data, store.Decode(data)
	d.adopt(formAt(d.file, data))
}

func (d *document) adopt(f form) { d.form, d.entries = f, texts(f.held()) }

// used returns what entries would cost, with the types that the edit has given them.
func (d *document) used(entries []string) int {
	entries = shaped(d.form, entries)
	if file, ok := d.form.(classicFile); ok {
		return file.used(file.encode(d.lineage, entries))
	}
	return d.form.count(entries)
}

func (d *document) fits(used, before int) bool { return d.unlimited || fits(used, before, d.limit) }

// put stages data as the file's bytes.
func (d *document) put(tx *store.Tx, data []byte) error {
	d.load(data)
	d.modified = true
	return tx.Write(d.file, data)
}

// save stages entries, if they fit the budget and the new ones repeat nothing.
func (d *document) save(tx *store.Tx, entries []string) error {
	entries = shaped(d.form, entries)
	for _, entry := range absent(entries, d.entries) {
		if err := d.refuseRepeat(entry, with(entries, entry, "")); err != nil {
			return err
		}
	}
	if used := d.used(entries); !d.fits(used, d.used(d.entries)) {
		return d.overBudget(used)
	}
	return d.write(tx, entries)
}

// write stages entries whatever their size. If they are what the file holds, its bytes stay as they are.
func (d *document) write(tx *store.Tx, entries []string) error {
	if entries = shaped(d.form, entries); slices.Equal(entries, d.entries) {
		return nil
	}
	return d.form.stage(tx, d, entries)
}

// respelled returns entries, with those that data holds in the bytes that spell them there.
func respelled(data []byte, entries []string) []string {
	spelled, raw := spellings(data), slices.Clone(entries)
	for i, entry := range entries {
		if bytes, ok := spelled[entry]; ok {
			raw[i] = bytes
		}
	}
	return raw
}

// convert stages entries in the canonical form, unless decoding the file has dropped something.
func (d *document) convert(tx *store.Tx, entries []string) error {
	was := d.text.Encoding
	if (was == store.UTF16 || was == store.InvalidUTF8) && d.undecoded(entries) {
		return store.Errorf(store.Damaged, "%s is not UTF-8, and converting it would lose bytes", d.path).
			Hintf("correct or remove the entries that show �, or %s", store.IconvHint)
	}
	if was != store.UTF8 {
		d.remarkf("%s was repaired: it was %s and is now plain UTF-8, which Hermes reads", d.name, was)
	}
	return d.putChecked(tx, join(entries), entries)
}

// undecoded reports whether an entry that stays holds a stand-in for bytes that could not be read.
func (d *document) undecoded(entries []string) bool {
	return slices.ContainsFunc(d.entries, func(entry string) bool {
		return strings.ContainsRune(entry, utf8.RuneError) && slices.Contains(entries, entry)
	})
}

// putChecked stages text, provided that it reads back as entries.
func (d *document) putChecked(tx *store.Tx, text string, entries []string) error {
	data := append([]byte{}, text...)
	if !slices.Equal(parse(store.Decode(data).Text), entries) {
		return store.Errorf(store.Damaged, "%s would not read back as it was written", d.path).
			Hintf("look in an editor for control characters or mixed encodings in it")
	}
	return d.put(tx, data)
}

func (d *document) overBudget(used int) error {
	return store.Errorf(store.OverBudget, "%s would hold %d characters; its limit is %d", d.name, used, d.limit).
		Hintf("free %d with `%s --free %[1]d`, or by shortening or removing an entry%[3]s",
			used-d.limit, d.command("tidy"), listing("; the longest", longestFirst(d.entries)))
}

func longestFirst(entries []string) []string {
	return slices.SortedStableFunc(slices.Values(entries), func(a, b string) int {
		return utf8.RuneCountInString(b) - utf8.RuneCountInString(a)
	})
}
