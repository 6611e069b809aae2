package ui

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/files"
	"cairn/ui/internal/app"
	"cairn/views"
)

// noticeTime is how long a notice stays in the status line.
const noticeTime = 3 * time.Second

// Model is the root bubbletea model.
type Model struct {
	opts           Options
	homeLabelParts []string // how the tab bar names the home
	env            views.Env
	tabs           []tab
	app            *app.App

	first store.Home // the home that the interface began in
	next  *Options   // set when it ends in order to show another home or project

	active        int
	shown         views.Tab            // the active tab, as the views were last told
	pages         map[int][]views.View // for each tab, the pages open over it
	dialog        views.Dialog
	quitDialog    views.Dialog // the last question about quitting, which a second ctrl+c answers
	width, height int
	sized         bool // the terminal has said its size
	mouse         bool // the settings allow it
	input         input

	notice   views.Notice
	noticeID int
	failure  error
	waits    []*files.LockWait // the writes that are waiting for a lock

	homeErr      error // set while the home's folder is gone
	homeCheck    views.Latest[homeChecked]
	reloadNotice string // what to say when the reload that is under way has succeeded

	inExec      atomic.Bool // another program has the terminal
	execResults []tea.Msg   // see [Model.execProcess]
	discarding  bool        // the user chose to leave without their drafts
}

type noticeExpired struct{ id int }

// New returns the root model. Call [Model.Close] when its program has ended.
func New(ctx context.Context, opts Options) *Model {
	a := app.At(opts.Home, opts.Demo)
	if opts.All {
		a = app.AllFrom(opts.Home, opts.Demo)
	}
	m := &Model{opts: opts, app: a, first: opts.Home, homeLabelParts: homeLabelParts(opts), pages: map[int][]views.View{}}
	after := func(wait time.Duration, msg tea.Msg) tea.Cmd { return views.Send(delayedMsg{wait, msg}) }
	run := func(cmd *exec.Cmd, done tea.ExecCallback) tea.Cmd { return views.Send(execMsg{cmd, done}) }
	m.env = views.Env{
		Ctx: ctx, Home: opts.Home, Memory: a.Memory(), Sessions: a.Sessions(), Changes: a.Changes(), Search: a.Search, Hub: a.Hub,
		Theme: opts.Theme, Now: opts.Now, After: after, Exec: run, Hosts: new(sync.Map),
	}
	m.env.All, m.env.Memories = a.AllSessions(), a.Memories()
	m.tabs = openTabs(m.env)
	settings := opts.Home.Settings()
	m.mouse = settings.Bool("mouse", true)
	m.activate(opts.Start.Tab)
	m.warn(slices.Compact(slices.Sorted(slices.Values(slices.Concat(opts.Warnings, settings.Warnings())))))
	return m
}

// warn shows warnings, if there are any, until the next key.
func (m *Model) warn(warnings []string) {
	if len(warnings) > 0 {
		m.failure = store.Errorf(store.Damaged, "%s", strings.Join(warnings, "; "))
	}
}

// reachHome rewrites the commands in the hint of err, so that they act on the open home and not on the first that cairn finds.
func (m *Model) reachHome(err error) error {
	if err == nil || m.env.Home.Sealed { // no other command can reach a sample
		return err
	}
	failure := *store.Explain(err)
	failure.Hint = m.app.Commands().Rewrite(failure.Hint)
	return &failure
}

// Close closes the stores.
func (m *Model) Close() error { return m.app.Close() }

// Init starts every tab, so that each is ready before it is shown.
func (m *Model) Init() tea.Cmd {
	start := tea.Batch(m.enableMouse(), m.syncActiveTab(), m.each(views.View.Init), m.checkRescuedDrafts(), m.startPicker())
	if m.opts.Start.Ref == "" && m.opts.Start.Tab != views.Context { // that tab loads only on a Goto
		return start
	}
	return tea.Batch(start, m.broadcast(m.opts.Start))
}

// Update handles a message.
func (m *Model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if key, ok := m.input.dropSplitReport(msg); ok {
			m.hold(key)
		}
	case tea.MouseMsg:
		cmd = m.onMouse(msg)
	case tea.ResumeMsg, execDoneMsg:
		cmd = tea.Batch(m.enableMouse(), m.step(msg))
	case trackedMsg:
		cmd = m.onTracked(msg)
	case InputTimer:
		m.input.onTimer(msg)
	case delayedMsg:
		cmd = m.opts.After(msg.wait, msg.msg)
	default:
		cmd = m.step(msg)
	}
	return m, tea.Batch(cmd, m.routeHeld())
}

// step handles a message that is not a key.
func (m *Model) step(msg tea.Msg) tea.Cmd {
	return tea.Batch(m.update(msg), m.syncActiveTab(), m.endReload())
}

func (m *Model) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		return m.resize(msg.Width, msg.Height)
	case views.Dialog:
		m.open(msg)
	case views.Open:
		return m.openPage(msg.Page)
	case views.Close:
		m.closePage(msg.Page)
	case views.Task:
		return m.startTask(msg)
	case taskTick:
		return m.tickTask(msg.dialog)
	case taskDone:
		return m.endTask(msg)
	case views.Notice:
		m.notice, m.noticeID = msg, m.noticeID+1
		return m.env.After(noticeTime, noticeExpired{m.noticeID})
	case noticeExpired:
		if msg.id == m.noticeID {
			m.notice = views.Notice{}
		}
	case reminderMsg:
		m.notice = views.Notice{Text: string(msg), OfKey: true}
	case waitBegan:
		m.waits = append(m.waits, msg.wait)
	case waitEnded:
		m.waits = slices.DeleteFunc(m.waits, func(wait *files.LockWait) bool { return wait == msg.wait })
	case homeChanged:
		return m.checkHome()
	case views.Reply[homeChecked]:
		return m.onHomeChecked(msg)
	case execMsg:
		return m.execProcess(msg)
	case execDoneMsg:
		return m.onExecDone()
	case views.Failure:
		m.failure, m.notice, m.reloadNotice = m.reachHome(msg.Err), views.Notice{}, ""
	case views.Clip:
		return m.copy(msg)
	case views.Resume:
		return m.resume(msg)
	case views.Picked:
		m.opts.Picker.Home, m.opts.Picker.SessionID = msg.Home, msg.SessionID
		return tea.Quit
	case destinations:
		return m.offerSwitch(msg)
	case views.Switch:
		return m.confirmDiscard("Switch?", "discard it and switch", views.Send(switchConfirmed(msg)))
	case switchConfirmed:
		return m.switchTo(views.Switch(msg))
	case views.Changed:
		return m.changed(msg)
	case views.Goto:
		m.activate(msg.Tab)
		m.input.restrict(noWrites)
		if msg.Ref != "" && !unsaved(m.pages[m.active]) {
			m.pages[m.active] = nil
		}
		return m.broadcast(msg)
	default:
		return m.broadcast(msg)
	}
	return nil
}

// current returns the view that is on the screen: the active tab's topmost page, or the tab itself.
func (m *Model) current() views.View {
	if pages := m.pages[m.active]; len(pages) > 0 {
		return pages[len(pages)-1]
	}
	return m.tabs[m.active].view
}

// all returns every tab and every page.
func (m *Model) all() []views.View {
	var all []views.View
	for i, t := range m.tabs {
		all = append(append(all, t.view), m.pages[i]...)
	}
	return all
}

func (m *Model) open(dialog views.Dialog) {
	m.dialog = dialog
	dialog.Resize(m.dialogSize())
	if dialog.Takes() == views.Answer {
		m.input.restrict(onlyText)
	}
}

func (m *Model) openPage(page views.View) tea.Cmd {
	if m.input.restrict(noWrites); m.input.work != nil {
		m.input.work.shown = true
	}
	m.pages[m.active] = append(m.pages[m.active], page)
	return tea.Batch(page.Init(), page.Resize(m.viewSize()))
}

func (m *Model) closePage(page views.View) {
	m.input.restrict(noWrites)
	for i, pages := range m.pages {
		m.pages[i] = slices.DeleteFunc(pages, func(open views.View) bool { return open == page })
	}
}

func (m *Model) activate(name views.Tab) {
	if at := slices.IndexFunc(m.tabs, func(t tab) bool { return t.name == name }); at >= 0 {
		m.active = at
	}
}

func (m *Model) each(do func(views.View) tea.Cmd) tea.Cmd {
	var cmds []tea.Cmd
	for _, view := range m.all() {
		cmds = append(cmds, do(view))
	}
	return tea.Batch(cmds...)
}

func (m *Model) broadcast(msg tea.Msg) tea.Cmd {
	return m.each(func(v views.View) tea.Cmd { return v.Update(msg) })
}

func (m *Model) resize(width, height int) tea.Cmd {
	switch { // in both cases nothing has been drawn
	case !m.sized:
		m.input.restrict(noWrites)
	case m.tooSmall():
		m.input.restrict(onlyText)
	}
	m.width, m.height, m.sized = width, height, true
	if m.dialog != nil {
		m.dialog.Resize(m.dialogSize())
	}
	return m.each(func(v views.View) tea.Cmd { return v.Resize(m.viewSize()) })
}

// viewSize is never less than the smallest supported size, so no view needs to allow for that.
func (m *Model) viewSize() (width, height int) {
	return max(m.width, minWidth), max(m.height, minHeight) - chromeRows
}

func (m *Model) dialogSize() (width, height int) {
	width, height = m.viewSize()
	return width - 4, height
}

func (m *Model) copy(clip views.Clip) tea.Cmd {
	put := m.opts.Copy
	return func() tea.Msg {
		if err := put(clip.Text); err != nil {
			return views.Failure{Err: err}
		}
		return views.Notice{Text: "Copied " + clip.What}
	}
}

// taskFrame is how often the dialog of a running task is redrawn.
const taskFrame = 100 * time.Millisecond

type (
	taskTick struct{ dialog *views.Running }
	taskDone struct {
		dialog *views.Running
		result tea.Msg
	}
)

func (m *Model) startTask(task views.Task) tea.Cmd {
	dialog, run := task.Start(m.env)
	m.open(dialog)
	return tea.Batch(m.env.After(taskFrame, taskTick{dialog}), func() tea.Msg { return taskDone{dialog, run()} })
}

func (m *Model) tickTask(dialog *views.Running) tea.Cmd {
	if m.dialog != views.Dialog(dialog) {
		return nil
	}
	dialog.Tick()
	return m.env.After(taskFrame, taskTick{dialog})
}

func (m *Model) endTask(done taskDone) tea.Cmd {
	if m.dialog == views.Dialog(done.dialog) {
		m.dialog = nil
	}
	if w := m.input.work; w != nil && w.overdue { // keys pressed at a progress bar were not meant for its result
		m.input.restrict(onlyText)
	}
	return views.Send(done.result)
}
