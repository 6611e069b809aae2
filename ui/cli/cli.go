// Package cli is cairn's command line. Each command parses its arguments, makes one call and
// prints the result; with no command, cairn opens its terminal interface.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/model"
	"cairn/store/sessions"
	"cairn/store/sys/panics"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
	"cairn/ui/internal/rescue"
)

const (
	statusFailed = 1 // refused or failed, bad values included
	statusSyntax = 2 // the command line cannot be parsed
)

// env is what every command works with: the open home with its stores, and the printer.
type env struct {
	app *app.App
	out *output.Printer
}

// exitStatus ends a command with a status, when there is nothing more to say.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// Run runs one command line, given without the program's name, and returns its exit status: 0 for
// success, 1 for a refusal or failure, 2 for bad syntax, or that of an agent it handed over to.
func Run(ctx context.Context, version string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := new(app.App)
	out := &output.Printer{In: stdin, Out: stdout, Err: stderr, Warnings: a.Warnings, Commands: a.Commands}
	ctx = files.ObserveWaits(ctx, func(wait *files.LockWait) func() {
		out.Announcef("%s", wait.Notice)
		return func() {}
	})
	ctx = sessions.WithProgress(ctx, func(title string) (store.Progress, func()) { return out.Progress(title), out.EraseProgress })
	r := newRoot(a, out, version)
	r.cmd.SetArgs(r.withListItems(r.withOptionalTitle(args)))
	var cmd *cobra.Command
	var err error
	if caught := panics.Catch(func() { cmd, err = r.cmd.ExecuteContextC(ctx) }); caught != nil {
		err = caught
	}

	out.EraseProgress() // for a command that printed nothing after its bar
	status := statusFailed
	if caught, ok := errors.AsType[*panics.Error](err); ok {
		err = rescue.Explain(caught)
	} else if err != nil && !r.parsed {
		out.JSON = out.JSON || asksForJSON(args)
		status, err = usageError(cmd, err)
	}
	status = report(out, err, status)
	if err := a.Close(); err != nil {
		out.Fail(err)
		return max(status, statusFailed)
	}
	return status
}

// report prints err, if it needs printing, and returns the exit status.
func report(out *output.Printer, err error, failure int) int {
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err == nil || errors.Is(err, syscall.EPIPE) { // a reader such as head has seen enough
		return 0
	}
	out.Fail(err)
	return failure
}

// asksForJSON looks for --json in a command line that the parser gave up on.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

// usageError explains why cmd's command line was rejected, and returns the exit status for it.
func usageError(cmd *cobra.Command, err error) (int, error) {
	help := fmt.Sprintf("see '%s --help'", cmd.CommandPath())
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return statusFailed, badValue(bad, help)
	}
	if _, ok := errors.AsType[*store.Error](err); ok {
		return statusSyntax, err
	}
	hint := fmt.Sprintf("usage: %s; %s", cmd.UseLine(), help)
	if tooManyArgs(cmd) {
		hint = "put quotes around text that has spaces; " + hint
	}
	_, unknown := errors.AsType[*pflag.NotExistError](err)
	_, malformed := errors.AsType[*pflag.InvalidSyntaxError](err)
	if (unknown || malformed) && strings.Contains(cmd.Use, " ") {
		hint = help + ", or put -- before an argument that begins with a dash"
	}
	return statusSyntax, store.Errorf(store.BadArguments, "%w", err).Hintf("%s", hint)
}

// tooManyArgs reports whether cmd takes arguments and was given too many.
func tooManyArgs(cmd *cobra.Command) bool {
	args := cmd.Flags().Args()
	for n := 1; n < len(args); n++ {
		if cmd.ValidateArgs(args[:n]) == nil {
			return cmd.ValidateArgs(args) != nil
		}
	}
	return false
}

func badValue(bad *pflag.InvalidValueError, hint string) error {
	flag, reason := bad.GetFlag(), bad.Unwrap().Error()
	if number, ok := errors.AsType[*strconv.NumError](bad); ok {
		switch {
		case errors.Is(number, strconv.ErrRange):
			reason = "it is out of range"
		case flag.Value.Type() == "bool":
			reason = "it is neither true nor false"
		default:
			reason = "it is not a whole number"
		}
	}
	if cause, ok := errors.AsType[*store.Error](bad); ok && cause.Hint != "" {
		hint = cause.Hint
	}
	if rest, ok := strings.CutPrefix(reason, strconv.Quote(bad.GetValue())); ok {
		reason = "it" + rest
	}
	return store.Errorf(store.BadArguments, "--%s cannot be %q: %s", flag.Name, bad.GetValue(), reason).Hintf("%s", hint)
}

// onlyHelp is the annotation of a command that [group] made.
const onlyHelp = "only-help"

// group returns a command that only holds others. Alone, it prints its help.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: noSuchCommand, RunE: showHelp, Annotations: map[string]string{onlyHelp: "true"}}
	cmd.AddCommand(commands...)
	return cmd
}

// noSuchCommand rejects any argument as an unknown subcommand, naming the nearest known one.
func noSuchCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	err := store.Errorf(store.BadArguments, "%s has no command %q", cmd.CommandPath(), args[0])
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return err.Hintf("did you mean '%s %s'?", cmd.CommandPath(), near[0])
	}
	return err.Hintf("see '%s --help'", cmd.CommandPath())
}

// announceModel returns the home's model, having said where text is about to go. A host that no
// setting names is asked about first, once. Call it once in a command, and only if the user asked
// for a model; what completes "Sending …".
func (c env) announceModel(ctx context.Context, what string) (*model.Client, error) {
	llm, err := model.New(c.app.Home())
	if err != nil {
		return nil, err
	}
	if llm.NeedsConsent() {
		question := fmt.Sprintf("No provider is set, but there is a key for %s. Send %s there?", llm.Host(), what)
		if err := c.out.Confirm(ctx, question); err != nil {
			return nil, err
		}
		if err := llm.Allow(ctx); err != nil && !store.Is(err, store.ReadOnly) {
			c.out.Warn("your answer could not be remembered: " + err.Error())
		}
	}
	c.out.Announcef("Sending %s to %s (model %s), with secrets removed.", what, llm.Host(), llm.Name())
	return llm, nil
}
