//go:build unix

package speed_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cairn/store/storetest"
)

// BenchmarkQuick measures what should cost the same in a home of any size. Each round runs the command,
// the same on the home before, and --version; the figures are medians, and ratios of medians.
func BenchmarkQuick(b *testing.B) {
	p := build(b)
	names := make([]names, len(p.homes))
	for i, home := range p.homes {
		names[i] = p.namesIn(b, home)
	}
	for _, work := range []struct {
		name, line string
		run        func(*testing.B, *exec.Cmd) cost
	}{
		{"list", "sessions list", toExit},
		{"list-by-activity", "sessions list --sort active", toExit},
		{"search-newest", "sessions search --sort newest error", toExit},
		{"resume-id", "--resume ID", toExit},
		{"resume-id-prefix", "--resume ID-", toExit},
		{"resume-title", "--resume TITLE", toExit},
		{"resume-title-prefix", "--resume TITLE-", toExit},
		{"continue", "--continue", toExit},
		{"frame-memory", "--tab memory", toFirstFrame},
		{"frame-skills", "--tab skills", toFirstFrame},
		{"frame-sessions", "--tab sessions", toFirstFrame},
		{"frame-context", "--tab context", toFirstFrame},
	} {
		for i, home := range p.homes {
			b.Run(work.name+"/"+filepath.Base(home), func(b *testing.B) {
				on := func(i int) cost { return work.run(b, p.command(b, p.homes[i], names[i].fill(work.line)...)) }
				var own, tenth, version []cost
				for b.Loop() {
					own, version = append(own, on(i)), append(version, toExit(b, p.command(b, home, "--version")))
					if i > 0 {
						tenth = append(tenth, on(i-1))
					}
				}
				report(b, own)
				compare(b, own, version, "version")
				compare(b, own, tenth, "tenth")
			})
		}
	}
}

// names are the ways to name one conversation.
type names struct{ ID, Title string }

// namesIn returns the names of the latest conversation that still answers to them when they are cut short.
func (p program) namesIn(b *testing.B, home string) names {
	b.Helper()
	var page struct{ Sessions []names }
	out, err := p.command(b, home, "sessions", "list", "--json").Output()
	if err != nil || json.Unmarshal(out, &page) != nil {
		b.Fatalf("cannot list %s: %v\n%s", home, err, out)
	}
	resumes := func(ref string) bool { return p.command(b, home, "--resume", ref).Run() == nil }
	for _, n := range page.Sessions {
		if n.Title != "" && resumes(allButLast(n.ID)) && resumes(allButLast(n.Title)) {
			return n
		}
	}
	b.Fatalf("no recent conversation in %s has a distinct title", home)
	return names{}
}

// fill splits a command line, and puts in the names. A final dash cuts one short.
func (n names) fill(line string) []string {
	values := map[string]string{"ID": n.ID, "ID-": allButLast(n.ID), "TITLE": n.Title, "TITLE-": allButLast(n.Title)}
	args := strings.Fields(line)
	for i, arg := range args {
		if value, ok := values[arg]; ok {
			args[i] = value
		}
	}
	return args
}

func allButLast(s string) string {
	letters := []rune(s)
	return string(letters[:len(letters)-1])
}

// hermesList is the call behind `hermes sessions list`, without the rest of Hermes's start-up.
const hermesList = `
import pathlib, sys
from hermes_state import SessionDB
db = SessionDB(pathlib.Path(sys.argv[1]), read_only=True)
assert db.list_sessions_rich(exclude_sources=["tool"], limit=20, order_by_last_active=sys.argv[2] == "active")
`

// BenchmarkListBesideHermes compares `sessions list` with a Python process that only imports Hermes's
// store and makes its list call. It needs HERMES_SRC.
func BenchmarkListBesideHermes(b *testing.B) {
	p := build(b)
	for _, order := range []string{"started", "active"} {
		for _, home := range p.homes {
			b.Run(order+"/"+filepath.Base(home), func(b *testing.B) {
				scratch := storetest.Home(b, nil)
				hermes := func() cost {
					cmd := storetest.Hermes(b, scratch, hermesList, filepath.Join(home, "state.db"), order)
					// An installed Hermes has its modules compiled.
					cmd.Env = append(cmd.Env, "PYTHONDONTWRITEBYTECODE=", "PYTHONPYCACHEPREFIX="+filepath.Join(filepath.Dir(p.path), "python"))
					return toExit(b, cmd)
				}
				hermes()
				var ours, theirs []cost
				for b.Loop() {
					ours = append(ours, toExit(b, p.command(b, home, "sessions", "list", "--sort", order)))
					theirs = append(theirs, hermes())
				}
				report(b, ours)
				compare(b, ours, theirs, "hermes")
			})
		}
	}
}

// BenchmarkWholeStore measures the commands that may read all of the largest home. One round is enough
// for their memory: -benchtime 1x.
func BenchmarkWholeStore(b *testing.B) {
	p := build(b)
	home := p.homes[len(p.homes)-1]
	for _, work := range [][2]string{
		{"export-jsonl", "sessions export -"},
		{"export-markdown", "sessions export - --format md"},
		{"stats", "sessions stats"},
		{"insights", "insights"},
		{"insights-all", "insights --days 36500"},
		{"search", "search error"},
		{"context", "context --query error"},
		{"memory-why", "memory why ENTRY"},
		{"memory-history", "memory history"},
		{"skills-list", "skills list"},
		{"prune", "sessions prune --dry-run"},
	} {
		b.Run(work[0], func(b *testing.B) {
			args := strings.Fields(work[1])
			if last := len(args) - 1; args[last] == "ENTRY" {
				notes := storetest.Read(b, filepath.Join(home, "memories", "MEMORY.md"))
				args[last], _, _ = strings.Cut(notes, "\n")
			}
			var costs []cost
			for b.Loop() {
				costs = append(costs, toExit(b, p.command(b, home, args...)))
			}
			report(b, costs)
		})
	}
}

func report(b *testing.B, costs []cost) {
	b.Helper()
	c := median(costs)
	b.ReportMetric(0, "ns/op") // a round holds the other contestants too
	b.ReportMetric(float64(c.wall)/float64(time.Millisecond), "wall-ms")
	b.ReportMetric(float64(c.cpu)/float64(time.Millisecond), "cpu-ms")
	b.ReportMetric(float64(c.resident)/1e6, "peak-MB")
}

// compare reports costs as a multiple of those of a rival, if it ran.
func compare(b *testing.B, costs, rivals []cost, rival string) {
	b.Helper()
	if len(rivals) == 0 {
		return
	}
	c, r := median(costs), median(rivals)
	b.ReportMetric(float64(c.wall)/float64(r.wall), "wall/"+rival)
	b.ReportMetric(float64(c.cpu)/float64(r.cpu), "cpu/"+rival)
}
