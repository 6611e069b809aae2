package memory

import (
	"context"
	"net/url"

	"cairn/store"
	"cairn/store/internal/journal"
	"cairn/store/sys/lazy"
)

// handOffRecord matches the line that a daily log gets when a session ends, with its time stamp and the
// blank line after it. The submatch is the session's id, escaped as for a URL path.
var handOffRecord = lazy.Regexp(`(?m)^(?:<!-- [\d :-]+ -->\s*\n)?.*<!-- session: (\S+)/\d+ -->[ \t\r]*$(?:\n\r?){0,2}`)

// EraseHandOffs removes the lines about the sessions from the daily logs, and from the journal's copies
// of those. It cannot be undone.
func (s *Store) EraseHandOffs(ctx context.Context, ids []string) error {
	erased := make(map[string]bool, len(ids))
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
