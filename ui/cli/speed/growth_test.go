//go:build unix

package speed_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/store/storetest"
)

// BenchmarkGrowth runs jobs that could grow with the square of their input, each at ten times the size before, on homes
// of its own. cpu/tenth and journal/tenth should be at most 15. Run it with -benchtime 1x.
func BenchmarkGrowth(b *testing.B) {
	p := buildProgram(b)
	for _, job := range []struct {
		name  string
		sizes []int
		fill  func(h scratchHome, n int) (names []string)
		line  string
	}{
		{"prune-segments", []int{300, 3000}, addSegments, "sessions prune --dry-run"},
		{"backfill", []int{30, 300, 3000}, addConversations, "memory backfill"},
		{"title", []int{300, 3000}, addConversations, "sessions title --auto"},
		{"skills-disable", []int{500, 5000}, addSkills, "skills disable"},
		{"skills-archive", []int{500, 5000}, addSkills, "skills archive"},
	} {
		var tenth []cost
		var tenthJournal float64
		for _, n := range job.sizes {
			b.Run(fmt.Sprint(job.name, "/", n), func(b *testing.B) {
				var costs []cost
				var journal float64
				for b.Loop() {
					h := scratchHome{b, p, b.TempDir()}
					check(b, os.Mkdir(filepath.Join(h.dir, "cairn"), 0o700))
					storetest.Write(b, filepath.Join(h.dir, "config.yaml"), "")
					args := slices.Concat(strings.Fields(job.line), job.fill(h, n))
					costs = append(costs, toExit(b, h.command(args...)))
					journal = sizeOf(b, filepath.Join(h.dir, "cairn"))
				}
				report(b, costs)
				compare(b, costs, tenth, "tenth")
				if b.ReportMetric(journal/1e6, "journal-MB"); tenthJournal > 0 {
					b.ReportMetric(journal/tenthJournal, "journal/tenth")
				}
				tenth, tenthJournal = costs, journal
			})
		}
	}
}

// scratchHome is a home of Hermes that a benchmark may change.
type scratchHome struct {
	b   *testing.B
	p   program
	dir string
}

func (h scratchHome) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.b.Context(), h.p.path, append([]string{"--home", h.dir}, args...)...)
	cmd.Env = h.p.env
	return cmd
}

// addSessions imports n untitled sessions of one day long ago, which all begin alike. change may alter each.
func (h scratchHome) addSessions(n int, change func(i int, session map[string]any)) {
	const morning = 1_700_020_000
	var lines bytes.Buffer
	for i := range n {
		at := morning + 5*i
		session := map[string]any{
			"id": fmt.Sprint("s", i), "source": "cli", "started_at": at, "ended_at": at + 4, "end_reason": "cli_close",
			"messages": []map[string]any{
				{"role": "user", "content": "Check the nightly backup of the mail server", "timestamp": at + 1},
				{"role": "assistant", "content": fmt.Sprintf("Backup number %d is complete.", i), "timestamp": at + 2},
			},
		}
		change(i, session)
		check(h.b, json.NewEncoder(&lines).Encode(session))
	}
	cmd := h.command("sessions", "import", "-")
	cmd.Stdin = &lines
	toExit(h.b, cmd)
}

func addConversations(h scratchHome, n int) []string {
	h.addSessions(n, func(int, map[string]any) {})
	return nil
}

// addSegments adds one conversation that was compressed into n segments.
func addSegments(h scratchHome, n int) []string {
	h.addSessions(n, func(i int, session map[string]any) {
		if i > 0 {
			session["parent_session_id"] = fmt.Sprint("s", i-1)
		}
		if i < n-1 {
			session["end_reason"] = "compression"
		}
	})
	return nil
}

// addSkills adds n skills, and returns the names of a fifth of them.
func addSkills(h scratchHome, n int) (names []string) {
	for i := range n {
		name := fmt.Sprint("skill-", i)
		storetest.Write(h.b, filepath.Join(h.dir, "skills", fmt.Sprint("group-", i%10), name, "SKILL.md"),
			"---\nname: "+name+"\ndescription: Check one backup.\n---\nRun the check, and read its log.\n")
		names = append(names, name)
	}
	return names[:n/5]
}
