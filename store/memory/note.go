package memory

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sys/jstext"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

// The files kept beside the bounded memory. They are free text with methods of their own, so they
// are not among [Store.Targets]; [Store.Undo] and [Store.Redo] take and return them too.
const (
	Identity   Target = "identity"   // such as SOUL.md: who the agent is
	Scratchpad Target = "scratchpad" // SCRATCHPAD.md: a checklist of the work in hand
	Daily      Target = "daily"      // one append-only log for each day
)

const (
	noteLock        = "cairn/notes" // no agent locks these files, so no lock is left among them
	scratchpadLimit = 2000
)

// Note is a free-text file at one moment. Its entries are the lines of an identity, the records of
// a daily log or the items of the scratchpad, and may repeat. A Limit of 0 means that there is none.
type Note struct {
	File
	Date    string `json:"date,omitempty"` // of a daily log
	Content string `json:"content"`        // the whole text; of an identity, without the agent's header
}

// noteFile is where a note is kept, and what it holds.
type noteFile struct {
	home   store.Home
	rules  Rules
	target Target
	date   string
	path   string // from the home

	data     []byte // nil if there is no file
	text     store.Text
	modified bool
	warnings []string
}

// note locates a note without reading it. Only a daily log has a date.
func (s *Store) note(target Target, date string) *noteFile {
	rules := s.Rules()
	return &noteFile{home: s.home, rules: rules, target: target, date: date, path: rules.notePath(target, date)}
}

// notePath is "" for a note that the agent lacks.
func (r Rules) notePath(target Target, date string) string {
	if target == Daily && r.DailyDir == "" {
		return ""
	}
	return map[Target]string{Identity: r.Identity, Scratchpad: r.Scratchpad, Daily: r.DailyDir + "/" + date + ".md"}[target]
}

// noteAt returns the note that is kept at a path, or "" if none is.
func (r Rules) noteAt(file string) Target {
	if r.IsScratchpad != nil && r.IsScratchpad(file) {
		return Scratchpad
	}
	for _, target := range []Target{Identity, Scratchpad, Daily} {
		if file != "" && file == r.notePath(target, strings.TrimSuffix(path.Base(file), ".md")) {
			return target
		}
	}
	return ""
}

func (n *noteFile) name() string { return path.Base(n.path) }

func (n *noteFile) load(data []byte) { n.data, n.text = data, store.Decode(data) }

// read loads the file without a lock. A missing one is empty.
func (n *noteFile) read() error {
	if n.path == "" {
		return lacksNote(n.home, n.target)
	}
	data, err := store.ReadFile(n.home.Path(n.path))
	n.load(data)
	return unlessGone(err)
}

func (n *noteFile) open(tx *store.Tx) error {
	data, err := tx.Read(n.path)
	n.load(data)
	n.modified, n.warnings = false, nil
	return err
}

// edit rereads the file under its lock, and saves the text that change makes of it if that fits.
func (n *noteFile) edit(ctx context.Context, journal string, change func(old string) (text, summary string, err error)) (Note, error) {
	if n.path == "" {
		return Note{}, lacksNote(n.home, n.target)
	}
	var summary string
	err := n.home.Update(ctx, journal, []string{noteLock}, func(tx *store.Tx) error {
		if err := n.open(tx); err != nil {
			return err
		}
		text, did, err := change(n.text.Text)
		if err != nil {
			return err
		}
		summary, tx.Summary = did, did
		if used := n.size(text); n.limit() > 0 && !fits(used, n.size(n.text.Text), n.limit()) {
			return n.overCapacity(used)
		}
		return n.write(tx, text)
	})
	if err != nil {
		return Note{}, err
	}
	return n.describe(summary), nil
}

// write stages text. One that only adds to the file leaves its earlier bytes as they are.
func (n *noteFile) write(tx *store.Tx, text string) error {
	added, appends := strings.CutPrefix(text, n.text.Text)
	if appends && added == "" {
		return nil
	}
	if data := slices.Concat(n.data, []byte(added)); appends && store.Decode(data).Text == text {
		return n.put(tx, data)
	}
	if was := n.text.Encoding; was == store.UTF16 {
		if strings.ContainsRune(n.text.Text, utf8.RuneError) && strings.ContainsRune(text, utf8.RuneError) {
			return store.Errorf(store.Damaged, "%s holds bytes that are neither UTF-8 nor %s, and saving would lose them", n.name(), was).
				Hintf("save it as UTF-8 in an editor")
		}
		n.warnings = append(n.warnings, n.name()+" was "+string(was)+" and is now UTF-8")
	}
	return n.put(tx, append([]byte{}, text...))
}

func (n *noteFile) put(tx *store.Tx, data []byte) error {
	n.load(data)
	n.modified = true
	return tx.Write(n.path, data)
}

func (n *noteFile) limit() int {
	if n.target == Scratchpad && n.rules.BareScratchpad {
		return 0
	}
	return map[Target]int{Scratchpad: scratchpadLimit, Identity: n.rules.IdentityLimit}[n.target]
}

// size measures an identity in the agent's unit. The other notes are measured alike for every agent.
func (n *noteFile) size(text string) int {
	text = Trim(n.content(text))
	if n.target == Identity {
		return n.rules.Unit.Len(text)
	}
	return jstext.Len(text)
}

func (n *noteFile) overCapacity(used int) error {
	how := "shortening it, with `cairn memory write --target identity --mode overwrite`"
	if n.target == Scratchpad {
		how = "ticking items, then `cairn scratchpad clear_done`"
	}
	return store.Errorf(store.OverBudget, "%s would hold %d characters; its limit is %d", n.name(), used, n.limit()).
		Hintf("free %d by %s", used-n.limit(), how)
}

var noteStamp = lazy.Regexp(`^\s*<!-- \d{4}-\d\d-\d\d \d\d:\d\d:\d\d -->\s*$`)

// content returns text without the lines of metadata that the agent puts at the top of an identity.
func (n *noteFile) content(text string) string {
	if n.target != Identity {
		return text
	}
	return n.rules.IdentityBody(text)
}

func noteStampAt(at time.Time, zone *time.Location) string {
	return "<!-- " + at.In(zone).Format(time.DateTime) + " -->"
}

func (n *noteFile) entries() []string {
	switch text := n.content(n.text.Text); n.target {
	case Daily:
		return logRecords(text)
	case Scratchpad:
		var texts []string
		for _, item := range n.rules.checklistItems(text) {
			texts = append(texts, item.Text)
		}
		return texts
	default:
		return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return Trim(line) == "" })
	}
}

func (n *noteFile) describe(summary string) Note {
	note := Note{Date: n.date, Content: n.content(n.text.Text), File: File{
		Target: n.target, Path: n.home.Path(n.path), Used: n.size(n.text.Text), Limit: n.limit(), Enabled: true,
		Unlimited: n.limit() == 0, name: n.name(), rules: n.rules, Unit: "characters", Exists: n.data != nil,
		Entries: []Entry{}, Summary: summary, Changed: n.modified, Warnings: n.warnings,
	}}
	if n.target == Daily && n.modified && n.rules.DailyUnread {
		note.Warnings = append(note.Warnings, n.home.Agent.Name()+" does not read daily logs in this home; `cairn memory add` reaches it")
	}
	var hidden string
	if n.target == Identity {
		if hidden = n.rules.HiddenReason(Identity, string(n.data)); hidden != "" {
			note.Warnings = append(note.Warnings, "all of "+n.name()+" is hidden from the model: "+hidden)
		}
	}
	switch {
	case n.target == Identity || n.target == Scratchpad && n.rules.KeepsNotes:
		note.Loaded = note.Used > 0 && hidden == ""
	case n.rules.KeepsNotes && !n.rules.DailyUnread:
		note.Loading = OnDemand
	default:
		note.Loading, note.Reason = Never, "only cairn reads it"
	}
	for _, text := range n.entries() {
		findings := guard.Scan(text).Findings
		note.Entries = append(note.Entries, Entry{
			Text: text, Chars: n.size(text), HiddenByHermes: hidden != "", HiddenReason: hidden,
			Flagged: len(findings) > 0, Findings: findings,
		})
	}
	return note
}

// validateNote returns draft as it would be stored, or says why it cannot be.
func (s *Store) validateNote(draft string) (string, error) {
	if !utf8.ValidString(draft) {
		return "", store.Errorf(store.BadArguments, "the text is not valid UTF-8").Hintf("set your terminal or editor to UTF-8")
	}
	if !s.forced {
		if err := store.GuardError(guard.Scan(store.UnixLines(draft))); err != nil {
			return "", err
		}
	}
	// A line that looks like a time stamp would pass for the start of another record.
	text := Trim(strings.Join(slices.DeleteFunc(strings.Split(cleanDraft(draft), "\n"), noteStamp().MatchString), "\n"))
	if text == "" {
		return "", store.Errorf(store.BadArguments, "the text is empty").Hintf("write some text")
	}
	return text, nil
}

// duplicate answers a write of text that the file holds, which only some agents refuse.
func (n *noteFile) duplicate(text string) (summary string, err error) {
	summary = n.name() + " already holds " + excerpt(text)
	if n.rules.DuplicateKey != nil {
		return "", store.Errorf(store.Conflict, "%w: %s", ErrDuplicate, summary).Hintf("there is no need to write it again")
	}
	return summary, nil
}

// foldText returns text in a form that is the same whatever its case and spacing.
func foldText(text string) string { return textfmt.OneLine(strings.ToLower(text)) }

// NotePaths returns the paths to watch for changes to the identity, the scratchpad and the daily
// logs. Their folder does not tell of a log that grows in place, so the logs from the day before
// now until a week after it are named too.
func (s *Store) NotePaths(now time.Time) []string {
	paths := []string{s.note(Identity, "").path, s.note(Scratchpad, "").path, s.Rules().DailyDir}
	for day := -1; day <= 7; day++ {
		paths = append(paths, s.note(Daily, now.Local().AddDate(0, 0, day).Format(time.DateOnly)).path)
	}
	paths = Distinct(paths)
	for i := range paths {
		paths[i] = s.home.Path(paths[i])
	}
	return paths
}
