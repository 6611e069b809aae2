package sessions

import (
	"context"
	"fmt"
	"maps"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// aim says where on the next sheet the window goes.
type aim int

const (
	stay      aim = iota // where it is now
	atMessage            // on the target, at its first match if it has one
	atEnd
)

// reader shows one conversation, as the preview or with the keys. Its methods change what is wanted;
// [reader.load] then asks for a sheet, and the old one stays on screen until that comes.
type reader struct {
	env   views.Env
	db    *sessions.DB
	cache *cache

	// What is wanted.
	key        string // the conversation; empty for none
	query      sessions.Query
	matcher    sessions.Matcher
	look       look
	rows       int
	folds      map[int64]folding
	aim        aim
	target     int64
	firstHit   int64 // where the list last opened it
	outdated   bool  // the sheet's outline is of another conversation, or from before a write
	unseen     bool  // nothing of the conversation has been drawn yet
	needsSheet bool

	serial  int
	cancel  context.CancelFunc
	loading bool

	// What is shown.
	sheet    sheet
	err      error
	top      int   // the first line in the window
	cursor   int64 // the marked message
	scrolled bool  // the person has moved the window since it was aimed
	hits     hits
}

// drawn is the answer to [reader.load].
type drawn struct {
	serial int
	sheet  sheet
	err    error
}

func newReader(env views.Env) *reader {
	return &reader{env: env, db: env.Sessions, cache: newCache(), folds: map[int64]folding{}, cancel: func() {}}
}

// show opens a row's conversation at its lead hit. If it is open already, for the same search, it
// follows a better hit only if it may move.
func (r *reader) show(row sessions.Found, l listing, mayMove bool) {
	var hit int64
	if len(row.Hits) > 0 {
		hit = lead(row).MessageID
	}
	key, query := conversation(row.Session), l.signature()
	if key == r.key && query == r.look.query && (hit == r.firstHit || !mayMove) {
		return
	}
	r.open(key, hit, revealing)
	r.query, r.matcher, r.look.query = l.query, l.Matcher, query
}

// open turns to a message of a conversation, with nothing highlighted.
func (r *reader) open(sessionID string, message int64, how folding) {
	if sessionID != r.key {
		r.outdated, r.unseen = true, true
	}
	r.key, r.firstHit = sessionID, message
	r.query, r.matcher, r.look.query, r.look.folding = sessions.Query{}, sessions.Matcher{}, "", folded
	r.folds = map[int64]folding{message: how}
	r.hits.forget()
	r.seek(atMessage, message)
}

func (r *reader) close() {
	r.cancel()
	r.serial++
	r.hits.forget()
	r.key, r.sheet, r.err, r.loading, r.needsSheet = "", sheet{}, nil, false, false
}

func (r *reader) seek(aim aim, message int64) {
	r.aim, r.target, r.needsSheet = aim, message, true
}

func (r *reader) resize(width, rows int) {
	if width -= gutter; width != r.look.width || rows != r.rows {
		r.look.width, r.rows = width, rows
		r.redraw()
	}
}

// redraw asks for the same place in another look. A hit that was in sight stays in sight.
func (r *reader) redraw() {
	if r.needsSheet = true; r.aim == stay && !r.scrolled {
		r.seek(atMessage, r.cursor)
	}
}

// expire rereads the conversation, without moving the window.
func (r *reader) expire() { r.outdated, r.needsSheet, r.hits.known = true, true, false }

// load asks for a sheet if one is needed, and cancels the one in flight.
func (r *reader) load() tea.Cmd {
	if !r.needsSheet || r.key == "" {
		return nil
	}
	o := order{
		sessionID: r.key, around: r.target, glimpse: r.unseen, rows: r.rows, now: r.env.Now(),
		renderer: r.renderer(), look: r.look, folds: maps.Clone(r.folds), cache: r.cache,
	}
	if !r.outdated {
		o.outline = r.sheet.outline
	}
	if r.aim == stay && len(r.sheet.blocks) > 0 && (r.scrolled || !r.sheet.partial) {
		o.around = r.sheet.blocks[r.sheet.at(r.top)].message.ID
	}
	r.cancel()
	ctx, cancel := context.WithCancel(r.env.Ctx)
	r.cancel, r.loading, r.needsSheet = cancel, true, false
	r.serial++
	db, serial := r.db, r.serial
	return func() tea.Msg {
		defer cancel()
		s, err := o.draw(ctx, db)
		return drawn{serial, s, err}
	}
}

func (r *reader) renderer() widget.Renderer {
	renderer := widget.Renderer{Theme: r.env.Theme, Width: r.look.width}
	if hasWords(r.query) {
		renderer.Match = r.matcher.Ranges
	}
	return renderer
}

// drawn shows a sheet that has come, at the place that was asked for.
func (r *reader) drawn(msg drawn) {
	if r.loading = false; r.needsSheet {
		return // something else was wanted while the pane was hidden
	}
	old, aim := r.sheet, r.aim
	r.sheet, r.err, r.outdated, r.unseen = msg.sheet, msg.err, msg.err != nil, false
	if msg.sheet.partial {
		r.expire()
	}
	if len(r.sheet.blocks) == 0 {
		return
	}
	r.aim = stay
	switch {
	case aim == atEnd:
		r.cursor, r.scrolled = r.sheet.blocks[len(r.sheet.blocks)-1].message.ID, true
		r.moveTo(r.sheet.height)
	case aim == atMessage || len(old.blocks) == 0 || old.partial && !r.scrolled:
		r.frame(r.nearest(r.target))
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
	index, known := r.sheet.outline.Index(message)
	for _, b := range r.sheet.blocks {
		if known && b.index >= index || !known && b.message.ID >= message {
			return b
		}
	}
	return r.sheet.blocks[len(r.sheet.blocks)-1]
}

// frame marks a message, and puts it or its first match in the upper half of the window, under as
// many whole messages as fit there.
func (r *reader) frame(b block) {
	line := b.start + max(slices.IndexFunc(b.lines, r.renderer().Marked), 0)
	top := line - r.rows/3
	for _, earlier := range r.sheet.blocks {
		if len(earlier.head) > 0 && earlier.heading() >= line-r.rows/2 && earlier.heading() <= line {
			top = earlier.heading()
			break
		}
	}
	r.cursor, r.scrolled = b.message.ID, false
	r.moveTo(top)
}

// pane draws the window. The marked message has a bar beside it if the reader has the keys.
func (r *reader) pane(f widget.Frame) widget.Pane {
	theme, s := r.env.Theme, r.sheet
	plain := widget.Renderer{Theme: theme, Width: r.look.width + gutter}
	if r.err != nil {
		e := store.Explain(r.err)
		return widget.Pane{Lines: append(plain.Styled("✗ "+e.Message, theme.Danger), plain.Text(e.Hint)...)}
	}
	pane := widget.Pane{Title: themes.Line(s.outline.Session.Name())}
	current, ok := r.current()
	if !ok {
		if pane.Title != "" {
			pane.Lines = plain.Styled("This conversation has no messages.", theme.Muted)
		}
		return pane
	}
	// The name gives way to the rest, which changes as one reads.
	detail := widget.Dotted(r.hits.describe(current.index), either(r.look.raw, "raw", ""))
	if !s.partial {
		pane.Note = fmt.Sprintf("%s/%s", widget.Number(current.index+1), widget.Number(len(s.outline.IDs)))
	}
	room := f.PreviewWidth() - widget.Width(" · "+detail) - 2
	if f.Narrow() {
		room -= widget.Width(pane.Note) + 4 // they share a line
	}
	pane.Title = widget.Dotted(widget.Cut(pane.Title, max(room, 8)), detail)
	for line := r.top; line < min(r.top+r.rows, s.height); line++ {
		switch b := s.blocks[s.at(line)]; {
		case line < b.start:
			pane.Lines = append(pane.Lines, b.head[len(b.head)+line-b.start])
		case f.Inside && b.message.ID == r.cursor:
			pane.Lines = append(pane.Lines, theme.Accent.Render("┃")+" "+b.lines[line-b.start])
		default:
			pane.Lines = append(pane.Lines, "  "+b.lines[line-b.start])
		}
	}
	return pane
}
