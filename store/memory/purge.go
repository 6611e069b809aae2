package memory

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/internal/journal"
)

// erased stands in a record's summary for the words that a purge took out.
const erased = "a purged entry"

// Traces is where a text is found among a home's files. Paths are absolute.
type Traces struct {
	Text    string   `json:"-"`               // as it is matched
	Entries []string `json:"entries"`         // the entries of the memory files that hold it
	Past    []string `json:"past_entries"`    // and those that only history does
	Records int      `json:"journal_records"` // how many records of the journal hold any of them
	Own     []string `json:"own_files"`       // other files of cairn's, which a purge deletes
	Kept    []string `json:"kept_files"`      // backups, staged writes, skills and settings, which it leaves

	// OtherCases is how entries, history and notes that stay spell the text in another case.
	OtherCases []string `json:"other_cases"`
}

// Trace finds text, case for case, in the memory files, the journal and the files around them. It
// writes nothing. recalled is texts of history from elsewhere; those that hold text count as Past.
// The errors are [store.BadArguments] for an empty text, and those of [Store.Read].
func (s *Store) Trace(text string, recalled []string) (Traces, error) {
	t := Traces{Text: trim(store.UnixLines(text)), Entries: []string{}}
	if t.Text == "" || hasSeparator(t.Text) {
		return t, store.Errorf(store.BadArguments, "the text to purge is empty, or spans several entries").Hintf("quote the secret, or words of the one entry")
	}
	var present []string
	for _, target := range Targets() {
		d, err := s.load(s.readFile, target)
		if err != nil {
			return t, err
		}
		t.Entries, present = append(t.Entries, t.holding(d.entries)...), append(present, d.entries...)
		if folder, ok := d.form.(entryStore); ok {
			recalled = slices.Concat(recalled, folder.bodies())
		}
	}
	records, err := journal.Dir(s.home.Own("journal", scope)).All()
	if err != nil {
		return t, err
	}
	past, known := t.holding(recalled), slices.Concat(present, recalled)
	for _, record := range records {
		known = append(known, recorded(record)...)
		if found := t.inRecord(record); len(found) > 0 {
			t.Records, past = t.Records+1, append(past, found...)
		}
	}
	slices.Sort(past)
	t.Entries, t.Past = distinct(t.Entries), absent(distinct(past), t.Entries)
	t.OtherCases = s.otherCases(t, known)
	t.Own, t.Kept, err = s.filesHolding(t, records)
	return t, err
}

func (t Traces) holding(entries []string) []string {
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return !strings.Contains(entry, t.Text) })
}

func (t Traces) inRecord(record store.Record) []string { return t.holding(recorded(record)) }

// recorded returns the entries of a record's files, before and after.
func recorded(record store.Record) (entries []string) {
	for _, change := range record.Files {
		entries = slices.Concat(entries, allAt(change.Path, change.Before), allAt(change.Path, change.After))
	}
	return entries
}

// Purge removes for good what [Store.Trace] found, with the search index, and remembers a salted hash
// of each text for [Store.Purged]. It makes no journal record and cannot be undone; after a failure it
// can be run again. It is [store.Conflict] if another entry has come to hold the text.
func (s *Store) Purge(ctx context.Context, t Traces) error {
	err := s.home.Update(ctx, scope, s.files(), func(tx *store.Tx) error {
		if err := bury(tx, slices.Concat(t.Entries, t.Past)); err != nil {
			return err
		}
		for _, target := range Targets() {
			if err := s.drop(tx, target, t); err != nil {
				return err
			}
		}
		return tx.Erase(ctx, t.scrub)
	})
	if err != nil {
		return err
	}
	for _, path := range t.Own {
		if failed := os.Remove(path); !errors.Is(failed, os.ErrNotExist) {
			err = errors.Join(err, failed)
		}
	}
	// A vector gives away a text's words without holding them, so no search for the text finds it.
	return errors.Join(err, os.RemoveAll(s.home.Own(store.SearchIndex)))
}

func (s *Store) drop(tx *store.Tx, target Target, t Traces) error {
	d, err := s.open(tx, target)
	if err != nil {
		return err
	}
	found := t.holding(d.entries)
	if len(absent(found, t.Entries)) > 0 {
		return store.Errorf(store.Conflict, "another entry of %s has come to hold the text, so nothing was purged", d.name).
			Hintf("purge again, to see all that would go")
	}
	if i := slices.IndexFunc(found, d.unsplitList); i >= 0 && found[i] != t.Text && !s.forced {
		return d.wholeList(t.Text)
	}
	if folder, ok := d.form.(entryStore); ok {
		return folder.erase(tx, d, t.Text)
	}
	return d.write(tx, absent(d.entries, found))
}

func (d *document) wholeList(text string) error {
	return store.Errorf(store.Ambiguous, "%s is in a hand-written list that %s holds as one entry, and all of the list would go", excerpt(text), d.target.Name()).
		Hintf("part it first with `%s`, or pass --force", d.command("split"))
}

// scrub takes the entries that hold the text out of a record, and reports whether there were any.
func (t Traces) scrub(record *store.Record) bool {
	found := t.inRecord(*record)
	for _, entry := range found {
		record.Summary = strings.ReplaceAll(record.Summary, excerpt(entry), erased)
	}
	// A summary may also quote the text in words of its own.
	summary := record.Summary
	inNote := len(found) > 0 && noteTarget(record.Files[0]) != ""
	if quote := strings.Index(summary, "“"); quote >= 0 && (inNote || strings.Contains(summary[quote:], t.Text)) {
		record.Summary = summary[:quote] + erased
	}
	for i, change := range record.Files {
		record.Files[i].Before, record.Files[i].After = t.without(change.Path, change.Before), t.without(change.Path, change.After)
	}
	record.Erased = record.Erased || len(found) > 0 && !slices.ContainsFunc(record.Files, func(c journal.Change) bool {
		return !slices.Equal(entriesAt(c.Path, c.Before), entriesAt(c.Path, c.After))
	})
	return len(found) > 0 || record.Summary != summary
}

// allAt is entriesAt, to which a file in the trash holds an entry too.
func allAt(path string, data []byte) []string {
	if folder, ok := formAt(path, data).(entryStore); ok {
		return folder.bodies()
	}
	return entriesAt(path, data)
}

// without returns the bytes of a file less the entries that hold the text.
func (t Traces) without(path string, data []byte) []byte {
	entries := allAt(path, data)
	kept := absent(entries, t.holding(entries))
	if len(kept) == len(entries) {
		return data
	}
	if noteTarget(journal.Change{Path: path}) != "" {
		// The rest of a free-text file stays, since an undo may yet bring it back.
		return []byte(strings.ReplaceAll(store.Decode(data).Text, t.Text, "[purged]"))
	}
	switch file := formAt(path, data).(type) {
	case entryStore:
		return nil
	case classicFile:
		return []byte(file.encode(lineage{}, kept))
	case profileFile:
		return []byte(file.encode(lineage{}, kept))
	}
	if store.Decode(data).Encoding == store.Windows1252 {
		kept = respelled(data, kept)
	}
	return append([]byte{}, join(kept)...)
}
