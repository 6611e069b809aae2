package record

import (
	"fmt"
	"strings"
	"time"

	"cairn/store"
)

// The reasons for a reset, which are also modes of session_reset.
const (
	idle  = "idle"
	daily = "daily"
)

// resetPolicy is the session_reset setting at one moment.
type resetPolicy struct {
	now         time.Time
	idle, daily bool
	idleMinutes int
	atHour      int
}

// readResetPolicy reads session_reset, with a warning for each value that is replaced by its default.
func readResetPolicy(config *store.Config, now time.Time) (p resetPolicy, warnings []string) {
	const defaultMinutes, defaultHour = 1440, 4
	unusable := func(key string, value any, want string, fallback any) {
		warnings = append(warnings, fmt.Sprintf("session_reset.%s is %v, but must be %s; using %v", key, value, want, fallback))
	}
	mode := strings.ToLower(strings.TrimSpace(config.String("session_reset.mode", "none")))
	p = resetPolicy{
		now: now, idle: mode == idle || mode == "both", daily: mode == daily || mode == "both",
		idleMinutes: config.Int("session_reset.idle_minutes", defaultMinutes), atHour: config.Int("session_reset.at_hour", defaultHour),
	}
	if !p.idle && !p.daily && mode != "none" {
		unusable("mode", mode, "none, idle, daily or both", "none")
	}
	if err := config.Doubt("session_reset.idle_minutes", "session_reset.at_hour"); err != nil && (p.idle || p.daily) {
		return resetPolicy{now: now}, []string{"no conversation is reset while its settings are in doubt: " + err.Error()}
	}
	if p.idle && p.idleMinutes <= 0 {
		unusable("idle_minutes", p.idleMinutes, "at least 1", defaultMinutes)
		p.idleMinutes = defaultMinutes
	}
	if p.daily && (p.atHour < 0 || p.atHour > 23) {
		unusable("at_hour", p.atHour, "from 0 to 23", defaultHour)
		p.atHour = defaultHour
	}
	return p, warnings
}

// due returns the reason to reset a session that was last active then, or "" if there is none.
func (p resetPolicy) due(lastActive time.Time) string {
	switch {
	case p.idle && p.now.Sub(lastActive).Minutes() > float64(p.idleMinutes):
		return idle
	case p.daily && lastActive.Before(p.dayStart()):
		return daily
	default:
		return ""
	}
}

// dayStart returns the most recent time of day atHour. It counts in dates, since a day on which
// the clocks change is not 24 hours long.
func (p resetPolicy) dayStart() time.Time {
	year, month, day := p.now.Date()
	if p.now.Hour() < p.atHour {
		day--
	}
	return time.Date(year, month, day, p.atHour, 0, 0, 0, p.now.Location())
}
