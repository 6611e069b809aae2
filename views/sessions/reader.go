package sessions

import (
	"context"
	"fmt"
	"maps"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// jumpKind says where to scroll when the next chunk arrives.
type jumpKind int

const (
	noJump    jumpKind = iota // where it is now
	atMessage                 // on the target, at its first match if it has one
	atEnd
)

// reader shows one conversation, as the preview or with the focus. Its methods change the requested state;
// [reader.load] then renders a chunk, and the old one stays on screen until it arrives.
type reader struct {
	env   views.Env
	cache *cache

	// The requested state.
	key        string // the conversation; empty for none
	query      sessions.Query
	matcher    sessions.Matcher
	opts       renderOptions
	rows       int
	folds      map[int64]folding
	jump       jumpKind
	target     int64
	firstHit   int64 // where the list last opened it
	outdated   bool  // the chunk's outline is of another conversation, or from before a write
	neverDrawn bool  // nothing of the conversation has been drawn yet
	needsChunk bool

	request views.Latest[chunk]

	// What is on the screen.
	chunk    chunk
	err      error
	top      int   // the first line in the window
	cursor   int64 // the marked message
	scrolled bool  // the user has scrolled since the last jump
	hits     hits
}

// show opens a row's conversation at its best hit. If it is already open for the same search,
// it jumps to a better hit only if mayMove is true.
func (r *reader) show(row sessions.Found, l listing, mayMove bool) {
	var hit int64
	if len(row.Hits) > 0 {
		hit = bestHit(row).MessageID
	}
	r.use(r.env.For(row.Session.Origin))
	key, query := conversationID(row.Session), l.highlightKey()
	if key == r.key && query == r.opts.query && (hit == r.firstHit || !mayMove) {
		return
	}
	r.open(key, hit, unfoldMatches)
	r.query, r.matcher, r.opts.query = l.query, l.Matcher, query
}

// use has the reader read from the home of env. Ids mean nothing from one home to the next.
func (r *reader) use(env views.Env) {
	if env.Sessions != r.env.Sessions {
		r.env, r.key, r.cache = env, "", newCache()
	}
}

// open jumps to a message of a conversation, with nothing highlighted.
func (r *reader) open(sessionID string, message int64, how folding) {
	if sessionID != r.key || r.chunk.outline.Session.IsSubagent() {
		r.outdated, r.neverDrawn = true, true
	}
	r.key, r.firstHit = sessionID, message
	r.query, r.matcher, r.opts.query, r.opts.folding = sessions.Query{}, sessions.Matcher{}, "", folded
	r.folds = map[int64]folding{message: how}
	r.hits.reset()
	r.seek(atMessage, message)
}

func (r *reader) close() {
	r.request.Cancel()
	r.hits.reset()
	r.key, r.chunk, r.err, r.needsChunk = "", chunk{}, nil, false
}

func (r *reader) seek(to jumpKind, message int64) {
	r.jump, r.target, r.needsChunk = to, message, true
}

func (r *reader) resize(width, rows int) {
	if width -= gutter; width != r.opts.width || rows != r.rows {
		r.opts.width, r.rows = width, rows
		r.redraw()
	}
}

// redraw renders the same position again with new options. A visible hit stays visible.
func (r *reader) redraw() {
	if r.needsChunk = true; r.jump == noJump && !r.scrolled {
		r.seek(atMessage, r.cursor)
	}
}

// invalidate rereads the conversation, without moving the window.
func (r *reader) invalidate() { r.outdated, r.needsChunk, r.hits.known = true, true, false }

// load requests a chunk if one is needed, and cancels the pending request.
func (r *reader) load() tea.Cmd {
	if !r.needsChunk || r.key == "" {
		return nil
	}
	o := renderRequest{
		sessionID: r.key, around: r.target, allowPartial: r.neverDrawn, rows: r.rows, now: r.env.Now(),
		renderer: r.renderer(), opts: r.opts, folds: maps.Clone(r.folds), cache: r.cache,
	}
	if !r.outdated {
		o.outline = r.chunk.outline
	}
	if r.jump == noJump && len(r.chunk.blocks) > 0 && (r.scrolled || !r.chunk.partial) {
		o.around = r.chunk.blocks[r.chunk.at(r.top)].message.ID
	}
	r.needsChunk = false
	db := r.env.Sessions
	return r.request.Start(r.env.Ctx, func(ctx context.Context) (chunk, error) { return o.draw(ctx, db) })
}

func (r *reader) renderer() widget.Renderer {
	renderer := widget.Renderer{Theme: r.env.Theme, Width: r.opts.width}
	if hasWords(r.query) {
		renderer.Match = r.matcher.Ranges
	}
	return renderer
}

// setChunk shows a new chunk, scrolled to the requested position.
func (r *reader) setChunk(next chunk, err error) {
	if r.needsChunk {
		return // the requested state changed while the pane was hidden
	}
	old, jump := r.chunk, r.jump
	r.chunk, r.err, r.outdated, r.neverDrawn = next, err, err != nil, false
	if next.partial {
		r.invalidate()
	}
	if len(r.chunk.blocks) == 0 {
		return
	}
	r.jump = noJump
	switch {
	case jump == atEnd:
		r.cursor, r.scrolled = r.chunk.blocks[len(r.chunk.blocks)-1].message.ID, true
		r.moveTo(r.chunk.height)
	case jump == atMessage || len(old.blocks) == 0 || old.partial && !r.scrolled:
		b := r.nearest(r.target)
		if r.scrollToBlock(b); b.offset(r.target) > 0 {
			r.cursor = r.target // so that the next hit is counted from this result, and not from its call
		}
	default:
		was := old.blocks[old.at(r.top)]
		now, offset := r.nearest(was.message.ID), r.top-was.start
		if offset > 0 {
			offset = offset * len(now.lines) / len(was.lines)
		}
		r.moveTo(now.start + offset)
	}
}

// nearest returns the block of a message, of the original if it is a copy, or else of the next one.
func (r *reader) nearest(message int64) block {
	index, known := r.chunk.outline.Index(message)
	for _, b := range r.chunk.blocks {
		if known && b.index+len(b.results) >= index || !known && b.last().ID >= message {
			return b
		}
	}
	return r.chunk.blocks[len(r.chunk.blocks)-1]
}

// scrollToBlock marks a message, and puts it or its first match in the upper half of the window, under as
// many whole messages as fit there.
func (r *reader) scrollToBlock(b block) {
	line := b.start + max(slices.IndexFunc(b.lines, r.renderer().Marked), 0)
	top := line - r.rows/3
	for _, earlier := range r.chunk.blocks {
		if len(earlier.head) > 0 && earlier.heading() >= line-r.rows/2 && earlier.heading() <= line {
			top = earlier.heading()
			break
		}
	}
	r.cursor, r.scrolled = b.message.ID, false
	r.moveTo(top)
}

// pane draws the window. The marked message has a bar beside it if the reader has the focus.
func (r *reader) pane(f widget.Frame) widget.Pane {
	theme, s := r.env.Theme, r.chunk
	plain := widget.Renderer{Theme: theme, Width: r.opts.width + gutter}
	if r.err != nil {
		e := store.Explain(r.err)
		return widget.Pane{Lines: append(plain.Styled("✗ "+e.Message, theme.Danger), plain.Text(e.Hint)...)}
	}
	pane := widget.Pane{Title: themes.Line(s.outline.Session.Name())}
	if s.outline.Session.IsSubagent() {
		pane.Title = "Subagent: " + pane.Title
	}
	current, ok := r.current()
	if !ok {
		if pane.Title != "" {
			pane.Lines = plain.Styled("This conversation has no messages.", theme.Muted)
		}
		return pane
	}
	// The name is cut to make room for the details, which change while scrolling.
	index := current.index + current.offset(r.cursor)
	detail := widget.Dotted(r.hits.describe(index), either(r.opts.raw, "raw", ""))
	if !s.partial {
		pane.Note = fmt.Sprintf("%s/%s", widget.Number(current.index+len(current.results)+1), widget.Number(len(s.outline.IDs)))
	}
	room := f.PreviewWidth() - widget.Width(" · "+detail) - 2
	if f.Narrow() {
		room -= widget.Width(pane.Note) + 4 // they share a line
	}
	if whole := widget.Dotted(pane.Title, themes.Line(files.AbbreviateHome(s.outline.Session.Cwd))); widget.Width(whole) <= room {
		pane.Title = whole
	}
	pane.Title = widget.Dotted(widget.Cut(pane.Title, max(room, 8)), detail)
	for line := r.top; line < min(r.top+r.rows, s.height); line++ {
		switch b := s.blocks[s.at(line)]; {
		case line < b.start:
			pane.Lines = append(pane.Lines, b.head[len(b.head)+line-b.start])
		case f.Inside && b.index == current.index:
			pane.Lines = append(pane.Lines, theme.Accent.Render("┃")+" "+b.lines[line-b.start])
		default:
			pane.Lines = append(pane.Lines, "  "+b.lines[line-b.start])
		}
	}
	return pane
}
