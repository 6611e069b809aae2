package demo

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"cairn/store"
)

// engram is a sample engram.
type engram struct {
	learned, used      int // days ago; no two are learned on one day
	kind, scope, tags  string
	statement          string
	positive, negative int
	corrects           int // the day on which the engram that it supersedes was learned
	pinned, retired    bool
}

const kilnbook = "project:kilnbook"

var sampleEngrams = []engram{
	{
		learned: 181, used: 6, kind: "architectural", scope: kilnbook, tags: "bookings postgres", positive: 3,
		statement: "Lock the class row before counting its seats, or two people can book the last one.",
	},
	{
		learned: 175, used: 47, kind: "procedural", scope: "global", tags: "staging deploy", negative: 1,
		statement: "Connect to the VPN before deploying to staging.",
	},
	{
		learned: 160, used: 2, kind: "behavioral", scope: "global", tags: "deploy email", positive: 5, pinned: true,
		statement: "Show the diff and wait for a yes before anything reaches production or a customer.",
	},
	{
		learned: 137, used: 71, kind: "terminological", scope: kilnbook, tags: "classes",
		statement: "A course is a series of classes that is sold as one; a workshop is a single class.",
	},
	{
		learned: 120, used: 95, kind: "procedural", scope: kilnbook, tags: "jobs redis", negative: 2, retired: true,
		statement: "Start Redis before running the reminder worker.",
	},
	{
		learned: 103, used: 12, kind: "architectural", scope: kilnbook, tags: "money", positive: 2,
		statement: "Money is whole cents in a bigint, never a float.",
	},
	{
		learned: 79, used: 28, kind: "procedural", scope: "project:homelab", tags: "restic restore", positive: 1,
		statement: "Restore a snapshot into an empty folder, and compare before moving anything into place.",
	},
	{
		learned: 44, used: 5, kind: "procedural", scope: "global", tags: "staging deploy", positive: 2, corrects: 175,
		statement: "Staging is public and needs no VPN, so load it with scrubbed data only.",
	},
	{
		learned: 9, used: 9, kind: "architectural", scope: kilnbook, tags: "webhooks payments", positive: 1,
		statement: "Every webhook handler must be safe to run twice on the same event.",
	},
	{
		learned: 3, used: 3, kind: "procedural", scope: "project:homelab", tags: "nas zfs",
		statement: "After a power cut, unlock the NAS's pool, mount it and restart smbd, in that order.",
	},
}

// episodes maps the titles of conversations to their summaries.
var episodes = map[string]string{
	"Move staging off the home server": "Moved staging to a rented server, where it needs no VPN.",
	"Job queue: Postgres or Redis?":    "Measured a Postgres job table at 1,900 jobs a second, and chose it over Redis.",
	"Two receipts for one payment":     "Traced a double receipt to a retried webhook, and made the handler ignore repeats.",
	"Empty shares again":               "The shares were empty because the pool was still locked.",
}

// writeEngrams writes the PLUR store of a sealed home. It writes the files directly, since Learn would date every engram today.
func writeEngrams(home store.Home, scripts []script, now time.Time) error {
	var engrams, timeline []object
	for _, l := range sampleEngrams {
		engrams = append(engrams, l.record(now.UTC()))
	}
	for _, s := range scripts {
		if summary, ok := episodes[s.Title]; ok {
			timeline = append(timeline, object{
				"id": fmt.Sprintf("EP-%d-demo", s.start.UnixMilli()), "summary": summary,
				"timestamp": s.start.UTC().Format(time.RFC3339), "agent": "hermes", "session_id": s.id,
			})
		}
	}
	write := func(name string, value any) error {
		text, err := yaml.Marshal(value)
		if err != nil {
			return err
		}
		return os.WriteFile(home.Path("plur", name), text, 0o600)
	}
	if err := os.MkdirAll(home.Path("plur"), 0o700); err != nil {
		return err
	}
	return errors.Join(write("engrams.yaml", object{"engrams": engrams}), write("episodes.yaml", timeline))
}

func (l engram) record(now time.Time) object {
	date := func(ago int) string { return now.AddDate(0, 0, -ago).Format(time.DateOnly) }
	id := func(ago int) string { return "ENG-" + date(ago) + "-001" }
	record := object{
		"id": id(l.learned), "version": 2, "status": "active", "type": l.kind, "scope": l.scope, "visibility": "private",
		"statement": l.statement, "tags": strings.Fields(l.tags), "pinned": l.pinned, "temporal": object{"learned_at": date(l.learned)},
		"feedback_signals": object{"positive": l.positive, "negative": l.negative, "neutral": 0},
		"activation": object{
			"retrieval_strength": float64(70+5*l.positive-10*l.negative) / 100, "storage_strength": 1,
			"frequency": 2 * (l.positive + l.negative), "last_accessed": date(l.used),
		},
	}
	if l.retired {
		record["status"] = "retired"
	}
	if l.corrects != 0 {
		record["relations"] = object{"supersedes": []string{id(l.corrects)}}
	}
	if i := slices.IndexFunc(sampleEngrams, func(other engram) bool { return other.corrects == l.learned }); i >= 0 {
		record["relations"] = object{"superseded_by": []string{id(sampleEngrams[i].learned)}}
	}
	return record
}
