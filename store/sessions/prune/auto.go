package prune

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
)

// lastAutoPruneKey is the key in state_meta for the time of the last automatic prune, which Hermes shares. If the store
// is too old to have that table, it names a file in cairn's folder.
const lastAutoPruneKey = "last_auto_prune"

// PlanAuto is [Plan] by the sessions.* settings, at the time now, or the present if that is zero. As in Hermes, it
// deletes archived sessions too. The plan is empty, and says why in Skipped, unless auto_prune is on and
// min_interval_hours have passed. It fails with BadArguments if a setting is invalid or ambiguous.
func PlanAuto(ctx context.Context, sdb *sessions.DB, now time.Time) (Removal, error) {
	plan, config := newRemoval(now), sdb.Home.Config()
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
	days, err := retentionDays(sdb)
	if err != nil {
		return plan, err
	}
	before, err := DaysAgo(float64(days), conv.OrNow(now))
	if err != nil {
		return plan, err
	}
	hours := config.Int("sessions.min_interval_hours", 24)
	last, exists, err := lastAutoPruneTime(ctx, sdb)
	switch {
	case err != nil:
		return plan, err
	case !exists:
		plan.Skipped = "there are no conversations yet"
	case conv.Seconds(conv.OrNow(now))-last < float64(hours)*time.Hour.Seconds():
		plan.Skipped = fmt.Sprintf("the last automatic prune was less than %d h ago", hours)
	default:
		plan, err = Plan(ctx, sdb, Options{Before: before, Now: now, includeArchived: true})
		plan.auto, plan.vacuum = true, config.Bool("sessions.vacuum_after_prune", true)
	}
	plan.Warnings = append(plan.Warnings, config.Warnings()...)
	return plan, err
}

// DefaultDays returns the age at which a prune deletes a conversation when the user names none: [RetentionDays], or
// sessions.retention_days if that is longer. It fails with BadArguments if the setting is invalid or ambiguous.
func DefaultDays(sdb *sessions.DB) (float64, error) {
	days, err := retentionDays(sdb)
	return float64(max(days, RetentionDays)), err
}

// retentionDays reads sessions.retention_days. An invalid value is an error, since a guess might delete conversations
// that were meant to be kept.
func retentionDays(sdb *sessions.DB) (int, error) {
	const key = "sessions.retention_days"
	config := sdb.Home.Config()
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
		Hintf("set it to a whole number, such as %d, in %s", RetentionDays, sdb.Home.Path("config.yaml"))
}

// lastAutoPruneTime returns the time of the last automatic prune in Unix seconds, 0 if that is unknown,
// and whether there is a store.
func lastAutoPruneTime(ctx context.Context, sdb *sessions.DB) (last float64, exists bool, err error) {
	var noted string
	err = sdb.Read(ctx, func(tx *db.Tx) (err error) {
		exists = true
		if tx.Schema.Has("state_meta") {
			noted, err = tx.First(ctx, "SELECT value FROM state_meta WHERE key = ?", lastAutoPruneKey)
		} else if data, unread := store.ReadFile(sdb.Home.Own(lastAutoPruneKey)); unread == nil {
			noted = string(data)
		}
		return err
	})
	last, _ = strconv.ParseFloat(strings.TrimSpace(noted), 64) // what cannot be read means never
	return last, exists, err
}

// finishAutoPrune records the time of the prune, and vacuums the store if anything was deleted.
func finishAutoPrune(ctx context.Context, sdb *sessions.DB, done *Removal) error {
	now := strconv.FormatFloat(conv.Seconds(conv.OrNow(done.now)), 'f', -1, 64)
	err := sdb.Write(ctx, func(tx *db.Tx) error {
		if tx.Schema.Has("state_meta") {
			return tx.Exec(ctx, `INSERT INTO state_meta (key, value) VALUES (?, ?)
				ON CONFLICT (key) DO UPDATE SET value = excluded.value`, lastAutoPruneKey, now)
		}
		if err := os.MkdirAll(sdb.Home.Own(), 0o700); err != nil {
			return err
		}
		return os.WriteFile(sdb.Home.Own(lastAutoPruneKey), []byte(now), 0o600)
	})
	if err != nil || !done.vacuum || len(done.Deleted) == 0 {
		return err
	}
	saving, err := sdb.Vacuum(ctx, nil)
	if err != nil {
		failure := store.Explain(err)
		done.Warnings = append(done.Warnings, fmt.Sprintf("the file was not shrunk: %s; %s", failure.Message, failure.Hint))
		return nil
	}
	done.Vacuumed, done.Warnings = true, append(done.Warnings, saving.Warnings...)
	return nil
}
