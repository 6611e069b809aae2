package memory

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/human"
	"cairn/store/internal/journal"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

// logScope is the journal of the records that no person asked for, which undo passes over.
const logScope = "daily"

// DailyDates lists the days that have a log, newest first, as YYYY-MM-DD. The list is never nil.
func (s *Store) DailyDates() ([]string, error) {
	if !s.Has(Daily) {
		return []string{}, nil
	}
	files, err := os.ReadDir(s.home.Path(s.Rules().DailyDir))
	dates := []string{}
	for _, file := range slices.Backward(files) {
		date, ok := strings.CutSuffix(file.Name(), ".md")
		if _, err := time.Parse(time.DateOnly, date); ok && err == nil && !file.IsDir() {
			dates = append(dates, date)
		}
	}
	return dates, unlessGone(err)
}

// Daily returns the log of a day: YYYY-MM-DD, "yesterday", or "today", which "" means too. Days are
// local. A missing log is empty. The errors are [store.BadArguments] for any other
// date, and those of [store.ReadFile].
func (s *Store) Daily(date string) (Note, error) {
	n, err := s.dailyNote(date)
	if err != nil {
		return Note{}, err
	}
	err = n.read()
	return n.describe(""), err
}

// AppendDaily adds a record to the log of a day, named as for [Store.Daily], under the present time.
// One that the log holds already is [store.Conflict] if the agent refuses duplicates, and otherwise a success. The
// other errors are [store.BadArguments] for a bad date or empty text, and [store.Blocked].
func (s *Store) AppendDaily(ctx context.Context, date, draft string) (Note, error) {
	n, err := s.dailyNote(date)
	if err != nil {
		return Note{}, err
	}
	text, err := s.validateNote(draft)
	if err != nil {
		return Note{}, err
	}
	return n.edit(ctx, scope, func(old string) (string, string, error) {
		if slices.ContainsFunc(logRecords(old), func(record string) bool { return foldText(record) == foldText(text) }) {
			summary, err := n.duplicate(text)
			return old, summary, err
		}
		return withParagraph(old, noteStampAt(time.Now(), n.rules.StampZone)+"\n"+text), "Added " + excerpt(text) + " to " + n.name(), nil
	})
}

// LogRecord is something that cairn notes by itself in a daily log.
type LogRecord struct {
	At     time.Time
	Mark   string   // a part of every draft, by which a log is known to hold the record; may be empty
	Drafts []string // the first that the guard allows is written
}

// LogOnce adds records, which must be of one local day, to the log of that day in one write. It leaves out those whose mark
// the log holds. [Store.Undo] passes over the write. The errors are [store.BadArguments] and [store.Blocked].
func (s *Store) LogOnce(ctx context.Context, records ...LogRecord) error {
	if len(records) == 0 {
		return nil
	}
	n, err := s.dailyNote(records[0].At.Local().Format(time.DateOnly))
	if err != nil {
		return err
	}
	utcLogs := map[string]string{n.date: ""} // earlier versions of cairn dated every log in UTC
	var marks, paragraphs []string
	for _, r := range records {
		date := r.At.UTC().Format(time.DateOnly)
		if _, read := utcLogs[date]; !read {
			utc := s.note(Daily, date)
			_ = utc.read() // one that cannot be read holds no mark
			utcLogs[date] = utc.text.Text
		}
		if _, after, ok := strings.Cut(utcLogs[date], noteStampAt(r.At, time.UTC)); ok && r.Mark != "" && strings.Contains(after, r.Mark) {
			continue
		}
		var text string
		for _, draft := range r.Drafts {
			if text, err = s.validateNote(draft); !store.Is(err, store.Blocked) {
				break
			}
		}
		if err != nil {
			return err
		}
		marks, paragraphs = append(marks, r.Mark), append(paragraphs, noteStampAt(r.At, n.rules.StampZone)+"\n"+text)
	}
	_, err = n.edit(ctx, logScope, func(old string) (string, string, error) {
		var added []string
		for i, mark := range marks {
			if mark == "" || !strings.Contains(old, mark) {
				added = append(added, paragraphs[i])
			}
		}
		if len(added) == 0 {
			return old, n.name() + " is up to date", nil
		}
		return withParagraph(old, strings.Join(added, "\n\n")), "Added " + textfmt.Count(len(added), "record", "records") + " to " + n.name(), nil
	})
	return err
}

func (s *Store) dailyNote(date string) (*noteFile, error) {
	day, err := human.Day(cmp.Or(date, "today"), time.Now())
	if err != nil {
		return nil, err
	}
	return s.note(Daily, day.Format(time.DateOnly)), nil
}

// logRecords returns the texts between the time stamps of a log.
func logRecords(text string) []string {
	return slices.DeleteFunc(slices.Collect(Pieces(text, noteStamp().MatchString)), func(record string) bool { return record == "" })
}

// handOffRecord matches the line that a daily log gets when a session ends, with its time stamp and the
// blank line after it. The submatch is the session's id, escaped as for a URL path.
var handOffRecord = lazy.Regexp(`(?m)^(?:<!-- [\d :-]+ -->\s*\n)?.*<!-- session: (\S+)/\d+ -->[ \t\r]*$(?:\n\r?){0,2}`)

// EraseHandOffs removes the lines about the sessions from the daily logs, and from the journal's copies
// of those. It cannot be undone.
func (s *Store) EraseHandOffs(ctx context.Context, ids []string) error {
	erased := map[string]bool{}
	for _, id := range ids {
		erased[url.PathEscape(id)] = true
	}
	without := func(data []byte) []byte {
		if !handOffRecord().Match(data) {
			return data
		}
		return append([]byte{}, handOffRecord().ReplaceAllFunc(data, func(record []byte) []byte {
			if erased[string(handOffRecord().FindSubmatch(record)[1])] {
				return nil
			}
			return record
		})...)
	}
	scrub := func(record *store.Record) (changed bool) {
		for i, c := range record.Files {
			if s.Rules().noteAt(c.Path) == Daily {
				record.Files[i].Before, record.Files[i].After = without(c.Before), without(c.After)
				changed = changed || len(record.Files[i].Before) != len(c.Before) || len(record.Files[i].After) != len(c.After)
			}
		}
		return changed
	}
	dates, err := s.DailyDates()
	if err != nil {
		return err
	}
	for _, name := range []string{logScope, scope} {
		records, err := journal.Dir(s.home.Own("journal", name)).All()
		if err != nil {
			return err
		}
		if len(records) == 0 && len(dates) == 0 {
			continue
		}
		err = s.home.Update(ctx, name, []string{noteLock}, func(tx *store.Tx) error {
			for _, date := range dates {
				n := s.note(Daily, date)
				if err := n.open(tx); err != nil {
					return err
				}
				if err := n.write(tx, string(without([]byte(n.text.Text)))); err != nil {
					return err
				}
			}
			return tx.Erase(ctx, scrub)
		})
		if err != nil {
			return err
		}
		dates = nil
	}
	return nil
}
