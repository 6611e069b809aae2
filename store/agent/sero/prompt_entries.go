package sero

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

	"cairn/store/agent"
	"cairn/store/agent/sero/internal/serofile"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
)

// recallThreshold is the score from which Sero recalls an entry when it has no vectors.
const recallThreshold = 0.5

func (r promptReader) entryStore(message string) []agent.Block {
	sections := slices.Concat(
		[]agent.Block{r.whole(memory.Identity, serofile.IdentityPath, "Identity"), r.whole(memory.Profile, serofile.UserPath, "User")},
		r.pinned(),
		[]agent.Block{r.unsorted(), r.openItems()},
	)
	return append(sections, r.recalled(message))
}

func (r promptReader) whole(target memory.Target, file, heading string) agent.Block {
	s := r.section(target, file)
	text, err := r.read(file)
	if body := strings.TrimSpace(serofile.Body(text)); body != "" {
		return s.Include(fmt.Sprintf("### %s (%s)\n\n%s", heading, s.Title, body), "always: loaded whole when a session starts")
	}
	return absent(s, err)
}

func (r promptReader) pinned() []agent.Block {
	s, records, err := r.folder(serofile.Pinned, "Pinned")
	if len(records) == 0 {
		return []agent.Block{absent(s, err)}
	}
	slices.SortStableFunc(records, func(a, b serofile.Record) int { return cmp.Compare(b.Get("confirmed"), a.Get("confirmed")) })
	n := min(len(records), cmp.Or(max(r.config.PinnedCap, 0), serofile.PinnedCap))
	sections := []agent.Block{s.Include("### Pinned memories (global)\n\n"+list(records[:n]), "always: the most lately confirmed first")}
	if n < len(records) {
		s.Title = fmt.Sprintf("%d more", len(records)-n)
		sections = append(sections, omit(s, list(records[n:]), fmt.Sprintf("over the cap: Sero loads %d pinned memories", n)))
	}
	return sections
}

func (r promptReader) unsorted() agent.Block {
	s, records, err := r.folder(serofile.Unsorted, "Unsorted")
	if len(records) == 0 {
		return absent(s, err)
	}
	return s.Include("### Unsorted memories\n\n"+list(records), "always: loaded until Sero sorts them")
}

func (r promptReader) openItems() agent.Block {
	s := r.section(memory.Scratchpad, r.mem.Rules().Scratchpad)
	items, err := r.mem.Scratchpad()
	if len(items.Open()) == 0 {
		return absent(s, err)
	}
	return s.Include("### Open scratchpad items (this workspace)\n\n- "+strings.Join(items.Open(), "\n- "), "always: the items that are not ticked")
}

// recalled returns the on-match entries whose terms are in message, those with the most first.
func (r promptReader) recalled(message string) agent.Block {
	s, records, err := r.folder(serofile.OnMatch, "On match")
	if len(records) == 0 {
		return absent(s, err)
	}
	scores := map[string]float64{}
	for _, record := range records {
		scores[record.Get("id")] = 1 - math.Pow(0.5, float64(termsIn(message, record.Terms())))
	}
	threshold := cmp.Or(r.config.Threshold, recallThreshold)
	records = slices.DeleteFunc(records, func(record serofile.Record) bool { return scores[record.Get("id")] < threshold })
	if len(records) == 0 {
		s.Reason = "no match: these come only with a message that has one of their terms"
		return s
	}
	slices.SortStableFunc(records, func(a, b serofile.Record) int { return cmp.Compare(scores[b.Get("id")], scores[a.Get("id")]) })
	return s.Include("### Recalled memories\n\n"+list(records), "match: the question has their terms")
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

// folder reads the entries of one delivery folder, in order of id. Like Sero, it skips invalid files.
func (r promptReader) folder(delivery, title string) (agent.Block, []serofile.Record, error) {
	dir := path.Join(serofile.EntriesDir, delivery)
	s := agent.Block{Name: agent.Memory, Title: title, Source: r.home.Path(dir)}
	files, err := os.ReadDir(s.Source)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	var records []serofile.Record
	for _, file := range files {
		text, _ := r.read(path.Join(dir, file.Name()))
		if record, err := serofile.ParseRecord(text); err == nil && path.Ext(file.Name()) == ".md" {
			records = append(records, record)
		}
	}
	return s, records, err
}

func list(records []serofile.Record) string {
	texts := make([]string, len(records))
	for i, record := range records {
		e := record.Entry()
		texts[i] = fmt.Sprintf("- [%s] (%s) %s", e.ID, e.Type, textfmt.OneLine(e.Text))
	}
	return strings.Join(texts, "\n")
}
