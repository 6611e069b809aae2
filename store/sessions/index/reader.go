package index

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"time"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sys/textfmt"
	"cairn/store/transcript"
)

// A batch is one transaction. The first is small, so that the newest conversations can be shown at once.
const (
	firstBatch   = 128 << 10 // bytes of text
	largestBatch = 6 << 20
	longestBatch = 2 * time.Second // for transcripts that are mostly pictures
	rowOverhead  = 400             // what a message weighs beside its text
)

// maxTitle is how many characters of a title are kept. One that is made of a first prompt can be a whole file.
const maxTitle = 1000

// part is some messages of one conversation, in order.
type part struct {
	change
	first bool  // of a parse
	after int64 // for the first part, the stored message that it follows, or 0
	rows  []row

	last bool
	end  *ending // for the last part, unless the parse failed
}

// ending is a [transcript.Conversation] that is ready to store.
type ending struct {
	transcript.Conversation
	prompt, checkpoint any // packed
}

// reader parses transcripts into batches of parts.
type reader struct {
	*Index
	file    *file
	secrets *guard.Secrets
	batches chan []part // closed at the end, after which err and problems can be read

	batch       []part
	size, limit int
	began       time.Time

	err      error
	problems store.Problems
}

func newReader(x *Index, f *file) *reader {
	return &reader{Index: x, file: f, secrets: x.home.Secrets(), batches: make(chan []part), limit: firstBatch, began: time.Now()}
}

func (r *reader) readAll(ctx context.Context, changes []change) {
	defer close(r.batches)
	for i, c := range changes {
		if r.err = r.read(ctx, c); r.err != nil {
			return
		}
		if i == len(changes)-1 || r.size >= r.limit/2 && r.limit < largestBatch || time.Since(r.began) > longestBatch {
			r.send(ctx)
		}
	}
}

// read adds one conversation to the batches. A transcript that cannot be parsed is a problem, and not an error.
func (r *reader) read(ctx context.Context, c change) error {
	checkpoint, through, err := r.checkpoint(ctx, c.session)
	if err != nil {
		return err
	}
	conversation, err := r.parse(ctx, c, checkpoint, through)
	if err != nil && checkpoint != nil && ctx.Err() == nil {
		conversation, err = r.parse(ctx, c, nil, 0)
	}
	last := &r.batch[len(r.batch)-1]
	last.last = true
	if err == nil {
		last.end = r.ending(conversation)
		r.size += len(conversation.Prompt) + len(conversation.Checkpoint) + rowOverhead
	} else if !errors.Is(err, fs.ErrNotExist) { // deleted since it was listed
		r.problems.Addf(Unreadable, "conversation %s could not be read: %s", c.ID, r.secrets.Mask(err.Error()))
	}
	return ctx.Err()
}

// checkpoint returns where the last parse of a session ended, if it left a checkpoint.
func (r *reader) checkpoint(ctx context.Context, session int64) (checkpoint []byte, through int64, err error) {
	if session == 0 {
		return nil, 0, nil
	}
	err = each(ctx, r.file, "SELECT checkpoint, through FROM stored_details WHERE session = ? AND checkpoint NOT NULL", []any{session},
		func(rows *sql.Rows) error {
			if err := rows.Scan(&checkpoint, &through); err != nil {
				return err
			}
			text, err := unpack(checkpoint)
			checkpoint = []byte(text)
			return err
		})
	return checkpoint, through, err
}

func (r *reader) parse(ctx context.Context, c change, checkpoint []byte, after int64) (transcript.Conversation, error) {
	r.batch = append(r.batch, part{change: c, first: true, after: after})
	return r.agent.Parse(ctx, r.home, c.Source, checkpoint, func(m transcript.Message) error {
		if r.size >= r.limit {
			r.send(ctx)
			r.batch = append(r.batch, part{change: c})
		}
		row, size := newRow(m, r.secrets)
		last := &r.batch[len(r.batch)-1]
		last.rows, r.size = append(last.rows, row), r.size+size+rowOverhead
		return ctx.Err()
	})
}

func (r *reader) ending(c transcript.Conversation) *ending {
	e := &ending{Conversation: c, prompt: packOrNull(r.secrets.Mask(conv.Storable(c.Prompt)))}
	e.Title = conv.CleanTitle(textfmt.Head(r.secrets.Mask(conv.Storable(c.Title)), maxTitle))
	// Masking could change what a checkpoint means, so one with a secret is dropped, and the next parse starts over.
	if len(c.Checkpoint) > 0 && !r.secrets.Holds(string(c.Checkpoint)) {
		e.checkpoint = compress(c.Checkpoint)
	}
	e.Prompt, e.Checkpoint = "", nil
	return e
}

func (r *reader) send(ctx context.Context) {
	select {
	case r.batches <- r.batch:
	case <-ctx.Done():
	}
	r.batch, r.size, r.limit, r.began = nil, 0, min(4*r.limit, largestBatch), time.Now()
}
