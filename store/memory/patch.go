package memory

import (
	"context"
	"regexp"
	"strings"
	"unicode"

	"cairn/store"
)

// Patch puts text in the place of a span of an entry, and keeps the rest. Neither is trimmed.
type Patch struct {
	span, text string
	loose      *regexp.Regexp // the span, with any kind of quotation marks, dashes and white space
}

// confusables are the sets of characters that a model mixes up when it quotes an entry.
var confusables = []string{"'‘’", `"“”`, "-‐‑‒–—−"}

// NewPatch returns the patch that puts text in the place of span. It is [store.BadArguments] if either is empty.
func NewPatch(span, text string) (*Patch, error) {
	p := &Patch{span: store.UnixLines(span), text: store.UnixLines(text)}
	if Trim(span) == "" || text == "" {
		return p, store.Errorf(store.BadArguments, `a patch needs both the old words and the new ("old_text" and "content")`).
			Hintf("to take words out, quote them with a neighbour and give the neighbour as the new words")
	}
	var pattern strings.Builder
	var last string
	for _, r := range p.span {
		part := regexp.QuoteMeta(string(r))
		for _, set := range confusables {
			if strings.ContainsRune(set, r) {
				part = "[" + set + "]"
			}
		}
		if unicode.IsSpace(r) {
			if part = `[\s\pZ]+`; part == last {
				continue
			}
		}
		pattern.WriteString(part)
		last = part
	}
	p.loose, _ = regexp.Compile(pattern.String()) // a span too long for a pattern must match exactly
	return p, nil
}

// match picks the entry that holds the span.
func (p *Patch) match() Match { return Match{text: p.span, loose: p.loose} }

// Apply returns entry after the patch. The span must be in it exactly once.
func (p *Patch) Apply(entry string) (string, error) {
	span, count := p.span, strings.Count(entry, p.span)
	if count == 0 && p.loose != nil {
		if found := p.loose.FindAllString(entry, -1); len(found) > 0 {
			span, count = found[0], len(found)
		}
	}
	switch count {
	case 0:
		return "", store.Errorf(store.NoMatch, "%s does not hold %s", excerpt(entry), excerpt(p.span)).Hintf("quote its words as they stand")
	case 1:
		return strings.Replace(entry, span, p.text, 1), nil
	default:
		return "", store.Errorf(store.Ambiguous, "%s is %d times in %s", excerpt(p.span), count, excerpt(entry)).Hintf("quote more of it")
	}
}

// Patch puts text in the place of span, in the one entry that holds it, and keeps the rest of that entry.
// The errors are those of [NewPatch] and [Store.Replace], and [store.Ambiguous] if the entry holds span twice.
func (s *Store) Patch(ctx context.Context, target Target, span, text string) (File, error) {
	p, err := NewPatch(span, text)
	if err != nil {
		return File{}, err
	}
	return s.run(ctx, target, "", step{old: new(p.match()), patch: p})
}
