package changes

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"cairn/skills"
	"cairn/store"
	"cairn/store/history"
	"cairn/store/sys/linediff"
)

// addDiffs fills in the lines of the changes to skills. It masks whole texts, since a secret may span lines.
func (l *Log) addDiffs(changes []Change) {
	secrets, masked := sync.OnceValue(l.home.Secrets), map[string]string{}
	mask := func(text string) string {
		if _, known := masked[text]; !known {
			masked[text] = secrets().Mask(text)
		}
		return masked[text]
	}
	for i := range changes {
		c := &changes[i]
		for _, e := range c.edits {
			before, after := mask(e.before.Text), mask(e.after.Text)
			if !e.before.Known() && e.patch != nil {
				before, after = secrets().MaskExcerpt(e.patch.Old), secrets().MaskExcerpt(e.patch.New)
			} else if !e.before.Known() {
				c.Note = "What " + e.file + " held before is not on record."
			}
			lines := linediff.Lines(before, after)
			if len(lines) == 0 && e.before.Text != e.after.Text {
				c.Note = "What changed in " + e.file + " is a secret, or the end of its last line."
			}
			for _, line := range lines {
				switch line[0] {
				case '+':
					c.Added = append(c.Added, line[1:])
				case '-':
					c.Removed = append(c.Removed, line[1:])
				}
			}
			c.Files = append(c.Files, FileDiff{e.file, append([]string{}, lines...)})
		}
	}
}

// revertEdits returns the revert of a change to the skill in dir.
func (l *Log) revertEdits(name, dir string, edits []edit) revertFunc {
	return func(ctx context.Context) (string, error) {
		reversals, lost := map[string]skills.Reversal{}, ""
		for _, e := range edits {
			// A deleted skill comes back with the files that are on record.
			if describe(edits) == wasDeleted && e.file != skillFile && e.before.State != present {
				lost = "; " + e.file + " is not on record, and did not come back"
				continue
			}
			reversals[e.file] = func(held *string) (now *string, err error) {
				now = held
				for _, step := range slices.Backward(edits) {
					if step.file == e.file && err == nil {
						now, err = step.reverse(name, now)
					}
				}
				if err == nil && now != nil && e.direct && history.Masks(*now) > history.Masks(*cmp.Or(held, new(""))) {
					return nil, history.ErrMasked(e.file + " of " + name)
				}
				return now, err
			}
		}
		done, err := l.writer().Revert(ctx, dir, reversals)
		return done.Message + lost, err
	}
}

// reverse returns the file without the edit, given its text now. Nil stands for no file.
func (e edit) reverse(skill string, now *string) (*string, error) {
	text, ok := "", false
	switch {
	case !e.before.Known() && (e.patch == nil || e.patch.New == ""), e.before.State == opaque, e.after.State == opaque:
		return nil, errNotOnRecord(e.file + " of " + skill)
	case e.before.State == absent && (now == nil || *now == e.after.Text):
		return nil, nil
	case e.after.State == absent && (now == nil || *now == e.before.Text):
		return &e.before.Text, nil
	case now == nil:
		return nil, store.Errorf(store.Conflict, "%s of %s is no longer there, so nothing was written", e.file, skill).
			Hintf("`cairn skills history %s` shows what became of it", store.ShellQuote(skill))
	case e.before.State == absent || e.after.State == absent:
	case e.before.Known():
		if text, ok = linediff.Revert(e.before.Text, e.after.Text, *now); !ok {
			_, ok = linediff.Revert(e.after.Text, e.before.Text, *now) // if it could be made again, it has been taken back
			text = *now
		}
	default:
		text, ok = e.unpatch(*now)
	}
	if !ok {
		return nil, store.Errorf(store.Conflict, "a later change to %s of %s is in the way, so nothing was written", e.file, skill).
			Hintf("revert that one first; `cairn skills history %s` lists it", store.ShellQuote(skill))
	}
	return &text, nil
}
