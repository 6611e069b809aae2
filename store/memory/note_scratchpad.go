package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

var checklistLine = lazy.Regexp(`^(\s*)- \[([ xX])\] (.*\S.*)$`)

// Checklist is the scratchpad at one moment.
type Checklist struct {
	Path  string `json:"path"`
	Used  int    `json:"used"` // UTF-16 units of the whole file, time stamps included
	Limit int    `json:"limit"`
	Items []Item `json:"items"`

	Summary  string   `json:"summary,omitempty"` // as in [File]
	Changed  bool     `json:"changed,omitempty"`
	Warnings []string `json:"warnings,omitempty"`

	file File
}

// Item is one line of the scratchpad.
type Item struct {
	Text string `json:"text"`
	Done bool   `json:"done"`
}

// Open returns the texts of the items that are not done.
func (c Checklist) Open() []string { return itemTexts(c.Items, false) }

// File returns the checklist as a file whose entries are its items.
func (c Checklist) File() File { return c.file }

// Scratchpad returns the checklist. A missing one is empty; the errors are those of [store.ReadFile].
func (s *Store) Scratchpad() (Checklist, error) { return checklistOf(s.Note(Scratchpad, "")) }

// AddItem appends draft to the scratchpad as an open item, on one line. The errors are
// [store.BadArguments] for empty text, [store.Blocked] and [store.OverBudget].
func (s *Store) AddItem(ctx context.Context, draft string) (Checklist, error) {
	text, err := s.validateNote(draft)
	if err != nil {
		return Checklist{}, err
	}
	text = textfmt.OneLine(text)
	n := s.note(Scratchpad, "")
	heading, stamp := "# Scratchpad\n\n", noteStampAt(time.Now(), n.rules.StampZone)+"\n"
	if n.rules.BareScratchpad {
		heading, stamp = "", ""
	}
	return checklistOf(n.edit(ctx, scope, func(old string) (string, string, error) {
		switch {
		case Trim(old) == "":
			old = heading
		case !strings.HasSuffix(old, "\n"):
			old += "\n"
		}
		return old + stamp + "- [ ] " + text + "\n", "Added " + excerpt(text) + " to the scratchpad", nil
	}))
}

// MarkItem ticks an open item, or reopens a ticked one if done is false: the item that is text, or
// else the first that holds it, in any case. The errors are [store.NoMatch], and
// [store.BadArguments] for empty text.
func (s *Store) MarkItem(ctx context.Context, text string, done bool) (Checklist, error) {
	box, verb := "- [ ]", "Reopened "
	if done {
		box, verb = "- [x]", "Ticked "
	}
	n := s.note(Scratchpad, "")
	return checklistOf(n.edit(ctx, scope, func(old string) (string, string, error) {
		item, err := findItem(n.rules.checklistItems(old), text, !done)
		if err != nil {
			return "", "", err
		}
		lines := strings.Split(old, "\n")
		i := slices.IndexFunc(lines, func(line string) bool { return n.rules.itemOn(line) == item })
		at := strings.IndexByte(lines[i], '-')
		lines[i] = lines[i][:at] + box + lines[i][at+len(box):]
		return strings.Join(lines, "\n"), verb + excerpt(item.Text), nil
	}))
}

// ClearDone removes the ticked items and their time stamps. Every other line stays.
func (s *Store) ClearDone(ctx context.Context) (Checklist, error) {
	n := s.note(Scratchpad, "")
	return checklistOf(n.edit(ctx, scope, func(old string) (string, string, error) {
		var kept []string
		for line := range strings.Lines(old) {
			if !n.rules.itemOn(line).Done {
				kept = append(kept, line)
			} else if last := len(kept) - 1; last >= 0 && noteStamp().MatchString(kept[last]) {
				kept = kept[:last]
			}
		}
		cleared := itemTexts(n.rules.checklistItems(old), true)
		if len(cleared) == 0 {
			return old, "No item is ticked", nil
		}
		return strings.Join(kept, ""), fmt.Sprintf("Cleared %d from the scratchpad%s", len(cleared), listEntries("", cleared)), nil
	}))
}

func findItem(items []Item, text string, done bool) (Item, error) {
	state, among, folded := "open", itemTexts(items, done), foldText(text)
	if done {
		state = "ticked"
	}
	if folded == "" {
		return Item{}, store.Errorf(store.BadArguments, "no text was given to find the item by").Hintf("quote a few words of it")
	}
	for _, matches := range []func(string) bool{
		func(item string) bool { return item == text },
		func(item string) bool { return foldText(item) == folded },
		func(item string) bool { return strings.Contains(foldText(item), folded) },
	} {
		if i := slices.IndexFunc(among, matches); i >= 0 {
			return Item{Text: among[i], Done: done}, nil
		}
	}
	return Item{}, store.Errorf(store.NoMatch, "no %s item of the scratchpad holds %s", state, excerpt(text)).
		Hintf("see `cairn scratchpad list`%s", listEntries("; the "+state+" items", nearestFirst(among, text)))
}

// itemOn returns the item on a line, or the zero Item.
func (r Rules) itemOn(line string) Item {
	if m := checklistLine().FindStringSubmatch(strings.TrimSuffix(line, "\n")); m != nil && (m[1] == "" || r.BareScratchpad) {
		return Item{Text: strings.TrimSpace(m[3]), Done: m[2] != " "}
	}
	return Item{}
}

func (r Rules) checklistItems(text string) []Item {
	items := []Item{}
	for line := range strings.Lines(text) {
		if item := r.itemOn(line); item.Text != "" {
			items = append(items, item)
		}
	}
	return items
}

func itemTexts(items []Item, done bool) (texts []string) {
	for _, item := range items {
		if item.Done == done {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

func checklistOf(n Note, err error) (Checklist, error) {
	return Checklist{
		Path: n.Path, Used: n.Used, Limit: n.Limit, Items: n.rules.checklistItems(n.Content),
		Summary: n.Summary, Changed: n.Changed, Warnings: n.Warnings, file: n.File,
	}, err
}
