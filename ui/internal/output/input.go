package output

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	xterm "golang.org/x/term"

	"cairn/store"
	"cairn/store/sys/panics"
	"cairn/themes"
	"cairn/ui/internal/term"
)

// Input returns standard input as a reader that fails when ctx ends, so that an interrupt stops a
// command that is waiting for it. It reads ahead, and must be the only reader from then on.
func (p *Printer) Input(ctx context.Context) io.Reader {
	r, w := io.Pipe()
	stop := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		var err error
		if caught := panics.Catch(func() { _, err = io.Copy(w, p.In) }); caught != nil {
			err = caught
		}
		w.CloseWithError(err)
	}()
	return r
}

// Confirm asks a question, to which the default answer is no, and returns nil for yes or under
// --yes. With no terminal to ask on it fails with [store.BadArguments]; a no is [store.Blocked].
func (p *Printer) Confirm(ctx context.Context, question string) error {
	if p.Yes {
		return nil
	}
	if !term.Is(p.In) || !term.Is(p.Err) {
		return store.Errorf(store.BadArguments, "there is no terminal on which to ask: %s", question).
			Hintf("pass --yes to go ahead; nothing was changed")
	}
	p.EraseProgress()
	fmt.Fprintf(p.Err, "%s [y/N] ", themes.Plain(question))
	answer, err := p.Line(ctx) // the end of input is a no
	if err != nil || strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes") {
		return err
	}
	return store.Errorf(store.Blocked, "not confirmed, so nothing was changed").Hintf("answer y, or pass --yes")
}

// Line waits for the line that a person types, and trims it. It fails only when ctx ends.
func (p *Printer) Line(ctx context.Context) (string, error) {
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(p.In).ReadString('\n')
		answers <- strings.TrimSpace(line)
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(p.Err)
		return "", ctx.Err()
	case answer := <-answers:
		return answer, nil
	}
}

// Secret asks for a line that is not shown as it is typed. With no terminal to ask on it fails with
// [store.BadArguments], and on ctrl+c with [context.Canceled].
func (p *Printer) Secret(ctx context.Context, prompt string) (string, error) {
	keyboard, ok := p.In.(*os.File)
	if !ok || !term.Is(p.In) || !term.Is(p.Err) {
		return "", store.Errorf(store.BadArguments, "there is no terminal on which to ask for %s", prompt).
			Hintf("run this in a terminal, or add the line to .env yourself; a secret is never taken from a pipe")
	}
	state, err := xterm.MakeRaw(int(keyboard.Fd()))
	if err != nil {
		return "", err
	}
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = xterm.NewTerminal(struct {
			io.Reader
			io.Writer
		}{keyboard, p.Err}, "").ReadPassword(themes.Line(prompt) + " (hidden; enter skips): ")
		done <- err
	}()
	select {
	case <-ctx.Done():
		err = ctx.Err()
	case err = <-done:
	}
	restored := xterm.Restore(int(keyboard.Fd()), state)
	if err == nil {
		return strings.TrimSpace(line), restored
	}
	fmt.Fprintln(p.Err)
	if errors.Is(err, io.EOF) { // a raw terminal's ctrl+c and ctrl+d
		err = context.Canceled
	}
	return "", err
}
