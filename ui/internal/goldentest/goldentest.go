// Package goldentest compares what the program makes with a stored copy: screen frames, and the generated pages of the manual.
package goldentest

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

var update = flag.Bool("update", false, "rewrite the stored copies")

// Match fails the test unless the file at path holds text. With -update it writes the file.
func Match(t *testing.T, path, text string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v; run go generate", err)
	}
	if diff := udiff.Unified("stored", "generated", strings.ReplaceAll(string(stored), "\r\n", "\n"), text); diff != "" {
		t.Fatalf("%s is out of date; run go generate\n%s", path, diff)
	}
}
