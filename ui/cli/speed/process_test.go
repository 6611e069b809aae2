//go:build unix

// Package speed_test measures the built program as whole processes. CAIRN_BENCH_HOME lists the homes
// to read, as PATH lists folders, each ten times the size of the one before. Nothing is written to them.
package speed_test

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"cairn/ui/internal/bintest"
)

// program is the built binary, and the homes on which it is measured.
type program struct {
	path  string
	env   []string
	homes []string
}

func build(b *testing.B) program {
	b.Helper()
	return buildFor(b, "CAIRN_BENCH_HOME")
}

// buildFor returns the program with the homes that a variable lists.
func buildFor(b *testing.B, variable string) program {
	b.Helper()
	homes := filepath.SplitList(os.Getenv(variable))
	if len(homes) == 0 {
		b.Skip(variable + " is not set")
	}
	p := buildProgram(b)
	p.homes = homes
	return p
}

// buildProgram returns the program with no homes.
func buildProgram(b *testing.B) program {
	b.Helper()
	dir := b.TempDir()
	path, err := bintest.Build(b.Context(), dir)
	if err != nil {
		b.Fatal(err)
	}
	return program{path: path, env: []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "TERM=xterm-256color"}}
}

func (p program) command(b *testing.B, home string, args ...string) *exec.Cmd {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), p.path, slices.Concat([]string{"--home", home, "--read-only"}, args)...)
	cmd.Env = p.env
	return cmd
}

// cost is what one process took.
type cost struct {
	wall, cpu time.Duration
	resident  int64 // bytes, at the peak
}

func costOf(ended *os.ProcessState, wall time.Duration) cost {
	c := cost{wall: wall, cpu: ended.UserTime() + ended.SystemTime()}
	if usage, ok := ended.SysUsage().(*syscall.Rusage); ok {
		c.resident = int64(usage.Maxrss) //nolint:unconvert // It is narrower on 32-bit systems.
	}
	if runtime.GOOS != "darwin" { // the others count in kilobytes
		c.resident *= 1024
	}
	return c
}

// median returns the middle value of each measure.
func median(costs []cost) cost {
	var walls, cpus []time.Duration
	var residents []int64
	for _, c := range costs {
		walls, cpus, residents = append(walls, c.wall), append(cpus, c.cpu), append(residents, c.resident)
	}
	slices.Sort(walls)
	slices.Sort(cpus)
	slices.Sort(residents)
	middle := len(costs) / 2
	return cost{walls[middle], cpus[middle], residents[middle]}
}

// toExit runs a command that must succeed, and discards its output.
func toExit(b *testing.B, cmd *exec.Cmd) cost {
	b.Helper()
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	start := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%v: %v\n%s", cmd, err, &complaint)
	}
	return costOf(cmd.ProcessState, time.Since(start))
}

// toFirstFrame runs the interface on a dark terminal, and kills it once it has drawn its tabs. The
// CPU time includes whatever the tabs have begun to load by then.
func toFirstFrame(b *testing.B, cmd *exec.Cmd) cost {
	b.Helper()
	return toText(b, cmd, "Context")
}

// toText is [toFirstFrame] for the first frame that has text.
func toText(b *testing.B, cmd *exec.Cmd, text string) cost {
	b.Helper()
	return toTextAfter(b, cmd, "", text)
}

// toTextAfter is [toText], with keys typed as the interface starts.
func toTextAfter(b *testing.B, cmd *exec.Cmd, keys, text string) cost {
	b.Helper()
	start := time.Now()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 35, Cols: 120})
	if err != nil {
		b.Fatal(err)
	}
	defer terminal.Close()
	readUntil(b, terminal, "\x1b]11;?")
	if _, err := terminal.WriteString("\x1b]11;rgb:0000/0000/0000\a\x1b[?62c" + keys); err != nil {
		b.Fatal(err)
	}
	readUntil(b, terminal, text)
	wall := time.Since(start)
	if err := cmd.Process.Kill(); err != nil {
		b.Fatal(err)
	}
	_ = cmd.Wait() // it reports the kill
	return costOf(cmd.ProcessState, wall)
}

func readUntil(b *testing.B, r io.Reader, want string) {
	b.Helper()
	var seen []byte
	for chunk := make([]byte, 4096); !bytes.Contains(seen, []byte(want)); {
		n, err := r.Read(chunk)
		if seen = append(seen, chunk[:n]...); err != nil {
			b.Fatalf("no %q in %q: %v", want, seen, err)
		}
	}
}
