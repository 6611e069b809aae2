package guard

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Mask is what stands in the place of a secret.
const Mask = "[REDACTED]"

// maxRounds bounds how often masked text is searched again. A second round seldom finds anything.
const maxRounds = 8

// Secrets finds and masks the secrets of one home: the values that it is configured with, and
// whatever has a known shape. The zero value knows the shapes only. Once it has learnt its values,
// it is safe for concurrent use.
type Secrets struct {
	values []string // secret wherever they stand; the longest first
	words  []string // ordinary words, which are secret only where they stand as a password
	heads  *headSet // of values
}

// Redact masks the secrets that have a known shape. Where there is a home, its [Secrets] know more.
func Redact(text string) string { return new(Secrets).Mask(text) }

// Mask replaces each secret in text by [Mask], also where it is escaped, percent-encoded or broken
// up by colour codes. JSON stays JSON, and masked text does not change when it is masked again.
func (s *Secrets) Mask(text string) string {
	masked, _ := s.MaskCount(text)
	return masked
}

// MaskCount is [Secrets.Mask], and also says how many secrets it replaced.
func (s *Secrets) MaskCount(text string) (string, int) {
	found, masked := s.mask(text)
	return masked.text, len(found)
}

// Holds reports whether text holds a secret.
func (s *Secrets) Holds(text string) bool { return len(s.find(text, 0)) > 0 }

// Kinds yields where each secret of text starts, and words for what it is. Of the secret itself they
// hold at most the prefix that all its issuer's keys share.
func (s *Secrets) Kinds(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, found := range s.find(text, 0) {
			kind := secretKinds[found.rule]
			i := slices.IndexFunc(keyPrefixes, func(prefix string) bool { return strings.HasPrefix(text[found.from:], prefix) })
			if found.rule == "provider_key" && i >= 0 {
				kind += " (" + keyPrefixes[i] + "…)"
			}
			if !yield(found.from, kind) {
				return
			}
		}
	}
}

// A hit is a secret and what replaces it, if that is more than [Mask]: a JSON number needs quotes.
type hit struct {
	secret
	with string
}

// mask returns the secrets of text and its masked form. Masking one secret can bring the next within
// reach of a label, so the result is searched again.
func (s *Secrets) mask(text string) (found []hit, masked view) {
	masked = view{text: text}
	for range maxRounds {
		more := s.find(masked.text, 0)
		if len(more) == 0 {
			break
		}
		found = merge(append(found, masked.back(more)...))
		masked = replace(text, found)
	}
	return found, masked
}

// find returns the secrets of text and of its decoded forms, in order and without overlaps.
func (s *Secrets) find(text string, depth int) []hit {
	if depth < maxDepth && isJSON(text) {
		return s.findInJSON(text, depth)
	}
	var found []hit
	for shaped := range secrets(text) {
		found = append(found, hit{secret: shaped})
	}
	found = s.appendConfigured(found, text)
	if depth < maxDepth {
		for _, e := range encodings {
			if e.occursIn(text) {
				found = append(found, s.findDecoded(text, e, depth)...)
				break // the other encodings are undone below this one
			}
		}
	}
	return merge(found)
}

// findDecoded returns the places in text of the secrets that it holds once e is undone.
func (s *Secrets) findDecoded(text string, e encoding, depth int) []hit {
	found := s.find(e.decode(text, false).text, depth+1)
	if len(found) == 0 {
		return nil
	}
	return e.decode(text, true).back(found)
}

// merge sorts hits and joins those that overlap.
func merge(hits []hit) []hit {
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(a.from, b.from) })
	merged := hits[:0]
	for _, h := range hits {
		if last := len(merged) - 1; last >= 0 && h.from < merged[last].to {
			merged[last].to = max(merged[last].to, h.to)
		} else {
			merged = append(merged, h)
		}
	}
	return merged
}

func replace(text string, hits []hit) view {
	var out strings.Builder
	var edits []edit
	done := 0
	for _, h := range hits {
		out.WriteString(text[done:h.from])
		from := out.Len()
		out.WriteString(cmp.Or(h.with, Mask))
		edits, done = append(edits, edit{source: h.span, result: span{from, out.Len()}}), h.to
	}
	out.WriteString(text[done:])
	return view{out.String(), edits}
}
