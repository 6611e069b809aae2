package sessions

import (
	"cmp"
	"context"
	"database/sql"
	"hash/maphash"
	"slices"

	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
)

// To compress a conversation, Hermes writes it out again, in the same session or in a child: copies of its first few
// messages, a summary, and copies of its last few. Nothing links a copy to its original, and a user may really repeat a
// message, so copies are detected by their position around a summary as well as by their content.

// messageKey is what a message has in common with a copy of it.
type messageKey struct {
	messageRef
	hash    uint64
	summary bool
}

// messageKeySQL identifies tool results and calls by their ids, since their copies may have been shortened.
const messageKeySQL = `SELECT j.key, m.role, iif(m.role = 'tool', coalesce({m.tool_call_id}, m.content), m.content),
	iif(m.role = 'assistant', {m.tool_calls}, NULL), m.role IS NOT 'tool' AND {m._compressed_summary}
	FROM json_each(?) j CROSS JOIN messages m ON m.id = j.value`

// findCopies maps the id of each copy among refs to the id of its original.
func findCopies(ctx context.Context, tx *db.Tx, refs []messageRef) (map[int64]int64, error) {
	refs = slices.DeleteFunc(slices.Clone(refs), func(s messageRef) bool { return s.state == notShown })
	ids := conv.Map(refs, func(s messageRef) int64 { return s.id })
	seed := maphash.MakeSeed()
	rows := make([]messageKey, 0, len(refs))
	err := tx.Each(ctx, messageKeySQL, []any{db.JSONList(ids)}, func(r *sql.Rows) error {
		var i int
		var role, content, calls string
		var summary bool
		if err := r.Scan(&i, (*db.Text)(&role), (*db.Text)(&content), (*db.Text)(&calls), (*db.Flag)(&summary)); err != nil {
			return err
		}
		content = withoutRecalled(decodeContent(content))
		for _, call := range DecodeToolCalls(calls) {
			calls = ""
			content += "\x00" + call.ID + call.Name
		}
		hash := maphash.Comparable(seed, [...]string{role, content, calls})
		rows = append(rows, messageKey{refs[i], hash, summary || classify(role, content) == Summary})
		return nil
	})
	return copiesIn(rows), err
}

func copiesIn(rows []messageKey) map[int64]int64 {
	originals := map[int64]int64{}
	link := func(copies, from []messageKey) {
		for i, c := range copies {
			originals[c.id] = cmp.Or(originals[from[i].id], from[i].id)
		}
	}
	begin := 0 // where the latest rewrite of the conversation starts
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
func copiedHead(rows []messageKey, summary messageKey) int {
	const longest = 64 // Hermes keeps three unless it is configured otherwise
	for n := min(len(rows)/2, longest); n > 0; n-- {
		head := rows[len(rows)-n:]
		if head[0].segment == summary.segment && head[0].state == summary.state && commonPrefix(rows, head) == n {
			return n
		}
	}
	return 0
}

// copiedTail returns the position and length of the run of before that is repeated at the start of after. Normally the
// run reaches the end of before; any other counts only if it is too long to be a coincidence.
func copiedTail(before, after []messageKey) (at, n int) {
	const minRun = 3
	for i := range before {
		run := commonPrefix(before[i:], after)
		if run > n && (i+run == len(before) || run >= minRun) {
			at, n = i, run
		}
		if n >= len(before)-i {
			break
		}
	}
	return at, n
}

// commonPrefix returns the length of the common start of a and b.
func commonPrefix(a, b []messageKey) int {
	n := 0
	for n < len(a) && n < len(b) && a[n].hash == b[n].hash {
		n++
	}
	return n
}
