package reliability

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/storetest"
	_ "cairn/ui/cli" // so that go test's cache knows when the program has changed
	"cairn/ui/internal/bintest"
)

// binary is the program under test.
var binary string

func TestMain(m *testing.M) {
	if err := runWithBinary(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithBinary(m *testing.M) error {
	dir, err := os.MkdirTemp("", "cairn-reliability-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if binary, err = bintest.Build(context.Background(), dir); err != nil {
		return err
	}
	m.Run()
	return nil
}

// A sandbox is a folder that holds all that the program can reach: its home, its temporary folder and
// its working folder.
type sandbox string

func newSandbox(t *testing.T) sandbox {
	t.Helper()
	return sandboxIn(t, t.TempDir())
}

func sandboxIn(t *testing.T, dir string) sandbox {
	t.Helper()
	for _, name := range []string{"home", "tmp"} {
		must(t, os.MkdirAll(filepath.Join(dir, name), 0o700))
	}
	return sandbox(store.ResolveSymlinks(dir))
}

func (w sandbox) path(name string) string { return filepath.Join(string(w), name) }

func (w sandbox) home() store.Home {
	return storetest.Recognized(store.Home{Dir: w.path("home"), Sealed: true})
}

func (w sandbox) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, binary, append([]string{"--yes", "--home", w.path("home")}, args...)...)
	cmd.Dir = string(w)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + string(w), "USERPROFILE=" + string(w), "TMPDIR=" + w.path("tmp"),
		"HERMES_MANAGED_DIR=" + w.path("managed"), "GIT_CONFIG_NOSYSTEM=1", "TZ=UTC",
		"GODEBUG=asyncpreemptoff=1", // a signal would restart a paused call, which would then count twice
	}
	return cmd
}

// run runs the program to its end, and returns what it printed.
func (w sandbox) run(ctx context.Context, stdin string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := w.command(ctx, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("cairn %s: %w: %s%s", strings.Join(args, " "), err, &stderr, out)
	}
	return strings.TrimSpace(string(out)), err
}

// exportLine returns a session that ended long ago, as a line of an export.
func exportLine(id string, messages, words int) string {
	list := make([]string, messages)
	for i := range list {
		list[i] = fmt.Sprintf(`{"role":"user","content":"%s %d %s","timestamp":1600000000}`, id, i, strings.Repeat("lorem ipsum ", words/2))
	}
	return fmt.Sprintf(
		`{"id":%q,"source":"cli","started_at":1600000000,"ended_at":1600000100,"messages":[%s]}`+"\n",
		id,
		strings.Join(list, ","),
	)
}

func skillText(name, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: Does one thing.\n---\n\n%s\n", name, body)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
