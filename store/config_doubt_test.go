package store_test

import (
	"strings"
	"testing"

	"cairn/store"
)

func TestASettingInDoubtNamesTheCause(t *testing.T) {
	for yaml, want := range map[string]string{
		"sessions: {retention-days: 3650}":                             `line 1: "sessions.retention-days" is ignored`,
		"sessions: {retention_day: 3650}":                              "retention_day\"",
		"sessions: {Retention_days: 3650}":                             "Retention_days",
		"sessions: {retentionDays: 3650, retention_days: 9}":           "retentionDays",
		"sessions: {retention_months: 12}":                             "retention_months",
		"sessions: {retention_days:3650}":                              "retention_days:3650",
		"sessions:\n  auto_prune: true\nretention_days: 3650":          `line 3: "retention_days"`,
		"sessions:\nretention-day: 3650":                               "line 2",
		"sessions.retention_days: 3650":                                "misplaced",
		"session: {retention_days: 3650}":                              "session.retention_days",
		"memory: {retention_days: 3650}":                               "memory.retention_days",
		"sessions: {prune: {retention_days: 3650}}":                    "wrongly indented",
		"sessions: {retention_days: 3650, retention_days: 3}":          "given again",
		"sessions: {retention_days: 3650}\nsessions: {auto_prune: on}": "given again",
		"sessions:\n  retention_days:3650":                             "sessions should hold keys",
		"sessions: {retention_days: 0365}":                             `"0365"`,
		"sessions: {retention_days: 1.000}":                            `"1.000"`,
		"sessions: {retention_days: 1y}":                               "whole number",
		"sessions: {retention_days: }":                                 "whole number",
		"a: &a {retention_days: 010}\nsessions: {<<: *a}":              `"010"`,
		"memory: {write_approval: maybe}":                              "true or false",
		"memory: {require_approval: true}":                             "require_approval",
		"memory: {write_approval: true}\nx:\n\ty: 1":                   "cannot be read",
		"a: 1\n---\nmemory: {write_approval: true}":                    "second document",
		"- a": "does not hold keys",
	} {
		err := configOf(t, yaml).Doubt("sessions.retention_days", "memory.write_approval")
		if !store.Is(err, store.BadArguments) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", yaml, err, want)
		}
	}
}

func TestClearSettingsAreNotInDoubt(t *testing.T) {
	for _, yaml := range []string{
		"", "sessions:", "---\nsessions: {retention_days: 365}\n---\n",
		"sessions: {auto_prune: yes, retention_days: '1,000', min_vacuum_interval_days: 3, auto_archive: true}",
		"sessions: {retention_days: 090}", "sessions: {retention_days: 30.0}", "sessions: {retention_days: 7, retention_days: 7}",
		"checkpoints: {auto_prune: true, retention_days: 7}\napprovals: {mode: manual}",
		"skills: {write_approval: maybe}\nmemory: {memory-char-limit: 1, write_mode: on}",
		"a: &a {retention_days: 5}\nsessions: {<<: *a, retention_days: 6}", "sessions: &s {<<: *s}",
	} {
		if err := configOf(t, yaml).Doubt("sessions.auto_prune", "sessions.retention_days", "memory.write_approval"); err != nil {
			t.Errorf("%q: %v", yaml, err)
		}
	}
}
