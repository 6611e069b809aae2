package interop

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/creack/pty"

	"cairn/store/storetest"
)

// hermesRig is a rig whose Hermes talks to model.
type hermesRig struct {
	*rig
	model *chatModel
}

func newHermesRig(t *testing.T) *hermesRig {
	t.Helper()
	model := &chatModel{}
	r := &hermesRig{newRig(t, model), model}
	r.env = []string{"PROMPT_TOOLKIT_NO_CPR=1"}
	r.useModel("mock-1")
	return r
}

func (r *hermesRig) useModel(name string) {
	r.t.Helper()
	storetest.Write(r.t, filepath.Join(r.home, ".hermes", "config.yaml"), fmt.Sprintf(`
model: {default: %s, provider: custom, base_url: "%s/v1", api_key: made-up, context_length: 128000}
security: {allow_lazy_installs: false, tirith_enabled: false}
memory: {nudge_interval: 0}
display: {busy_input_mode: queue}
compression: {protect_first_n: 1, protect_last_n: 2}
`, name, r.url))
}

func (r *hermesRig) hermes(args ...string) *exec.Cmd {
	launcher := filepath.Join(os.Getenv("HERMES_SRC"), "hermes")
	return r.command(cmp.Or(os.Getenv("HERMES_PYTHON"), "python3"), append([]string{"-B", launcher}, args...)...)
}

var sessionLine = regexp.MustCompile(`session_id: (\S+)`)

// ask runs Hermes for one turn, in which the model makes the given calls of the memory tool. It returns the session.
func (r *hermesRig) ask(args []string, text string, calls ...string) string {
	r.t.Helper()
	for _, call := range calls {
		r.model.save(call)
	}
	r.model.say("Noted.")
	out, err := r.hermes(append([]string{"chat", "--quiet", "-q", text}, args...)...).CombinedOutput()
	found := sessionLine.FindSubmatch(out)
	if err != nil || found == nil {
		r.t.Fatalf("hermes: %v\n%s", err, out)
	}
	return string(found[1])
}

// terminal is an interactive Hermes.
type terminal struct {
	*hermesRig
	cmd    *exec.Cmd
	screen *os.File
}

func (r *hermesRig) open(args ...string) *terminal {
	r.t.Helper()
	cmd := r.hermes(args...)
	screen, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	must(r.t, err)
	r.t.Cleanup(func() { _ = screen.Close() })
	term := &terminal{r, cmd, screen}
	term.await("❯")
	return term
}

// await reads the screen until it shows text.
func (t *terminal) await(text string) {
	t.t.Helper()
	var shown []byte
	for part := make([]byte, 4096); !bytes.Contains(shown, []byte(text)); {
		n, err := t.screen.Read(part)
		if shown = append(shown, part[:n]...); err != nil {
			t.t.Fatalf("Hermes ended without showing %q: %v\n%s", text, err, shown[max(len(shown)-4000, 0):])
		}
	}
}

// enter types a line, and waits for Hermes to show the answer.
func (t *terminal) enter(line, answer string) {
	t.t.Helper()
	_, err := t.screen.WriteString(line + "\r")
	must(t.t, err)
	t.await(answer)
}

func (t *terminal) exit() {
	t.t.Helper()
	t.enter("/exit", "--resume")
	go func() { _, _ = io.Copy(io.Discard, t.screen) }() // it ends when the terminal closes
	must(t.t, t.cmd.Wait())
}
