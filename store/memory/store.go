// Package memory reads and edits an agent's bounded memory, such as MEMORY.md and USER.md, while the agent runs.
// The [Agent] says where the files are and how to parse them; every rule for changing them is here.
//
// Every edit scans its new text, takes the agent's lock, rereads the file, finds entries by their
// text, checks the budget, and is journalled so that it can be undone. It returns the file as it
// then stands. Beside the errors that it names, it may fail as [store.Home.Update] does, and a failed
// edit changes nothing.
package memory

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/guard"
)

// scope names this package's part of the journal.
const scope = "memory"

// Store is the memory of one home. It holds no state, and is safe for concurrent use.
type Store struct {
	home    store.Home
	agent   Agent
	forced  bool
	kind    string   // see [Store.As]
	line    int      // see [Store.OnLine]
	details Details  // see [Store.With]
	allowed []string // see [Store.Admitting]
	deleted []Spec   // see [Store.WithDeleted]

	unscanned bool // see [Store.Unscanned]
}

// New returns the memory of home, whose agent must be an [Agent]. It touches no file.
func New(home store.Home) *Store { return &Store{home: home, agent: home.Agent.(Agent)} }

// Home returns the home whose memory this is.
func (s *Store) Home() store.Home { return s.home }

// Force returns a Store that saves text which the guard would refuse, and drops a whole hand-written
// list on a match in one line of it. The text is still cleaned, and the budget still holds.
func (s *Store) Force() *Store {
	return &Store{home: s.home, agent: s.agent, forced: true, kind: s.kind, line: s.line, details: s.details}
}

// Admitting returns a Store that lets exactly these entries past the guard, for a caller that has scanned them itself.
func (s *Store) Admitting(entries ...string) *Store {
	admitting := *s
	admitting.allowed = entries
	return &admitting
}

// Unscanned returns a Store whose files have no [Entry.Findings], for a caller that does not show them: scanning is most of
// the cost of reading a file. New text still passes the guard.
func (s *Store) Unscanned() *Store {
	unscanned := *s
	unscanned.unscanned = true
	return &unscanned
}

// Read returns a memory file. A missing one has no entries; one that cannot be read is an error, as
// from [store.ReadFile]. It takes no lock and writes nothing.
func (s *Store) Read(target Target) (File, error) {
	d, err := s.load(s.readFile, target)
	if err != nil {
		return File{}, err
	}
	return d.describe(!s.unscanned), nil
}

// ReadAll is [Store.Read] for every target, in order. Where errs has an error, the file has only its target, name and path.
func (s *Store) ReadAll() (files []File, errs []error) {
	rules := s.Rules()
	for _, spec := range s.specs() {
		file := File{Target: spec.Target, Path: s.home.Path(spec.location()), Loading: spec.Loading, name: spec.name()}
		d, err := s.loadSpec(s.readFile, spec, rules)
		if err == nil {
			file = d.describe(!s.unscanned)
		}
		files, errs = append(files, file), append(errs, err)
	}
	return files, errs
}

// Checked is the guard's verdict on an entry that is already stored.
type Checked struct {
	Target Target `json:"target"`
	Text   string `json:"text"`
	guard.Verdict
}

// Check judges every entry of f. Unlike a verdict on a draft, each says whether Hermes hides the
// entry as it stands in the file.
func (f File) Check() []Checked {
	checked := make([]Checked, len(f.Entries))
	for i, entry := range f.Entries {
		verdict := guard.Scan(entry.Text)
		verdict.HiddenByHermes, verdict.HiddenReason = entry.HiddenByHermes, entry.HiddenReason
		checked[i] = Checked{Target: f.Target, Text: entry.Text, Verdict: verdict}
	}
	return checked
}

// validate returns draft as an entry, or says why it cannot be one.
func (s *Store) validate(draft string) (string, error) {
	text := cleanDraft(draft)
	switch {
	case !utf8.ValidString(draft):
		return "", store.Errorf(store.BadArguments, "the text is not valid UTF-8").Hintf("set your terminal or editor to UTF-8")
	case hasSeparator(text):
		return "", store.Errorf(store.BadArguments, "the text has a line that holds only §, which separates entries").
			Hintf("add the parts one at a time, or put other words on that line")
	case !s.forced && !slices.Contains(s.allowed, draft):
		if err := store.GuardError(guard.Scan(store.UnixLines(draft))); err != nil {
			return "", err
		}
	}
	if text == "" {
		return "", store.Errorf(store.BadArguments, "the entry is empty").Hintf("write some text; to drop an entry, remove it")
	}
	return text, nil
}

// edit runs change on one file, under its lock.
func (s *Store) edit(ctx context.Context, target Target, change func(*store.Tx, *document) error) (File, error) {
	return s.update(ctx, []Target{target}, func(tx *store.Tx) (*document, error) {
		d, err := s.open(tx, target)
		if err != nil {
			return nil, err
		}
		return d, change(tx, d)
	})
}

// update runs change under the locks of targets, and describes the document that it returns once
// they are released.
func (s *Store) update(ctx context.Context, targets []Target, change func(*store.Tx) (*document, error)) (File, error) {
	var paths []string
	all := s.specs()
	for _, target := range targets {
		spec, err := s.spec(all, target)
		if err != nil {
			return File{}, err
		}
		paths = append(paths, spec.Path)
	}
	if err := s.observeFolders(ctx); err != nil {
		return File{}, err
	}
	var d *document
	var summary string
	err := s.home.Update(ctx, scope, paths, func(tx *store.Tx) (err error) {
		d, err = change(tx)
		summary = tx.Summary
		return err
	})
	if err != nil {
		return File{}, err
	}
	if d.modified && d.spec.Generated {
		d.warnf("%s is generated: %s may write over this edit", d.name, d.agent)
	}
	file := d.describe(!s.unscanned)
	file.Summary, file.Changed, file.DroppedSecret = summary, d.modified, d.droppedSecret
	return file, nil
}

// except returns the entries that are not among others.
func except(entries, others []string) []string {
	known := set(others)
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return known[entry] })
}

func set(entries []string) map[string]bool {
	members := make(map[string]bool, len(entries))
	for _, entry := range entries {
		members[entry] = true
	}
	return members
}

// wrapAt prefixes the message of err with the place where it arose.
func wrapAt(place string, err error) error {
	e := store.Explain(err)
	return store.Errorf(e.Code, "%s: %w", place, err).Hintf("%s", e.Hint)
}

// As returns a Store that gives a type, such as "decision", to the entries that it adds to a target
// with [Spec.Types]. A type that the format lacks becomes its default.
func (s *Store) As(kind string) *Store {
	typed := *s
	typed.kind = strings.ToLower(kind)
	return &typed
}

// With returns a Store that gives details to the entries that it adds or replaces. A format that has none warns of them.
func (s *Store) With(details Details) *Store {
	detailed := *s
	detailed.details = details
	return &detailed
}

// Secrets returns the secrets of the store's home, as [store.Home.Secrets] does.
func (s *Store) Secrets() *guard.Secrets { return s.home.Secrets() }

// WithClient returns a Store whose changes are journalled as the named client's. See store.Home.Client.
func (s *Store) WithClient(name string) *Store {
	client := *s
	client.home.Client = name
	return &client
}
