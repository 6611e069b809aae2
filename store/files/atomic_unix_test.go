//go:build unix

package files_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"cairn/store/files"
)

func TestRootLeavesFilesWithTheirOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can write for another user")
	}
	const folderOwner, fileOwner = 4001, 4002
	dir := t.TempDir()
	old, fresh, lock := filepath.Join(dir, "old"), filepath.Join(dir, "sub", "new"), filepath.Join(dir, "lock")
	err := errors.Join(
		os.WriteFile(old, nil, 0o600), os.Chown(old, fileOwner, fileOwner), os.Chown(dir, folderOwner, folderOwner),
		files.Write(old, []byte("x")), files.Write(fresh, []byte("x")), files.Touch(lock))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]uint32{old: fileOwner, fresh: folderOwner, lock: folderOwner} {
		var stat syscall.Stat_t
		if err := syscall.Stat(path, &stat); err != nil || stat.Uid != want || stat.Gid != want {
			t.Errorf("%s belongs to %d:%d (%v), want %d", path, stat.Uid, stat.Gid, err, want)
		}
	}
}

func TestWriteClearsOnlyAbandonedTemporaryFiles(t *testing.T) {
	dir := t.TempDir()
	live, discard, err := files.CreateTemp(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer discard()
	err = errors.Join(os.WriteFile(filepath.Join(dir, ".cairn-0123456789ab.tmp"), nil, 0o600), files.Write(filepath.Join(dir, "a"), nil))
	if left, _ := filepath.Glob(filepath.Join(dir, "*.tmp")); err != nil || len(left) != 1 || left[0] != live.Name() {
		t.Errorf("left %v (%v)", left, err)
	}
}

func TestAWriteIsCheckedOnceItsDataIsOnDisk(t *testing.T) {
	dir := t.TempDir()
	err := files.WriteIf(filepath.Join(dir, "a"), []byte("new"), func() error {
		temps, _ := filepath.Glob(filepath.Join(dir, ".*"))
		if len(temps) != 1 {
			t.Fatalf("the temporary files are %q", temps)
		}
		if data, _ := os.ReadFile(temps[0]); string(data) != "new" {
			t.Errorf("the temporary file holds %q", data)
		}
		return os.ErrExist
	})
	if left, _ := os.ReadDir(dir); err == nil || len(left) > 0 {
		t.Errorf("got %v, and %v is left", err, left)
	}
}

func TestALoopOfLinksIsAnError(t *testing.T) {
	link := filepath.Join(t.TempDir(), "a")
	if err := os.Symlink("a", link); err != nil {
		t.Fatal(err)
	}
	if err := files.Write(link, nil); err == nil {
		t.Error("wrote through a link to itself")
	}
}
