// Package ui is the root of the terminal interface. It holds the tabs, routes keys to them, and
// draws what surrounds them: the tab bar, the footer, the status line and dialogs.
package ui

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/themes"
	"cairn/views"
)

// Options say what the interface shows, and give it what it cannot reach by itself.
type Options struct {
	Home     store.Home
	Demo     bool // the home is the throw-away sample
	Theme    *themes.Theme
	Start    views.Goto // where to open; by default, the first tab
	Warnings []string   // shown once, at the start
	Version  string     // cairn's, for the head of a check-up's report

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

// Run shows the interface on a terminal until the person quits.
func Run(ctx context.Context, in io.Reader, out io.Writer, opts Options) error {
	opts.Now, opts.Exec = time.Now, tea.ExecProcess
	opts.After = func(wait time.Duration, msg tea.Msg) tea.Cmd {
		return tea.Tick(wait, func(time.Time) tea.Msg { return msg })
	}
	opts.Copy = func(text string) error { return copyText(out, text) }

	// An interrupt meant for an editor or for the agent reaches cairn as well. bubbletea knows to
	// ignore it while it has lent out the terminal, and the caller's context does not.
	ctx = context.WithoutCancel(ctx)
	for first := opts.Home; ; {
		next, err := show(ctx, in, out, opts, first)
		if err != nil || next == nil {
			return err
		}
		opts = *next
		opts.Warnings = slices.Concat(opts.Home.Config().Warnings(), opts.Home.Settings().Warnings())
	}
}

// show runs the interface on one home, and returns what to show next if the person chose another.
func show(ctx context.Context, in io.Reader, out io.Writer, opts Options, first store.Home) (*Options, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	root := New(ctx, opts)
	root.first = first
	var program *tea.Program
	var pace pacer
	filter := func(model tea.Model, msg tea.Msg) tea.Msg {
		if pace.wake(program); opts.Filter != nil {
			return opts.Filter(model, msg)
		}
		return msg
	}
	program = tea.NewProgram(root, tea.WithInput(in), tea.WithOutput(out), tea.WithAltScreen(), tea.WithFilter(filter), tea.WithFPS(framesPerSecond))
	root.db.OnWait(func(notice string) { program.Send(lockWait(notice)) })
	// bubbletea does not notice a closed terminal, and would run on unseen.
	hungUp, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(hungUp, program.Quit)
	for _, t := range root.tabs {
		changes := store.Watch(ctx, t.watch...)
		go func() {
			for range changes {
				program.Send(views.Changed{Tab: t.name})
			}
		}()
	}
	_, err := program.Run()
	cancel()
	if errors.Is(err, tea.ErrInterrupted) {
		err = nil
	}
	return root.next, errors.Join(err, root.Close())
}
