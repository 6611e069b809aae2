package history

import (
	"slices"
	"strings"
	"sync"
	"time"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sessions"
)

// Sighting is what a file was seen to hold at some time.
type Sighting struct {
	At   time.Time
	Text string
}

// Edit is an agent's edit of a file, with as much of the file as could be worked out.
type Edit struct {
	sessions.FileEdit
	At            time.Time // its place among the sightings; it comes before one of the same time
	Before, After *string   // the whole file, or nil if that is not known

	next int // the index of the first sighting after it
}

// Reconstruct works out what one file held around each of its edits: forwards from an earlier sighting or whole write, or
// else backwards from a later one. Both lists are oldest first. An edit whose call has no result is dropped unless a
// sighting shows it. Secrets that the index masked are put back where a sighting has them.
func Reconstruct(calls []sessions.FileEdit, sightings []Sighting, secrets func() *guard.Secrets) []Edit {
	secrets = sync.OnceValue(secrets)
	var edits []Edit
	for _, call := range calls {
		e := Edit{FileEdit: call, At: call.Time.Time}
		e.next, _ = slices.BinarySearchFunc(sightings, e.At, func(s Sighting, t time.Time) int { return s.At.Compare(t) })
		earlier, later := slices.Clone(sightings[:e.next]), sightings[e.next:]
		slices.Reverse(earlier)
		e.Old = unmask(secrets, store.UnixLines(e.Old), slices.Concat(earlier, later))
		e.New = unmask(secrets, store.UnixLines(e.New), slices.Concat(later, earlier))
		if shown := e.align(sightings); shown || !e.Unanswered {
			edits = append(edits, e)
		}
	}
	for i := len(edits) - 2; i >= 0; i-- { // the calls keep their own order
		if edits[i].At.After(edits[i+1].At) {
			edits[i].At, edits[i].next = edits[i+1].At, edits[i+1].next
		}
	}
	var held *string
	for i := range edits {
		e := &edits[i]
		if e.next > 0 && (i == 0 || edits[i-1].next != e.next) {
			held = &sightings[e.next-1].Text
		}
		e.forward(held, sightings[e.next:])
		held = e.After
	}
	held = nil
	for i := len(edits) - 1; i >= 0; i-- {
		e := &edits[i]
		if e.next < len(sightings) && (i == len(edits)-1 || edits[i+1].next != e.next) {
			held = &sightings[e.next].Text
		}
		// An edit is local, so one that cannot be placed does not stop those before it from being found.
		if e.backward(held); e.Before != nil || e.Whole {
			held = e.Before
		}
	}
	return edits
}

// align moves e to just before the sighting that first shows it, and reports whether there is one. A call is dated before
// its write if it waited for permission, and after it if the agent stores calls once they are done.
func (e *Edit) align(sightings []Sighting) bool {
	for _, i := range []int{e.next, e.next - 1, e.next + 1} {
		if i < 0 || i >= len(sightings) || !e.shownBy(sightings[i].Text) || i > 0 && e.shownBy(sightings[i-1].Text) {
			continue
		}
		if i == e.next {
			return true
		} else if sightings[i].At.Sub(e.At).Abs() < maxTimestampLag {
			e.At, e.next = sightings[i].At, i
			return true
		}
	}
	return false
}

// shownBy reports whether text looks as e left it. An agent may add to the front matter of a file that it writes whole.
func (e *Edit) shownBy(text string) bool {
	if e.Whole {
		return e.New != "" && strings.HasSuffix(text, e.New[strings.Index(e.New, "\n---\n")+1:]) || text == e.New
	}
	return strings.Contains(text, e.New) && (strings.Contains(e.New, e.Old) || !strings.Contains(text, e.Old))
}

func (e *Edit) forward(held *string, later []Sighting) {
	switch {
	case e.Whole && e.OldKnown:
		e.Before, e.After = &e.Old, &e.New
	case e.Whole:
		e.Before, e.After = held, &e.New
	case held == nil || !strings.Contains(*held, e.Old):
	case e.Old == "":
		e.Before, e.After = held, new(*held+e.New)
	case len(later) > 0 && !strings.Contains(later[0].Text, e.Old):
		e.Before, e.After = held, new(strings.ReplaceAll(*held, e.Old, e.New))
	default:
		e.Before, e.After = held, new(strings.Replace(*held, e.Old, e.New, 1))
	}
}

func (e *Edit) backward(held *string) {
	if e.After == nil && held != nil && strings.TrimSpace(e.New) != "" && strings.Count(*held, e.New) == 1 {
		e.Before, e.After = new(strings.Replace(*held, e.New, e.Old, 1)), held
	}
}

// unmask gives text the secrets of the first sighting that holds it or, failing that, each of its lines.
func unmask(secrets func() *guard.Secrets, text string, sightings []Sighting) string {
	if !strings.Contains(text, guard.Mask) {
		return text
	}
	masked := make([]string, len(sightings))
	find := func(part string) (string, bool) {
		for i, s := range sightings {
			if masked[i] == "" {
				masked[i] = secrets().Mask(s.Text)
			}
			if strings.Contains(masked[i], part) {
				if stored, err := secrets().Unmask(s.Text, part); err == nil {
					return stored, true
				}
			}
		}
		return part, false
	}
	if stored, ok := find(text); ok {
		return stored
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.Contains(line, guard.Mask) {
			lines[i], _ = find(line)
		}
	}
	return strings.Join(lines, "\n")
}
