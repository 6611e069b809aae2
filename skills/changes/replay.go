package changes

import (
	"slices"
	"strings"
	"time"

	"cairn/skills"
	"cairn/store/sys/linediff"
)

// maxTimestampLag is how much later than a write its message may be dated: the agent stores messages when the turn ends.
const maxTimestampLag = time.Hour

// edit is one step in the life of a file: a write by the agent or by cairn, or else a sighting of the file, which changes nothing.
type edit struct {
	file          string
	at            time.Time // its place in the order of steps
	before, after content

	change  *Change             // the change that a write is part of
	patch   *skills.Replacement // set for a call that gives only a passage
	matches int                 // how often the patch applied
	direct  bool                // it is a call that wrote this one file itself, and is already in its place among the sightings
	viewed  content             // the file as the agent had read it, which counts only if nothing else is known

	written time.Time // of a sighting: when the file was last written, if that is known
	undated bool      // of a sighting: it is not recorded, so its time moves on with every look
	shipped bool      // of a sighting: as in skillcopy.Sighting
}

func sight(file string, at time.Time, c content) edit {
	return edit{file: file, at: at, before: c, after: c}
}

// gap is a difference between two steps of a file, which no known write explains.
type gap struct {
	edit
	since time.Time // of the earlier step
}

// replay puts the calls among the other steps of one file, and works out what the file held around each. It returns all the
// steps, and what happened between them.
func replay(steps, calls []edit) ([]edit, []gap) {
	byTime := func(a, b edit) int { return a.at.Compare(b.at) }
	slices.SortStableFunc(steps, byTime)
	for i := range calls {
		if !calls[i].direct {
			align(&calls[i], steps)
		}
	}
	for i := len(calls) - 2; i >= 0; i-- { // the calls keep their own order
		if calls[i].at.After(calls[i+1].at) {
			calls[i].at = calls[i+1].at
		}
	}
	steps = append(calls, steps...)
	slices.SortStableFunc(steps, byTime)

	var held content
	for i := range steps {
		steps[i].forward(held)
		held = steps[i].after
	}
	for i := len(steps) - 2; i >= 0; i-- {
		var previous content
		if i > 0 {
			previous = steps[i-1].after
		}
		steps[i].backward(previous, steps[i+1].before)
	}
	var gaps []gap
	for i := 1; i < len(steps); i++ {
		if was, g := steps[i-1], steps[i]; was.after.Known() && g.before.Known() && was.after != g.before {
			g.before, g.after, g.change, g.patch = was.after, g.before, nil, nil
			gaps = append(gaps, gap{g, was.at})
		}
	}
	return steps, gaps
}

// align moves a call before the sighting that first shows its result, since its message may be dated later than that.
func align(call *edit, steps []edit) {
	var nearest *edit
	distance := func(e *edit) time.Duration {
		if e.written.IsZero() {
			return call.at.Sub(e.at).Abs()
		}
		return call.at.Sub(e.written).Abs()
	}
	for i := range steps {
		s := &steps[i]
		if s.change == nil && call.at.Sub(s.at) < maxTimestampLag && call.shownBy(s.after) && (i == 0 || !call.shownBy(steps[i-1].after)) &&
			(nearest == nil || distance(s) < distance(nearest)) {
			nearest = s
		}
	}
	if nearest != nil && nearest.at.Before(call.at) {
		call.at = nearest.at
		if written := nearest.written; !written.IsZero() && call.change.Time.Sub(written) < maxTimestampLag {
			call.change.Time.Time = written
		}
	}
}

// shownBy reports whether a file that holds c looks as the call left it.
func (e *edit) shownBy(c content) bool {
	if e.patch == nil {
		return c == e.after
	}
	return c.State == present && strings.Contains(c.Text, e.patch.New) &&
		(strings.Contains(e.patch.New, e.patch.Old) || !strings.Contains(c.Text, e.patch.Old))
}

// forward fills in a call from what the file held before it.
func (e *edit) forward(held content) {
	if e.before.Known() {
		return
	}
	if !held.Known() {
		held = e.viewed
	}
	if e.patch == nil {
		e.before = held
	} else if text, err := e.patch.Apply(e.file, held.Text); err == nil && held.State == present {
		e.before, e.after = held, textContent(text)
	}
}

// backward fills in a patch from what the file held next.
func (e *edit) backward(previous, next content) {
	if e.patch == nil || e.after.Known() || next.State != present {
		return
	}
	// The agent matches more loosely than cairn does, so one difference of the patch's size is the patch.
	if previous.State == present && e.shownBy(next) {
		lines := linediff.Lines(previous.Text, next.Text)
		added, removed := countMarked(lines, "+"), countMarked(lines, "-")
		if len(lines) > 0 && !slices.Contains(lines, linediff.Gap) &&
			removed <= strings.Count(e.patch.Old, "\n")+1 && added <= strings.Count(e.patch.New, "\n")+1 {
			e.before, e.after = previous, next
			return
		}
	}
	if text, ok := e.unpatch(next.Text); ok {
		e.before, e.after = textContent(text), next
	}
}

// unpatch returns text without the patch, provided that the new passage is there as often as the patch put it.
func (e *edit) unpatch(text string) (string, bool) {
	if strings.TrimSpace(e.patch.New) == "" {
		return "", false
	}
	if strings.Count(text, e.patch.New) == e.matches {
		return strings.ReplaceAll(text, e.patch.New, e.patch.Old), true
	}
	text, err := skills.Replacement{Old: e.patch.New, New: e.patch.Old}.Apply(e.file, text)
	return text, err == nil && e.matches == 1
}

func countMarked(lines []string, mark string) (n int) {
	for _, line := range lines {
		if strings.HasPrefix(line, mark) {
			n++
		}
	}
	return n
}
