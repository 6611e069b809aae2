//go:build unix

package speed_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkAllAgents measures the Changes tab of each agent, and a search of both. It pairs the homes of CAIRN_BENCH_HOME with
// those of CAIRN_BENCH_CLAUDE, and indexes the latter first. All must hold the words "error", often, and "marmalade".
func BenchmarkAllAgents(b *testing.B) {
	p := build(b)
	claude := filepath.SplitList(os.Getenv(claudeHomes))
	if len(claude) != len(p.homes) {
		b.Skip(claudeHomes + " must list as many homes as CAIRN_BENCH_HOME")
	}
	command := func(i int, user, line string) *exec.Cmd {
		cmd := exec.CommandContext(b.Context(), p.path, strings.Fields("--read-only "+line)...)
		cmd.Dir, cmd.Env = user, append([]string{"HERMES_HOME=" + p.homes[i], "CLAUDE_CONFIG_DIR=" + claude[i]}, p.env...)
		cmd.Env = append(cmd.Env, "HOME="+user) // the last counts
		return cmd
	}
	users := make([]string, len(claude))
	for i := range users {
		users[i] = b.TempDir()
		toExit(b, command(i, users[i], "--agent claude sessions list"))
	}
	// The field shows only the start of the word, so the whole comes with the first hits.
	toHits := func(b *testing.B, cmd *exec.Cmd) cost { b.Helper(); return toTextAfter(b, cmd, "/marmal", "ade") }
	toClaude := func(b *testing.B, cmd *exec.Cmd) cost { b.Helper(); return toText(b, cmd, "Claude Code · ") }
	toChanges := func(b *testing.B, cmd *exec.Cmd) cost { b.Helper(); return toText(b, cmd, "Nothing new") }
	for _, work := range []struct {
		name, line string
		run        func(*testing.B, *exec.Cmd) cost
		noIndex    bool
	}{
		{"frame", "--agent all --tab sessions", toFirstFrame, false},
		{"first-hits", "--agent all --tab sessions", toHits, false},
		{"first-hits-no-index", "--agent all --tab sessions", toHits, true},
		{"claude-rows-no-index", "--agent all --tab sessions", toClaude, true},
		{"search-newest", "--agent all sessions search --sort newest error", toExit, false},
		{"search-ranked", "--agent all sessions search error", toExit, false},
		{"changes-frame-hermes", "--agent hermes --tab changes", toFirstFrame, false},
		{"changes-frame-claude", "--agent claude --tab changes", toFirstFrame, false},
		{"changes-rows-hermes", "--agent hermes --tab changes", toChanges, false},
	} {
		for i := 1; i < len(users); i++ {
			b.Run(work.name+"/"+filepath.Base(p.homes[i]), func(b *testing.B) {
				on := func(i int) cost {
					if work.noIndex {
						return work.run(b, command(i, b.TempDir(), work.line))
					}
					return work.run(b, command(i, users[i], work.line))
				}
				var own, tenth []cost
				for b.Loop() {
					own, tenth = append(own, on(i)), append(tenth, on(i-1))
				}
				report(b, own)
				compare(b, own, tenth, "tenth")
			})
		}
	}
}
