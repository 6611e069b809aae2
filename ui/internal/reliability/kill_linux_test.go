package reliability

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"cairn/store/storetest"
)

var kills = flag.Int("kills", 2, "how often to kill each kind of write")

func TestAKilledWriteLeavesEachFileOldOrNew(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, k := range writeCases() {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			tr := newKillTest(t, k, newSandbox(t))
			made, unfinished := 0, 0
			kill := func(step int) {
				if made++; tr.killAt(t, step) {
					unfinished++
				}
				if t.Failed() {
					t.Fatalf("after a kill at step %d of %d", step, tr.steps)
				}
			}
			stretches := min(*kills, tr.steps)
			for i := range stretches {
				// One kill in the middle of each equal stretch of the steps, so that enough kills miss none.
				kill(1 + (2*i+1)*tr.steps/(2*stretches))
			}
			for i := 0; unfinished == 0 && i < tr.steps; i++ { // every step, from the middle one on
				kill(1 + (tr.steps/2+i)%tr.steps)
			}
			t.Logf("%s: %d steps, %d kills, %d left the write unfinished", k.name, tr.steps, made, unfinished)
			if unfinished == 0 {
				t.Error("no kill fell in the middle of the write")
			}
		})
	}
}

// A killTest is one kind of write, with what the sandbox holds before it and after it.
type killTest struct {
	writeCase
	sandbox
	pristine      string // a copy of the sandbox before the write
	before, after state
	final         state // after the next write too
	steps         int
	printed       string // by the next write
	said          string // by the latest run of the write
}

func newKillTest(t *testing.T, k writeCase, w sandbox) *killTest {
	t.Helper()
	tr := &killTest{writeCase: k, sandbox: w, pristine: t.TempDir()}
	for name, content := range k.files {
		storetest.Write(t, tr.path(name), content)
	}
	for _, prepare := range k.setup {
		prepare(t, tr.sandbox)
	}
	copyTree(t, string(tr.sandbox), tr.pristine)
	tr.before = tr.state(t)
	var err error
	tr.steps, err = tr.write(t, 0)
	must(t, err)
	tr.after = tr.state(t)
	if tr.steps == 0 || !k.sameContent && len(tr.after.unexpected(tr.before)) == 0 {
		t.Fatalf("the write took %d steps and changed nothing", tr.steps)
	}
	tr.printed, err = tr.run(t.Context(), "", words(k.next)...)
	must(t, err)
	tr.final = tr.state(t)
	return tr
}

// write runs the write under test, and kills it at the step numbered killStep, if there is one.
func (tr *killTest) write(t *testing.T, killStep int) (steps int, err error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := tr.command(ctx, words(tr.args)...)
	if i := slices.Index(cmd.Args, "ID"); i >= 0 {
		cmd.Args[i] = storetest.Read(t, tr.path("id"))
	}
	var said strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(tr.stdin), &said, &said
	if tr.typed != "" {
		keyboard, terminal, err := pty.Open()
		must(t, err)
		defer keyboard.Close()
		defer terminal.Close()
		go func() {
			// If the prompt never comes, the write times out.
			if _, err := bufio.NewReader(keyboard).ReadString(':'); err == nil {
				_, _ = keyboard.WriteString(tr.typed + "\r")
			}
		}()
		cmd.Stdin, cmd.Stderr = terminal, terminal
	}
	steps, err = tr.stepThrough(cmd, killStep)
	tr.said = said.String()
	must(t, ctx.Err())
	if errors.Is(err, errNoPausing) {
		t.Skip(err)
	}
	if err != nil {
		err = fmt.Errorf("%w: %s", err, &said)
	}
	return steps, err
}

func killed(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return false
	}
	status, _ := exit.Sys().(syscall.WaitStatus)
	return status.Signal() == syscall.SIGKILL
}

// killAt kills the write at a step, checks what is left and that work can go on, and reports
// whether the write was seen to be unfinished.
func (tr *killTest) killAt(t *testing.T, step int) (unfinished bool) {
	t.Helper()
	for err := error(nil); !killed(err); step-- { // a run can be a few steps shorter
		if step == 0 {
			t.Fatalf("the write could not be killed: %v", err)
		}
		copyTree(t, tr.pristine, string(tr.sandbox))
		_, err = tr.write(t, step)
	}
	left := tr.state(t)
	tr.checkRecovery(t, left)
	return len(left.tempFiles) > 0 || left.logged || len(left.unexpected(tr.after)) > 0 && len(left.unexpected(tr.before)) > 0
}

// checkRecovery checks what a write has left, and that work can go on.
func (tr *killTest) checkRecovery(t *testing.T, left state) {
	t.Helper()
	tr.checkOldOrNew(t, left)
	tr.checkJournals(t)
	out, err := tr.run(t.Context(), "", words(tr.read+" --json")...)
	if err != nil || strings.Contains(out, ".cairn-") || strings.Contains(out, "cairn-change") {
		t.Errorf("reading fails, or shows a temporary file: %v\n%s", err, out)
	}

	var again error
	if len(left.unexpected(tr.after)) > 0 || tr.erases != "" {
		_, again = tr.write(t, 0) // it may refuse, if settling the crash is all that was left to do
	}
	if out, err := tr.run(t.Context(), "", words(tr.next)...); err != nil {
		t.Errorf("the next write fails: %v", err)
	} else if tr.next == tr.args && tr.sameContent && out != tr.printed {
		t.Errorf("it now prints\n%s\nand not\n%s", out, tr.printed)
	}
	if tr.erases != "" {
		tr.checkErased(t, tr.erases)
	}
	final := tr.state(t)
	if unexpected := final.unexpected(tr.final); len(unexpected) > 0 && !tr.once {
		t.Errorf("running it again (%v) does not finish the write:\n%s", again, strings.Join(unexpected, "\n"))
	}
	// The doctor's record stays pending until there is something else to fix or undo.
	tempFiles := slices.DeleteFunc(final.tempFiles, func(name string) bool { return strings.HasSuffix(name, "doctor/00000001.pending") })
	if len(tempFiles) > 0 {
		t.Errorf("the next write leaves %q", tempFiles)
	}
	tr.checkJournals(t)
}

func (w sandbox) checkErased(t *testing.T, text string) {
	t.Helper()
	must(t, filepath.WalkDir(string(w), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(storetest.Read(t, path), text) {
			t.Errorf("%s still holds %q", path, text)
		}
		return err
	}))
}

func (tr *killTest) checkOldOrNew(t *testing.T, left state) {
	t.Helper()
	if unexpected := left.unexpected(tr.before, tr.after); len(unexpected) > 0 {
		t.Errorf("neither old nor new:\n%s", strings.Join(unexpected, "\n"))
	}
	if tr.keeps != "" && !left.holds(tr.keeps) {
		t.Errorf("%q is in no file", tr.keeps)
	}
	now := left.under(tr.whole)
	if tr.whole != "" && !maps.Equal(now, tr.before.under(tr.whole)) && !maps.Equal(now, tr.after.under(tr.whole)) {
		t.Errorf("%s is neither all old nor all new: %q", tr.whole, now)
	}
}

func (w sandbox) checkJournals(t *testing.T) {
	t.Helper()
	home := w.home()
	if guest, _ := filepath.Glob(w.path(".local/state/cairn/*/journal")); len(guest) > 0 {
		home.Dir = t.TempDir()
		must(t, os.Symlink(filepath.Dir(guest[0]), home.Own()))
	}
	scopes, err := os.ReadDir(home.Own("journal"))
	if !errors.Is(err, os.ErrNotExist) {
		must(t, err)
	}
	for _, scope := range scopes {
		if _, warnings, err := home.Journal(scope.Name()); err != nil || len(warnings) > 0 {
			t.Errorf("the journal of %s does not open cleanly: %v %q", scope.Name(), err, warnings)
		}
	}
}

// words splits a command line at its spaces. A + stands for a space within a word.
func words(line string) []string {
	args := strings.Fields(line)
	for i, arg := range args {
		args[i] = strings.ReplaceAll(arg, "+", " ")
	}
	return args
}
