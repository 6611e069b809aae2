// Package resume continues a conversation in the home's agent, or with the command that cairn's
// configuration names. No shell is involved, so stored text is only ever an argument.
package resume

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/sessions"
	"cairn/store/transcript"
)

const commandKey = "resume.command"

// Program is the program that continues the conversations of one home. It is safe for concurrent use.
type Program struct {
	home     store.Home
	demo     bool
	template []string            // the configured command, or nil for the agent's own
	sanitize func(string) string // makes a title safe to print on one line
}

// New returns the program that settings name, or else the agent's own. In a demo home it refuses to start.
func New(home store.Home, settings *store.Config, demo bool, sanitize func(string) string) Program {
	template := settings.Strings(commandKey)
	if len(template) == 1 && !strings.ContainsAny(template[0], `"'`) {
		if _, err := exec.LookPath(expandTilde(template[0])); err != nil {
			template = strings.Fields(template[0]) // a command written on one line
		}
	}
	return Program{home: home, sanitize: sanitize, demo: demo, template: template}
}

// Name returns the name of the program, for messages.
func (p Program) Name() string {
	if p.template == nil {
		return p.home.Agent.Name()
	}
	return filepath.Base(p.template[0])
}

// Args returns the command line that continues s, whether or not its program is installed. It is
// [store.Unsupported] if the agent cannot resume in the home, and [store.BadArguments] if stored
// text would be taken for an option.
func (p Program) Args(s sessions.Session) ([]string, error) {
	if p.template != nil {
		return p.expandTemplate(s)
	}
	resumer, ok := p.home.Agent.(agent.Resumer)
	if !ok {
		return nil, store.Errorf(store.Unsupported, "cairn cannot continue a conversation in %s", p.home.Agent.Name()).
			Hintf("name a command as %s in %s", commandKey, p.home.Own("config.yaml"))
	}
	args, _, err := resumer.Resume(p.home, describe(s))
	return args, err
}

func describe(s sessions.Session) agent.Session {
	return agent.Session{ID: s.ID, Handle: s.Handle, Cwd: s.Cwd, Archived: s.Archived}
}

func (p Program) expandTemplate(s sessions.Session) ([]string, error) {
	values := strings.NewReplacer("{id}", s.ID, "{title}", p.sanitize(s.Name()), "{source}", s.Source,
		"{cwd}", s.Cwd, "{home}", p.home.Dir, "{profile}", p.home.Profile())
	args := make([]string, len(p.template))
	for i, arg := range p.template {
		args[i] = values.Replace(expandTilde(arg))
		if strings.HasPrefix(args[i], "-") && !strings.HasPrefix(arg, "-") && !slices.Contains(p.template[:i], "--") {
			return nil, store.Errorf(store.BadArguments, "%s would take %q for an option", p.Name(), args[i]).
				Hintf("in %s, write --option=%s or put -- before it", commandKey, arg)
		}
	}
	return args, nil
}

func expandTilde(arg string) string {
	arg, _ = files.ExpandHome(arg) // without a home folder, the program is reported as missing
	return arg
}

// Command returns the process that continues s, in the folder that [Program.Dir] gives.
// Besides the errors of that and [Program.Args], it is [store.Unavailable] if the program is not installed
// and [store.Unsupported] for a demo home. The end of ctx asks the process to terminate.
func (p Program) Command(ctx context.Context, s sessions.Session) (*exec.Cmd, error) {
	if p.demo {
		return nil, store.Errorf(store.Unsupported, "the sample's conversations cannot be continued").
			Hintf("run cairn without --demo to continue your own")
	}
	args, err := p.Args(s)
	if err != nil {
		return nil, err
	}
	dir, err := p.Dir(s)
	if err != nil {
		return nil, err
	}
	program, err := exec.LookPath(args[0])
	if err != nil {
		return nil, p.notInstalled(args[0], err)
	}
	if program, err = filepath.Abs(program); err != nil { // a relative path would break when cmd.Dir is set
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, args[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Dir = dir
	if resumer, ok := p.home.Agent.(agent.Resumer); ok {
		_, env, _ := resumer.Resume(p.home, describe(s)) // a configured command gets it even if the agent's own cannot be built
		cmd.Env = append(cmd.Environ(), env...)
	}
	return cmd, nil
}

// Dir returns the folder in which s is continued, which is the working folder if its own is unknown or gone.
// An agent with transcripts would go on to edit the wrong project there, so for it a folder that is gone is [store.NotFound].
func (p Program) Dir(s sessions.Session) (string, error) {
	if files.IsDir(s.Cwd) && filepath.IsAbs(s.Cwd) {
		return s.Cwd, nil
	}
	if _, ok := p.home.Agent.(transcript.Agent); ok && s.Cwd != "" {
		return s.Cwd, store.Errorf(store.NotFound, "the folder of this conversation, %s, is not there any more", s.Cwd).
			Hintf("restore that folder, or link it to where the project is now, and try again")
	}
	working, _ := os.Getwd() // if that is gone too, "" leaves the agent in it
	return working, nil
}

func (p Program) notInstalled(program string, cause error) error {
	err := store.Errorf(store.Unavailable, "%s cannot be run: %w", program, errors.Unwrap(cause))
	if errors.Is(cause, exec.ErrNotFound) {
		err = store.Errorf(store.Unavailable, "%s is not installed, or not on your PATH", program)
	}
	if p.template != nil {
		return err.Hintf("correct %s in %s; it is a list, such as [agent, --resume, \"{id}\"]", commandKey, p.home.Own("config.yaml"))
	}
	return err.Hintf("install %s, or name your agent's command as %s in %s", p.Name(), commandKey, p.home.Own("config.yaml"))
}

// Run runs an agent in the foreground and returns its exit status, which as in a shell is 128 plus
// the number of a signal that ended it. An interrupt is left to the agent, which shares the
// terminal; a request to terminate is passed on.
func Run(cmd *exec.Cmd) (int, error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	defer close(signals)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 0, store.Errorf(store.Unavailable, "the agent did not start: %w", err).Hintf("check that %s runs by itself", cmd.Path)
	}
	go func() {
		for received := range signals {
			if received == syscall.SIGTERM || received == syscall.SIGHUP {
				_ = cmd.Process.Signal(received) // it may have ended already
			}
		}
	}()
	err := cmd.Wait()
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return 0, err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}
