package sessions

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"cairn/store"
)

// lastAutoPrune is the key in state_meta under which Hermes notes its own automatic prunes too. For a
// store too old to have that table, it is the name of a file in cairn's folder.
const lastAutoPrune = "last_auto_prune"

// autoPolicy is what an automatic prune does after deleting.
type autoPolicy struct{ vacuum bool }

// PlanAutoPrune is [DB.PlanPrune] by the sessions.* settings, at the time now, or the present if that is
// zero. As in Hermes, it takes archived sessions too. The plan is empty, and says why in Skipped, unless
// auto_prune is on and min_interval_hours have passed. It is BadArguments if a setting is in doubt.
func (db *DB) PlanAutoPrune(ctx context.Context, now time.Time) (Removal, error) {
	plan, config := newRemoval(now), db.home.Config()
	settings := []string{"sessions.auto_prune"}
	on := config.Bool("sessions.auto_prune", false)
	if on {
		settings = append(settings, "sessions.min_interval_hours")
	}
	if err := config.Doubt(settings...); err != nil {
		return plan, store.Errorf(store.BadArguments, "nothing was pruned: %w", err).Hintf("%s", store.Explain(err).Hint)
	}
	if !on {
		plan.Skipped = "sessions.auto_prune is off"
		return plan, nil
	}
	days, err := db.retentionDays()
	if err != nil {
		return plan, err
	}
	before, err := DaysAgo(float64(days), orNow(now))
	if err != nil {
		return plan, err
	}
	hours := config.Int("sessions.min_interval_hours", 24)
	last, exists, err := db.lastAutoPrune(ctx)
	switch {
	case err != nil:
		return plan, err
	case !exists:
		plan.Skipped = "there are no conversations yet"
	case seconds(orNow(now))-last < float64(hours)*time.Hour.Seconds():
		plan.Skipped = fmt.Sprintf("the last automatic prune was less than %d h ago", hours)
	default:
		plan, err = db.PlanPrune(ctx, Pruning{Before: before, Now: now, archivedToo: true})
		plan.auto = &autoPolicy{vacuum: config.Bool("sessions.vacuum_after_prune", true)}
	}
	plan.Warnings = append(plan.Warnings, config.Warnings()...)
	return plan, err
}

// PruneDays returns the age at which a prune takes a conversation when the person names none:
// [RetentionDays], or sessions.retention_days if that is longer. It is BadArguments if the setting is in doubt.
func (db *DB) PruneDays() (float64, error) {
	days, err := db.retentionDays()
	return float64(max(days, RetentionDays)), err
}

// retentionDays reads sessions.retention_days. It makes no guess, which might delete what was meant to stay.
func (db *DB) retentionDays() (int, error) {
	const key = "sessions.retention_days"
	config := db.home.Config()
	if err := config.Doubt(key); err != nil {
		return 0, store.Errorf(store.BadArguments, "nothing was pruned: %w", err).Hintf("%s", store.Explain(err).Hint)
	}
	if !config.Has(key) {
		return RetentionDays, nil
	}
	if days := config.Int(key, -1); days >= 0 {
		return days, nil
	}
	return 0, store.Errorf(store.BadArguments, "%s is not a number of days, so nothing was pruned", key).
		Hintf("set it to a whole number, such as %d, in %s", RetentionDays, db.home.Path("config.yaml"))
}

// lastAutoPrune returns the time of the last automatic prune in Unix seconds, 0 if that is unknown,
// and whether there is a store.
func (db *DB) lastAutoPrune(ctx context.Context) (last float64, exists bool, err error) {
	var noted string
	err = db.read(ctx, func(tx *txn) (err error) {
		exists = true
		if tx.schema.has("state_meta") {
			noted, err = tx.first(ctx, "SELECT value FROM state_meta WHERE key = ?", lastAutoPrune)
		} else if data, unread := store.ReadFile(db.home.Own(lastAutoPrune)); unread == nil {
			noted = string(data)
		}
		return err
	})
	last, _ = strconv.ParseFloat(strings.TrimSpace(noted), 64) // what cannot be read means never
	return last, exists, err
}

// finishAutoPrune notes the time, even if nothing went, and gives the space back if something did.
func (db *DB) finishAutoPrune(ctx context.Context, done *Removal) error {
	now := strconv.FormatFloat(seconds(orNow(done.now)), 'f', -1, 64)
	err := db.write(ctx, func(tx *txn) error {
		if tx.schema.has("state_meta") {
			return tx.exec(ctx, `INSERT INTO state_meta (key, value) VALUES (?, ?)
				ON CONFLICT (key) DO UPDATE SET value = excluded.value`, lastAutoPrune, now)
		}
		if err := os.MkdirAll(db.home.Own(), 0o700); err != nil {
			return err
		}
		return os.WriteFile(db.home.Own(lastAutoPrune), []byte(now), 0o600)
	})
	if err != nil || !done.auto.vacuum || len(done.Deleted) == 0 {
		return err
	}
	saving, err := db.vacuum(ctx, nil)
	if err != nil {
		failure := store.Explain(err)
		done.Warnings = append(done.Warnings, fmt.Sprintf("the file was not shrunk: %s; %s", failure.Message, failure.Hint))
		return nil
	}
	done.Vacuumed, done.Warnings = true, append(done.Warnings, saving.Warnings...)
	return nil
}
