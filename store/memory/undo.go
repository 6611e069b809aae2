package memory

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/internal/journal"
	"cairn/store/sys/linediff"
)

// Undo takes back the person's last change, as [Store.TakeBack] does.
func (s *Store) Undo(ctx context.Context, only ...Target) (File, error) {
	return s.TakeBack(ctx, store.UndoOwn, only...)
}

// Redo takes back the last undo, in the same way. Any other edit of the person's ends the chance to.
func (s *Store) Redo(ctx context.Context, only ...Target) (File, error) {
	return s.TakeBack(ctx, store.RedoLast, only...)
}

// recordPicker picks the record that an update takes back, as [store.Tx.TakeBack] does.
type recordPicker func(*store.Tx) (record store.Record, warnings []string, err error)

// TakeBack reverts the change that step picks, among those to the targets in only if any are given,
// and returns the file concerned. A file that is as the change left it gets back its exact bytes. In one
// that has changed since, the entries are put back one by one and nothing newer is dropped. The errors are
// [store.NotFound] if there is no such change, and [store.OverBudget] if newer entries have taken the room.
func (s *Store) TakeBack(ctx context.Context, step store.Step, only ...Target) (File, error) {
	s = s.WithDeleted()
	specs, rules := s.specs(), s.Rules()
	named := func(c journal.Change) bool {
		spec, _ := specs.owner(c.Path)
		return slices.Contains(only, cmp.Or(rules.noteAt(c.Path), spec.Target))
	}
	choose := func(tx *store.Tx) (store.Record, []string, error) {
		return tx.TakeBack(ctx, step, func(r store.Record) bool { return len(only) == 0 || slices.ContainsFunc(r.Files, named) })
	}
	if file, err := s.revertNote(ctx, choose); !errors.Is(err, errNotNote) {
		return file, err
	}
	file, err := s.revertChosen(ctx, choose)
	if other, ok := errors.AsType[otherProject](err); ok {
		return s.revertElsewhere(ctx, other, choose)
	}
	return file, err
}

// otherProject is the error that a change is to a file which the agent does not read in this project.
type otherProject struct{ project, path string }

func (o otherProject) Error() string { return "the change was made in " + o.project }

// revertElsewhere reverts a change as if cairn had been started in the project where it was made. Only the journal names that
// project, and anyone may have edited the journal. So each file must be Markdown that the agent lists there, and must hold
// exactly what the record says was written.
func (s *Store) revertElsewhere(ctx context.Context, other otherProject, choose recordPicker) (File, error) {
	there := *s
	there.home.Project = other.project
	refusal := store.Errorf(store.Conflict, "that change was to %s, which is not among this project's memory files", other.path).
		Hintf("run the command again with --project %s", store.ShellQuote(other.project))
	file, err := there.revertChosen(ctx, func(tx *store.Tx) (store.Record, []string, error) {
		record, warnings, err := choose(tx)
		for _, change := range record.Files {
			now, _ := tx.Read(change.Path)
			if now == nil || !change.After.Equal(now) || filepath.Ext(store.ResolveSymlinks(s.home.Path(change.Path))) != ".md" {
				return record, nil, refusal
			}
		}
		return record, warnings, err
	})
	if _, again := errors.AsType[otherProject](err); again {
		return File{}, refusal
	}
	if err == nil {
		file.Summary += ", for " + files.AbbreviateHome(other.project)
	}
	return file, err
}

func (s *Store) revertChosen(ctx context.Context, choose recordPicker) (File, error) {
	return s.update(ctx, s.Targets(), func(tx *store.Tx) (*document, error) {
		record, warnings, err := choose(tx)
		if err != nil {
			return nil, err
		}
		reverted, err := s.revert(tx, record)
		if err != nil {
			return nil, err
		}
		shown := reverted[0]
		for _, other := range reverted[1:] {
			shown.warnings, shown.modified = append(shown.warnings, other.warnings...), shown.modified || other.modified
		}
		shown.warnings = Distinct(append(shown.warnings, warnings...))
		return shown, nil
	})
}

// revert stages the opposite of record, and returns at least one document. It goes backwards, so
// that a moved entry is again written to its destination first.
func (s *Store) revert(tx *store.Tx, record store.Record) ([]*document, error) {
	var reverted []*document
	var warnings []string
	specs := s.specs()
	for _, change := range slices.Backward(record.Files) {
		spec, known := specs.owner(change.Path)
		var err error
		switch {
		case spec.ownsEntryFile(change.Path) && slices.ContainsFunc(reverted, func(d *document) bool { return d.spec.Target == spec.Target }):
			// All of an entry store's files were reverted with the first.
		case isStaged(change.Path):
			err = tx.Restore(change.Path, change.Before, change.Mode)
		case isSkill(change):
			var warning string
			warning, err = s.revertSkill(tx, change)
			warnings = append(warnings, warning)
		case !known && filepath.IsAbs(record.Project) && record.Project != s.home.Project:
			err = otherProject{record.Project, s.home.Path(change.Path)}
		case !known && record.Project != "":
			err = store.Errorf(store.Conflict, "that change was to %s, which %s no longer reads", s.home.Path(change.Path), s.home.Agent.Name()).
				Hintf("name a file with --target to take back an earlier change")
		case !known:
			err = store.Errorf(store.Unsupported, "the last change was to %s, which this cairn does not edit", change.Path).
				Hintf("upgrade cairn, or name a target")
		default:
			var d *document
			if d, err = s.open(tx, spec.Target); err == nil {
				reverted, err = append(reverted, d), d.revert(tx, change, record)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if len(reverted) == 0 {
		d, err := s.open(tx, s.Default())
		if err != nil {
			return nil, err
		}
		reverted = append(reverted, d)
	}
	reverted[0].warnings = Distinct(append(reverted[0].warnings, warnings...))
	return reverted, nil
}

// revert stages the opposite of a change of record. The agent may have moved the entries to a folder since.
func (d *document) revert(tx *store.Tx, change journal.Change, record store.Record) error {
	switch {
	case d.spec.ReadOnly != nil:
		return d.spec.ReadOnly
	case d.spec.inFolder() && d.spec.ownsEntryFile(change.Path):
		return d.revertFolder(tx, d.spec.entryChanges(record))
	case change.Path == d.spec.location() && change.After.Equal(d.files[change.Path]):
		return d.put(tx, Write{change.Path, change.Before})
	}
	if m, ok := d.content.(*markdown); ok {
		d.goBackTo(change.Before)
		if text, ok := linediff.Revert(store.Decode(change.Before).Text, store.Decode(change.After).Text, m.text()); ok && text != m.text() {
			return d.revertLines(tx, m, text)
		}
		before, after := d.former, parseMarkdown(m.path, change.After, m.measure)
		if changesOneCopy(before, after) {
			return store.Errorf(store.Conflict, "that change was to one copy of a repeated entry, and those lines of %s have changed since", d.name).
				Hintf("edit the entry instead; name another file with --target to take back an earlier change")
		}
		if err := d.refuseCopies(except(Texts(after.Entries()), Texts(before.Entries()))...); err != nil {
			return err
		}
	} else {
		d.ids.former = d.spec.parse(change.Path, change.Before).Entries()
	}
	return d.takeBack(tx, Texts(d.ids.former), d.spec.texts(change.Path, change.After))
}

// revertLines makes a Markdown file read as text, unless that is over a limit which the file did not pass in d.former.
func (d *document) revertLines(tx *store.Tx, m *markdown, text string) error {
	if _, err := m.Verify(nil); err != nil {
		return err
	}
	data := m.retype(text, d.former.lines...)
	if meter, ok := m.checkLimits(data); !ok {
		if _, ok := d.former.checkLimits(data); !ok {
			return d.overBudget(meter)
		}
	}
	return d.putInPlace(tx, Write{m.path, data})
}

// revertFolder stages the opposite of changes to entry files: byte for byte if none has changed since, and otherwise entry by entry.
func (d *document) revertFolder(tx *store.Tx, changes []journal.Change) error {
	var opposite []Write
	exact := true
	for _, change := range slices.Backward(changes) {
		opposite = append(opposite, Write{change.Path, change.Before})
		exact = exact && change.After.Equal(d.files[change.Path])
	}
	if exact {
		return d.put(tx, opposite...)
	}
	before, after := folderHistory{}.replay(d.spec, changes)
	for _, old := range before {
		successor := ""
		if i := slices.IndexFunc(after, func(entry Stored) bool { return entry.ID == old.ID }); i >= 0 {
			successor = after[i].Text
		}
		d.ids.record(successor, old.Text, old.Type)
	}
	return d.takeBack(tx, Texts(before), Texts(after))
}

// takeBack undoes, entry by entry, a change from before to after.
func (d *document) takeBack(tx *store.Tx, before, after []string) error {
	merged, conflicts := merge(after, before, d.entries)
	if meter, ok := d.meter(merged); !ok && d.used(merged) > d.used(before) {
		return d.overBudget(meter)
	}
	for _, entry := range conflicts {
		d.warnf("%s has since been changed outside cairn, and that change is kept", excerpt(entry))
	}
	if len(conflicts) == 0 && slices.Equal(merged, d.entries) {
		d.warnf("%s has since been changed outside cairn, and nothing was left to take back", d.name)
	}
	return d.write(tx, merged)
}
