package changes

import (
	"context"
	"encoding/json"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"cairn/skills"
	"cairn/store"
	"cairn/store/history"
	"cairn/store/sys/linediff"
)

// clues tell who made a change to a skill that neither a stored call nor cairn's journal of skills holds.
type clues struct {
	log   history.UnstoredCalls
	usage map[string]usage
	moves []store.Record // cairn's installs, removals and moves to or from the archive
}

// usage is what the agent notes in .usage.json of its own writes to a skill.
type usage struct {
	CreatedBy string `json:"created_by"`
	Created   string `json:"created_at"`
	Patched   string `json:"last_patched_at"`
}

func (l *Log) readUsage() (records map[string]usage) {
	text, _ := store.ReadText(l.home.SkillPath(".usage.json"))
	_ = json.Unmarshal([]byte(text.Text), &records) // the catalog warns of damage, and the well-formed records count
	return records
}

// writes returns when the agent created a skill and when it last edited it. Either may be zero.
func (k clues) writes(s *trail) (created, edited time.Time) {
	u, ok := k.usage[s.name()]
	if !ok {
		u = k.usage[path.Base(s.dir)]
	}
	if u.CreatedBy == ByAgent {
		created, _ = time.Parse(time.RFC3339, u.Created)
	}
	edited, _ = time.Parse(time.RFC3339, u.Patched)
	return created.UTC(), edited.UTC()
}

// explain adds the change that one visit found.
func (k clues) explain(ctx context.Context, s *trail, gaps []gap) {
	c := Change{By: store.ByOutside, TimeUnknown: true, since: gaps[0].since}
	if !gaps[0].undated {
		c.Time.Time = gaps[0].at.Add(-time.Nanosecond) // before any write of cairn's that found it
	}
	shipped := false
	for _, g := range gaps {
		c.edits, shipped = append(c.edits, g.edit), shipped || g.shipped
		// A copied file keeps its old time, which is not that of the change.
		if g.written.After(g.since) && !g.written.After(g.at) && (c.TimeUnknown || g.written.After(c.Time.Time)) {
			c.Time.Time, c.TimeUnknown = g.written, false
		}
	}
	// The same change may be made twice, as after a revert.
	for c.ID = hashEdits(s.dir, c.edits); slices.ContainsFunc(s.changes, func(o *Change) bool { return o.ID == c.ID }); {
		c.ID = newID(c.ID)
	}
	created, edited := k.writes(s)
	near := func(t time.Time) bool { return c.Time.Sub(t).Abs() <= history.LogLag }
	switch {
	case shipped:
		c.Seen, c.Summary = true, "came with an update of the agent"
	case k.movedInCairn(s, &c, gaps):
		c.By = store.ByCairn
	case !c.TimeUnknown:
		k.credit(ctx, &c)
		if near(created) || near(edited) {
			c.By, c.Probable = ByAgent, true
		}
	}
	s.newChange(c)
}

// credit names the session in which the log shows a write at the time of c.
func (k clues) credit(ctx context.Context, c *Change) {
	if id, message := k.log.At(ctx, c.Time.Time); id != "" {
		c.By, c.SessionID, c.MessageID, c.Probable = ByAgent, skills.Optional(id), message, true
	}
}

// movedInCairn reports whether the person installed, updated, removed, archived or restored the skill when c was made.
func (k clues) movedInCairn(s *trail, c *Change, gaps []gap) bool {
	whole := slices.ContainsFunc(
		gaps,
		func(g gap) bool { return g.file == skillFile && (g.before.State == absent || g.after.State == absent) },
	)
	names := func(text string) bool {
		return slices.Contains(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("\"/:,+ \n", r) }), path.Base(s.dir))
	}
	for _, r := range slices.Backward(k.moves) {
		during := r.Time.After(gaps[0].since.Add(-history.LogLag)) && !r.Time.After(gaps[0].at)
		if r.Client != "" || !during || !whole && (c.TimeUnknown || c.Time.Sub(r.Time).Abs() > history.LogLag) {
			continue
		}
		said := []string{r.Summary}
		for _, f := range r.Files {
			for _, line := range linediff.Lines(string(f.Before), string(f.After)) {
				if whole && (line[0] == '+' || line[0] == '-') { // a move to or from the archive is named only there
					said = append(said, line[1:])
				}
			}
		}
		if slices.ContainsFunc(said, names) {
			c.Time.Time, c.TimeUnknown = r.Time, false
			return true
		}
	}
	return false
}

// addUsage adds the writes of which only the time is on record, such as those of a background review before cairn first looked.
func (k clues) addUsage(ctx context.Context, s *trail) {
	created, edited := k.writes(s)
	for _, w := range []struct {
		at  time.Time
		did string
	}{{created, wasCreated}, {edited, wasEdited}} {
		if w.at.IsZero() || s.skill == nil || slices.ContainsFunc(s.changes, func(c *Change) bool { return c.covers(w.at) }) {
			continue
		}
		c := Change{ID: newID("usage", s.dir, w.did, w.at.Unix()), By: ByAgent, Summary: w.did}
		c.Time.Time, c.Note = w.at, "The agent noted the time, but what it wrote is not on record."
		k.credit(ctx, &c)
		s.newChange(c)
	}
}

// covers reports whether c may hold a write that the agent made at the given time.
func (c *Change) covers(at time.Time) bool {
	switch {
	case len(c.edits) == 0 || c.By == store.ByCairn:
		return false
	case c.hasCall(): // it is dated when the model asked for it, or when the turn ended
		return c.Time.Sub(at) > -time.Minute && c.Time.Sub(at) < maxTimestampLag
	default:
		return !c.Time.Before(at.Add(-history.LogLag)) && c.since.Before(at)
	}
}

func (l *Log) isArchived(s *trail) bool {
	_, err := os.Stat(l.home.SkillPath(".archive", path.Base(s.dir)))
	return err == nil
}
