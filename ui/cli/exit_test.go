//go:build unix

package cli_test

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/term"

	"cairn/store"
	"cairn/store/storetest"
	"cairn/store/sys/panics"
	"cairn/ui"
	"cairn/ui/cli"
	"cairn/ui/internal/output"
	"cairn/views"
	"cairn/views/pages/recap"
)

const draftText = "Keeps bees"

func init() {
	programs["cairn-interruptible"] = func() {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		status := cli.Run(ctx, "1.2.3", os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
		stop()
		os.Exit(status)
	}
	programs["cairn-with-a-bug"] = runWithABug
}

// runWithABug shows the interface, in which ctrl+b opens a page that panics where $BUG says.
func runWithABug() {
	out := &output.Printer{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	page := buggy(os.Getenv("BUG"))
	var err error
	if page == "inline" {
		var unprintable *store.Error
		_, err = recap.Terminal{In: out.In, Out: out.Out, Theme: out.Theme()}.Next(context.Background(), "Hermes", false, unprintable)
	} else {
		err = ui.Run(context.Background(), out.In, out.Out, ui.Options{
			Home: storetest.Recognized(store.Home{Dir: os.Getenv("HERMES_HOME")}), Theme: out.Theme(),
			Filter: func(_ tea.Model, msg tea.Msg) tea.Msg {
				if key, ok := msg.(tea.KeyMsg); ok && key.Type == tea.KeyCtrlB {
					return views.Open{Page: page}
				}
				return msg
			},
		})
	}
	out.Fail(err)
	os.Exit(1)
}

type buggy string

func (b buggy) in(place string) {
	if string(b) == place {
		panic("boom")
	}
}

func (b buggy) Init() tea.Cmd {
	b.in("Update")
	nothing := views.Send(nil)
	return tea.Batch(nothing, tea.Batch(nothing, func() tea.Msg {
		b.in("command")
		var workers panics.Group
		workers.Go(func() { b.in("worker") })
		workers.Wait()
		return nil
	}))
}

func (b buggy) View() string             { b.in("View"); return strings.Repeat("\n", 27) }
func (b buggy) Read([]byte) (int, error) { panic("boom") }
func (buggy) Update(tea.Msg) tea.Cmd     { return nil }
func (buggy) Resize(int, int) tea.Cmd    { return nil }
func (buggy) Actions() []views.Action    { return nil }
func (buggy) Typing() bool               { return false }

// startDraft opens the interface and types a new entry.
func (d *fixture) startDraft() *ptyRun {
	run := d.start("--theme", "dark")
	run.expect("Uses vim")
	run.press("a")
	run.expect("New entry")
	run.press(draftText)
	run.expect(draftText)
	return run
}

// checkTerminalRestored checks that cairn fails, and leaves the terminal as a new one is.
func (r *ptyRun) checkTerminalRestored() {
	r.t.Helper()
	if status := r.wait(); status != 1 || strings.Contains(r.seen, "goroutine ") {
		r.t.Errorf("status %d, wrote %q", status, r.seen)
	}
	for set, reset := range map[string]string{fullScreen: "\x1b[?1049l", "\x1b[?25l": "\x1b[?25h", "\x1b[?2004h": "\x1b[?2004l"} {
		if strings.LastIndex(r.seen, set) > strings.LastIndex(r.seen, reset) {
			r.t.Errorf("%q was not followed by %q", set, reset)
		}
	}
	fresh := r.start("--version")
	fresh.wait()
	got, err := term.GetState(r.pty.Fd())
	r.must(err)
	want, err := term.GetState(fresh.pty.Fd())
	if r.must(err); *got != *want {
		r.t.Errorf("the terminal's modes are %+v, want %+v", got, want)
	}
}

// namedFile returns the content of the file whose path follows words in text. It must be private.
func namedFile(t *testing.T, text, words string) string {
	t.Helper()
	match := regexp.MustCompile(words + ` (/[^\s;]+)`).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no path follows %q in %q", words, text)
	}
	if info, err := os.Stat(match[1]); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("%s: %v, %v", match[1], info, err)
	}
	return storetest.Read(t, match[1])
}

func (r *ptyRun) checkDraftRescued() {
	r.t.Helper()
	if got := namedFile(r.t, r.seen, "your draft is kept in"); got != draftText {
		r.t.Errorf("kept %q", got)
	}
}

func TestAPanicRestoresTheTerminalAndKeepsTheDraft(t *testing.T) {
	for _, place := range []string{"Update", "View", "command", "worker", "inline"} {
		t.Run(place, func(t *testing.T) {
			d := fixtureWith(t, "cairn-with-a-bug")
			d.env = append(d.env, "BUG="+place)
			var run *ptyRun
			if place == "inline" {
				run = d.start()
			} else {
				run = d.startDraft()
				run.press("\x02")
			}
			run.expect("hint:")
			d.cairn = filepath.Join(filepath.Dir(d.cairn), "cairn")
			if run.checkTerminalRestored(); place == "inline" {
				return
			}
			run.checkDraftRescued()
			if details := namedFile(t, run.seen, "the details are in"); !strings.Contains(details, "buggy.in") {
				t.Errorf("the details are %s", details)
			}
		})
	}
}

func TestASignalRestoresTheTerminalAndKeepsTheDraft(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT} {
		t.Run(sig.String(), func(t *testing.T) {
			d := fixtureWith(t, "cairn")
			run := d.startDraft()
			d.must(run.cmd.Process.Signal(sig))
			run.checkTerminalRestored()
			run.checkDraftRescued()
			d.start("--theme", "dark").expect("An unsaved draft is kept in")
		})
	}
}

func TestAHangUpKeepsTheLineInAPrompt(t *testing.T) {
	run := fixtureWith(t, "cairn").start("--theme", "dark")
	run.expect("Uses vim")
	run.press(":/scratchpad\r")
	run.expect("0 open")
	run.press("a" + draftText)
	run.expect("› " + draftText)
	run.must(run.cmd.Process.Signal(syscall.SIGHUP))
	run.checkTerminalRestored()
	run.checkDraftRescued()
}

func TestADraftThatFitsNoDiskIsPrinted(t *testing.T) {
	run := fixtureWith(t, "cairn-on-a-full-disk").startDraft()
	run.press("\x13") // ctrl+s
	run.expect("try again")
	run.must(run.cmd.Process.Signal(syscall.SIGTERM))
	run.expect("here it is:\r\n\r\n" + draftText)
	run.checkTerminalRestored()
}

func TestASignalDuringTheEditorKeepsItsText(t *testing.T) {
	for name, ending := range map[string]string{"it succeeds": "exit 0", "it is ended too": "exit 129"} {
		t.Run(name, func(t *testing.T) {
			d := fixtureWith(t, "cairn")
			d.install(`printf '` + draftText + `' >"$1"; kill -HUP $PPID; echo signalled; read line; ` + ending)
			d.env = append(d.env, "EDITOR="+filepath.Join(d.path, "hermes"))
			run := d.start("--theme", "dark")
			run.expect("Uses vim")
			run.press("a")
			run.expect("New entry")
			run.press("\x0f") // ctrl+o
			run.expect("signalled")
			run.press("\r")
			run.checkTerminalRestored()
			run.checkDraftRescued()
		})
	}
}

func TestADiscardedDraftIsNotKept(t *testing.T) {
	run := fixtureWith(t, "cairn").startDraft()
	run.press("\x03")
	run.expect("Quit?")
	if run.press("\x03"); run.wait() != 0 || strings.Contains(run.seen, "is kept") {
		t.Errorf("wrote %q", run.seen)
	}
}

func TestAPanicInACommandIsOneJSONError(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	var stdout strings.Builder
	args := []string{"skills", "create", "tea", "--file", "-", "--json", "--home", t.TempDir()}
	status := cli.Run(t.Context(), "test", args, buggy(""), &stdout, io.Discard)
	var reply struct{ Error store.Error }
	if err := json.Unmarshal([]byte(stdout.String()), &reply); err != nil || status != 1 {
		t.Fatalf("status %d, printed %s", status, &stdout)
	}
	if details := namedFile(t, reply.Error.Hint, "the details are in"); !strings.Contains(details, "buggy.Read") {
		t.Errorf("the details are %s", details)
	}
}
