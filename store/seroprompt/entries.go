package seroprompt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"cairn/store/internal/sero"
	"cairn/store/memory"
)

// recallThreshold is the score from which Sero recalls an entry when it has no vectors.
const recallThreshold = 0.5

func (r reader) entryStore(message string) []Section {
	sections := slices.Concat(
		[]Section{r.whole(memory.Identity, sero.IdentityPath, "Identity"), r.whole(memory.Profile, sero.UserPath, "User")},
		r.pinned(),
		[]Section{r.unsorted(), r.openItems()},
	)
	return append(sections, r.recalled(message))
}

func (r reader) whole(target memory.Target, file, heading string) Section {
	s := r.section(target, file)
	text, err := r.read(file)
	if body := strings.TrimSpace(sero.Body(text)); body != "" {
		return s.include(fmt.Sprintf("### %s (%s)\n\n%s", heading, s.Title, body), "always: loaded whole when a session starts")
	}
	return s.absent(err)
}

func (r reader) pinned() []Section {
	s, records, err := r.folder(sero.Pinned, "Pinned")
	if len(records) == 0 {
		return []Section{s.absent(err)}
	}
	slices.SortStableFunc(records, func(a, b sero.Record) int { return cmp.Compare(b.Get("confirmed"), a.Get("confirmed")) })
	n := min(len(records), cmp.Or(max(r.config.PinnedCap, 0), sero.PinnedCap))
	sections := []Section{s.include("### Pinned memories (global)\n\n"+list(records[:n]), "always: the most lately confirmed first")}
	if n < len(records) {
		s.Title = fmt.Sprintf("%d more", len(records)-n)
		sections = append(sections, s.omit(list(records[n:]), fmt.Sprintf("over the cap: Sero loads %d pinned memories", n)))
	}
	return sections
}

func (r reader) unsorted() Section {
	s, records, err := r.folder(sero.Unsorted, "Unsorted")
	if len(records) == 0 {
		return s.absent(err)
	}
	return s.include("### Unsorted memories\n\n"+list(records), "always: loaded until Sero sorts them")
}

func (r reader) openItems() Section {
	s := r.section(memory.Scratchpad, sero.ScratchpadPath)
	items, err := memory.New(r.home).Scratchpad()
	if len(items.Open()) == 0 {
		return s.absent(err)
	}
	return s.include("### Open scratchpad items (this workspace)\n\n"+checklist(items.Open()), "always: the items that are not ticked")
}

// recalled returns the on-match entries whose terms are in message, those with the most first.
func (r reader) recalled(message string) Section {
	s, records, err := r.folder(sero.OnMatch, "On match")
	if len(records) == 0 {
		return s.absent(err)
	}
	scores := map[string]float64{}
	for _, record := range records {
		scores[record.Get("id")] = 1 - math.Pow(0.5, float64(termsIn(message, record.Terms())))
	}
	threshold := cmp.Or(r.config.Threshold, recallThreshold)
	records = slices.DeleteFunc(records, func(record sero.Record) bool { return scores[record.Get("id")] < threshold })
	if len(records) == 0 {
		s.Reason = "no match: these come only with a message that has one of their terms"
		return s
	}
	slices.SortStableFunc(records, func(a, b sero.Record) int { return cmp.Compare(scores[b.Get("id")], scores[a.Get("id")]) })
	return s.include("### Recalled memories\n\n"+list(records), "match: the question has their terms")
}

// termsIn counts the terms that stand in message as whole words, or as their plurals.
func termsIn(message string, terms []string) (n int) {
	for _, term := range terms {
		pattern := `(?i)(?:^|[^\pL\pN])` + regexp.QuoteMeta(term) + `s?(?:$|[^\pL\pN])`
		if found, _ := regexp.MatchString(pattern, message); found { // a quoted term always compiles
			n++
		}
	}
	return n
}

// folder reads the entries of one delivery by id. Like Sero, it passes over files that are none.
func (r reader) folder(delivery, title string) (Section, []sero.Record, error) {
	dir := path.Join(sero.EntriesDir, delivery)
	s := Section{Target: memory.Notes, Title: title, Source: r.home.Path(dir)}
	files, err := os.ReadDir(s.Source)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	var records []sero.Record
	for _, file := range files {
		text, _ := r.read(path.Join(dir, file.Name()))
		if record, err := sero.ParseRecord(file.Name(), text); err == nil {
			records = append(records, record)
		}
	}
	return s, records, err
}

func list(records []sero.Record) string {
	texts := make([]string, len(records))
	for i, record := range records {
		e := record.Entry()
		texts[i] = fmt.Sprintf("- [%s] (%s) %s", e.ID, e.Type, sero.OneLine(e.Text))
	}
	return strings.Join(texts, "\n")
}
