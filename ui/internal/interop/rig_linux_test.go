package interop

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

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
// It skips the test unless variable names the agent.
func isolated(t *testing.T, variable string) bool {
	t.Helper()
	if os.Getenv(insideVariable) != "" {
		return true
	}
	if os.Getenv(variable) == "" {
		t.Skip(variable + " is not set")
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

// rig is a temporary user with a project folder, and a stand-in model at url.
type rig struct {
	t                  *testing.T
	home, project, url string
	path               string   // a folder at the front of PATH
	env                []string // what the agent needs beyond HOME and PATH
}

func newRig(t *testing.T, model http.Handler) *rig {
	t.Helper()
	raiseLoopback(t)
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	return &rig{t: t, home: t.TempDir(), project: t.TempDir(), path: t.TempDir(), url: server.URL}
}

// install puts the program at path on the PATH under name, so that cairn can start it.
func (r *rig) install(name, path string) {
	r.t.Helper()
	must(r.t, os.Symlink(path, filepath.Join(r.path, name)))
}

// command returns a command that inherits nothing from the environment.
func (r *rig) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(r.t.Context(), hangLimit)
	r.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = r.project
	cmd.Env = append([]string{"HOME=" + r.home, "PATH=" + r.path + ":/usr/bin:/bin", "LANG=C.UTF-8", "TERM=xterm"}, r.env...)
	return cmd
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
