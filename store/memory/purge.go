package memory

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"cairn/store"
)

// Traces is where a text is found among a home's files. Paths are absolute.
type Traces struct {
	Text       string   `json:"-"`               // as it is matched
	OtherCases []string `json:"other_cases"`     // how entries and notes spell it in another case; those go too
	Entries    []string `json:"entries"`         // the entries of the memory files that hold it
	Past       []string `json:"past_entries"`    // and those that only history does
	Notes      []string `json:"note_files"`      // the identity, scratchpad and daily logs in which a purge overwrites it
	Records    int      `json:"journal_records"` // how many records of the journals hold it
	Own        []string `json:"own_files"`       // staged writes and other files of cairn's, which a purge deletes
	Kept       []string `json:"kept_files"`      // backups, skills, settings and the agent's logs, which it leaves
	Unread     []string `json:"-"`               // a warning for each file that could not be searched

	needle store.Needle
	specs  specs
	rules  Rules
	scopes []string            // the journals that hold it
	mask   func(string) string // as it is applied to the entries that a summary quotes
}

// Needle returns what matches the text.
func (t Traces) Needle() store.Needle { return t.needle }

// Removes reports whether there is anything for [Store.Purge] to do.
func (t Traces) Removes() bool {
	return len(t.Entries)+len(t.Past)+len(t.Notes)+t.Records+len(t.Own) > 0
}

// Trace finds text, as a [store.Needle] does, in the memory files, every journal and the files around
// them. It writes nothing. recalled is texts of history from elsewhere; those that hold text count as
// Past. The errors are [store.BadArguments] for an empty text, and those of [Store.Read].
func (s *Store) Trace(text string, recalled []string) (t Traces, err error) {
	t = Traces{Text: Trim(store.UnixLines(text)), Notes: []string{}, Own: []string{}, Kept: []string{}, mask: s.home.Secrets().Mask}
	t.specs, t.rules = s.specs(), s.Rules()
	if hasSeparator(t.Text) {
		return t, store.Errorf(store.BadArguments, "the text to purge spans several entries").
			Hintf("quote the secret, or words of the one entry")
	}
	if t.needle, err = store.NewNeedle(t.Text); err != nil {
		return t, err
	}
	past := t.containing(recalled)
	for _, target := range s.Targets() {
		d, err := s.load(s.readFile, target)
		if err != nil {
			return t, err
		}
		t.Entries = append(t.Entries, t.containing(d.entries)...)
		past = append(past, t.containing(withTrash(d.content))...)
	}
	journals, err := s.journals()
	if err != nil {
		return t, err
	}
	handled := map[string]bool{s.home.Path(purgedPath): true}
	for _, name := range slices.Sorted(maps.Keys(journals)) {
		for path, record := range journals[name] {
			handled[path], past = true, append(past, t.entriesIn(record)...)
			if t.scrub(&record) {
				t.Records, t.scopes = t.Records+1, append(t.scopes, name)
			}
		}
	}
	slices.Sort(past)
	t.Entries, t.Past, t.scopes = Distinct(t.Entries), except(Distinct(past), t.Entries), Distinct(t.scopes)
	found := slices.Concat(t.Entries, t.Past)
	for _, n := range s.notes() {
		if path := s.home.Path(n.path); n.read() == nil && t.needle.In(n.text.Text) {
			handled[path], t.Notes, found = true, append(t.Notes, path), append(found, n.text.Text)
		}
	}
	t.OtherCases = slices.DeleteFunc(Distinct(t.needle.FindAllString(strings.Join(found, "\x00"), -1)), func(spelling string) bool {
		return spelling == t.Text || !strings.EqualFold(spelling, t.Text)
	})
	s.searchFiles(&t, handled)
	return t, nil
}

// notes locates the identity, the scratchpad and every daily log.
func (s *Store) notes() []*noteFile {
	notes := []*noteFile{s.note(Identity, ""), s.note(Scratchpad, "")}
	dates, _ := s.DailyDates() // the search of the files reports what cannot be read
	for _, date := range dates {
		notes = append(notes, s.note(Daily, date))
	}
	return notes
}

func (t Traces) containing(entries []string) []string {
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return !t.needle.In(entry) })
}

// Purge removes for good what [Store.Trace] found, with the search index, and remembers a salted hash
// of each entry for [Store.Purged]. It makes no journal record and cannot be undone; after a failure it
// can be run again. It is [store.Conflict] if another entry has come to hold the text.
func (s *Store) Purge(ctx context.Context, t Traces) error {
	err := s.home.Update(ctx, scope, append(s.specs().paths(), noteLock), func(tx *store.Tx) error {
		if err := rememberPurged(tx, slices.Concat(t.Entries, t.Past)); err != nil {
			return err
		}
		for _, target := range s.Targets() {
			if err := s.drop(tx, target, t); err != nil {
				return err
			}
		}
		for _, n := range s.notes() {
			if slices.Contains(t.Notes, s.home.Path(n.path)) {
				if err := errors.Join(n.open(tx), tx.Write(n.path, t.without(n.path, n.data))); err != nil {
					return err
				}
			}
		}
		return tx.Erase(ctx, t.scrub)
	})
	if err != nil {
		return err
	}
	for _, name := range except(t.scopes, []string{scope}) {
		err = errors.Join(err, s.home.Update(ctx, name, nil, func(tx *store.Tx) error { return tx.Erase(ctx, t.scrub) }))
	}
	for _, path := range t.Own {
		err = errors.Join(err, unlessGone(os.Remove(path)))
	}
	// Vectors leak the words of a text without containing them, so the index is deleted, not searched.
	return errors.Join(err, os.RemoveAll(s.home.Own(store.SearchIndex)))
}

func (s *Store) drop(tx *store.Tx, target Target, t Traces) error {
	d, err := s.open(tx, target)
	if err != nil {
		return err
	}
	found := t.containing(d.entries)
	if len(except(found, t.Entries)) > 0 {
		return store.Errorf(store.Conflict, "another entry of %s has come to hold the text, so nothing was purged", d.name).
			Hintf("purge again, to see all that would go")
	}
	if i := slices.IndexFunc(found, d.unsplitList); i >= 0 && found[i] != t.Text && !s.forced {
		return d.wholeList(t.Text)
	}
	if d.spec.inFolder() && d.spec.ReadOnly == nil { // an ordinary removal would keep the entry in the trash
		var removals []Write
		for _, file := range slices.Sorted(maps.Keys(d.files)) {
			if file != d.spec.Path && len(t.containing(withTrash(d.spec.parse(file, d.files[file])))) > 0 {
				removals = append(removals, Write{Path: file})
			}
		}
		return d.put(tx, removals...)
	}
	return d.write(tx, except(d.entries, found))
}

func (d *document) wholeList(text string) error {
	return store.Errorf(store.Ambiguous, "%s is in a hand-written list that %s holds as one entry, and all of the list would go",
		excerpt(text), d.name).Hintf("part it first with `%s`, or pass --force", d.spec.Target.Command("split"))
}
