package ui

import (
	"slices"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/views"
)

const (
	// holdTimeout is the longest that keys are held for an action that has already changed the screen.
	holdTimeout = 250 * time.Millisecond
	// burstGap is the silence that ends a burst of keys. It is a few frames, and less than anyone needs to react.
	burstGap = 30 * time.Millisecond
)

// input routes keys correctly however fast they arrive. An action opens its prompt or page through a command, so later keys are
// held until that command is done. A held key is dropped if it would act on something that the user cannot have seen yet.
type input struct {
	held []tea.KeyMsg
	work *keyWork // what the held keys wait for, or nil

	inReport bool // the last key was the start of a mouse report

	restriction    restriction // lasts until no key has arrived for burstGap
	gapID          int         // identifies the current gap timer; older ones are ignored
	gapInterrupted bool        // a key arrived since that timer started
}

// restriction limits what the remaining keys of a burst may do.
type restriction int

const (
	unrestricted restriction = iota
	noWrites                 // the screen has changed: keys may move about and open things, but not change rows that nobody has seen
	onlyText                 // a question has opened, or the key that was to take the text did not work
)

// keyWork is the commands that one key started, and those that they led to.
type keyWork struct {
	pending atomic.Int32
	typing  bool // the view was taking text before the key
	shown   bool // the screen has changed, so the user can tell what the next key would act on
	overdue bool // holdTimeout has passed
}

// trackedMsg is the result of a command that belongs to a keyWork.
type trackedMsg struct {
	work *keyWork
	msg  tea.Msg
}

// delayedMsg asks the root model to deliver a message later. Keys are not held for such timers.
type delayedMsg struct {
	wait time.Duration
	msg  tea.Msg
}

// InputTimer reports that a hold has timed out or a burst has ended. It is exported so that uitest can fire these timers
// between keys.
type InputTimer struct {
	work  *keyWork // the work whose hold timed out; nil for the end of a burst
	gapID int
}

// track returns cmd as a part of w.
func (w *keyWork) track(cmd tea.Cmd) tea.Cmd {
	if cmd == nil {
		return nil
	}
	w.pending.Add(1)
	return func() tea.Msg {
		msg := cmd()
		batch, ok := msg.(tea.BatchMsg)
		if batch = slices.DeleteFunc(batch, func(cmd tea.Cmd) bool { return cmd == nil }); !ok || len(batch) == 0 {
			return trackedMsg{w, msg}
		}
		for i := range batch {
			batch[i] = w.track(batch[i])
		}
		w.pending.Add(-1)
		return batch
	}
}

func (in *input) restrict(to restriction) {
	in.restriction, in.gapInterrupted = max(in.restriction, to), true
}

// onTracked handles the result of a tracked command, and tracks the commands that follow from it.
func (m *Model) onTracked(o trackedMsg) tea.Cmd {
	var cmd tea.Cmd
	refused := false
	switch msg := o.msg.(type) {
	case nil, tea.BatchMsg: // an empty one
	case views.Failure:
		cmd, refused = m.step(msg), true
	case views.Notice:
		cmd, refused = m.step(msg), msg.OfKey
	case tea.QuitMsg, tea.SuspendMsg, execMsg: // cairn gives up the terminal, so the keys typed after this one were not meant for it
		m.input.work = nil
		m.input.restrict(onlyText)
		return views.Send(msg)
	case delayedMsg:
		o.work.pending.Add(-1)
		return m.opts.After(msg.wait, msg.msg)
	default:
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

func (in *input) onTimer(timer InputTimer) {
	if timer.work != nil {
		timer.work.overdue = true
	} else if timer.gapID == in.gapID && !in.gapInterrupted {
		in.restriction = unrestricted
	}
}

var (
	newLine  = tea.KeyMsg{Type: tea.KeyCtrlJ}
	textKeys = []tea.KeyType{tea.KeyRunes, tea.KeySpace, tea.KeyTab, tea.KeyEnter, tea.KeyCtrlJ}
)

// hold queues a key for routeHeld.
func (m *Model) hold(key tea.KeyMsg) {
	m.input.held = append(m.input.held, key)
	if m.submitsText(key) {
		m.input.restrict(noWrites) // starts the timer that tells when the burst is over
	}
}

// routeHeld routes the held keys, as far as the first whose work is not done. A terminal without bracketed paste sends a
// pasted line break as enter, so an enter that comes with more text starts a line in an editor, and ends what a prompt takes.
func (m *Model) routeHeld() tea.Cmd {
	in := &m.input
	var cmds []tea.Cmd
	for !m.mustHold() && len(in.held) > 0 {
		if m.submitsText(in.held[0]) {
			if len(in.held) == 1 && in.restriction != unrestricted {
				break // more of a paste may follow
			}
			switch pasted := len(in.held) > 1 && slices.Contains(textKeys, in.held[1].Type); {
			case pasted && m.dialog == nil:
				in.held[0] = newLine
			case pasted:
				in.restrict(onlyText)
			}
		}
		cmds = append(cmds, m.route(m.nextKey()))
	}
	if in.restriction != unrestricted && in.gapInterrupted && in.work == nil {
		in.gapID, in.gapInterrupted = in.gapID+1, false
		cmds = append(cmds, m.opts.After(burstGap, InputTimer{gapID: in.gapID}))
	}
	return tea.Batch(cmds...)
}

// mustHold reports whether keys must wait, and ends the wait if its reason has gone.
func (m *Model) mustHold() bool {
	in := &m.input
	w := in.work
	if w == nil {
		return !m.sized
	}
	_, running := m.dialog.(*views.Running)
	switch cancelAt := slices.IndexFunc(in.held, isCancelKey); {
	case w.pending.Load() == 0, m.dialog != nil && !running, !w.typing && m.takesText():
	case w.overdue && cancelAt >= 0:
		in.held = in.held[cancelAt:]
	case w.overdue && !running && (w.shown || len(m.waits) > 0):
	default:
		return true
	}
	in.work = nil
	return false
}

// isCancelKey reports whether msg is esc or ctrl+c. These work however slow an action is, and never confirm anything.
func isCancelKey(msg tea.KeyMsg) bool { return msg.Type == tea.KeyEsc || msg.Type == tea.KeyCtrlC }

func (m *Model) takesText() bool {
	if m.dialog != nil {
		return m.dialog.Takes() == views.Text
	}
	return m.current().Typing()
}

// submitsText reports whether key is the enter that would accept a prompt or save an editor.
func (m *Model) submitsText(key tea.KeyMsg) bool {
	if key.Type != tea.KeyEnter || !m.takesText() {
		return false
	}
	_, editor := views.Find(m.actions(), newLine)
	return m.dialog != nil || editor
}

// nextKey takes the first held key. Letters that were typed quickly come as one message, which is
// taken apart unless it is text.
func (m *Model) nextKey() tea.KeyMsg {
	in := &m.input
	msg := in.held[0]
	if in.gapInterrupted = true; msg.Type == tea.KeyRunes && len(msg.Runes) > 1 && !msg.Paste {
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
	case m.typedAhead(msg):
		if m.input.restrict(onlyText); m.failure == nil && !m.notice.OfKey {
			m.notice = views.Notice{Text: "Ignored keys that were typed before this was shown", OfKey: true}
		}
		return nil
	}
	if m.failure = nil; m.notice.OfKey {
		m.notice = views.Notice{}
	}
	if m.isPassive(msg) {
		return tea.Batch(m.press(msg), m.syncActiveTab(), m.endReload())
	}
	w, before := &keyWork{typing: m.current().Typing()}, m.current().View()
	cmd := w.track(tea.Batch(m.press(msg), m.syncActiveTab(), m.endReload()))
	if w.shown = m.current().View() != before; w.shown && (!w.typing || msg.Type == tea.KeyEnter) {
		m.input.restrict(noWrites)
	}
	if cmd == nil {
		return nil
	}
	m.input.work = w
	return tea.Batch(cmd, m.opts.After(holdTimeout, InputTimer{work: w}))
}

// typedAhead reports whether a key would act on something that was not on the screen when it arrived.
func (m *Model) typedAhead(msg tea.KeyMsg) bool {
	switch {
	case m.input.restriction == unrestricted, isCancelKey(msg), m.takesText():
		return false
	case m.input.restriction == onlyText:
		return true
	default:
		action, _ := views.Find(m.actions(), msg)
		return m.dialog == nil && action.WritesAtOnce()
	}
}

// questionDeferred reports whether a question is kept off the screen until the burst is over. A key
// that comes once it is drawn is then always its answer.
func (m *Model) questionDeferred() bool {
	return m.dialog.Takes() == views.Answer && m.input.restriction == onlyText
}

// isPassive reports whether a key only types or moves. What it starts, such as a search or a preview, holds up no other key.
func (m *Model) isPassive(msg tea.KeyMsg) bool {
	if m.dialog != nil {
		return msg.Type == tea.KeyRunes && m.takesText()
	}
	_, acts := views.Find(m.actions(), msg)
	_, moves := views.Find(views.Movement(), msg)
	return !acts && !isCancelKey(msg) && (moves || m.takesText())
}
