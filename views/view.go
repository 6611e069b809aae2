// Package views is the contract between the root of the interface and its tabs: what a tab is, what
// it is given, the messages by which it asks for things, and the dialogs that it can open.
// The tabs themselves are in the packages below this one.
package views

import (
	"context"
	"os/exec"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/search"
	"cairn/skills/changes"
	"cairn/skills/hub"
	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/sessions/multi"
	"cairn/themes"
)

// Tab names a tab, as the --tab flag does.
type Tab string

// The tabs.
const (
	Memory   Tab = "memory"
	Skills   Tab = "skills"
	Sessions Tab = "sessions"
	Context  Tab = "context"
	Changes  Tab = "changes"
)

// View is one tab. The root sends keys to the active view and all other messages to every view.
//
// A key goes to the first of the view's Actions that it matches, and otherwise to Update.
// The global keys come before both, unless the view is Typing.
type View interface {
	Init() tea.Cmd
	Update(tea.Msg) tea.Cmd // does no I/O; slow work goes in the returned command
	Resize(width, height int) tea.Cmd
	View() string      // fills the last size exactly and changes nothing
	Actions() []Action // what can be done right now; feeds dispatch, the footer, the help and the palette
	Typing() bool      // while true, q and 1 are text, not commands
}

// Drafter is a view or a dialog that can hold unsaved work. The root asks before it quits while a view has any, and saves the
// text of Draft to a file after a panic or a signal.
type Drafter interface {
	Unsaved() bool
	Draft() string
}

// Counter is a tab that has a number beside its name in the tab bar, unless that is 0.
type Counter interface {
	Count() int
}

// Spanning is a view that shows what [Env.All] holds, and not only the open home.
type Spanning interface {
	SpansHomes()
}

// Commander is a View with slash commands, which the palette offers whichever tab is active.
type Commander interface {
	Commands() []Command
}

// Command is a slash command, such as "/title NAME".
type Command struct {
	Name string // with its slash
	Help string
	Run  func(argument string) tea.Cmd
}

// Env is what every view is given. It never changes.
type Env struct {
	Ctx  context.Context // ends when the interface does
	Home store.Home
	// The stores of Home. The root owns them, and closes them.
	Memory   *memory.Store
	Sessions *sessions.DB
	Changes  *changes.Log
	Hub      func() *hub.Hub

	// All is what the Sessions tab lists and searches: Sessions alone, or the conversations of every home.
	All multi.Set
	// Search returns a search of every layer of those homes; a new one, since it caches what it has read.
	Search func() search.Across
	// Memories has the memory of each of those homes, by its folder.
	Memories map[string]*memory.Store

	Theme *themes.Theme
	Now   func() time.Time
	// After delivers a message later. Views use it in place of tea.Tick, so that tests need not wait.
	After func(time.Duration, tea.Msg) tea.Cmd
	// Exec hands the terminal over to a program, such as an editor, and then delivers what done returns.
	Exec func(cmd *exec.Cmd, done tea.ExecCallback) tea.Cmd
	// Hosts is the set of hosts that the user has agreed to send text to in this run.
	Hosts *sync.Map
}

// For returns env with the home, memory and conversations that a result of All came from.
func (env Env) For(origin sessions.Origin) Env {
	if mem, ok := env.Memories[origin.Home]; ok {
		env.Home, env.Memory, env.Sessions = mem.Home(), mem, env.All.DB(origin)
	}
	return env
}

// Opener returns the Run function of an action that makes a page and opens it.
func (env Env) Opener(newPage func(Env) View) func() tea.Cmd {
	return func() tea.Cmd { return Send(Open{Page: newPage(env)}) }
}
