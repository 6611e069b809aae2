package sero

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"cairn/store/agent"
	"cairn/store/agent/sero/internal/serofile"
	"cairn/store/memory"
	"cairn/store/sys/jstext"
)

// The budgets of the classic layout, in UTF-16 code units.
const (
	profileBudget    = 1000
	scratchpadBudget = 1500
	searchBudget     = 2500
	memoryBudget     = 1600
	totalBudget      = 7600
)

const (
	maxHits   = 3
	statsPath = "state/memory/entry-stats.json"
)

func (r promptReader) classic(message string, hits []string) []agent.Block {
	sections := []agent.Block{r.profile(memory.Identity, serofile.IdentityPath), r.profile(memory.Profile, serofile.UserPath), r.scratchpad()}
	entries := r.memory()
	if message != "" {
		sections = append(sections, r.search(hits, append(slices.Clone(sections), entries[0])))
	}
	sections = append(sections, entries...)

	total := 0
	for i, s := range sections {
		switch size := jstext.Len(s.Text); {
		case !s.Included:
		case total+size > totalBudget:
			sections[i] = omit(s, s.Text, agent.Because("over budget", fmt.Sprintf("Sero's sections may take %d characters in all", totalBudget)))
		default:
			total += size
		}
	}
	return sections
}

func (r promptReader) profile(target memory.Target, file string) agent.Block {
	s := r.section(target, file)
	text, err := r.read(file)
	body := strings.TrimSpace(serofile.Body(text))
	if body == "" {
		return absent(s, err)
	}
	return capped(s, sectionHeader(s, jstext.Len(body), serofile.ProfileCapacity, 0), body, profileBudget)
}

func (r promptReader) scratchpad() agent.Block {
	s := r.section(memory.Scratchpad, serofile.ScratchpadPath)
	list, err := r.mem.Scratchpad()
	open := list.Open()
	if len(open) == 0 {
		return absent(s, err)
	}
	body := fmt.Sprintf("## Scratchpad (%d open)\n\n%s", len(open), checklist(open))
	return capped(s, sectionHeader(s, list.Used, list.Limit, len(open)), body, scratchpadBudget)
}

func checklist(open []string) string { return "- [ ] " + strings.Join(open, "\n- [ ] ") }

// search returns the best hits that the other sections do not hold already.
func (r promptReader) search(hits []string, others []agent.Block) agent.Block {
	s := agent.Block{Name: agent.Match, Title: "Relevant memories", Source: r.home.Path(serofile.MemoryPath, "..")}
	hits = slices.DeleteFunc(slices.Clone(hits), func(hit string) bool {
		return slices.ContainsFunc(others, func(o agent.Block) bool { return strings.Contains(o.Text, hit) })
	})
	switch {
	case !r.retrieves():
		s.Reason = agent.Because(agent.CauseOff, "Sero is set not to retrieve memories for a message")
		return s
	case len(hits) == 0:
		s.Reason = agent.Because("no match", "nothing beyond the other sections has the question's words")
		return s
	}
	best := hits[:min(len(hits), maxHits)]
	body := strings.Join(best, "\n\n")
	if size := jstext.Len(body); size > searchBudget {
		body = jstext.Head(body, searchBudget) + "\n\n" + truncated(searchBudget, size)
	}
	reason := agent.Because(agent.CauseMatch, fmt.Sprintf("the best %d of %d found; Sero takes up to %d", len(best), len(hits), maxHits))
	return s.Include("## Relevant memories (auto-retrieved)\n\n"+body, reason)
}

// memory returns the section of MEMORY.md, followed by the entries that do not fit if there are any.
func (r promptReader) memory() []agent.Block {
	s := r.section(memory.Notes, serofile.MemoryPath)
	text, err := r.read(serofile.MemoryPath)
	file, used := serofile.ParseMemory(text), serofile.MemoryUsed(text)
	entries := file.Entries()
	switch {
	case len(entries) == 0:
		return []agent.Block{absent(s, err)}
	case file.Unstructured:
		return []agent.Block{headAndTail(s, sectionHeader(s, used, serofile.MemoryCapacity, 0), serofile.VisibleMemory(text))}
	}
	header := sectionHeader(s, used, serofile.MemoryCapacity, len(entries))
	r.sortByUse(entries)
	if body := lines(entries); jstext.Len(body) <= memoryBudget {
		return []agent.Block{s.Include(header+"\n\n"+body, agent.Because("always", "every entry, the most used first"))}
	}

	rank := map[string]int{"decision": -1, "preference": -1, "question": -1, "hypothesis": 1}
	slices.SortStableFunc(entries, func(a, b memory.Stored) int { return cmp.Compare(rank[a.Type], rank[b.Type]) })
	n := 0
	for jstext.Len(lines(entries[:n+1])) <= memoryBudget {
		n++
	}
	reason := agent.Because("over budget", fmt.Sprintf("Sero stops at the first entry that does not fit in %d characters", memoryBudget))
	rest := omit(s, lines(entries[n:]), reason)
	rest.Title = fmt.Sprintf("%d more", len(entries)-n)
	notice := fmt.Sprintf("_[type-prioritised truncation: showing %d of %d entries]_", n, len(entries))
	s.Faulty = true
	why := fmt.Sprintf("%d of %d entries fit; decisions, preferences and questions go first, and hypotheses last", n, len(entries))
	return []agent.Block{s.Include(header+"\n\n"+notice+"\n\n"+lines(entries[:n]), agent.Because("cut", why)), rest}
}

// sortByUse puts first the entries that were recalled most often and most lately.
func (r promptReader) sortByUse(entries []memory.Stored) {
	var stats map[string]struct {
		Hits float64 `json:"hits"`
		Last string  `json:"last"`
	}
	readJSON(r.home, statsPath, &stats)
	scores, now := map[string]float64{}, time.Now()
	for id, use := range stats {
		if last, err := time.Parse(time.RFC3339, use.Last); err == nil {
			scores[id] = use.Hits * math.Exp(-0.05*now.Sub(last).Hours()/24)
		}
	}
	slices.SortStableFunc(entries, func(a, b memory.Stored) int { return cmp.Compare(scores[b.ID], scores[a.ID]) })
}

func lines(entries []memory.Stored) string {
	texts := make([]string, len(entries))
	for i, e := range entries {
		texts[i] = serofile.Line(e)
	}
	return strings.Join(texts, "\n")
}

func sectionHeader(s agent.Block, used, capacity, entries int) string {
	header := fmt.Sprintf("### %s [%d%% — %d/%d chars]", s.Title, serofile.Percent(used, capacity), used, capacity)
	if info, err := os.Stat(s.Source); err == nil {
		header += info.ModTime().Format(" (updated: 2006-01-02 15:04)")
	}
	if entries > 0 {
		header += fmt.Sprintf(" (%d entries)", entries)
	}
	return header
}

// capped includes as much of the start of body as the budget allows.
func capped(s agent.Block, header, body string, budget int) agent.Block {
	size := jstext.Len(body)
	if size <= budget {
		return s.Include(header+"\n\n"+body, agent.Because("always", fmt.Sprintf("within Sero's %d characters", budget)))
	}
	s.Faulty = true
	return s.Include(header+"\n\n"+truncated(budget, size)+"\n\n"+jstext.Head(body, budget),
		agent.Because("cut", fmt.Sprintf("Sero keeps the first %d of %d characters", budget, size)))
}

// headAndTail includes a MEMORY.md that has no entries, without its middle if it is over budget.
func headAndTail(s agent.Block, header, body string) agent.Block {
	const gap = "\n\n... (truncated) ...\n\n"
	units, half := utf16.Encode([]rune(body)), (memoryBudget-len(gap))/2
	if len(units) <= memoryBudget {
		return capped(s, header, body, memoryBudget)
	}
	tail := strings.TrimPrefix(string(utf16.Decode(units[len(units)-half:])), "\uFFFD")
	s.Faulty = true
	note := strings.Replace(truncated(memoryBudget, len(units)), "[", "[middle-", 1)
	return s.Include(header+"\n\n"+note+"\n\n"+jstext.Head(body, half)+gap+tail,
		agent.Because("cut", fmt.Sprintf("the file has no § lines and is over %d characters, so its middle is left out", memoryBudget)))
}

func truncated(shown, size int) string {
	return fmt.Sprintf("_[truncated: showing %d of %d chars]_", shown, size)
}
