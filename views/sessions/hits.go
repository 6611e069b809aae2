package sessions

import (
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/views"
	"cairn/views/internal/widget"
)

// hits are all the hits in the open conversation. They are looked for after it has been drawn.
type hits struct {
	ids     []int64
	indexes []int // of the same messages in the outline, in order
	known   bool  // they have been asked for since the last change
	waiting bool
	steps   int // how far n and N were pressed while waiting
	serial  int
	cancel  context.CancelFunc
}

type hitList struct {
	serial  int
	ids     []int64
	indexes []int
	err     error
}

func (h *hits) forget() {
	if h.cancel != nil {
		h.cancel()
	}
	*h = hits{serial: h.serial + 1}
}

// describe says where a message stands among the hits.
func (h *hits) describe(index int) string {
	switch at, isHit := slices.BinarySearch(h.indexes, index); {
	case len(h.indexes) == 0:
		return ""
	case isHit:
		return fmt.Sprintf("hit %s of %s", widget.Number(at+1), widget.Number(len(h.indexes)))
	default:
		return widget.Count(len(h.indexes), "hit", "hits")
	}
}

func (r *reader) findHits() tea.Cmd {
	h := &r.hits
	if h.known || h.waiting || r.outdated || !hasWords(r.query) {
		return nil
	}
	ctx, cancel := context.WithCancel(r.env.Ctx)
	h.cancel, h.known, h.waiting = cancel, true, true
	db, query, outline, list := r.db, r.query, r.sheet.outline, hitList{serial: h.serial}
	return func() tea.Msg {
		defer cancel()
		ids, err := db.HitIDs(ctx, query, outline.Session.ID)
		for _, id := range ids {
			if index, ok := outline.Index(id); ok {
				list.indexes = append(list.indexes, index)
			}
		}
		slices.Sort(list.indexes)
		list.indexes, list.err = slices.Compact(list.indexes), err
		for _, index := range list.indexes {
			list.ids = append(list.ids, outline.IDs[index])
		}
		return list
	}
}

func (r *reader) setHits(list hitList) tea.Cmd {
	h := &r.hits
	if list.serial != h.serial {
		return nil
	}
	steps := h.steps
	if h.waiting, h.steps = false, 0; list.err != nil {
		return views.Fail(list.err)
	}
	if h.ids, h.indexes = list.ids, list.indexes; steps != 0 {
		return r.stepHit(steps)
	}
	return r.findHits()
}

// stepHit goes forward or back by some hits, and round at the ends. It first shows the matches that
// are out of sight in a long message.
func (r *reader) stepHit(steps int) tea.Cmd {
	h := &r.hits
	if len(h.ids) == 0 && (h.waiting || !h.known) {
		h.steps += steps
		return nil
	}
	if len(h.ids) == 0 {
		return views.Notify("No hits in this conversation")
	}
	from := r.target
	if marked, ok := r.current(); ok && r.steady() {
		if line, ok := r.hiddenMatch(marked, steps); ok {
			r.scrolled = true
			r.moveTo(line - r.rows/3)
			return r.load()
		}
		from = r.cursor
	}
	index, _ := r.sheet.outline.Index(from)
	at, isHit := slices.BinarySearch(h.indexes, index)
	if !isHit && steps > 0 {
		at--
	}
	next := h.ids[((at+steps)%len(h.ids)+len(h.ids))%len(h.ids)]
	if r.look.folding == folded {
		r.folds[next] = revealing
	}
	r.seek(atMessage, next)
	return r.load()
}

// hiddenMatch returns the nearest line of a block that shows a match and lies beyond the window.
func (r *reader) hiddenMatch(b block, direction int) (line int, ok bool) {
	line, step := r.top+r.rows, 1
	if direction < 0 {
		line, step = r.top-1, -1
	}
	for renderer := r.renderer(); line >= b.start && line < b.end(); line += step {
		if renderer.Marked(b.lines[line-b.start]) {
			return line, true
		}
	}
	return 0, false
}
