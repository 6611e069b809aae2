package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"cairn/store"
)

// step is one change to a list of entries: an addition if old is nil, a removal if there is neither
// text nor patch, and otherwise a replacement.
type step struct {
	old   *Match
	text  string
	patch *Patch // if set, it makes text of the entry that old matches

	kind    string // the type of an addition
	relabel bool   // see [Store.Write]
}

// Add appends an entry; one that is there already is a success that writes nothing, unless the
// agent refuses duplicates: then it is [ErrDuplicate]. The other errors are
// [store.BadArguments] for text that is empty or holds a separator line, [store.Blocked] and [store.OverBudget].
func (s *Store) Add(ctx context.Context, target Target, draft string) (File, error) {
	return s.runDraft(ctx, target, step{text: draft})
}

// Write is [Store.Add], except that in a [Relabeler] a "Label: value" line gives the one entry with
// that label its new value.
func (s *Store) Write(ctx context.Context, target Target, draft string) (File, error) {
	return s.runDraft(ctx, target, step{text: draft, relabel: true})
}

// Replace puts draft in the place of the whole entry that old matches. The errors are those of
// [Store.Add] and [Store.Remove]. An edit that does not grow the file is never over budget.
func (s *Store) Replace(ctx context.Context, target Target, old Match, draft string) (File, error) {
	return s.runDraft(ctx, target, step{old: &old, text: draft})
}

// Remove deletes the whole entry that old matches, and any nested in it. The errors are those of the match, and
// [store.Ambiguous] if it is one line of a hand-written list that awaits [Store.Split].
func (s *Store) Remove(ctx context.Context, target Target, old Match) (File, error) {
	return s.run(ctx, target, "", step{old: &old})
}

// runDraft validates the text of a step, and runs it.
func (s *Store) runDraft(ctx context.Context, target Target, draft step) (_ File, err error) {
	if draft.text, err = s.validate(draft.text); err != nil {
		return File{}, err
	}
	return s.run(ctx, target, "", draft)
}

// run applies steps in order; only the final size must fit. The summary names the client that staged them, if one did.
func (s *Store) run(ctx context.Context, target Target, client string, steps ...step) (File, error) {
	return s.edit(ctx, target, func(tx *store.Tx, d *document) (err error) {
		if steps[0].old != nil {
			if err := d.choose(s.line); err != nil {
				return err
			}
		}
		entries := d.entries
		for i, step := range steps {
			if entries, tx.Summary, err = s.applyStep(step, d, entries); err != nil {
				return atStep(i, len(steps), s.pointElsewhere(d, step.old, err))
			}
		}
		if len(steps) > 1 {
			tx.Summary = summarize(d.name, d.entries, entries)
		}
		if client != "" {
			tx.Summary += fmt.Sprintf(" (staged by %s, and approved)", client)
		}
		return d.save(tx, entries)
	})
}

// pointElsewhere adds to the error of a match that found nothing in a Markdown file the target that does hold its text.
func (s *Store) pointElsewhere(d *document, old *Match, err error) error {
	if _, ok := d.content.(*markdown); !ok || !store.Is(err, store.NoMatch) {
		return err
	}
	files, _ := s.Unscanned().ReadAll()
	for _, file := range files {
		if _, miss := file.Find(*old); miss == nil && file.Target != d.spec.Target {
			return store.Errorf(store.NoMatch, "no entry of %s holds %s, but one of %s does", d.name, excerpt(old.text), file.Name()).
				Hintf("use the target %s", store.ShellQuote(string(file.Target)))
		}
	}
	return err
}

// applyStep returns entries, which are those of d so far, after one step.
func (s *Store) applyStep(step step, d *document, entries []string) (result []string, summary string, err error) {
	name, old := d.name, ""
	if step.old != nil {
		old, step.text, err = s.resolve(step, d, entries)
	} else {
		step.text, err = s.revise(d, "", step.text)
	}
	if err != nil {
		return nil, "", err
	}
	if text := step.text; text != "" && text != old {
		if step.text = d.content.Normalize(text); step.text == "" {
			return nil, "", store.Errorf(store.BadArguments, "the entry holds nothing but an id").Hintf("write some text")
		}
	}
	if err := d.refuseDuplicate(step.text, with(entries, old, "")); err != nil {
		return nil, "", err
	}
	m, isMarkdown := d.content.(*markdown)
	repeats := isMarkdown && old != step.text && slices.Contains(entries, step.text)
	if repeats && old != "" { // the other place, perhaps under another heading, does not stand in for this one
		d.setAside(m, step.text)
		entries, repeats = with(entries, step.text, ""), false
	}
	var children []*block
	if step.text == "" {
		children, entries = d.children(old), d.withoutChildren(entries, old)
	}
	if result = with(entries, old, step.text); !repeats {
		d.ids.record(old, step.text, step.kind)
	}
	if relabeler, ok := d.content.(Relabeler); ok && step.relabel && !slices.Contains(entries, step.text) {
		result = relabeler.Relabel(entries, step.text)
		old = cmp.Or(except(entries, result)...)
	}
	secrets := d.secrets()
	if old != "" && secrets.Holds(old) && !secrets.Holds(step.text) {
		d.droppedSecret = true
		d.warnf("the entry held a secret, which is kept for undo; `cairn memory purge SECRET` erases it")
	}
	// The mask comes first, since an excerpt may end inside a secret.
	was, now := excerpt(secrets.Mask(old)), excerpt(secrets.Mask(step.text))
	switch {
	case slices.Equal(result, entries) && d.ids.details == (Details{}):
		summary = fmt.Sprintf("%s already holds %s", name, now)
	case old == "":
		summary = fmt.Sprintf("Added %s to %s", now, name)
	case step.text == "":
		summary = fmt.Sprintf("Removed %s%s from %s", was, andChildren(children), name)
	default:
		summary = fmt.Sprintf("Replaced %s in %s", was, name)
	}
	return result, summary, nil
}

// resolve returns the entry that a step changes, and the text that takes its place.
func (s *Store) resolve(step step, d *document, entries []string) (old, text string, err error) {
	if old, err = d.findOne(*step.old, entries); err != nil {
		return "", "", err
	}
	switch {
	case step.patch != nil:
		if text, err = step.patch.Apply(old); err == nil {
			text, err = s.validate(text)
		}
		return old, text, err
	case old != step.old.text && !s.forced && d.unsplitList(old):
		return "", "", d.wholeList(step.old.text)
	case step.text == "":
		return old, "", nil
	}
	if text, err = s.revise(d, old, step.text); err == nil && DropsMost(old, step.old.text, text) {
		d.warnf("the whole entry was replaced, not only %s; `cairn memory undo` brings back “%s”",
			excerpt(step.old.text), d.secrets().Mask(old))
	}
	return old, text, err
}

// revise returns what the format stores for text in the place of old, given the store's details.
func (s *Store) revise(d *document, old, text string) (string, error) {
	reviser, ok := d.content.(Reviser)
	if !ok {
		if s.details != (Details{}) {
			d.ids.details = Details{}
			d.warnf("the entries of %s have no delivery, terms or behaviour, so those are ignored", d.name)
		}
		return text, nil
	}
	for _, detail := range Distinct([]string{s.details.Terms, s.details.Behaviour}) {
		if _, err := s.validate(detail); err != nil {
			return "", err
		}
	}
	text, warnings, err := reviser.Revise(old, text, s.details)
	d.warnings = append(d.warnings, warnings...)
	return cleanDraft(text), err
}

// DropsMost reports whether putting draft in the place of entry, found by the quoted part of it, would
// lose most of what it says. Whoever asks for that probably means to replace the quoted part alone.
func DropsMost(entry, quoted, draft string) bool {
	had := words(entry)
	lost := except(had, words(quoted+" "+draft))
	shrinks := 2*len(draft) < len(entry) || strings.Count(draft, "\n") < strings.Count(entry, "\n")
	return containsFold(entry, quoted) && shrinks && 2*len(lost) > len(had)
}

func atStep(i, of int, err error) error {
	if of == 1 {
		return err
	}
	return wrapAt(fmt.Sprintf("operation %d of %d failed, so none was applied", i+1, of), err)
}

// summarize sums up a change to several entries.
func summarize(name string, before, after []string) string {
	if slices.Equal(before, after) {
		return name + " is unchanged"
	}
	return fmt.Sprintf("Edited %s: %d added, %d removed", name, len(except(after, before)), len(except(before, after)))
}

// Move takes the entry that old matches from one file to the end of another, as one change, and
// returns the file that it left. The errors are those of the match, [store.OverBudget], and
// [store.BadArguments] if the two are the same.
func (s *Store) Move(ctx context.Context, from Target, old Match, to Target) (File, error) {
	if from == to || store.SamePath(s.Path(from), s.Path(to)) {
		return File{}, store.Errorf(store.BadArguments, "the entry would move from %s to itself", s.Name(from)).
			Hintf("the target is the file that holds it now: use --target %s --to %s", s.Next(to), to)
	}
	return s.update(ctx, []Target{from, to}, func(tx *store.Tx) (*document, error) {
		source, err := s.open(tx, from)
		if err != nil {
			return nil, err
		}
		if err := source.choose(s.line); err != nil {
			return nil, err
		}
		entry, err := source.findOne(old, source.entries)
		if err != nil {
			return nil, err
		}
		destination, err := s.open(tx, to)
		if err != nil {
			return nil, err
		}
		if err := destination.refuseDuplicate(entry, destination.entries); err != nil {
			return nil, err
		}
		children := source.children(entry)
		if err := destination.save(tx, with(destination.entries, "", withChildren(entry, children))); err != nil {
			return nil, err
		}
		tx.Summary = fmt.Sprintf("Moved %s%s from %s to %s", excerpt(entry), andChildren(children), source.name, destination.name)
		source.warnings = Distinct(append(source.warnings, destination.warnings...))
		return source, source.write(tx, with(source.withoutChildren(source.entries, entry), entry, ""))
	})
}

// Reorder shifts the entry that old matches by a number of places, towards the end if it is
// positive, and stops at either end of the file or of its parent. The errors are those of the match, and
// [store.Unsupported] in an entry store.
func (s *Store) Reorder(ctx context.Context, target Target, old Match, by int) (File, error) {
	return s.edit(ctx, target, func(tx *store.Tx, d *document) error {
		if d.spec.inFolder() {
			return store.Errorf(store.Unsupported, "the entries of %s have no order of their own", d.name).
				Hintf("have %s pin those that must come first", s.home.Agent.Name())
		}
		if err := d.choose(s.line); err != nil {
			return err
		}
		entry, err := d.findOne(old, d.entries)
		if err != nil {
			return err
		}
		entries := d.shifted(entry, by)
		tx.Summary = fmt.Sprintf("Put %s in place %d of %s", excerpt(entry), slices.Index(entries, entry)+1, s.Name(target))
		return d.write(tx, entries)
	})
}

// Repair rewrites a file that the agent misreads in the canonical form, with the entries that
// [Store.Read] shows. It is [store.Damaged] if the file holds bytes that converting would lose.
func (s *Store) Repair(ctx context.Context, target Target) (File, error) {
	return s.edit(ctx, target, func(tx *store.Tx, d *document) error {
		tx.Summary = d.name + " needs no repair"
		repairer, ok := d.content.(Repairer)
		if !ok {
			return nil
		}
		writes, warnings, err := repairer.Repair()
		if err != nil || len(writes) == 0 {
			return err
		}
		tx.Summary, d.warnings = "Repaired "+d.name, append(d.warnings, warnings...)
		return d.put(tx, writes...)
	})
}

// Reveal returns entry without the invisible characters for which Hermes hides it. That takes the
// joiners too, which the guard keeps: a joined emoji becomes its parts. Save it with [Store.Replace].
func Reveal(entry string) string {
	return strings.Map(func(r rune) rune {
		if r == '\u200c' || r == '\u200d' {
			return -1
		}
		return r
	}, cleanDraft(entry))
}
