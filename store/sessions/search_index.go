package sessions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/fts"
	"cairn/store/sessions/internal/rank"
)

// This file finds candidates in cairn's own index. Its text is decoded, so no word is hidden under another spelling.

// outputIndex is the full-text table of tool output, which keeps no positions. [wordIndex] has the other messages.
const outputIndex = "output_fts"

// findInIndex adds the hits of expr. By rank, tool output comes last and newest first.
func (s *search) findInIndex(ctx context.Context, expr fts.Expr) error {
	phrases, hasWords := expr.Phrases()
	tokens, _ := expr.Tokens()
	var speech candidates
	switch symbols, hasSymbols := expr.Symbols(); {
	case !hasSymbols:
		return s.collect(ctx, s.patiently(s.scan(ctx, allIDs)))
	case expr.Wants(fts.Term.InsideWord):
		return s.findInsideTokens(ctx, expr)
	case !hasWords:
		phrases, tokens, speech.check = symbols, symbols, s.matches
	}
	if s.saidOnly {
		phrases = saidIn(expr, phrases)
	}
	speech.ids = s.newestByFTS(wordIndex, phrases)(ctx, allIDs)
	if s.q.Sort != Newest {
		speech.ids = s.rankedByFTS(ctx, wordIndex, phrases)
	}
	output := candidates{ids: s.newestByFTS(outputIndex, tokens)(ctx, allIDs), check: s.matches}
	switch {
	case !s.wantsOutput():
		return s.collect(ctx, speech)
	case s.q.Role == Tool:
		return s.collect(ctx, output)
	case s.q.Sort != Newest:
		return s.collect(ctx, speech, output)
	}
	return s.collect(ctx, candidates{
		ids:   s.newestInBoth(phrases, tokens)(ctx, allIDs),
		check: func(r *searchRow) bool { return r.Role != Tool && hasWords || s.matches(r) },
	})
}

// saidIn narrows a match of expr to what was said, so that thousands of calls with the same word cannot hide that.
func saidIn(expr fts.Expr, match string) string {
	said := "said: (" + match + ")"
	if slices.ContainsFunc(expr, func(c fts.Clause) bool { return len(c.None) > 0 }) { // an excluded word may be in a call
		return said + " AND (" + match + ")"
	}
	return said
}

func (s *search) wantsOutput() bool {
	return !s.saidOnly && (s.q.Role == "" || s.q.Role == Tool) && (s.q.roles == nil || slices.Contains(s.q.roles, Tool))
}

// newestInBoth yields the ids that match in either table, highest first.
func (s *search) newestInBoth(speech, output string) descendingIDs {
	const newest = "SELECT id FROM (SELECT rowid AS id FROM %[1]s WHERE %[1]s MATCH ?%[2]d AND rowid > ?1 AND rowid <= ?2 " +
		"ORDER BY rowid DESC LIMIT +?3)"
	query := fmt.Sprintf(newest, wordIndex, 4) + " UNION ALL " + fmt.Sprintf(newest, outputIndex, 5) + " ORDER BY id DESC LIMIT +?3"
	return s.newestBy(query, firstBatch(speech), speech, output)
}

// findInsideTokens adds the hits of a query with substrings, through the tokens that hold them.
func (s *search) findInsideTokens(ctx context.Context, expr fts.Expr) error {
	tables := []string{wordIndex}
	if s.wantsOutput() {
		tables = append(tables, outputIndex)
	}
	for _, table := range tables {
		match, ok, err := expr.Within(func(part string) ([]string, error) { return s.tokensWith(ctx, table, part) })
		source := s.patiently(s.scan(ctx, allIDs))
		if ok {
			source = candidates{ids: s.newestByFTS(table, match)(ctx, allIDs), check: s.matches}
		}
		if err == nil {
			err = s.collect(ctx, source)
		}
		if err != nil || !ok || s.done() {
			return err
		}
	}
	return nil
}

// tokensWith returns the tokens of a table that have part in them.
func (s *search) tokensWith(ctx context.Context, table, part string) (tokens []string, err error) {
	key := [2]string{table, part}
	if tokens, known := s.tokens.byRange[key]; known {
		return tokens, nil
	}
	index, err := rank.Open(ctx, s.tx.Each, table)
	if err == nil {
		tokens, err = index.Terms(ctx, func(token []byte) bool { return strings.Contains(string(token), part) })
	}
	if errors.Is(err, rank.ErrUnsupported) {
		vocabulary := "temp." + table + "_words"
		if err = s.tx.Exec(ctx, "CREATE VIRTUAL TABLE IF NOT EXISTS "+vocabulary+" USING fts5vocab(main, "+table+", row)"); err == nil {
			tokens, err = s.tx.Strings(ctx, "SELECT term FROM "+vocabulary+" WHERE instr(term, ?)", part)
		}
	}
	slices.Sort(tokens)
	s.tokens.byRange[key] = slices.Compact(tokens)
	return s.tokens.byRange[key], err
}

// lacksInIndex reports whether no message has a term.
func (s *search) lacksInIndex(ctx context.Context, term fts.Term) (bool, error) {
	tokens, _ := fts.Expr{{All: []fts.Term{term}}}.Tokens()
	tests := conv.Map([]string{wordIndex, outputIndex}, func(table string) string {
		return "EXISTS (SELECT 1 FROM " + table + " WHERE " + table + " MATCH ?1)"
	})
	found, err := s.tx.First(ctx, "SELECT "+strings.Join(tests, " OR "), tokens)
	return found == "0", err
}
