package output

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"cairn/store"
	"cairn/ui/internal/term"
)

// redrawEvery is also how long work may take before it gets a bar.
const redrawEvery = 100 * time.Millisecond

// Progress returns a function that draws a bar on standard error, and one that erases it, which
// must be called before anything else is printed. Unless a terminal is there, they draw nothing.
func (p *Printer) Progress(title string) (report store.Progress, finish func()) {
	if p.JSON || !term.Capable(p.Err) {
		return nil, func() {}
	}
	var mu sync.Mutex
	last, drawn := time.Now(), false
	report = func(done, total int, note string) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(last) >= redrawEvery {
			last, drawn = time.Now(), true
			fmt.Fprint(p.Err, "\r", progressLine(title, done, total, note, term.Width(p.Err)-1), "\x1b[K")
		}
	}
	return report, func() {
		mu.Lock()
		defer mu.Unlock()
		if drawn {
			drawn = false
			fmt.Fprint(p.Err, "\r\x1b[K")
		}
	}
}

// progressLine draws work in at most width cells. With an unknown total it has no bar.
func progressLine(title string, done, total int, note string, width int) string {
	const cells = 20
	if total > 0 {
		percent := min(max(done, 0), total) * 100 / total
		full := percent * cells / 100
		title += fmt.Sprintf(" %s%s %d%%", strings.Repeat("█", full), strings.Repeat("░", cells-full), percent)
	}
	line := Table{Columns: []Column{{}}, Rows: [][]string{{title + " " + note}}}.render(max(width, 1))
	return strings.TrimSpace(line)
}
