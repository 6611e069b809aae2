package ui

import (
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/views"
)

const (
	// patience is how long keys wait for an action that has already changed the screen.
	patience = 250 * time.Millisecond
	// pause is the silence that ends a burst of keys. It is a few frames, and less than anyone needs to react.
	pause = 30 * time.Millisecond
)

// input makes keys go where the person meant, however fast they arrive. An action opens its prompt
// or page through a command, so the keys behind it are held until that work is done. They are then
// checked against what the person cannot have seen yet.
type input struct {
	held []tea.KeyMsg
	work *work // what the held keys wait for, or nil

	limit  limit // holds until the keyboard has been silent for a pause
	pauses int   // numbers the pauses, so that one which a key interrupted does not count
	noisy  bool  // the current pause was interrupted
}

// limit is what the rest of a burst may still do.
type limit int

const (
	anything limit = iota
	noWrites       // the screen has changed: keys may move about and open things, but not change rows that nobody has seen
	onlyText       // a question has opened, or the key that was to take the text did not work
)

// work is the commands that one key started, and those that they led to.
type work struct {
	pending atomic.Int32
	typing  bool // the view was taking text before the key
	shown   bool // the screen has changed, so the person can tell what the next key would act on
	overdue bool // patience has run out
}

// outcome is the message of a command that is part of some work.
type outcome struct {
	work *work
	msg  tea.Msg
}

// delayed asks the root to deliver a message later. Timers are not work that keys wait for.
type delayed struct {
	wait time.Duration
	msg  tea.Msg
}

// InputTimer is the message of the timers by which keys are held back. Tests let these run out between key presses.
type InputTimer struct {
	work  *work // whose patience is over; if nil, a pause is
	pause int
}

// track returns cmd as a part of w.
func (w *work) track(cmd tea.Cmd) tea.Cmd {
	if cmd == nil {
		return nil
	}
	w.pending.Add(1)
	return func() tea.Msg {
		msg := cmd()
		batch, ok := msg.(tea.BatchMsg)
		if batch = slices.DeleteFunc(batch, func(cmd tea.Cmd) bool { return cmd == nil }); !ok || len(batch) == 0 {
			return outcome{w, msg}
		}
		for i := range batch {
			batch[i] = w.track(batch[i])
		}
		w.pending.Add(-1)
		return batch
	}
}

func (in *input) restrict(to limit) { in.limit, in.noisy = max(in.limit, to), true }

// took handles an outcome, and keeps track of the commands that follow from it.
func (m *Model) took(o outcome) tea.Cmd {
	var cmd tea.Cmd
	refused := false
	switch msg := o.msg.(type) {
	case nil, tea.BatchMsg: // an empty one
	case views.Failure:
		cmd, refused = m.step(msg), true
	case views.Notice:
		cmd, refused = m.step(msg), msg.OfKey
	default:
		if reflect.TypeOf(msg).PkgPath() == reflect.TypeFor[tea.QuitMsg]().PkgPath() {
			// Only bubbletea can quit, suspend or lend the terminal. The keys behind that were not meant for cairn.
			m.input.work = nil
			m.input.restrict(onlyText)
			return views.Send(msg)
		}
		if timer, ok := msg.(delayed); ok {
			o.work.pending.Add(-1)
			return m.opts.After(timer.wait, timer.msg)
		}
		cmd = m.step(msg)
	}
	if o.work == m.input.work {
		if cmd = o.work.track(cmd); refused {
			m.input.restrict(onlyText)
		}
	}
	o.work.pending.Add(-1)
	return cmd
}

func (in *input) timeUp(timer InputTimer) {
	if timer.work != nil {
		timer.work.overdue = true
	} else if timer.pause == in.pauses && !in.noisy {
		in.limit = anything
	}
}

// feed routes the held keys, as far as the first whose work is not done.
func (m *Model) feed() tea.Cmd {
	in := &m.input
	var cmds []tea.Cmd
	for !m.holding() && len(in.held) > 0 {
		cmds = append(cmds, m.route(m.nextKey()))
	}
	if in.limit != anything && in.noisy && in.work == nil {
		in.pauses, in.noisy = in.pauses+1, false
		cmds = append(cmds, m.opts.After(pause, InputTimer{pause: in.pauses}))
	}
	return tea.Batch(cmds...)
}

// holding reports whether keys must wait, and ends the wait if its reason has gone.
func (m *Model) holding() bool {
	in := &m.input
	w := in.work
	if w == nil {
		return !m.sized
	}
	_, running := m.dialog.(*views.Running)
	switch wayOut := slices.IndexFunc(in.held, leaves); {
	case w.pending.Load() == 0, m.dialog != nil && !running, !w.typing && m.takesText():
	case w.overdue && wayOut >= 0:
		in.held = in.held[wayOut:]
	case w.overdue && !running && (w.shown || len(m.waits) > 0):
	default:
		return true
	}
	in.work = nil
	return false
}

// leaves reports whether a key backs out. Such a key works however slow the work, and answers no question with yes.
func leaves(msg tea.KeyMsg) bool { return msg.Type == tea.KeyEsc || msg.Type == tea.KeyCtrlC }

func (m *Model) takesText() bool {
	if m.dialog != nil {
		return m.dialog.Takes() == views.Text
	}
	return m.current().Typing()
}

// nextKey takes the first held key. Letters that were typed quickly come as one message, which is
// taken apart unless it is text.
func (m *Model) nextKey() tea.KeyMsg {
	in := &m.input
	msg := in.held[0]
	if in.noisy = true; msg.Type == tea.KeyRunes && len(msg.Runes) > 1 && !msg.Paste {
		if msg.Paste = m.takesText(); !msg.Paste {
			msg.Runes, in.held[0].Runes = msg.Runes[:1], msg.Runes[1:]
			return msg
		}
	}
	in.held = in.held[1:]
	return msg
}

// route presses a key if it may act now, and makes the keys behind it wait for what it starts.
func (m *Model) route(msg tea.KeyMsg) tea.Cmd {
	switch {
	case m.tooSmall() && msg.Type == tea.KeyCtrlC:
		return tea.Quit // no question can be shown, so drafts are rescued
	case m.tooSmall():
		return nil
	case m.early(msg):
		if m.input.restrict(onlyText); m.failure == nil && !m.notice.OfKey {
			m.notice = views.Notice{Text: "Ignored keys that were typed before this was shown", OfKey: true}
		}
		return nil
	}
	if m.failure = nil; m.notice.OfKey {
		m.notice = views.Notice{}
	}
	if m.passive(msg) {
		return tea.Batch(m.press(msg), m.reveal(), m.endReload())
	}
	w, before := &work{typing: m.current().Typing()}, m.current().View()
	cmd := w.track(tea.Batch(m.press(msg), m.reveal(), m.endReload()))
	if w.shown = m.current().View() != before; w.shown && !w.typing {
		m.input.restrict(noWrites)
	}
	if cmd == nil {
		return nil
	}
	m.input.work = w
	return tea.Batch(cmd, m.opts.After(patience, InputTimer{work: w}))
}

// early reports whether a key would act on something that was not on the screen when it arrived.
func (m *Model) early(msg tea.KeyMsg) bool {
	switch {
	case m.input.limit == anything, leaves(msg), m.takesText():
		return false
	case m.input.limit == onlyText:
		return true
	default:
		action, _ := views.Find(m.actions(), msg)
		return m.dialog == nil && action.WritesAtOnce()
	}
}

// questionWaits reports whether a question is kept off the screen until the burst is over. A key
// that comes once it is drawn is then always its answer.
func (m *Model) questionWaits() bool {
	return m.dialog.Takes() == views.Answer && m.input.limit == onlyText
}

// passive reports whether a key only types or moves. What it starts, such as a search or a preview, holds up no other key.
func (m *Model) passive(msg tea.KeyMsg) bool {
	if m.dialog != nil {
		return msg.Type == tea.KeyRunes && m.takesText()
	}
	_, acts := views.Find(m.actions(), msg)
	_, moves := views.Find(views.Movement(), msg)
	return !acts && !leaves(msg) && (moves || m.takesText())
}
