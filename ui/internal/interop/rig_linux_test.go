package interop

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"cairn/store/storetest"
	"cairn/ui/internal/bintest"
)

const (
	insideVariable = "CAIRN_TEST_IN_NAMESPACE"
	hangLimit      = 8 * time.Minute
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// isolated reports whether this process has a network of its own. If not, it runs the test again in one that has.
func isolated(t *testing.T) bool {
	t.Helper()
	if os.Getenv(insideVariable) != "" {
		return true
	}
	if os.Getenv("HERMES_SRC") == "" {
		t.Skip("HERMES_SRC is not set")
	}
	binary, err := bintest.Build(t.Context(), t.TempDir())
	must(t, err)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), insideVariable+"=1", "CAIRN_BINARY="+binary)
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	if err := cmd.Start(); err != nil {
		t.Skipf("no network namespace can be made: %v", err)
	}
	must(t, cmd.Wait())
	return false
}

// raiseLoopback brings up the only interface of a new namespace.
func raiseLoopback(t *testing.T) {
	t.Helper()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	must(t, err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	must(t, err)
	request.SetUint16(unix.IFF_UP)
	must(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

// rig is a temporary user with a project folder, whose Hermes talks to model.
type rig struct {
	t                  *testing.T
	model              *model
	home, project, url string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	raiseLoopback(t)
	r := &rig{t: t, model: &model{}, home: t.TempDir(), project: t.TempDir()}
	server := httptest.NewServer(r.model)
	t.Cleanup(server.Close)
	r.url = server.URL
	r.useModel("mock-1")
	return r
}

func (r *rig) useModel(name string) {
	r.t.Helper()
	storetest.Write(r.t, filepath.Join(r.home, ".hermes", "config.yaml"), fmt.Sprintf(`
model: {default: %s, provider: custom, base_url: "%s/v1", api_key: made-up, context_length: 128000}
security: {allow_lazy_installs: false, tirith_enabled: false}
memory: {nudge_interval: 0}
display: {busy_input_mode: queue}
compression: {protect_first_n: 1, protect_last_n: 2}
`, name, r.url))
}

// command returns a command that inherits nothing from the environment.
func (r *rig) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(r.t.Context(), hangLimit)
	r.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = r.project
	cmd.Env = []string{"HOME=" + r.home, "PATH=/usr/bin:/bin", "LANG=C.UTF-8", "TERM=xterm", "PROMPT_TOOLKIT_NO_CPR=1"}
	return cmd
}

func (r *rig) hermes(args ...string) *exec.Cmd {
	launcher := filepath.Join(os.Getenv("HERMES_SRC"), "hermes")
	return r.command(cmp.Or(os.Getenv("HERMES_PYTHON"), "python3"), append([]string{"-B", launcher}, args...)...)
}

// cairn runs a command, and decodes its result into v.
func (r *rig) cairn(v any, args ...string) {
	r.t.Helper()
	out, err := r.command(os.Getenv("CAIRN_BINARY"), append(args, "--json")...).Output()
	if err != nil {
		r.t.Fatalf("cairn %q: %v\n%s", args, err, out)
	}
	must(r.t, json.Unmarshal(out, v))
}

var sessionLine = regexp.MustCompile(`session_id: (\S+)`)

// ask runs Hermes for one turn, in which the model makes the given calls of the memory tool. It returns the session.
func (r *rig) ask(args []string, text string, calls ...string) string {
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
	*rig
	cmd    *exec.Cmd
	screen *os.File
}

func (r *rig) open(args ...string) *terminal {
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
