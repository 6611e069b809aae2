package sessions

import (
	"cmp"
	"context"
	"database/sql"
	"hash/maphash"
	"slices"
)

// To compress a conversation, Hermes writes it out anew, in the same session or in a child: its first
// few messages again, a summary, and its last few messages again. Nothing links a copy to its
// original, and a person may really say the same thing twice, so copies are known by their place
// around a summary as well as by their likeness.

// likeness is what a message has in common with a copy of it.
type likeness struct {
	slot
	hash    uint64
	summary bool
}

// likenessSQL knows tool results and calls by their ids, since their copies may have been shortened.
const likenessSQL = `SELECT j.key, m.role, iif(m.role = 'tool', coalesce({m.tool_call_id}, m.content), m.content),
	iif(m.role = 'assistant', {m.tool_calls}, NULL), m.role IS NOT 'tool' AND {m._compressed_summary}
	FROM json_each(?) j CROSS JOIN messages m ON m.id = j.value`

// findCopies maps the id of each copy among slots to the id of its original.
func (tx *txn) findCopies(ctx context.Context, slots []slot) (map[int64]int64, error) {
	slots = slices.DeleteFunc(slices.Clone(slots), func(s slot) bool { return s.state == withheld })
	ids := make([]int64, len(slots))
	for i, s := range slots {
		ids[i] = s.id
	}
	seed := maphash.MakeSeed()
	rows := make([]likeness, 0, len(slots))
	err := tx.each(ctx, likenessSQL, []any{jsonList(ids)}, func(r *sql.Rows) error {
		var i int
		var role, content, calls string
		var summary bool
		if err := r.Scan(&i, (*text)(&role), (*text)(&content), (*text)(&calls), (*flag)(&summary)); err != nil {
			return err
		}
		content = withoutRecalled(decodeContent(content))
		for _, call := range decodeToolCalls(calls) {
			calls = ""
			content += "\x00" + call.ID + call.Name
		}
		hash := maphash.Comparable(seed, [...]string{role, content, calls})
		rows = append(rows, likeness{slots[i], hash, summary || classify(role, content) == Summary})
		return nil
	})
	return copiesIn(rows), err
}

func copiesIn(rows []likeness) map[int64]int64 {
	originals := map[int64]int64{}
	link := func(copies, from []likeness) {
		for i, c := range copies {
			originals[c.id] = cmp.Or(originals[from[i].id], from[i].id)
		}
	}
	begin := 0 // of the conversation as it was last written out
	for i, row := range rows {
		if _, isCopy := originals[row.id]; !row.summary || isCopy {
			continue
		}
		start := i - copiedHead(rows[begin:i], row)
		before, after := rows[begin:start], rows[i+1:]
		link(rows[start:i], before)
		at, n := copiedTail(before, after)
		link(after[:n], before[at:])
		begin = start
	}
	return originals
}

// copiedHead returns how many of the last rows repeat the first ones, and were written with the
// summary that follows them.
func copiedHead(rows []likeness, summary likeness) int {
	const longest = 64 // Hermes keeps three unless it is configured otherwise
	for n := min(len(rows)/2, longest); n > 0; n-- {
		head := rows[len(rows)-n:]
		if head[0].segment == summary.segment && head[0].state == summary.state && sharedRun(rows, head) == n {
			return n
		}
	}
	return 0
}

// copiedTail returns the run of rows in before that after begins by repeating. Normally the run ends
// before; one that stops short counts only if it is too long to be chance.
func copiedTail(before, after []likeness) (at, n int) {
	const beyondChance = 3
	for i := range before {
		run := sharedRun(before[i:], after)
		if run > n && (i+run == len(before) || run >= beyondChance) {
			at, n = i, run
		}
		if n >= len(before)-i {
			break
		}
	}
	return at, n
}

// sharedRun returns the length of the common start of a and b.
func sharedRun(a, b []likeness) int {
	n := 0
	for n < len(a) && n < len(b) && a[n].hash == b[n].hash {
		n++
	}
	return n
}
