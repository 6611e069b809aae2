//go:build unix

package output

import (
	"io"
	"testing"

	"github.com/creack/pty"
)

func TestOnlyYesConfirms(t *testing.T) {
	for typed, want := range map[string]bool{"y\n": true, "YES\n": true, "\n": false, "yep\n": false, "\x04": false} {
		keyboard, tty, err := pty.Open()
		check(t, err)
		_, err = io.WriteString(keyboard, typed)
		check(t, err)
		if err := (&Printer{In: tty, Err: tty}).Confirm(t.Context(), "Delete it?"); (err == nil) != want {
			t.Errorf("%q: got %v", typed, err)
		}
		tty.Close()
		keyboard.Close()
	}
}
