package memory

import "cairn/views/internal/widget"

// window is a scroll position over items of different heights. It measures only the items near the screen, so its
// cost does not grow with their number.
type window struct {
	count, rows int
	height      func(item int) int

	top  int // the first item in view
	skip int // its lines above the window; 0 unless it is taller than the window
}

// reveal scrolls as little as it can to show all of an item, or the top of one that is too tall.
func (w *window) reveal(item int) {
	if w.count == 0 {
		w.top, w.skip = 0, 0
		return
	}
	top := max(min(w.top, item, w.topFor(w.count-1)), w.topFor(item))
	if top != w.top || top != item {
		w.skip = 0
	}
	w.top, w.skip = top, min(w.skip, w.overflow(top))
}

// topFor returns the first item in view when last is at the bottom.
func (w *window) topFor(last int) int {
	top, room := last, w.rows-w.height(last)
	for ; top > 0; top-- {
		if room -= w.height(top - 1); room < 0 {
			break
		}
	}
	return top
}

func (w *window) overflow(item int) int { return max(w.height(item)-w.rows, 0) }

// move returns the item that is a number of lines from item, and at least the next one. An item that is taller than the
// window is scrolled through first.
func (w *window) move(item, lines int) int {
	switch {
	case w.count == 0 || lines == 0:
		return item
	case lines <= -widget.Far:
		w.skip = 0
		return 0
	case lines >= widget.Far:
		w.top, w.skip = w.count-1, w.overflow(w.count-1)
		return w.top
	}
	if skip := max(min(w.skip+lines, w.overflow(item)), 0); skip != w.skip {
		w.skip = skip
		return item
	}
	step := max(min(lines, 1), -1)
	for left := lines * step; left > 0 && item+step >= 0 && item+step < w.count; left -= w.height(item) {
		item += step
	}
	return item
}

// lines draws what is in view, and counts the items that are not wholly in view at each end.
func (w *window) lines(draw func(item int) []string) (lines []string, above, below int) {
	item := w.top
	for ; item < w.count && len(lines) < w.skip+w.rows; item++ {
		lines = append(lines, draw(item)...)
	}
	if len(lines) > w.skip+w.rows {
		item, lines = item-1, lines[:w.skip+w.rows]
	}
	return lines[min(w.skip, len(lines)):], w.top + min(w.skip, 1), w.count - item
}
