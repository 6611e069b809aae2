// Package bintest builds cairn for the tests and benchmarks that run it as a process.
package bintest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// startEnv is the environment before the tests change HOME, under which go keeps its caches.
var startEnv = os.Environ()

// Build returns the path of the binary that CAIRN_BINARY names, or else of one that it compiles into dir.
func Build(ctx context.Context, dir string) (string, error) {
	if built := os.Getenv("CAIRN_BINARY"); built != "" {
		return filepath.Abs(built)
	}
	path := filepath.Join(dir, "cairn")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", path, "cairn")
	cmd.Env = startEnv
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
}
