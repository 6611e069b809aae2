package prompt

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"cairn/search"
	"cairn/store/agent"
	"cairn/store/guard"
	"cairn/store/memory"
	"cairn/store/sessions"
)

const (
	maxFound   = 40 // results asked of the search
	maxMatches = 8  // blocks made of them
	maxPerLog  = 2  // passages from one day's log
	maxWords   = 32 // words of a question that are searched for
)

// stopWords are too common to search for.
var stopWords = strings.Fields(`a about again all am an and any are as at be been but by can could d did do does for from had has have
	how i if in is it its ll m me my near no not of on or our please re s should so t tell than that the their them then there these
	they this to us ve was we were what when where which who why will with would you your`)

// retrieve finds the passages that have any word of a question, stop words aside. It searches by keyword, which
// needs no index and sends nothing anywhere.
func retrieve(ctx context.Context, mem *memory.Store, db *sessions.DB, question string, inMemory bool) (search.Results, error) {
	var words []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(question), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
		if len(words) < maxWords && !slices.Contains(stopWords, word) && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return search.Results{}, nil
	}
	layers := []search.Layer{search.Daily, search.Sessions}
	if inMemory {
		layers = append(layers, search.Memory)
	}
	found, err := search.New(mem, db).Find(ctx, search.Query{Text: strings.Join(words, " OR "), Layers: layers, Limit: maxFound})
	taken := map[string]int{}
	found.Results = slices.DeleteFunc(found.Results, func(r search.Result) bool {
		taken[r.Ref]++
		if r.Layer == search.Daily {
			return taken[r.Ref] > passageLimit(mem, r.Ref)
		}
		return r.Layer == search.Memory && r.Ref == string(memory.Scratchpad) // its open items are in already
	})
	return found, err
}

// passageLimit returns how many passages a day's log may give: fewer than it has records, if it has several.
func passageLimit(mem *memory.Store, date string) int {
	log, err := mem.Daily(date)
	if err != nil {
		return 1
	}
	return min(max(len(log.Texts())-1, 1), maxPerLog)
}

// matchBlocks returns the passages that may enter a prompt, and a block for each of the best from logs and conversations.
func matchBlocks(secrets *guard.Secrets, scanner guard.Scanner, found []search.Result) (passages []string, blocks []agent.Block) {
	for _, r := range found {
		if r.Layer == search.Memory {
			passages = append(passages, r.Text)
			continue
		}
		b := match(secrets, scanner, r)
		if b.Included {
			passages = append(passages, b.Text)
		}
		blocks = append(blocks, b)
	}
	return passages, blocks[:min(len(blocks), maxMatches)]
}

// match masks and scans a passage, because logs and conversations are written without the guard.
func match(secrets *guard.Secrets, scanner guard.Scanner, r search.Result) agent.Block {
	r.Title = secrets.MaskExcerpt(r.Title)
	b := agent.Block{Name: agent.Match, Title: "Session: " + r.Title, Source: r.Path, Extra: true}
	if r.Layer == search.Daily {
		b.Title = "Log: " + r.Title
	} else if r.Path == "" {
		b.SessionID, b.MessageID = r.Ref, r.MessageID
	}
	text := "[" + b.Title + "]\n" + secrets.MaskExcerpt(r.Text)
	if why := scanner.HiddenReason(text); why != "" {
		b.Reason = agent.Because("hidden", why)
		return b
	}
	return b.Include(text, agent.Because(agent.CauseMatch, "a passage that has words of the question"))
}
