package reliability

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// mayMount is set for the copy of this test that has a mount namespace of its own.
const mayMount = "CAIRN_TEST_MAY_MOUNT"

var asksForRoom = regexp.MustCompile(`free (some disk )?space`)

func TestAFullDiskLosesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	if os.Getenv(mayMount) == "" {
		rerunInNamespace(t)
		return
	}
	for _, k := range slices.Concat(trashCases(), indexCases(), guestCases()) {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			d := newDisk(t)
			tr := newKillTest(t, k, sandboxIn(t, string(d)+"/user"))
			refusals := 0
			// More kills mean smaller steps here too.
			for pages := 0; tr.fillAt(t, d, pages); pages += 1 + pages*6 / *kills {
				if refusals++; t.Failed() {
					t.Fatalf("with %d free pages", pages)
				}
			}
			if t.Logf("%s: refused %d times", k.name, refusals); refusals == 0 {
				t.Error("the write needed no room")
			}
		})
	}
}

// rerunInNamespace runs the test in a process whose mounts no other sees.
func rerunInNamespace(t *testing.T) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$", fmt.Sprint("-kills=", *kills))
	cmd.Env = append(os.Environ(), mayMount+"=1", "CAIRN_BINARY="+binary)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		t.Fatalf("%v\n%s", err, out)
	} else if err != nil || strings.Contains(string(out), "--- SKIP") {
		t.Skipf("a disk cannot be made here: %v\n%s", err, out)
	}
	t.Logf("%s", out)
}

// A disk is the folder of a small file system in memory.
type disk string

const ampleRoom = 10_000 // pages

func newDisk(t *testing.T) disk {
	t.Helper()
	dir := t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("nr_blocks=", ampleRoom)); err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return disk(dir)
}

// leave resizes the disk so that it has that many free pages.
func (d disk) leave(t *testing.T, pages int) {
	t.Helper()
	var now unix.Statfs_t
	must(t, unix.Statfs(string(d), &now))
	must(t, unix.Mount("", string(d), "", unix.MS_REMOUNT, fmt.Sprint("nr_blocks=", int(now.Blocks-now.Bfree)+pages)))
}

// fillAt runs the write with only some pages free, checks what is left and that work can go on once
// there is room, and reports whether the write said that the disk is full.
func (tr *killTest) fillAt(t *testing.T, d disk, pages int) (refused bool) {
	t.Helper()
	copyTree(t, tr.pristine, string(tr.sandbox))
	d.leave(t, pages)
	_, err := tr.write(t, 0)
	d.leave(t, ampleRoom)
	left := tr.state(t)
	refused = asksForRoom.MatchString(tr.said)
	if err != nil && !refused {
		t.Errorf("the error does not say that the disk is full, and what to do: %v", err)
	}
	if unexpected := left.unexpected(tr.after); err == nil && len(unexpected) > 0 {
		t.Errorf("it reports success, but leaves:\n%s", strings.Join(unexpected, "\n"))
	}
	if len(left.tempFiles) > 0 {
		t.Errorf("it leaves %q", left.tempFiles)
	}
	tr.checkRecovery(t, left)
	return refused
}
