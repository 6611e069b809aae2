package cli_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"cairn/ui/cli"
)

// interruptedInput is an input on which the person presses ctrl+c and types nothing.
type interruptedInput struct {
	interrupt func()
	closed    <-chan struct{}
}

func (in interruptedInput) Read([]byte) (int, error) {
	in.interrupt()
	<-in.closed
	return 0, io.EOF
}

func TestAnInterruptEndsAnApplyThatWaitsForInput(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var stderr strings.Builder
	args := []string{"--home", t.TempDir(), "memory", "apply", "-"}
	status := cli.Run(ctx, "test", args, interruptedInput{interrupt, t.Context().Done()}, io.Discard, &stderr)
	if status != 1 || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("status %d, wrote %q", status, &stderr)
	}
}
