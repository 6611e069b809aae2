// Package ui is the root of the terminal interface. It holds the tabs, routes keys to them, and
// draws what surrounds them: the tab bar, the footer, the status line and dialogs.
package ui

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/atotto/clipboard"
	"github.com/aymanbagabas/go-osc52/v2"
	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sys/panics"
	"cairn/themes"
	"cairn/views"
)

// Options configure the interface.
type Options struct {
	Home     store.Home
	Demo     bool // the home is the throw-away sample
	All      bool // the Sessions tab has the conversations of every home
	Theme    *themes.Theme
	Start    views.Goto // where to open; by default, the first tab
	Picker   *Picker    // if set, the interface only asks for a conversation
	Warnings []string   // shown once, at the start
	Version  string     // cairn's version, for the doctor's report

	// NameProject says that the user chose the project, so the tab bar names it whatever the agent.
	NameProject bool

	// Resume returns the command that continues a session in the agent. By default that is the
	// agent of the home shown: Hermes, or the command in cairn's settings.
	Resume func(ctx context.Context, sessionID string) (*exec.Cmd, error)

	// Filter, if set, sees each message first, and may replace it or drop it by returning nil.
	Filter func(tea.Model, tea.Msg) tea.Msg

	// These stand in for the outside world in tests. [Run] fills them in.
	Now   func() time.Time
	After func(time.Duration, tea.Msg) tea.Cmd
	Exec  func(*exec.Cmd, tea.ExecCallback) tea.Cmd
	Copy  func(text string) error
}

// Run shows the interface on a terminal until the user quits. After a panic or a signal it restores
// the terminal and keeps any unsaved draft, and the error says where.
func Run(ctx context.Context, in io.Reader, out io.Writer, opts Options) error {
	// Ranking a common word in a large store takes tens of megabytes, which the default would double.
	if os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(25))
	}
	opts.Now, opts.Exec = time.Now, tea.ExecProcess
	opts.After = func(wait time.Duration, msg tea.Msg) tea.Cmd {
		return tea.Tick(wait, func(time.Time) tea.Msg { return msg })
	}
	opts.Copy = func(text string) error { return copyText(out, text) }

	// An interrupt meant for an editor or for the agent reaches cairn as well, and would end the
	// caller's context.
	ctx = context.WithoutCancel(ctx)
	for first := opts.Home; ; {
		next, err := runHome(ctx, in, out, opts, first)
		if err != nil || next == nil {
			return err
		}
		opts = *next
		opts.Warnings = opts.Home.Config().Warnings()
	}
}

// runHome runs the interface on one home, and returns what to show next if the user chose another.
func runHome(ctx context.Context, in io.Reader, out io.Writer, opts Options, first store.Home) (*Options, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var program *tea.Program
	root := New(files.ObserveWaits(ctx, func(wait *files.LockWait) func() {
		program.Send(waitBegan{wait})
		return func() { program.Send(waitEnded{wait}) }
	}), opts)
	root.first = first
	// bubbletea would print a panic on the alternate screen, which it then clears.
	program = tea.NewProgram(panicSafeModel{root}, tea.WithInput(in), tea.WithOutput(out), tea.WithAltScreen(),
		tea.WithFilter(opts.Filter), tea.WithoutCatchPanics(), tea.WithoutSignalHandler())
	// Its own handler does not notice a closed terminal, and forgets a SIGTERM while an editor is open.
	hungUp, stopHangUps := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stopHangUps() // a hang-up often comes twice, and the second must not interrupt the rescue of a draft
	ended, stop := signal.NotifyContext(hungUp, syscall.SIGTERM)
	context.AfterFunc(ended, func() {
		stop() // so that a second SIGTERM ends the process at once
		program.Quit()
	})
	go root.quitOnInterrupt(ctx, program)
	for _, t := range root.tabs {
		go forwardChanges(store.WatchList(ctx, t.watched), program, views.Changed{Tab: t.name})
	}
	for _, m := range root.env.All {
		go forwardChanges(m.DB.Follow(ctx), program, views.Changed{Tab: views.Sessions})
	}
	go forwardChanges(store.Watch(ctx, opts.Home.Dir), program, homeChanged{})

	var err error
	if caught := panics.Catch(func() { _, err = program.Run() }); caught != nil {
		err = errors.Join(caught, program.ReleaseTerminal())
	}
	cancel()
	return root.next, errors.Join(root.exitError(err), root.Close())
}

func forwardChanges(changes <-chan struct{}, program *tea.Program, msg tea.Msg) {
	for range changes {
		program.Send(msg)
	}
}

// copyText uses the desktop's clipboard, or else asks the terminal, which also works over SSH.
func copyText(terminal io.Writer, text string) error {
	if os.Getenv("SSH_TTY") == "" && clipboard.WriteAll(text) == nil {
		return nil
	}
	_, err := osc52.New(text).WriteTo(terminal)
	return err
}
