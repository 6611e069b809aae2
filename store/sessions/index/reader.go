package index

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sys/textfmt"
	"cairn/store/transcript"
)

// A batch is one transaction. The first is small, so that the newest conversations can be shown at once.
const (
	firstBatch   = 128 << 10 // bytes of text
	largestBatch = 8 << 20
	longestBatch = 2 * time.Second // for transcripts that are mostly pictures
	rowOverhead  = 400             // what a message weighs beside its text
)

// asTitle makes one line of text, and shortens it, since a first prompt can be a whole file.
func asTitle(text string) string {
	const longest = 1000
	return conv.CleanTitle(textfmt.Head(text, longest))
}

// part is some messages of one conversation, in order, that the index lacks.
type part struct {
	change
	first bool
	after int64 // for the first part, the last stored message that stays, or 0
	grown bool  // the one stored message after that is the start of the first row
	rows  []row
	end   *ending // for the last part, unless the parse failed
}

// batch is the work of one transaction.
type batch struct {
	parts    []part
	finished []change // the transcripts that end in it, even if they could not be read
}

// ending is a [transcript.Conversation] that is ready to store.
type ending struct {
	transcript.Conversation
	prompt, checkpoint any // packed
}

// reader parses transcripts into batches.
type reader struct {
	*Index
	file    *file
	secrets censor
	batches chan batch // closed at the end, after which err and problems can be read

	batch          batch
	speech, output packer // apart, so that reading what was said does not unpack the much longer tool output
	size, limit    int
	began          time.Time

	err      error
	problems store.Problems
}

func newReader(x *Index, f *file, secrets censor) *reader {
	return &reader{Index: x, file: f, secrets: secrets, batches: make(chan batch), limit: firstBatch, began: time.Now()}
}

func (r *reader) readAll(ctx context.Context, changes []change) {
	for i, c := range changes {
		if r.err = r.read(ctx, c); r.err != nil {
			return
		}
		r.seal()
		r.batch.finished = append(r.batch.finished, c)
		if i == len(changes)-1 || r.size >= r.limit*3/4 || time.Since(r.began) > longestBatch {
			r.send(ctx)
		}
	}
}

// read adds what is new in one conversation to the batches. A transcript that cannot be parsed is a problem, and not an error.
func (r *reader) read(ctx context.Context, c change) error {
	p, err := r.resume(ctx, c)
	if err != nil {
		return err
	}
	conversation, err := r.parse(ctx, p)
	if err != nil && p.checkpoint != nil && !p.started && ctx.Err() == nil {
		p.checkpoint, p.after = nil, 0
		if err := r.loadStored(ctx, p); err != nil {
			return err
		}
		conversation, err = r.parse(ctx, p)
	}
	if err == nil {
		r.partOf(p).end = r.ending(conversation)
		r.size += len(conversation.Prompt) + len(conversation.Checkpoint) + rowOverhead
	} else if !errors.Is(err, fs.ErrNotExist) { // deleted since it was listed
		r.problems.Addf(Unreadable, "conversation %s could not be read: %s", c.ID, r.secrets.Mask(err.Error()))
	}
	return ctx.Err()
}

// pass is one parse of a conversation. Messages that the index has already are passed over, so starting
// again from an old checkpoint, or from none, rewrites only what follows the first difference.
type pass struct {
	change
	checkpoint []byte
	after      int64           // the last stored message that is known to stay
	stored     []storedMessage // those that follow it
	started    bool            // it has a part in some batch
}

type storedMessage struct {
	id     int64
	digest int32
}

// resume returns a pass from where the last one ended, if that left a checkpoint.
func (r *reader) resume(ctx context.Context, c change) (*pass, error) {
	p := &pass{change: c}
	if c.session == 0 {
		return p, nil
	}
	err := each(ctx, r.file, "SELECT checkpoint, through FROM stored_details WHERE session = ? AND checkpoint NOT NULL", []any{c.session},
		func(rows *sql.Rows) (err error) {
			if err = rows.Scan(&p.checkpoint, &p.after); err == nil {
				p.checkpoint, err = decompress(p.checkpoint)
			}
			return err
		})
	return p, cmp.Or(err, r.loadStored(ctx, p))
}

func (r *reader) loadStored(ctx context.Context, p *pass) error {
	p.stored = nil
	return each(ctx, r.file, "SELECT id, digest FROM stored_messages WHERE session = ? AND +id > ? ORDER BY +id", []any{p.session, p.after},
		func(rows *sql.Rows) error {
			var m storedMessage
			err := rows.Scan(&m.id, &m.digest)
			p.stored = append(p.stored, m)
			return err
		})
}

func (r *reader) parse(ctx context.Context, p *pass) (transcript.Conversation, error) {
	return r.agent.Parse(ctx, r.home, p.Source, p.checkpoint, func(message transcript.Message) error {
		m := maskMessage(message, r.secrets)
		if !p.started && len(p.stored) > 0 && p.stored[0].digest == m.digest {
			p.after, p.stored = p.stored[0].id, p.stored[1:]
			return nil
		}
		if r.size >= r.limit {
			r.send(ctx)
		}
		grown := !p.started && len(p.stored) == 1 && r.continues(ctx, m, p.stored[0].id)
		texts, part := &r.speech, r.partOf(p)
		part.grown = part.grown || grown
		if m.Role == transcript.Tool {
			texts = &r.output
		}
		part.rows, r.size = append(part.rows, newRow(m, texts)), r.size+m.size+rowOverhead
		return ctx.Err()
	})
}

// continues reports whether m has all that a stored message has. An agent may write one reply over several lines.
func (r *reader) continues(ctx context.Context, m masked, id int64) bool {
	var text, reasoning, list string
	var calls []storedCall
	err := r.file.QueryRowContext(ctx, "SELECT content, coalesce(reasoning, ''), coalesce(tool_calls, '[]') FROM messages WHERE id = ?", id).
		Scan(&text, &reasoning, &list)
	return err == nil && json.Unmarshal([]byte(list), &calls) == nil &&
		strings.HasPrefix(m.Text, text) && strings.HasPrefix(m.Reasoning, reasoning) &&
		slices.EqualFunc(calls, m.Calls[:min(len(calls), len(m.Calls))], func(a storedCall, b transcript.Call) bool {
			return a == storedCall{b.ID, b.Name, b.Arguments}
		})
}

// partOf returns the part of the current batch that belongs to p.
func (r *reader) partOf(p *pass) *part {
	if !p.started || len(r.batch.parts) == 0 {
		r.batch.parts = append(r.batch.parts, part{change: p.change, first: !p.started, after: p.after})
		p.started = true
	}
	return &r.batch.parts[len(r.batch.parts)-1]
}

func (r *reader) seal() {
	r.speech.seal()
	r.output.seal()
}

func (r *reader) ending(c transcript.Conversation) *ending {
	e := &ending{Conversation: c, prompt: packOrNull(r.secrets.Mask(conv.Storable(c.Prompt)))}
	e.Title = asTitle(r.secrets.Mask(conv.Storable(c.Title)))
	// Masking could change what a checkpoint means, so one with a secret is dropped, and the next parse starts over.
	if len(c.Checkpoint) > 0 && !r.secrets.Holds(textIn(c.Checkpoint)) {
		e.checkpoint = compress(c.Checkpoint)
	}
	e.Prompt, e.Checkpoint = "", nil
	return e
}

// textIn returns data if it is text, and otherwise the strings in it. Megabytes of numbers could spell a secret by chance.
func textIn(data []byte) string {
	const shortest = 8
	if utf8.Valid(data) {
		return string(data)
	}
	var text []byte
	for run := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r < ' ' || r == utf8.RuneError }) {
		if len(run) >= shortest {
			text = append(append(text, run...), '\n')
		}
	}
	return string(text)
}

func (r *reader) send(ctx context.Context) {
	r.seal()
	select {
	case r.batches <- r.batch:
	case <-ctx.Done():
	}
	r.batch, r.size, r.limit, r.began = batch{}, 0, min(2*r.limit, largestBatch), time.Now()
}
