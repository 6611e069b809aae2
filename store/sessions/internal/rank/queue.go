package rank

// candidate is a hit with its score or, until that is exact, a ceiling on it.
type candidate struct {
	score float64
	id    uint32
	exact bool
}

func (a candidate) before(b candidate) bool {
	return a.score > b.score || a.score == b.score && a.id < b.id
}

// queue is a binary heap with the best candidate first. Through container/heap, each would be boxed
// and each comparison be a call, and ordering them would cost more than finding them.
type queue []candidate

func (q queue) order() {
	for i := len(q)/2 - 1; i >= 0; i-- {
		q.sink(i)
	}
}

func (q *queue) push(c candidate) {
	*q = append(*q, c)
	for h, i := *q, len(*q)-1; i > 0 && h[i].before(h[(i-1)/2]); i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
}

func (q *queue) pop() candidate {
	h, last := *q, len(*q)-1
	best := h[0]
	h[0], *q = h[last], h[:last]
	q.sink(0)
	return best
}

func (q queue) sink(i int) {
	for child := 2*i + 1; child < len(q); i, child = child, 2*child+1 {
		if child+1 < len(q) && q[child+1].before(q[child]) {
			child++
		}
		if !q[child].before(q[i]) {
			return
		}
		q[i], q[child] = q[child], q[i]
	}
}
