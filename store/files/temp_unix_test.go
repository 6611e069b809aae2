//go:build unix

package files

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestSweepTakesOnlyWhatNoProcessHolds(t *testing.T) {
	dir := t.TempDir()
	file, discardFile, err := CreateTemp(dir)
	must(t, err)
	defer discardFile()
	must(t, file.Close())
	folder, discardFolder, err := MkdirTemp(dir, "sync")
	must(t, err)
	defer discardFolder()

	stays := map[string]bool{filepath.Base(file.Name()): true, filepath.Base(folder): true}
	for name, want := range map[string]bool{
		tempName(".cairn-"): false, ".cairn-123.tmp": true, ".cairn-notes.tmp": true, "cairn-0123456789ab.tmp": true,
	} {
		stays[name] = want
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	dead, link := tempName(".cairn-sync-"), tempName(".cairn-")
	stays[dead], stays[link] = false, true
	must(t, os.MkdirAll(filepath.Join(dir, dead, "objects"), 0o700))
	must(t, os.Symlink(t.TempDir(), filepath.Join(dir, link)))

	SweepTemp(dir)
	for name, want := range stays {
		if _, err := os.Lstat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s stays: %t, want %t", name, err == nil, want)
		}
	}
}

func TestWritersInOneFolderNeverSweepEachOther(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 300 {
				file, discard, err := CreateTemp(dir)
				if err == nil {
					err = os.Rename(file.Name(), filepath.Join(dir, "kept"))
					discard()
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
