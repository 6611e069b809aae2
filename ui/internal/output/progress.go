package output

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"cairn/store"
	"cairn/ui/internal/term"
)

// redrawInterval is also the delay before the bar first appears.
const redrawInterval = 100 * time.Millisecond

// progressBar is the state of the bar on standard error. Work may report from several goroutines.
type progressBar struct {
	mu    sync.Mutex
	last  time.Time // when it was last started, drawn or erased
	drawn bool
}

// Progress returns a function that draws a bar on standard error, or nil if that is not a terminal.
// The printer erases the bar before it prints anything else.
func (p *Printer) Progress(title string) store.Progress {
	if p.JSON || !term.Capable(p.Err) {
		return nil
	}
	p.EraseProgress()
	return func(done, total int, note string) {
		p.bar.mu.Lock()
		defer p.bar.mu.Unlock()
		if time.Since(p.bar.last) >= redrawInterval {
			p.bar.last, p.bar.drawn = time.Now(), true
			fmt.Fprint(p.Err, "\r", progressLine(title, done, total, note, term.Width(p.Err)-1), "\x1b[K")
		}
	}
}

// EraseProgress erases the bar, if one is drawn.
func (p *Printer) EraseProgress() {
	p.bar.mu.Lock()
	defer p.bar.mu.Unlock()
	if p.bar.drawn {
		fmt.Fprint(p.Err, "\r\x1b[K")
	}
	p.bar.last, p.bar.drawn = time.Now(), false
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
