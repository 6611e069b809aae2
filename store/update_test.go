package store_test

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/go-cmp/cmp"

	"cairn/store"
	"cairn/store/storetest"
)

// update writes data to each of paths, as one change.
func update(ctx context.Context, home store.Home, data []byte, paths ...string) error {
	return home.Update(ctx, "test", paths, func(tx *store.Tx) error {
		tx.Summary = "wrote " + string(data)
		for _, path := range paths {
			if err := tx.Write(path, data); err != nil {
				return err
			}
		}
		return nil
	})
}

func history(t *testing.T, home store.Home) (h store.History) {
	t.Helper()
	succeed(t, home.Update(t.Context(), "test", nil, func(tx *store.Tx) (err error) {
		h, err = tx.History(t.Context())
		return err
	}))
	return h
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func modeOf(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Lstat(path)
	succeed(t, err)
	return info.Mode()
}

func TestUpdateCreatesPrivateFilesAndLeavesNoOthers(t *testing.T) {
	home := store.Home{Dir: filepath.Join(t.TempDir(), "new")}
	succeed(t, update(t.Context(), home, []byte("one"), "notes/a.md"))
	got := slices.Sorted(maps.Keys(storetest.Digest(t, home.Dir)))
	want := []string{"cairn/debug.log", "cairn/journal/test/.lock", "cairn/journal/test/00000001.json", "notes/a.md", "notes/a.md.lock"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for _, name := range want {
		if file, dir := modeOf(t, home.Path(name)), modeOf(t, filepath.Dir(home.Path(name))); file != 0o600 || dir.Perm() != 0o700 {
			t.Errorf("%s has mode %v in a folder with mode %v", name, file, dir)
		}
	}
}

func TestUpdateKeepsLinksAndModes(t *testing.T) {
	home := storetest.Home(t, map[string]string{"dotfiles/a.md": "old"})
	succeed(t, os.Chmod(home.Path("dotfiles/a.md"), 0o640))
	succeed(t, os.Symlink("dotfiles/a.md", home.Path("a.md")))
	succeed(t, os.Symlink("not/yet/b.md", home.Path("b.md")))
	succeed(t, update(t.Context(), home, []byte("new"), "a.md", "b.md"))
	for link, target := range map[string]string{"a.md": "dotfiles/a.md", "b.md": "not/yet/b.md"} {
		if modeOf(t, home.Path(link)).Type() != fs.ModeSymlink || storetest.Read(t, home.Path(target)) != "new" {
			t.Errorf("%s was not written through", link)
		}
		if !modeOf(t, home.Path(link+".lock")).IsRegular() {
			t.Errorf("the lock is not beside %s", link)
		}
	}
	if mode := modeOf(t, home.Path("dotfiles/a.md")); mode != 0o640 {
		t.Errorf("the mode became %v", mode)
	}
}

func TestUpdateThatChangesNothingOrFailsLeavesNoTrace(t *testing.T) {
	home := storetest.Home(t, map[string]string{"a.md": "same", "a.md.lock": ""})
	before := storetest.Digest(t, home.Dir)
	succeed(t, update(t.Context(), home, []byte("same"), "a.md"))
	refused := errors.New("refused")
	err := home.Update(t.Context(), "test", nil, func(tx *store.Tx) error {
		return errors.Join(tx.Write("a.md", []byte("other")), refused)
	})
	if !errors.Is(err, refused) {
		t.Errorf("a failed edit gave %v", err)
	}
	if err := update(t.Context(), store.Home{Dir: home.Dir, ReadOnly: true}, nil, "b.md"); !store.Is(err, store.ReadOnly) {
		t.Errorf("a read-only home gave %v", err)
	}
	err = home.Update(t.Context(), "test", nil, func(tx *store.Tx) error { return tx.Write("../b.md", []byte("x")) })
	if !store.Is(err, store.BadArguments) {
		t.Errorf("a path outside the home gave %v", err)
	}
	if diff := cmp.Diff(before, storetest.Digest(t, home.Dir)); diff != "" {
		t.Error(diff)
	}
}

func TestUpdatePutsFilesBackWhenALaterOneFails(t *testing.T) {
	home := storetest.Home(t, map[string]string{"a.md": "old"})
	err := home.Update(t.Context(), "test", nil, func(tx *store.Tx) error {
		// Once x is a file, x/b.md cannot be written.
		return errors.Join(tx.Write("a.md", []byte("new")), tx.Write("x", []byte("new")), tx.Write("x/b.md", []byte("new")))
	})
	if err == nil || storetest.Read(t, home.Path("a.md")) != "old" || len(history(t, home).Undo) != 0 {
		t.Errorf("got %v, with a.md %q and the history %v", err, storetest.Read(t, home.Path("a.md")), history(t, home))
	}
}

func TestUpdateGivesUpOnAHeldLock(t *testing.T) {
	home := storetest.Home(t, map[string]string{"a.md": "old"})
	agent := flock.New(home.Path("a.md.lock"))
	succeed(t, agent.Lock())
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := update(ctx, home, []byte("new"), "a.md"); !store.Is(err, store.Busy) {
		t.Errorf("got %v, want busy", err)
	}
	succeed(t, agent.Close())
	succeed(t, update(t.Context(), home, []byte("new"), "a.md"))
}

func TestJournalKeepsExactBytes(t *testing.T) {
	home := storetest.Home(t, nil)
	versions := [][]byte{nil, {}, []byte("caf\xe9\r\n"), []byte("<café>"), nil}
	for _, data := range versions[1:] {
		succeed(t, update(t.Context(), home, data, "a.md"))
	}
	var got [][]byte
	for _, record := range history(t, home).Undo {
		got = append(got, record.Files[0].Before)
	}
	if diff := cmp.Diff(versions[:4], got); diff != "" {
		t.Error(diff)
	}
	if text := storetest.Read(t, home.Own("journal/test/00000003.json")); !strings.Contains(text, `"text": "<café>"`) {
		t.Errorf("UTF-8 is not readable in\n%s", text)
	}
}

func TestNextWriterSettlesAnInterruptedChange(t *testing.T) {
	for name, c := range map[string]struct {
		a, b string
		want []string
	}{
		"before any file": {"old", "old", nil},
		"between files":   {"new", "old", []string{"wrote new (interrupted)", "a.md"}},
		"after both":      {"new", "new", []string{"wrote new", "a.md", "b.md"}},
	} {
		t.Run(name, func(t *testing.T) {
			home := storetest.Home(t, map[string]string{"a.md": "old", "b.md": "old"})
			succeed(t, update(t.Context(), home, []byte("new"), "a.md", "b.md"))
			succeed(t, os.Rename(home.Own("journal/test/00000001.json"), home.Own("journal/test/00000001.pending")))
			storetest.Write(t, home.Path("a.md"), c.a)
			storetest.Write(t, home.Path("b.md"), c.b)
			var got []string
			for _, record := range history(t, home).Undo {
				got = append(got, record.Summary)
				for _, change := range record.Files {
					got = append(got, change.Path)
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBadRecordsDoNotBlockTheOthers(t *testing.T) {
	home := storetest.Home(t, map[string]string{
		"cairn/journal/test/00000001.json":    `{"format": 1, "id": 1, "fi`,
		"cairn/journal/test/00000002.json":    `{"format": 3, "id": "b", "by": "cairn"}`,
		"cairn/journal/test/00000003.json":    `{"format": 1, "id": 3, "by": "cairn", "files": [{"path": "../x"}]}`,
		"cairn/journal/test/00000004.json":    `{"format": 1, "id": 4, "by": "outside", "files": []}`,
		"cairn/journal/test/00000005.pending": ``,
	})
	succeed(t, update(t.Context(), home, []byte("new"), "a.md"))
	h := history(t, home)
	if len(h.Undo) != 1 || h.Undo[0].ID != 6 || len(h.Warnings) != 3 || !strings.Contains(h.Warnings[1], "newer cairn") {
		t.Errorf("got %+v", h)
	}
}

func TestOnlyAReadOnlyHomeRefusesWrites(t *testing.T) {
	if err := (store.Home{ReadOnly: true}).Writable(); !store.Is(err, store.ReadOnly) {
		t.Errorf("read-only: %v", err)
	}
	if err := (store.Home{}).Writable(); err != nil {
		t.Errorf("writable: %v", err)
	}
}
