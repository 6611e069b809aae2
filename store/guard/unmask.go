package guard

import (
	"errors"
	"strings"
	"unicode"
)

// ErrUnclearMask is the error of [Secrets.Unmask].
var ErrUnclearMask = errors.New("it is unclear which secret " + Mask + " stands for")

// A place is one mask in a text.
type place struct {
	before, after string // all the text on either side
	value         string // what the mask hides
	used          bool
}

// Unmask returns edited, which is an edit of the masked form of stored, with each real value back
// where its mask survived. A mask is recognised by the text around it on its line. One that was
// copied, could stand for either of two values, or was moved to where its value would show, is
// [ErrUnclearMask].
func (s *Secrets) Unmask(stored, edited string) (string, error) {
	found, masked := s.mask(stored)
	switch {
	case len(found) == 0, !strings.Contains(edited, Mask):
		return edited, nil
	case edited == masked.text:
		return stored, nil
	}
	var places []*place
	for at := index(masked.text, Mask, 0); at >= 0; at = index(masked.text, Mask, at+len(Mask)) {
		source := masked.back([]hit{{secret: secret{span: span{at, at + len(Mask)}}}})[0] // a mask that was stored hides itself
		places = append(places, &place{before: masked.text[:at], after: masked.text[at+len(Mask):], value: stored[source.from:source.to]})
	}
	var restored []hit
	for at := index(edited, Mask, 0); at >= 0; at = index(edited, Mask, at+len(Mask)) {
		p := matchPlace(places, edited[:at], edited[at+len(Mask):])
		if p == nil {
			return "", ErrUnclearMask
		}
		p.used = true
		restored = append(restored, hit{secret{span: span{at, at + len(Mask)}}, p.value})
	}
	result := replace(edited, restored)
	hidden, _ := s.mask(result.text)
	for i, e := range result.edits {
		for len(hidden) > 0 && hidden[0].to < e.result.to {
			hidden = hidden[1:]
		}
		if restored[i].with != Mask && (len(hidden) == 0 || hidden[0].from > e.result.from) {
			return "", ErrUnclearMask
		}
	}
	return result.text, nil
}

// similarity is how many bytes around two masks are the same.
type similarity struct {
	left, right int // on their lines
	above       int // before them, over line ends too
}

// beats reports whether l is no worse on either side, and better somewhere.
func (l similarity) beats(other similarity) bool {
	return l.left >= other.left && l.right >= other.right && (l.left+l.right > other.left+other.right || l.above > other.above)
}

// matchPlace returns the unused place that a mask between before and after has come from, or nil.
func matchPlace(places []*place, before, after string) *place {
	var best *place
	var most similarity
	for _, p := range places {
		if l, enough := p.compare(before, after); enough && !p.used && (best == nil || l.beats(most)) {
			best, most = p, l
		}
	}
	for _, p := range places {
		if l, enough := p.compare(before, after); best != nil && enough && p.value != best.value && !most.beats(l) {
			return nil
		}
	}
	return best
}

// compare measures how like p's surroundings those of another mask are. It is enough that they share
// a word on one side, or all of their line.
func (p *place) compare(before, after string) (l similarity, enough bool) {
	const reach = 512
	for l.above < min(len(before), len(p.before), reach) && before[len(before)-1-l.above] == p.before[len(p.before)-1-l.above] {
		l.above++
	}
	below := 0
	for below < min(len(after), len(p.after), reach) && after[below] == p.after[below] {
		below++
	}
	left, right := before[len(before)-l.above:], after[:below]
	wholeLeft := strings.Contains(left, "\n") || startsLine(before, l.above) && startsLine(p.before, l.above)
	right, _, wholeRight := strings.Cut(right, "\n")
	wholeRight = wholeRight || endsLine(after, below) && endsLine(p.after, below)
	left = left[strings.LastIndexByte(left, '\n')+1:]
	l.left, l.right = len(left), len(right)
	if wholeLeft && wholeRight {
		l.left, l.right = l.left+1, l.right+1
	}
	return l, wholeLeft && wholeRight || hasWord(left) || hasWord(right)
}

func startsLine(text string, last int) bool {
	return last == len(text) || text[len(text)-last-1] == '\n'
}
func endsLine(text string, first int) bool { return first == len(text) || text[first] == '\n' }

func hasWord(s string) bool {
	letters := 0
	for _, r := range s {
		if unicode.IsLetter(r) {
			letters++
		}
	}
	return letters >= 2
}
