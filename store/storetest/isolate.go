package storetest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// agentPrefixes begin the names of the variables by which the agents find their homes and settings.
var agentPrefixes = []string{"HERMES_HOME", "SERO_", "CLAUDE_", "CODEX_", "OPENCLAW_", "SLASH_COMMAND_", "PLUR_PATH"}

// isolatedEnv returns the variables to set so that user is the user's folder, and cairn finds no other agent or cache.
func isolatedEnv(user string) map[string]string {
	cache := filepath.Join(user, ".cache")
	env := map[string]string{
		"HOME":           user,
		"USERPROFILE":    user,
		"XDG_CACHE_HOME": cache,
		"LOCALAPPDATA":   filepath.Join(user, "AppData", "Local"),
	}
	env["XDG_STATE_HOME"] = ""
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		// NAME_BINARY is the tests' own way to find a real agent.
		if !strings.HasSuffix(name, "_BINARY") && slices.ContainsFunc(agentPrefixes, func(p string) bool { return strings.HasPrefix(name, p) }) {
			env[name] = ""
		}
	}
	return env
}

// Isolate gives a test, which must not be parallel, an empty user's folder with the cache inside it, and clears the
// variables that lead to an agent. It returns the folder.
func Isolate(tb testing.TB) string {
	tb.Helper()
	user, err := filepath.EvalSymlinks(tb.TempDir())
	must(tb, err)
	for name, value := range isolatedEnv(user) {
		tb.Setenv(name, value)
	}
	return user
}

// Isolated is [Isolate] for all the tests of a package. Call its Run in TestMain.
type Isolated struct{ M *testing.M }

// Run runs the tests and returns their exit status.
func (i Isolated) Run() int {
	user, err := os.MkdirTemp("", "cairn-user")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(user)
	for name, value := range isolatedEnv(user) {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	return i.M.Run()
}
