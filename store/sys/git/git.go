// Package git runs the person's own git in a scratch repository, with their
// credentials and settings but without their hooks, and never lets it prompt.
package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Command returns git, set to work on the bare repository in dir and to read
// stdin. env is added to its environment.
func Command(ctx context.Context, dir string, env []string, stdin string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"-c", "fetch.negotiationAlgorithm=noop", "-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=30",
	}, args...)...)
	// Inside a hook, these would point git at the person's own repository.
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains([]string{"GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}, name)
	})
	cmd.Env = slices.Concat([]string{"GIT_ALLOW_PROTOCOL=file:git:http:https:ssh"}, inherited, env, []string{
		"GIT_DIR=" + dir, "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never", "LC_ALL=C",
	})
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = dir, strings.NewReader(stdin), time.Second
	detach(cmd)
	return cmd
}

// Stderr returns the start of what git said as it failed, given the error of
// [exec.Cmd.Output]. It may hold secrets. ran is false if git could not be started.
func Stderr(err error) (said string, ran bool) {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return "", false
	}
	var lines []string
	for line := range strings.Lines(string(exit.Stderr)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "warning:") && len(lines) < 2 {
			lines = append(lines, strings.TrimPrefix(line, "fatal: "))
		}
	}
	return strings.Join(lines, "; "), true
}
