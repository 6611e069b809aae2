package interop

import (
	"bytes"
	"os"
	"os/exec"

	"github.com/creack/pty"
)

// onTerminal starts cmd on a terminal, and ends it with the test.
func (r *rig) onTerminal(cmd *exec.Cmd) *os.File {
	r.t.Helper()
	screen, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	must(r.t, err)
	r.t.Cleanup(func() {
		_ = screen.Close() // which hangs up on the program
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return screen
}

// await reads from a terminal until the program has written text.
func (r *rig) await(screen *os.File, text string) {
	r.t.Helper()
	var shown []byte
	for part := make([]byte, 4096); !bytes.Contains(shown, []byte(text)); {
		n, err := screen.Read(part)
		if shown = append(shown, part[:n]...); err != nil {
			r.t.Fatalf("the program ended without showing %q: %v\n%q", text, err, shown[max(len(shown)-4000, 0):])
		}
	}
}

// converse starts cmd on a terminal, types a prompt once the screen shows before, and waits for the reply.
func (r *rig) converse(cmd *exec.Cmd, before, prompt, reply string) {
	r.t.Helper()
	screen := r.onTerminal(cmd)
	r.await(screen, "\x1b[?2004h") // the agent has the terminal
	r.await(screen, before)
	_, err := screen.WriteString("\x1b[200~" + prompt + "\x1b[201~\r")
	must(r.t, err)
	r.await(screen, reply)
}
