package sessions

import (
	tea "github.com/charmbracelet/bubbletea"

	"cairn/views/internal/widget"
)

// current returns the marked message.
func (r *reader) current() (block, bool) { return r.chunk.find(r.cursor) }

// canMove reports whether a chunk is on screen and no jump is pending.
func (r *reader) canMove() bool { return len(r.chunk.blocks) > 0 && r.jump == noJump }

// visible returns the blocks that have a line of their body in the window, and at least one.
func (r *reader) visible() []block {
	first, last := r.chunk.at(r.top), r.chunk.at(r.top+r.rows-1)
	if last > first && r.chunk.blocks[last].start >= r.top+r.rows {
		last--
	}
	return r.chunk.blocks[first : last+1]
}

// moveTo moves the window, keeps the mark inside it, and requests more of the conversation
// one screen before the end of the chunk.
func (r *reader) moveTo(top int) {
	s := r.chunk
	r.top = max(min(top, s.height-r.rows), 0)
	visible := r.visible()
	first, last := visible[0], visible[len(visible)-1]
	switch marked, ok := r.current(); {
	case !ok || marked.index < first.index:
		r.cursor = first.message.ID
	case marked.index > last.index:
		r.cursor = last.message.ID
	}
	if !r.request.Pending() && (s.earlier && r.top < r.rows || s.later && s.height-r.top < 2*r.rows) {
		r.needsChunk = true
	}
}

// scroll moves the window by some lines. Where it cannot move, the mark moves instead.
func (r *reader) scroll(lines int) tea.Cmd {
	before := r.top
	switch {
	case len(r.chunk.outline.IDs) == 0 || r.neverDrawn:
	case lines == -widget.Far:
		r.seek(atMessage, 0)
	case lines == widget.Far:
		r.seek(atEnd, lastMessage)
	case r.canMove():
		r.scrolled = true
		if r.moveTo(r.top + lines); r.top == before {
			return r.stepMessage(max(min(lines, 1), -1))
		}
	}
	return r.load()
}

// stepMessage marks the next or the previous message, and scrolls just far enough to show it.
func (r *reader) stepMessage(step int) tea.Cmd {
	marked, ok := r.current()
	if !ok || !r.canMove() {
		return nil
	}
	if at := r.chunk.at(marked.start) + step; at >= 0 && at < len(r.chunk.blocks) {
		next := r.chunk.blocks[at]
		r.cursor, r.scrolled = next.message.ID, true
		r.moveTo(min(max(r.top, next.end()-r.rows), next.heading()))
	}
	return r.load()
}

// foldTarget returns the marked message if it folds, and otherwise the nearest on screen that does.
func (r *reader) foldTarget() (target block, ok bool) {
	marked, found := r.current()
	if !found {
		return block{}, false
	}
	for _, b := range r.visible() {
		if b.folds && (!ok || target.index < marked.index) {
			target, ok = b, true
		}
	}
	return target, ok
}

func (r *reader) toggleFold() tea.Cmd {
	b, ok := r.foldTarget()
	if !ok || !r.canMove() {
		return nil
	}
	r.cursor, r.scrolled, r.needsChunk = b.message.ID, true, true
	for _, result := range b.results {
		delete(r.folds, result.ID)
	}
	if b.opened {
		r.folds[r.cursor] = folded
		r.moveTo(min(r.top, b.heading()))
	} else {
		r.folds[r.cursor] = unfolded
		r.moveTo(max(r.top, b.end()-r.rows*2/3)) // leaves room to see it open
	}
	return r.load()
}

func (r *reader) toggleAll() tea.Cmd {
	clear(r.folds)
	if r.opts.folding == folded {
		r.opts.folding = unfolded
	} else {
		r.opts.folding = folded
	}
	r.redraw()
	return r.load()
}

func (r *reader) toggleRaw() tea.Cmd {
	r.opts.raw = !r.opts.raw
	r.redraw()
	return r.load()
}
