package sessions

import (
	"cmp"
	"context"
	"database/sql"
	"hash/maphash"
	"slices"
	"strings"

	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/typed"
)

// To compress a conversation, Hermes writes it out again, in the same session or in a child: copies of its first few
// messages, a summary, and copies of its last few. The latest versions give a copy its original's message_uid. Before
// that nothing linked them, and a user may really repeat a message, so copies are detected by their position around a
// summary as well as by their content.

// messageKey is what a message has in common with a copy of it.
type messageKey struct {
	messageRef
	uid     string
	hash    uint64
	summary bool
}

// messageKeySQL identifies tool results and calls by their ids, since their copies may have been shortened.
const messageKeySQL = `SELECT j.key, m.role, iif(m.role = 'tool', coalesce({m.tool_call_id}, m.content), m.content),
	iif(m.role = 'assistant', {m.tool_calls}, NULL), m.role IS NOT 'tool' AND {m._compressed_summary}, {m.message_uid}
	FROM json_each(?) j CROSS JOIN messages m ON m.id = j.value`

// findCopies maps the id of each copy among refs to the id of its original.
func findCopies(ctx context.Context, tx *db.Tx, refs []messageRef) (map[int64]int64, error) {
	ids := conv.Map(refs, func(s messageRef) int64 { return s.id })
	seed := maphash.MakeSeed()
	rows := make([]messageKey, 0, len(refs))
	err := tx.Each(ctx, messageKeySQL, []any{db.JSONList(ids)}, func(r *sql.Rows) error {
		var i int
		var role, content, calls, uid string
		var summary bool
		err := r.Scan(&i, (*db.Text)(&role), (*db.Text)(&content), (*db.Text)(&calls), (*db.Flag)(&summary), (*db.Text)(&uid))
		if err != nil {
			return err
		}
		content = typed.WithoutRecalled(decodeContent(content))
		for _, call := range DecodeToolCalls(calls) {
			calls = ""
			content += "\x00" + call.ID + call.Name
		}
		hash := maphash.Comparable(seed, [...]string{role, content, calls})
		_, summarises := typed.WithoutSummary(content)
		rows = append(rows, messageKey{refs[i], uid, hash, summary || summarises && role != Tool})
		return nil
	})
	originals := copiesByUID(rows, seed)
	linkByPosition(slices.DeleteFunc(rows, func(r messageKey) bool { return r.state == undone || r.state == hidden && !r.summary }), originals)
	return originals, err
}

// copiesByUID maps the rows that share a uid to the first of them that is shown. It also makes the uid their hash, so
// that none is taken for a copy of another message with the same text.
func copiesByUID(rows []messageKey, seed maphash.Seed) map[int64]int64 {
	count, shown := map[string]int{}, map[string]messageKey{}
	for _, r := range slices.Backward(rows) {
		if count[r.uid]++; r.shown() {
			shown[r.uid] = r
		}
	}
	originals := map[int64]int64{}
	for i, r := range rows {
		if r.uid == "" || count[r.uid] == 1 {
			continue
		}
		rows[i].hash = maphash.String(seed, r.uid)
		if first, ok := shown[r.uid]; ok && first.id != r.id && (first.summary || !r.summary) {
			originals[r.id] = first.id
		}
	}
	return originals
}

// linkByPosition adds to originals the copies that stand around each summary.
func linkByPosition(rows []messageKey, originals map[int64]int64) {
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
}

// repeatsEarlier reports whether summary m was merged into a copy of a message that is still shown.
func repeatsEarlier(ctx context.Context, tx *db.Tx, m Message) (bool, error) {
	merged, _ := typed.WithoutSummary(strings.TrimSpace(m.Text))
	if merged == "" {
		return false, nil
	}
	shown, err := tx.First(ctx, `SELECT {m.active} OR {m.compacted} FROM messages m
		WHERE m.session_id IN (?1, (SELECT {s.parent_session_id} FROM sessions s WHERE s.id = ?1))
		AND m.id < ?2 AND m.role = ?3 AND trim(m.content, char(9, 10, 13, 32)) = ?4 ORDER BY m.id DESC LIMIT 1`,
		m.SessionID, m.ID, m.Role, merged)
	return shown == "1", err
}

// copiedHead returns how many of the last rows repeat the first ones, and were written with the
// summary that follows them.
func copiedHead(rows []messageKey, summary messageKey) int {
	const longest = 64 // Hermes keeps three unless it is configured otherwise
	for n := min(len(rows)/2, longest); n > 0; n-- {
		head := rows[len(rows)-n:]
		if head[0].segment == summary.segment && (head[0].state == summary.state || summary.state == hidden) && commonPrefix(rows, head) == n {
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
