package ui_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"cairn/ui/internal/bintest"
)

// tour visits every tab and each page that reads the whole store.
var tour = []string{
	"w", "\x1b", "1H", "\x1b", "2GG\r", "\x1b", "3" + strings.Repeat("j", 30), "G", "G", "G", "G", "G", "G", "G", "G", "G", "G",
	"/the", "\x7f\x7f\x7fd", "ocker\r", "nnn", "\x1b", "\x1b", "\x1b", "I", "\x1b", "4", "\vthe error", "\x1b", "D",
}

// BenchmarkFootprint runs the real binary on a terminal. It reports the share of one core that it
// takes over twenty idle seconds, and its peak resident memory after the tour. Run it with -benchtime 1x.
func BenchmarkFootprint(b *testing.B) {
	home := benchHome(b)
	cairn, err := bintest.Build(b.Context(), b.TempDir())
	must(b, err)
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), cairn, "--home", home.Dir, "--read-only", "--theme", "dark")
		cmd.Env = []string{"TERM=xterm-256color", "COLORTERM=truecolor", "HOME=" + b.TempDir()}
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 35})
		must(b, err)
		go func() { _, _ = io.Copy(io.Discard, terminal) }()
		p := process{b, fmt.Sprint("/proc/", cmd.Process.Pid)}

		p.settle(2 * time.Second)
		b.ReportMetric(100*p.load(20*time.Second), "idle-%CPU")
		for _, keys := range tour {
			_, err := io.WriteString(terminal, keys)
			must(b, err)
			p.settle(300 * time.Millisecond)
		}
		b.ReportMetric(p.number("status", "VmHWM:")*1024/1e6, "peak-MB")
		b.ReportMetric(0, "ns/op")
		must(b, cmd.Process.Kill())
		_ = cmd.Wait() // it reports the kill
		must(b, terminal.Close())
	}
}

// process is a folder of /proc.
type process struct {
	b   *testing.B
	dir string
}

// settle waits for an interval in which the process has next to nothing to do.
func (p process) settle(interval time.Duration) {
	for busy := true; busy; {
		busy = p.load(interval) > 0.06
	}
}

// load returns the share of a core that the process uses over an interval from now.
func (p process) load(interval time.Duration) float64 {
	before := p.busy()
	<-time.After(interval)
	return (p.busy() - before) / float64(interval)
}

// busy returns the nanoseconds for which its threads have run.
func (p process) busy() (total float64) {
	threads, err := os.ReadDir(filepath.Join(p.dir, "task"))
	must(p.b, err)
	for _, thread := range threads {
		total += p.number(filepath.Join("task", thread.Name(), "schedstat"), "")
	}
	return total
}

// number returns the number that follows a label in one of the process's files.
func (p process) number(file, label string) (n float64) {
	data, err := os.ReadFile(filepath.Join(p.dir, file))
	must(p.b, err)
	_, rest, _ := strings.Cut(string(data), label)
	_, err = fmt.Sscan(rest, &n)
	must(p.b, err)
	return n
}
