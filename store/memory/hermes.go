package memory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/guard"
)

// hermesView is what Hermes makes of a file. It reads more strictly than a person writes.
type hermesView struct {
	loads   bool
	entries []string
	wholes  map[string]string // from each entry as it was meant to the one of Hermes's that holds it
	reasons map[string]string // what hides has found for those
	drifts  bool              // the layout alone makes it refuse to replace or remove entries
}

func (d *document) hermes() hermesView {
	if !utf8.Valid(d.data) {
		return hermesView{}
	}
	text := store.UnixLines(string(d.data))
	var kept []string
	for piece := range strings.SplitSeq(text, delimiter) {
		if piece = strings.TrimFunc(piece, isSpace); piece != "" {
			kept = append(kept, piece)
		}
	}
	v := hermesView{loads: true, entries: distinct(kept), wholes: map[string]string{}, reasons: map[string]string{}}
	v.drifts = join(kept) != strings.TrimFunc(text, isSpace)
	for _, whole := range v.entries {
		for entry := range pieces(whole, isSeparator) {
			if v.wholes[entry] == "" || entry == whole {
				v.wholes[entry] = whole
			}
		}
	}
	return v
}

// hides says why the model will not see an entry, or returns "". Hermes judges its own entries, and
// one of those may be this one with a byte-order mark or a neighbour attached.
func (v hermesView) hides(entry string) string {
	if !v.loads {
		return "Hermes cannot load the file, which is not UTF-8"
	}
	whole := cmp.Or(v.wholes[entry], entry)
	reason, judged := v.reasons[whole]
	if !judged {
		reason = guard.HiddenReason(whole)
		v.reasons[whole] = reason
	}
	return reason
}

// misreading says what is wrong for Hermes that the canonical form would cure, or returns "".
func (d *document) misreading(hermes hermesView) string {
	switch {
	case d.text.Encoding == store.InvalidUTF8:
		return "is not UTF-8 (" + d.text.BadByte + "), so Hermes cannot load it and starts with no memory"
	case d.text.Encoding == store.UTF16:
		return "is UTF-16, so Hermes cannot load it and starts with no memory"
	case d.text.Encoding == store.UTF8BOM:
		return "starts with a byte-order mark (U+FEFF), so Hermes hides its first entry from the model"
	case len(hermes.entries) != len(d.entries):
		return fmt.Sprintf("has stray characters on a § line, so Hermes counts its %d entries as %d", len(d.entries), len(hermes.entries))
	case !slices.Equal(hermes.entries, d.entries):
		return "has a spare § line or a byte-order mark, which Hermes reads as part of an entry"
	case hermes.drifts:
		return "has blank lines or spaces beside a § line, so Hermes refuses to replace or remove its entries"
	}
	return ""
}

func (d *document) warnings(hermes hermesView) []string {
	warnings := slices.Clone(d.remarks)
	warnf := func(format string, args ...any) {
		warnings = append(warnings, d.target.Name()+" "+fmt.Sprintf(format, args...))
	}
	if fault := d.misreading(hermes); d.text.Encoding == store.InvalidUTF8 {
		warnf("%s; %s", fault, store.IconvHint)
	} else if fault != "" {
		warnf("%s; `%s` mends it", fault, d.command("repair"))
	}
	switch {
	case len(d.entries) == 1 && d.needsSplit(d.entries[0]):
		warnf(
			"has no § lines, so it is shown whole: to Hermes it is one entry, and removing any line removes all; `%s` offers to part it",
			d.command("split"),
		)
	case len(d.entries) > 1 && heading().MatchString(d.entries[0]) && strings.Contains(d.entries[0], "\n"):
		warnf("starts with a heading, which is part of its first entry and goes when that entry does")
	}
	if len(d.entries) > 0 && utf8.RuneCountInString(longestFirst(d.entries)[0]) > d.limit {
		warnf("has an entry longer than the whole limit: Hermes still puts it in the prompt, but refuses to edit the file")
	}
	if used := size(d.entries); used > max(d.limit, 0) {
		warnf("is %d over its limit of %d: Hermes loads all of it, but can add nothing until it fits", used-d.limit, d.limit)
	}
	if !d.enabled {
		warnf("is left out of the prompt, because %s is false in config.yaml", layouts[d.target].enabledKey)
	}
	return warnings
}

func (d *document) remarkf(format string, args ...any) {
	d.remarks = append(d.remarks, fmt.Sprintf(format, args...))
}

// command spells out a memory command for this file.
func (d *document) command(verb string) string {
	if d.target != Notes {
		verb += " --target " + string(d.target)
	}
	return "cairn memory " + verb
}
