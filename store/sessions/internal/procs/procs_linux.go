package procs

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Using returns the other processes that have path open. complete is false if the file
// is another user's, whose processes /proc does not show. The file itself is never opened.
func Using(path string) (found []Process, complete bool) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, false
	}
	file, err := os.Stat(path)
	if err != nil {
		return nil, false
	}
	entries, _ := os.ReadDir("/proc") // if it cannot be read, cairn does not find itself in it
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		switch dir := filepath.Join("/proc", entry.Name()); {
		case err != nil:
		case pid == os.Getpid():
			complete = os.Geteuid() == 0 || os.Geteuid() == int(file.Sys().(*syscall.Stat_t).Uid)
		case hasOpen(dir, file):
			found = append(found, describeProcess(dir, pid))
		}
	}
	return found, complete
}

// hasOpen reports whether the process whose /proc folder is dir has file open. It compares files and not paths, since
// paths differ inside a container.
func hasOpen(dir string, file os.FileInfo) bool {
	descriptors, _ := os.ReadDir(filepath.Join(dir, "fd"))
	return slices.ContainsFunc(descriptors, func(fd os.DirEntry) bool {
		link := filepath.Join(dir, "fd", fd.Name())
		target, _ := os.Readlink(link)
		return filepath.Base(target) == file.Name() && isSameFile(link, file)
	})
}

func isSameFile(link string, file os.FileInfo) bool {
	info, err := os.Stat(link)
	return err == nil && os.SameFile(info, file)
}

// describeProcess reads a folder of /proc. What it cannot read, because the process has ended, stays empty.
func describeProcess(dir string, pid int) Process {
	read := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		return strings.TrimSpace(string(data))
	}
	p := Process{PID: pid, Name: read("comm"), Args: strings.Split(read("cmdline"), "\x00")}
	self, err := os.Stat("/proc/self/exe")
	p.IsCairn = p.Name == "cairn" || err == nil && isSameFile(filepath.Join(dir, "exe"), self)

	// The start is the 20th field after the name, in hundredths of a second since the system booted.
	const startField, tick = 19, 10 * time.Millisecond
	stat := read("stat")
	var uptime unix.Timespec
	if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > startField {
		if ticks, err := strconv.Atoi(fields[startField]); err == nil && unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) == nil {
			p.Started = time.Now().Add(time.Duration(ticks)*tick - time.Duration(uptime.Nano()))
		}
	}
	return p
}
