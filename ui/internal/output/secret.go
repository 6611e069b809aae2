package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	xterm "golang.org/x/term"

	"cairn/store"
	"cairn/themes"
	"cairn/ui/internal/term"
)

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
