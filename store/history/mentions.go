package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/store/sessions"
)

const (
	maxMentions = 5
	maxKeywords = 10
	candidates  = 40 // of each role
)

// mentions returns the messages that share the most words with an entry, one for each session.
func mentions(ctx context.Context, db *sessions.DB, entry string) ([]sessions.Hit, error) {
	words := keywords(entry)
	found := []sessions.Hit{}
	if len(words) == 0 {
		return found, nil
	}
	shared := map[int64]int{}
	for _, role := range []string{sessions.User, sessions.Assistant} {
		results, err := db.Search(ctx, sessions.Query{Text: `"` + strings.Join(words, `" OR "`) + `"`, Role: role, Limit: candidates})
		if err != nil {
			return nil, err
		}
		if err := countShared(ctx, db, results, shared); err != nil {
			return nil, err
		}
		found = append(found, results.Hits...)
	}
	slices.SortStableFunc(found, func(a, b sessions.Hit) int { return cmp.Compare(shared[b.MessageID], shared[a.MessageID]) })
	enough := max(min(2, len(words)), (len(words)+2)/3)
	listed := map[string]bool{}
	found = slices.DeleteFunc(found, func(hit sessions.Hit) bool {
		drop := listed[hit.SessionID] || shared[hit.MessageID] < enough
		listed[hit.SessionID] = true
		return drop
	})
	return found[:min(len(found), maxMentions)], nil
}

// countShared counts the distinct search words in each hit's own text. Matches in tool calls or recalled memory only
// quote the entry, so they are not counted.
func countShared(ctx context.Context, db *sessions.DB, results sessions.Results, shared map[int64]int) error {
	ids := make([]int64, len(results.Hits))
	for i, hit := range results.Hits {
		ids[i] = hit.MessageID
	}
	messages, err := db.Messages(ctx, ids)
	for _, m := range messages {
		said, held := m.Words(), map[string]bool{}
		for _, at := range results.Matcher.Ranges(said) {
			for _, word := range terms(said[at[0]:at[1]]) {
				held[word] = true
			}
		}
		shared[m.ID] = len(held)
	}
	return err
}

var stopWords = strings.Fields(`about after also always and any are because been before but can does each for from has have
	into its likes must never not only over prefers should than that the their them then there they this use user uses
	was were what when which will with without would you your`)

// keywords returns the longest words of an entry, which tend to be its rarest.
func keywords(entry string) []string {
	words := slices.DeleteFunc(terms(entry), func(word string) bool { return len(word) < 3 || slices.Contains(stopWords, word) })
	slices.SortFunc(words, func(a, b string) int {
		return cmp.Or(utf8.RuneCountInString(b)-utf8.RuneCountInString(a), strings.Compare(a, b))
	})
	words = slices.Compact(words)
	return words[:min(len(words), maxKeywords)]
}

// terms splits text into lower-case words. Scripts without spaces are cut into three-character pieces, the shortest
// that the index can find.
func terms(text string) []string {
	unspaced := func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) }
	var words []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
		runes := []rune(word)
		if len(runes) <= 3 || !slices.ContainsFunc(runes, unspaced) {
			words = append(words, word)
			continue
		}
		for i := 0; i+3 <= len(runes); i += 3 {
			words = append(words, string(runes[i:i+3]))
		}
	}
	return words
}
