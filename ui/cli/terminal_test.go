//go:build unix

package cli_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui/internal/bintest"
)

const (
	colorQuery = "\x1b]11;?"
	fullScreen = "\x1b[?1049h"
)

var anyQuery = regexp.MustCompile(`\x1b\]1\d;\?|\x1b\[[>=]?0?c|\x1b\[6n`)

// TestOnATerminal runs the real binary, since the order in which packages are initialised decides
// whether the terminal is queried, and a test binary has an order of its own.
func TestOnATerminal(t *testing.T) {
	skipIfShort(t)
	bin, err := bintest.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]func(*fixture){
		"no subcommand queries it":                  noSubcommandQueries,
		"a dumb one gets help":                      dumbTerminalGetsHelp,
		"the theme follows its background":          themeFollowsBackground,
		"a chosen theme needs no query":             chosenThemeNeedsNoQuery,
		"a key typed ahead is not lost":             typedAheadKeyIsKept,
		"closing it removes the sample":             closingRemovesTheSample,
		"enter hands over and passes on the status": enterStartsAgent,
		"an interrupt is the agent's to handle":     interruptGoesToTheAgent,
		"an unclear title opens a picker":           unclearTitleOpensAPicker,
		"with no agent the transcript still opens":  transcriptNeedsNoAgent,
		"a secret is stored and never shown":        secretIsNeverShown,
		"the mouse is taken and given back":         mouseIsGivenBack,
		"profiles are switched in place":            profilesAreSwitched,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newFixture(t, bin))
		})
	}
}

func noSubcommandQueries(d *fixture) {
	for _, line := range []string{"--version", "--help", "memory list", "skills list", "sessions list", "sessions show s1", "-c --json"} {
		run := d.start(strings.Fields(line)...)
		if status := run.wait(); status != 0 || anyQuery.MatchString(run.seen) {
			d.t.Errorf("cairn %s: status %d, wrote %q", line, status, run.seen)
		}
	}
}

func secretIsNeverShown(d *fixture) {
	storetest.Write(
		d.t,
		d.home.Path("skills", "gifs", "SKILL.md"),
		"---\nname: gifs\nrequired_environment_variables: [GIF_KEY]\n---\nSearch.\n",
	)
	run := d.start("skills", "setup", "gifs", "--json")
	run.expect("enter skips")
	run.press("hush #1\r")
	if run.wait() != 0 || strings.Contains(run.seen, "hush") || d.home.Env().Get("GIF_KEY") != "hush #1" {
		d.t.Errorf("wrote %q", run.seen)
	}
}

func profilesAreSwitched(d *fixture) {
	sero := d.t.TempDir()
	d.env = append(d.env, "HOME="+sero)
	storetest.Write(d.t, d.home.Path("memories", "MEMORY.md"), "Kept by default")
	storetest.Write(d.t, d.home.Path("profiles", "work", "memories", "MEMORY.md"), "Kept at work")
	storetest.Write(d.t, filepath.Join(sero, ".sero-ui", "workspaces/global", "MEMORY.md"), "Kept in the studio")
	run := d.start("--theme", "dark", "--read-only")
	run.expect("Kept by default")
	for _, step := range [][2]string{{"work", "Kept at work"}, {"Sero", "Kept in the studio"}, {"Hermes · d", "Kept by default"}} {
		run.press("\a") // ctrl+g
		run.expect("Switch agent")
		run.press(step[0] + "\r")
		run.expect("read-only")
		run.expect(step[1])
	}
	if run.press("q"); run.wait() != 0 {
		d.t.Errorf("wrote %q", run.seen)
	}
}

func mouseIsGivenBack(d *fixture) {
	const on, off = "\x1b[?1002h", "\x1b[?1002l"
	run := d.start("--theme", "dark")
	run.expect(on)
	if run.press("q"); run.wait() != 0 || strings.LastIndex(run.seen, off) < strings.LastIndex(run.seen, on) {
		d.t.Errorf("wrote %q", run.seen)
	}
	storetest.Write(d.t, d.home.Own("config.yaml"), "mouse: false")
	run = d.start("--theme", "dark")
	run.expect("Sessions")
	if run.press("q"); run.wait() != 0 || strings.Contains(run.seen, on) {
		d.t.Errorf("with the mouse turned off, wrote %q", run.seen)
	}
}

func dumbTerminalGetsHelp(d *fixture) {
	d.env = append(d.env, "TERM=dumb")
	run := d.start()
	if run.wait(); !strings.Contains(run.seen, "Every day:") || strings.Contains(run.seen, "\x1b") {
		d.t.Errorf("wrote %q", run.seen)
	}
}

func themeFollowsBackground(d *fixture) {
	run := d.start()
	run.expect(colorQuery)
	run.press("\x1b]11;rgb:ffff/ffff/ffff\a\x1b[?62c")
	run.expect("38;2;0;109;105") // the light theme's accent
	if run.press("q"); run.wait() != 0 {
		d.t.Errorf("wrote %q", run.seen)
	}
}

func chosenThemeNeedsNoQuery(d *fixture) {
	storetest.Write(d.t, d.home.Own("config.yaml"), "theme: light")
	for noColor, wantColor := range map[string]bool{"": true, "1": false} {
		d.env = append(d.env, "NO_COLOR="+noColor)
		run := d.start()
		run.expect("Sessions")
		run.press("q")
		if run.wait(); anyQuery.MatchString(run.seen) || strings.Contains(run.seen, "38;2;0;109;105") != wantColor {
			d.t.Errorf("with NO_COLOR=%s, wrote %q", noColor, run.seen)
		}
	}
}

func typedAheadKeyIsKept(d *fixture) {
	run := d.start()
	if run.press("q"); run.wait() != 0 || !strings.Contains(run.seen, fullScreen) {
		d.t.Errorf("wrote %q", run.seen)
	}
}

func closingRemovesTheSample(d *fixture) {
	temp := d.t.TempDir()
	d.env = append(d.env, "TMPDIR="+temp)
	run := d.start("--demo")
	run.expect("Sessions")
	before, _ := os.ReadDir(temp)
	d.must(run.cmd.Process.Signal(syscall.SIGHUP))
	run.wait()
	if after, _ := os.ReadDir(temp); len(before) != 1 || len(after) != 0 {
		d.t.Errorf("the temporary folder held %v, and then %v", before, after)
	}
}

func enterStartsAgent(d *fixture) {
	d.install(`echo "agent got $*"; read line; echo "agent read $line"; exit 7`)
	run := d.start("-r", "deploy api")
	run.expect("continue in Hermes")
	run.press("\r")
	run.expect("agent got -p default --resume s1")
	run.press("hello\r")
	run.expect("agent read hello")
	if status := run.wait(); status != 7 || anyQuery.MatchString(run.seen) {
		d.t.Errorf("status %d, wrote %q", status, run.seen)
	}
}

func interruptGoesToTheAgent(d *fixture) {
	d.install(`trap 'echo caught' INT; echo ready; until read line; do :; done; exit 5`)
	run := d.start("-c", "--exec")
	run.expect("ready")
	run.press("\x03")
	run.expect("caught")
	if run.press("\r"); run.wait() != 5 {
		d.t.Errorf("wrote %q", run.seen)
	}
}

func unclearTitleOpensAPicker(d *fixture) {
	d.install(`echo "agent got $*"`)
	for title, keys := range map[string]string{"deploy": " web", "dplweb": "", "": "deploy web"} {
		run := d.start(strings.Fields("-r " + title + " --exec --theme dark")...)
		run.expect("Resume which conversation?")
		run.press(keys + "\r")
		run.expect("agent got -p default --resume s2")
		if status := run.wait(); status != 0 {
			d.t.Errorf("%s: status %d", title, status)
		}
	}
}

func transcriptNeedsNoAgent(d *fixture) {
	run := d.start("-r", "s1", "--theme", "dark")
	run.expect("hermes is not installed")
	run.expect("transcript")
	run.press("t")
	run.expect(fullScreen)
	run.expect("All about deploy api")
	if run.press("\x03"); run.wait() != 0 {
		d.t.Errorf("wrote %q", run.seen)
	}
}

// fixture is a test environment: a home with two conversations, and a PATH with nothing on it.
type fixture struct {
	t           *testing.T
	cairn, path string
	home        store.Home
	env         []string
}

func newFixture(t *testing.T, cairn string) *fixture {
	t.Helper()
	d := &fixture{t: t, cairn: cairn, path: t.TempDir(), home: storetest.Home(t, nil)}
	d.env = []string{
		"TERM=xterm-256color", "COLORTERM=truecolor", "PATH=" + d.path,
		"HOME=" + t.TempDir(), "HERMES_HOME=" + d.home.Dir, "HERMES_MANAGED_DIR=" + d.path,
	}
	db := sessions.New(d.home, sessions.DefaultPath(d.home))
	defer db.Close()
	for id, title := range map[string]string{"s1": "deploy api", "s2": "deploy web"} {
		_, err := db.Start(t.Context(), sessions.StartOptions{ID: id, Title: title})
		d.must(errors.Join(err, db.Append(t.Context(), id, sessions.Message{Role: sessions.User, Text: "All about " + title})))
	}
	return d
}

func (d *fixture) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// install puts a shell script in the place of Hermes.
func (d *fixture) install(script string) {
	syscall.ForkLock.RLock() // a child that inherited the open file would make it unfit to run
	defer syscall.ForkLock.RUnlock()
	d.must(os.WriteFile(filepath.Join(d.path, "hermes"), []byte("#!/bin/sh\n"+script), 0o700))
}

// ptyRun is cairn on a terminal that answers no query by itself.
type ptyRun struct {
	*fixture
	cmd  *exec.Cmd
	pty  *os.File
	seen string
	from int // where in seen the last key was pressed
}

func (d *fixture) start(args ...string) *ptyRun {
	cmd := exec.CommandContext(d.t.Context(), d.cairn, args...)
	cmd.Env = d.env
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 100, Rows: 30})
	d.must(err)
	stuck := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	d.t.Cleanup(func() { stuck.Stop(); terminal.Close() })
	return &ptyRun{fixture: d, cmd: cmd, pty: terminal}
}

func (r *ptyRun) press(keys string) {
	r.from = len(r.seen)
	_, err := io.WriteString(r.pty, keys)
	r.must(err)
}

// expect reads until text has been written since the last key, styled or not.
func (r *ptyRun) expect(text string) {
	r.t.Helper()
	buffer := make([]byte, 4096)
	for !strings.Contains(r.seen[r.from:], text) && !strings.Contains(ansi.Strip(r.seen[r.from:]), text) {
		n, err := r.pty.Read(buffer)
		if r.seen += string(buffer[:n]); err != nil {
			r.t.Fatalf("cairn ended without writing %q:\n%s", text, ansi.Strip(r.seen))
		}
	}
}

func (r *ptyRun) wait() int {
	rest, _ := io.ReadAll(r.pty) // Linux reports the end as an error
	r.seen += string(rest)
	_ = r.cmd.Wait() // the status says it all
	return r.cmd.ProcessState.ExitCode()
}
