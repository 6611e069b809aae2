package sessions

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"cairn/store/sessions"
	"cairn/views/internal/widget"
)

const (
	gutter      = 2      // cells before a message's text
	proseWidth  = 102    // cells; a heading ends where wrapped Markdown does
	batchSize   = 8      // messages read from the store at a time
	cachedLines = 10_000 // the cache is cleared when it holds more
	lastMessage = -1     // in place of an id
)

// chunk is a rendered part of a conversation. It is a few screens long, however long the conversation is.
type chunk struct {
	outline sessions.Outline
	blocks  []block
	height  int // lines in all

	earlier, later bool // the conversation goes on beyond the chunk
	partial        bool // the outline covers only part of the conversation
}

// block is one step on a chunk.
type block struct {
	body
	step
	head  []string // a blank line and the heading, unless it continues a turn
	start int      // the line of the chunk on which its body begins
}

func (b block) end() int { return b.start + len(b.lines) }

// heading returns the line on which the message visibly begins.
func (b block) heading() int { return b.start - min(len(b.head), 1) }

// at returns the position of the block that holds a line, or the nearest. The chunk must not be empty.
func (s chunk) at(line int) int {
	i, _ := slices.BinarySearchFunc(s.blocks, line+1, func(b block, end int) int { return cmp.Compare(b.end(), end) })
	return min(i, len(s.blocks)-1)
}

func (s chunk) find(message int64) (block, bool) {
	if i := slices.IndexFunc(s.blocks, func(b block) bool { return b.offset(message) >= 0 }); i >= 0 {
		return s.blocks[i], true
	}
	return block{}, false
}

// renderRequest holds all that is needed to render a chunk on another goroutine.
type renderRequest struct {
	sessionID    string
	outline      sessions.Outline // read again if it has no messages
	around       int64            // the first message, if 0; the last, if lastMessage
	allowPartial bool             // a partial outline is enough
	rows         int
	now          time.Time

	renderer widget.Renderer
	opts     renderOptions
	folds    map[int64]folding // where they differ from the options
	cache    *cache
}

// renderOptions holds the settings that decide how a message is drawn.
type renderOptions struct {
	width   int
	query   string
	raw     bool
	folding folding
}

// draw returns a chunk with two screens before the message asked for, and two after it.
func (o renderRequest) draw(ctx context.Context, db *sessions.DB) (chunk, error) {
	var partial bool
	if o.allowPartial {
		var err error
		if o.outline, partial, err = db.PartialOutline(ctx, o.sessionID, o.around); err != nil {
			return chunk{}, err
		}
	}
	outline, at, err := o.locate(ctx, db)
	if err != nil {
		return chunk{}, err
	}
	o.outline = outline
	steps := &stepLoader{db: db, ids: outline.IDs, loaded: map[int64]sessions.Message{}}
	at = steps.step(ctx, at).index
	above, earlier := o.drawFrom(ctx, steps, at-1, -1)
	below, later := o.drawFrom(ctx, steps, at, 1)
	if err := cmp.Or(steps.err, ctx.Err()); err != nil {
		return chunk{}, err
	}
	slices.Reverse(above)
	s := chunk{outline: outline, blocks: append(above, below...), earlier: earlier, later: later, partial: partial}
	for i := range s.blocks {
		b := &s.blocks[i]
		heading := drawHeading(o.renderer.Theme, b.message, o.now, min(o.opts.width+gutter, proseWidth))
		if i == 0 {
			b.head = []string{heading}
		} else if !continues(s.blocks[i-1].last(), b.message) {
			b.head = []string{"", heading}
		}
		b.start = s.height + len(b.head)
		s.height = b.end()
	}
	return s, nil
}

// locate returns the outline, and the position in it of the message asked for or else the next one.
// Messages that were undone, and those of a subagent, are shown only when one of them is asked for.
func (o renderRequest) locate(ctx context.Context, db *sessions.DB) (outline sessions.Outline, at int, err error) {
	if outline = o.outline; len(outline.IDs) == 0 {
		if outline, err = db.Outline(ctx, o.sessionID, false); err != nil {
			return outline, 0, err
		}
	}
	if o.around == lastMessage {
		return outline, max(len(outline.IDs)-1, 0), nil
	}
	if at, ok := outline.Index(o.around); ok || o.around == 0 {
		return outline, at, nil
	}
	whole, err := db.OutlineWith(ctx, o.sessionID, o.around)
	if at, ok := whole.Index(o.around); ok || err != nil {
		return whole, at, err
	}
	at, _ = slices.BinarySearch(outline.IDs, o.around)
	return outline, max(min(at, len(outline.IDs)-1), 0), nil
}

// drawFrom draws the step at a position, and then its neighbours in one direction until they fill
// two screens. It reports whether there are more.
func (o renderRequest) drawFrom(ctx context.Context, steps *stepLoader, at, direction int) (blocks []block, more bool) {
	for i, lines := at, 0; i >= 0 && i < len(steps.ids) && steps.err == nil && ctx.Err() == nil; {
		if lines >= 2*o.rows {
			return blocks, true
		}
		s := steps.step(ctx, i)
		if s.project = o.outline.Session.Cwd; s.message.ID != 0 {
			b := block{step: s, body: o.drawBody(s)}
			if blocks = append(blocks, b); i != at || direction < 0 {
				lines += len(b.lines)
			}
		}
		if i = s.index + direction; direction > 0 {
			i += len(s.results)
		}
	}
	return blocks, false
}

func (o renderRequest) drawBody(s step) body {
	key := cacheKey{s.message.ID, maphash.String(o.cache.seed, s.rawText()), o.opts}
	for _, m := range s.messages() {
		if how, ok := o.folds[m.ID]; ok {
			key.folding = how
		}
	}
	return o.cache.get(key, func() body { return drawBody(o.renderer, s, key.folding, key.raw) })
}

// cache holds drawn messages. It is safe for concurrent use.
type cache struct {
	seed maphash.Seed

	mu     sync.Mutex
	bodies map[cacheKey]body
	lines  int
}

type cacheKey struct {
	id      int64
	content uint64 // a message can be rewritten, and a replaced store uses the same ids
	renderOptions
}

func newCache() *cache { return &cache{seed: maphash.MakeSeed(), bodies: map[cacheKey]body{}} }

func (c *cache) get(key cacheKey, draw func() body) body {
	c.mu.Lock()
	b, ok := c.bodies[key]
	c.mu.Unlock()
	if ok {
		return b
	}
	b = draw()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lines += len(b.lines); c.lines > cachedLines {
		clear(c.bodies)
		c.lines = 0
	}
	c.bodies[key] = b
	return b
}
