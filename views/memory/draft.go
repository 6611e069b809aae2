package memory

import (
	"context"
	"fmt"

	"cairn/store/guard"
	"cairn/store/memory"
	"cairn/themes"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

// draft is text being edited: a new entry, a change to one, or the whole file.
type draft struct {
	*widget.Editor
	original string       // the text when the editor opened; "" for a new entry
	base     *memory.File // set when the text is the whole file, to the version that it began as
	onDisk   string       // the entry as it is in the file now; "" if it was removed

	saving  bool
	blocked bool // the guard refused the last save

	meter   memory.Meter // what the file would hold
	fits    bool
	notes   []string // drawn under the text
	scanned cachedVerdict
}

// cachedVerdict is the guard's verdict, kept until the text changes.
type cachedVerdict struct {
	text    string
	verdict guard.Verdict
}

func (d *draft) changed() bool { return d.Value() != d.original }

// changedOnDisk reports whether the entry has changed outside cairn since the editor opened.
func (d *draft) changedOnDisk() bool { return d.base == nil && d.onDisk != d.original }

func (d *draft) follow(before, after memory.File) {
	d.onDisk = before.Follow(d.onDisk, after)
	if d.base == nil && before.Follow(d.original, after) == d.original {
		d.onDisk = d.original
	}
}

// save returns the change that puts the draft in the place of the entry old, or adds it if old is "".
func (d *draft) save(s *memory.Store, target memory.Target, old string) change {
	text, base := d.Value(), d.base
	return func(ctx context.Context) (memory.File, error) {
		switch {
		case base != nil:
			return s.Rewrite(ctx, *base, text)
		case old == "":
			return s.Add(ctx, target, text)
		default:
			return s.Replace(ctx, target, memory.Exactly(old), text)
		}
	}
}

func (d *draft) title(file string) string {
	title, status := "Editing", ""
	switch {
	case d.base != nil:
		title = "Editing " + themes.Line(file)
	case d.original == "":
		title = "New entry"
	}
	switch {
	case d.saving:
		status = "saving…"
	case d.changed():
		status = "unsaved"
	}
	return widget.Dotted(title, status)
}

// layout counts and scans the text, and divides the rows between the editor and the notes.
func (d *draft) layout(r widget.Renderer, rows int, file memory.File) {
	if d.base != nil {
		d.meter, d.fits = file.MeterRewritten(*d.base, d.Value())
	} else {
		d.meter, d.fits = file.MeterWith(d.onDisk, d.Value())
		if d.scanned.text != d.Value() {
			d.scanned = cachedVerdict{d.Value(), guard.Scan(d.Value())}
		}
	}
	d.notes = widget.Clip(d.saveNotes(r, file), r.Width, rows/2)
	d.Resize(r.Width+2, rows-len(d.notes)) // the editor keeps two cells for its cursor, so the text wraps as it did
}

// saveNotes says what stands in the way of saving, the most pressing first.
func (d *draft) saveNotes(r widget.Renderer, file memory.File) []string {
	theme, verdict := r.Theme, d.scanned.verdict
	var lines []string
	if !d.fits {
		excess := widget.Number(d.meter.Used - d.meter.Room())
		if file.Markdown() {
			excess = memory.Amount(d.meter.Used-d.meter.Room(), d.meter.Unit)
		}
		over := fmt.Sprintf("%s over the limit: shorten it to save, or press %s to make room.", excess, keyMakeRoom.Help().Key)
		lines = append(lines, r.Note("✗", over, theme.Danger)...)
	}
	if d.changedOnDisk() {
		lines = append(lines, r.Note("!", "This entry has just changed outside cairn. Saving shows both versions.", theme.Warning)...)
	}
	lines = append(lines, section.Findings(r, verdict.Findings, "Unsafe, so saving is refused")...)
	if reason := file.Rules().HiddenReason(memory.Notes, verdict.Cleaned); reason != "" {
		lines = append(lines, hiddenNote(r, reason)...)
	}
	if d.Selecting() {
		lines = append(lines, r.Styled("Typing replaces the marked text; an arrow key keeps it.", theme.Muted)...)
	}
	return lines
}
