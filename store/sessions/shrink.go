package sessions

import (
	"context"

	"cairn/store"
)

// Shrinkage is what shrinking did to the store or, in a dry run, is expected to do.
type Shrinkage struct {
	Saving
	DryRun bool `json:"dry_run"`
	// Predicted is the saving expected beforehand: the free pages. What merging the search indexes and
	// filling half-empty pages adds to it is known only afterwards.
	Predicted int64  `json:"predicted_saving"`
	ByCause   Causes `json:"by_cause"` // before shrinking
}

// PlanShrink measures the store and predicts what [DB.Shrink] would save. It writes nothing and keeps
// nobody waiting. Whatever it can see that would make Shrink refuse is among the warnings.
func (db *DB) PlanShrink(ctx context.Context) (Shrinkage, error) {
	plan, size, err := db.survey(ctx)
	plan.DryRun = true
	if err != nil || size.total == 0 {
		return plan, err
	}
	for _, obstacle := range []error{db.checkHolders(), db.checkRoom(size)} {
		if obstacle != nil {
			e := store.Explain(obstacle)
			plan.Warnings = append(plan.Warnings, e.Message+"; "+e.Hint)
		}
	}
	return plan, nil
}

// Shrink gives the store's unused space back to the disk, and loses no message. It is InUse while
// another program has the store open, even idly, and Unavailable if the disk lacks room for the working
// copies. With no store it does nothing.
func (db *DB) Shrink(ctx context.Context, progress store.Progress) (Shrinkage, error) {
	if err := db.home.Writable(); err != nil {
		return Shrinkage{}, err
	}
	progress.Report(0, 0, "measuring")
	result, size, err := db.survey(ctx)
	if err != nil || size.total == 0 {
		return result, err
	}
	result.Saving, err = db.vacuum(ctx, progress)
	return result, err
}

// survey measures the store on one snapshot, and fills in the prediction as if it had come true.
func (db *DB) survey(ctx context.Context) (Shrinkage, extent, error) {
	causes := Causes{Sources: map[string]int64{}}
	var size extent
	err := db.read(ctx, func(tx *txn) (err error) {
		if size, err = tx.extent(ctx); err != nil {
			return err
		}
		return causes.measure(ctx, tx, size)
	})
	saving := Saving{BytesBefore: size.total, BytesAfter: size.total - size.free, Warnings: []string{}}
	return Shrinkage{Saving: saving, Predicted: size.free, ByCause: causes}, size, err
}
