package rank

import (
	"math"
	"slices"
)

// tally adds up the postings of many terms. It merges only lists of like length, so that thousands
// of rare terms do not each cost a pass over a common one. Once they are dense it adds them in place.
type tally struct {
	lists []postings // each under half as long as the one before
	slots postings   // one for each id from the first on; its count is 0 while the row has no term
	err   error
}

// add counts a list in. It may change the list, and does not keep it.
func (t *tally) add(list postings) {
	const fewest, sparsest = 32, 16
	if list = slices.Clone(t.place(list)); len(list) == 0 {
		return
	}
	for n := len(t.lists) - 1; n >= 0 && len(t.lists[n]) <= 2*len(list); n-- {
		list, t.lists = t.lists[n].merge(list, t.both), slices.Delete(t.lists, n, n+1)
	}
	first, width := list[0].id, int64(list[len(list)-1].id-list[0].id)+1
	if t.slots != nil || len(list) < fewest || width > sparsest*int64(len(list)) {
		t.lists = append(t.lists, list)
		return
	}
	t.slots = make(postings, width, width+width/sparsest) // with room for the rows that lie outside
	for _, p := range list {
		t.slots[p.id-first] = p
	}
}

// place adds to the slots the rows that have one, and returns the others.
func (t *tally) place(list postings) postings {
	if t.slots == nil {
		return list
	}
	first, others := t.slots[0].id, list[:0]
	for _, p := range list {
		if i := int64(p.id) - int64(first); 0 <= i && i < int64(len(t.slots)) {
			t.slots[i] = t.both(p, t.slots[i])
		} else {
			others = append(others, p)
		}
	}
	return others
}

// plus returns the total with one last list, whose memory it may use.
func (t *tally) plus(total postings) postings {
	total = t.place(total)
	for _, list := range slices.Backward(t.lists) {
		total = t.place(list).merge(total, t.both)
	}
	total = slices.DeleteFunc(t.slots, func(p posting) bool { return p.count == 0 }).merge(total, t.both)
	if len(total) < cap(total)/4 { // a query may hold many totals
		return slices.Clone(total)
	}
	return total
}

func (t *tally) both(a, b posting) posting {
	if int(a.count)+int(b.count) > math.MaxUint16 {
		t.err = ErrUnsupported
	}
	return posting{a.id, a.count + b.count, max(a.reach, b.reach)}
}
