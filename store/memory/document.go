package memory

import (
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/store"
)

// document is the bytes of a memory file, what they mean, and the settings that govern it.
type document struct {
	target   Target
	path     string
	limit    int
	enabled  bool
	remarks  []string // about the settings, and about what an edit did on the way
	data     []byte   // nil if there is no file
	text     store.Text
	entries  []string
	modified bool
}

// newDocument reads the settings afresh, since a person may change a limit while cairn runs.
func newDocument(home store.Home, target Target, data []byte) *document {
	config, layout := home.Config(), layouts[target]
	d := &document{
		target:  target,
		path:    home.Path(layout.path),
		limit:   config.Int(layout.limitKey, layout.defaultLimit),
		enabled: config.Bool(layout.enabledKey, true),
	}
	d.remarks = config.Warnings()
	d.load(data)
	return d
}

func (d *document) load(data []byte) {
	d.data, d.text = data, store.Decode(data)
	d.entries = parse(d.text.Text)
}

// put stages data as the file's bytes.
func (d *document) put(tx *store.Tx, data []byte) error {
	d.load(data)
	d.modified = true
	return tx.Write(d.target.path(), data)
}

// save stages entries, if they fit the budget.
func (d *document) save(tx *store.Tx, entries []string) error {
	if used := size(entries); !fits(used, size(d.entries), d.limit) {
		return d.overBudget(used)
	}
	return d.write(tx, entries)
}

// write stages entries whatever their size. If they are what the file holds, its bytes stay as they are.
func (d *document) write(tx *store.Tx, entries []string) error {
	switch {
	case slices.Equal(entries, d.entries):
		return nil
	case d.text.Encoding != store.Windows1252:
		return d.convert(tx, entries)
	}
	// That code page is a guess, so untouched entries keep their bytes until a repair is asked for.
	return d.putChecked(tx, join(respelled(d.data, entries)), entries)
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
	if (was == store.UTF16 || was == store.Windows1252) && d.undecoded(entries) {
		return store.Errorf(store.Damaged, "%s holds bytes that are not %s either, and converting would lose them", d.path, was).
			Hintf("correct or remove the entries that show �, or save the file as UTF-8 in an editor")
	}
	if was != store.UTF8 {
		d.remarkf("%s was repaired: it was %s and is now plain UTF-8, which Hermes reads", d.target.Name(), was)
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
	return store.Errorf(store.OverBudget, "%s would hold %d characters; its limit is %d", d.target.Name(), used, d.limit).
		Hintf("free %d with `%s --free %[1]d`, or by shortening or removing an entry%[3]s",
			used-d.limit, d.command("tidy"), listing("; the longest", longestFirst(d.entries)))
}

func longestFirst(entries []string) []string {
	return slices.SortedStableFunc(slices.Values(entries), func(a, b string) int {
		return utf8.RuneCountInString(b) - utf8.RuneCountInString(a)
	})
}
