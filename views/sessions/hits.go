package sessions

import (
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/sys/textfmt"
	"cairn/views"
	"cairn/views/internal/widget"
)

// hits are all the hits in the open conversation. They are looked for after it has been drawn.
type hits struct {
	hitList
	known   bool // they have been requested since the last change
	steps   int  // presses of n, minus those of N, while the request was pending
	request views.Latest[hitList]
}

type hitList struct {
	ids     []int64
	indexes []int // of the same messages in the outline, in order
}

func (h *hits) reset() {
	h.request.Cancel()
	h.hitList, h.known, h.steps = hitList{}, false, 0
}

// describe returns a message's position among the hits, or else their number.
func (h *hits) describe(index int) string {
	switch at, isHit := slices.BinarySearch(h.indexes, index); {
	case len(h.indexes) == 0:
		return ""
	case isHit:
		return fmt.Sprintf("hit %s of %s", widget.Number(at+1), widget.Number(len(h.indexes)))
	default:
		return textfmt.Count(len(h.indexes), "hit", "hits")
	}
}

func (r *reader) findHits() tea.Cmd {
	h := &r.hits
	if h.known || h.request.Pending() || r.outdated || !hasWords(r.query) {
		return nil
	}
	h.known = true
	db, query, outline := r.env.Sessions, r.query, r.chunk.outline
	return h.request.Start(r.env.Ctx, func(ctx context.Context) (list hitList, err error) {
		ids, err := db.HitIDs(ctx, query, outline.Session.ID)
		for _, id := range ids {
			if index, ok := outline.Index(id); ok {
				list.indexes = append(list.indexes, index)
			}
		}
		slices.Sort(list.indexes)
		list.indexes = slices.Compact(list.indexes)
		for _, index := range list.indexes {
			list.ids = append(list.ids, outline.IDs[index])
		}
		return list, err
	})
}

func (r *reader) setHits(msg views.Reply[hitList]) tea.Cmd {
	h := &r.hits
	if !h.request.Accept(msg) {
		return nil
	}
	steps := h.steps
	if h.steps = 0; msg.Err != nil {
		return views.Fail(msg.Err)
	}
	if h.hitList = msg.Value; steps != 0 {
		return r.stepHit(steps)
	}
	return r.findHits()
}

// stepHit goes forward or back by some hits, wrapping at the ends. In a long message, it first
// scrolls to the matches that are not visible.
func (r *reader) stepHit(steps int) tea.Cmd {
	h := &r.hits
	if len(h.ids) == 0 && (h.request.Pending() || !h.known) {
		h.steps += steps
		return nil
	}
	if len(h.ids) == 0 {
		return views.Notify("No hits in this conversation")
	}
	from := r.target
	if marked, ok := r.current(); ok && r.canMove() {
		if line, ok := r.hiddenMatch(marked, steps); ok {
			r.scrolled = true
			r.moveTo(line - r.rows/3)
			return r.load()
		}
		from = r.cursor
	}
	index, _ := r.chunk.outline.Index(from)
	at, isHit := slices.BinarySearch(h.indexes, index)
	if !isHit && steps > 0 {
		at--
	}
	next := h.ids[((at+steps)%len(h.ids)+len(h.ids))%len(h.ids)]
	if r.opts.folding == folded {
		r.folds[next] = unfoldMatches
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
