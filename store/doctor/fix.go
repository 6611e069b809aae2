package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"time"

	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/memory"
)

const (
	scope      = "doctor" // this package's part of the journal
	undoFile   = "cairn/doctor.json"
	undoFormat = 1
)

// undoInfo holds what undo needs beyond the edited files: old modes, and the ids of memory repairs.
type undoInfo struct {
	Format int                   `json:"format"`
	Time   time.Time             `json:"time"`
	Modes  []checkup.ModeChange  `json:"modes"`
	Memory map[memory.Target]int `json:"memory"` // the record of each repair in memory's own journal
}

// Repairs lists the repairs that [Doctor.Fix] can make now. It fails only when ctx ends.
func (d Doctor) Repairs(ctx context.Context) ([]string, error) {
	var repairs []string
	for _, f := range d.checkFiles(ctx, nil).Findings {
		if f.Repair != "" {
			repairs = append(repairs, f.Repair)
		}
	}
	return repairs, ctx.Err()
}

// Fix makes those of the agreed repairs that are still needed, and no others, as one change for
// [Doctor.Undo]. It returns those that it made. If one fails, the rest are still made
// and the first error is returned. It deletes no content, and does not open state.db.
func (d Doctor) Fix(ctx context.Context, agreed []string) (made []string, err error) {
	if err := d.writable(); err != nil {
		return nil, err
	}
	r := d.checkFiles(ctx, nil)
	todo := slices.DeleteFunc(r.Findings, func(f *checkup.Finding) bool { return f.Repair == "" || !slices.Contains(agreed, f.Repair) })
	made = []string{}
	if len(todo) == 0 || ctx.Err() != nil {
		return made, ctx.Err()
	}
	ctx = context.WithoutCancel(ctx) // a fix that has begun must reach the journal
	recordResult := func(f *checkup.Finding, failure error) {
		if failure == nil {
			made = append(made, f.Repair)
		} else if err == nil {
			err = publicError("“"+f.Repair+"”", failure)
		}
	}
	info := undoInfo{Format: undoFormat, Time: time.Now().UTC(), Modes: []checkup.ModeChange{}, Memory: map[memory.Target]int{}}
	for _, f := range todo {
		if target := f.Fix.Memory; target != "" {
			file, failure := r.mem.Repair(ctx, target)
			if recordResult(f, failure); file.Changed {
				info.Memory[target] = lastChange(r.mem, target)
			}
		} else if f.Fix.Mode != nil {
			info.Modes = append(info.Modes, *f.Fix.Mode)
		}
	}
	edited, failure := d.editAndJournal(ctx, info, todo)
	if failure != nil {
		return made, publicError("The fix", failure)
	}
	made = append(made, edited...)
	for _, f := range todo {
		if change := f.Fix.Mode; change != nil { // last, so that the old mode is already in the journal
			recordResult(f, os.Chmod(d.Home.Path(change.Path), change.After))
		}
	}
	return made, err
}

// editAndJournal makes the file edits in todo, and journals them together with info.
func (d Doctor) editAndJournal(ctx context.Context, info undoInfo, todo []*checkup.Finding) (made []string, err error) {
	var guarded []string
	if slices.ContainsFunc(todo, func(f *checkup.Finding) bool { return f.Fix.File == "config.yaml" }) {
		guarded = []string{"config.yaml"}
	}
	err = d.Home.Update(ctx, scope, guarded, func(tx *store.Tx) error {
		made, tx.Summary = nil, "Doctor's repairs"
		// It is written first, so that a crash leaves no edit that undo does not know of.
		encoded, err := json.Marshal(info)
		if err != nil {
			return err
		}
		if err := tx.Write(undoFile, encoded); err != nil {
			return err
		}
		for _, f := range todo {
			if f.Fix.Edit == nil {
				continue
			}
			data, err := tx.Read(f.Fix.File)
			if data = f.Fix.Edit(data); err == nil && data != nil {
				made, err = append(made, f.Repair), tx.Write(f.Fix.File, data)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return made, err
}

// lastChange returns the id of cairn's last change to a memory file, or 0.
func lastChange(mem *memory.Store, target memory.Target) int {
	revisions, _, _ := mem.Revisions() // without a journal there is no change to take back
	for _, r := range slices.Backward(revisions) {
		if r.Target == target && r.By == store.ByCairn {
			return r.ID
		}
	}
	return 0
}

func (d Doctor) writable() error {
	if d.Home.Writable() != nil {
		return store.Errorf(store.ReadOnly, "the home is read-only, so nothing was changed").Hintf("run it again without --read-only")
	}
	return nil
}

// publicError describes a failure without any private text.
func publicError(what string, err error) error {
	explained := store.Explain(err)
	return store.Errorf(explained.Code, "%s failed: %s", what, checkup.Cause(err)).
		Hintf("%s; `cairn doctor` shows how things stand", cmp.Or(explained.Hint, "mend the cause and try again"))
}
