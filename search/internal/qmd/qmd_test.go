package qmd_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/search/internal/qmd"
	"cairn/store"
)

// isolate gives qmd an empty home, which it returns.
func isolate(t *testing.T) string {
	t.Helper()
	if _, err := exec.LookPath("qmd"); err != nil {
		t.Skip("qmd is not on the PATH")
	}
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("QMD_EMBED_MODEL", "")
	return home
}

func TestRealQMDUpdatesItsPrivateIndex(t *testing.T) {
	if testing.Short() {
		t.Skip("runs qmd")
	}
	home, dir := isolate(t), filepath.Join(t.TempDir(), "an index")
	expect := func(query string, texts []string, want ...int) {
		t.Helper()
		hits, err := qmd.Search(t.Context(), dir, texts, qmd.Query{Text: query, Limit: 5})
		var got []int
		for _, hit := range hits {
			got = append(got, hit.Text)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q found %v, %v; want %v", query, got, err, want)
		}
	}
	expect("checkout timeout", []string{"Backups run nightly", "Traced the checkout timeout"}, 1)
	expect("--version checkout", []string{"The checkout moved", "Backups run nightly"}, 0)
	if left, _ := filepath.Glob(filepath.Join(home, "qmd", "*.*")); len(left) > 0 {
		t.Errorf("wrote among the person's own indexes: %v", left)
	}
	if files, _ := os.ReadDir(filepath.Join(dir, "texts")); len(files) != 2 {
		t.Errorf("%d files are kept for 2 texts", len(files))
	}
}

func TestNoModelIsDownloaded(t *testing.T) {
	isolate(t)
	_, err := qmd.Search(t.Context(), t.TempDir(), []string{"a note"}, qmd.Query{Text: "note", ByMeaning: true, Limit: 5})
	if !store.Is(err, store.Unavailable) || !strings.Contains(err.Error(), "no embedding model") {
		t.Errorf("got %v", err)
	}
}

func TestMissingProgramIsUnavailable(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := qmd.Search(t.Context(), t.TempDir(), nil, qmd.Query{Text: "note", Limit: 5})
	if !store.Is(err, store.Unavailable) || !strings.Contains(err.Error(), "not installed") {
		t.Errorf("got %v", err)
	}
}
