package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/memory"
)

var errNoFix = errors.New("no fix is on record")

// Undo reverts the last [Doctor.Fix], restoring the old bytes and modes, and describes the outcome for each
// file. One that has changed since is left as it is. It is NotFound if there is no fix to take back.
func (d Doctor) Undo(ctx context.Context) (outcomes []string, err error) {
	if err := d.writable(); err != nil {
		return nil, err
	}
	var info undoInfo
	err = errNoFix
	if modeOf(d.Home, "cairn/journal/"+scope) != 0 {
		err = d.Home.Update(ctx, scope, nil, func(tx *store.Tx) (err error) {
			info, outcomes, err = revert(ctx, tx)
			return err
		})
	}
	if errors.Is(err, errNoFix) {
		return nil, store.Errorf(store.NotFound, "there is no fix to undo").Hintf("only what `cairn doctor --fix` did can be taken back here")
	} else if err != nil {
		return nil, publicError("The undo", err)
	}
	for _, target := range d.Memory.Targets() {
		if id, ok := info.Memory[target]; ok {
			outcomes = append(outcomes, d.revertMemory(context.WithoutCancel(ctx), target, id))
		}
	}
	for _, change := range info.Modes {
		outcomes = append(outcomes, d.revertMode(change))
	}
	return outcomes, nil
}

// revert stages the opposite of the last fix's record, and returns its undoInfo.
func revert(ctx context.Context, tx *store.Tx) (info undoInfo, outcomes []string, err error) {
	history, err := tx.History(ctx)
	if err != nil {
		return info, nil, err
	}
	if len(history.Undo) == 0 {
		return info, nil, errNoFix
	}
	record := history.Undo[len(history.Undo)-1]
	tx.Undoes, tx.Summary, outcomes = record.ID, "Undid: "+record.Summary, []string{}
	for _, change := range record.Files {
		now, err := tx.Read(change.Path)
		before, unchanged := change.Revert(now)
		switch {
		case err != nil:
		case change.Path == undoFile:
			if json.Unmarshal(change.After, &info) != nil || info.Format != undoFormat {
				return info, nil, store.Errorf(store.Damaged, "%s is damaged, or from a newer cairn", undoFile)
			}
			err = tx.Write(change.Path, change.Before)
		case unchanged:
			outcomes, err = append(outcomes, "Restored "+change.Path), tx.Write(change.Path, before)
		default:
			outcomes = append(outcomes, changedSince(change.Path))
		}
		if err != nil {
			return info, nil, err
		}
	}
	return info, outcomes, nil
}

func changedSince(what string) string { return "Left " + what + ", which has changed since" }

func (d Doctor) revertMemory(ctx context.Context, target memory.Target, id int) string {
	if lastChange(d.Memory, target) != id {
		return changedSince(target.Name())
	}
	switch file, err := d.Memory.Undo(ctx, target); {
	case err != nil:
		return fmt.Sprintf("Could not restore %s (%s); try `cairn memory undo`", target.Name(), checkup.Cause(err))
	case !file.Changed:
		return changedSince(target.Name())
	default:
		return "Restored " + target.Name()
	}
}

func (d Doctor) revertMode(change checkup.ModeChange) string {
	what := "the mode of " + displayName(change.Path)
	if !filepath.IsLocal(change.Path) || !checkup.InHome(d.Home, change.Path) || modeOf(d.Home, change.Path) != change.After {
		return changedSince(what)
	}
	if err := os.Chmod(d.Home.Path(change.Path), change.Before); err != nil {
		return fmt.Sprintf("Could not restore %s, %04o: %s", what, change.Before.Perm(), checkup.Cause(err))
	}
	return fmt.Sprintf("Restored %s, %04o", what, change.Before.Perm())
}
