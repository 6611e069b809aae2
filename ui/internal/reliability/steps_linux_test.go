package reliability

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// errNoPausing is a system on which a process cannot pause its child's system calls.
var errNoPausing = errors.New("seccomp notifications are not available")

// stepThrough runs cmd and counts its steps, the system calls that change or flush a file in w. As
// the program is about to take the step numbered killStep, counting from 1, it gets SIGKILL. The error
// is that of [exec.Cmd.Wait].
func (w sandbox) stepThrough(cmd *exec.Cmd, killStep int) (steps int, err error) {
	ended, ending, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer ended.Close()
	exit := make(chan error, 1)
	listener, err := startPausing(cmd, func(err error) {
		exit <- err
		ending.Close()
	})
	if err != nil {
		return 0, errors.Join(err, ending.Close())
	}
	defer unix.Close(listener)
	for {
		events := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}, {Fd: int32(ended.Fd()), Events: unix.POLLIN}}
		_, _ = unix.Poll(events, -1) // if it is interrupted there are no events
		if events[1].Revents != 0 || events[0].Revents&unix.POLLHUP != 0 {
			return steps, <-exit
		}
		var call pausedCall
		if events[0].Revents == 0 || ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &call) != nil {
			continue
		}
		if w.isStep(call) {
			if steps++; steps == killStep {
				return steps, errors.Join(unix.Kill(int(call.thread), unix.SIGKILL), <-exit)
			}
		}
		_ = ioctl(
			listener,
			unix.SECCOMP_IOCTL_NOTIF_SEND,
			&verdict{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE},
		) // the caller may have gone
	}
}

// pausedCall is the kernel's struct seccomp_notif.
type pausedCall struct {
	id     uint64
	thread uint32
	_      uint32
	number uint32
	_      [12]byte
	args   [6]uint64
}

// verdict is the kernel's struct seccomp_notif_resp.
type verdict struct {
	id    uint64
	_     [12]byte
	flags uint32
}

func ioctl[T any](fd int, request uintptr, arg *T) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(arg))); errno != 0 {
		return errno
	}
	return nil
}

// isStep passes over the calls of the test itself and of the program's children, and writes to what is
// not its data. It must not use package os: go test logs each use under a lock, which a paused call
// may be holding.
func (w sandbox) isStep(call pausedCall) bool {
	thread, text := fmt.Sprintf("/proc/%d", call.thread), make([]byte, 4096)
	status, err := unix.Open(thread+"/status", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(status)
	if n, err := unix.Read(status, text); err != nil || !strings.Contains(string(text[:n]), fmt.Sprintf("\nPPid:\t%d\n", unix.Getpid())) {
		return false
	}
	switch call.number {
	case unix.SYS_WRITE, unix.SYS_PWRITE64, unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_FTRUNCATE:
		n, _ := unix.Readlink(fmt.Sprintf("%s/fd/%d", thread, call.args[0]), text)
		path := string(text[:max(n, 0)])
		return strings.HasPrefix(path, string(w)) && !strings.HasSuffix(path, "debug.log") && !strings.HasSuffix(path, "-shm")
	}
	return true
}

// startPausing starts cmd so that each call that may be a step waits for a verdict on listener, and
// gives ended what became of it. The filter is inherited from a thread that does nothing else, and
// ends with its goroutine. That thread's own calls wait too, so the caller must answer from the outset.
func startPausing(cmd *exec.Cmd, ended func(error)) (listener int, err error) {
	filtered := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		filter := pausingFilter()
		program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // without it the filter is refused
		fd, _, errno := unix.Syscall(
			unix.SYS_SECCOMP,
			unix.SECCOMP_SET_MODE_FILTER,
			unix.SECCOMP_FILTER_FLAG_NEW_LISTENER,
			uintptr(unsafe.Pointer(&program)),
		)
		if listener = int(fd); errno != 0 {
			err = fmt.Errorf("%w: %w", errNoPausing, errno)
		}
		if close(filtered); errno != 0 {
			return
		}
		failure := cmd.Start()
		go func() {
			if failure == nil {
				failure = cmd.Wait()
			}
			ended(failure)
		}()
	}()
	<-filtered
	return listener, err
}

// pausingFilter picks out the calls that may be steps.
func pausingFilter() []unix.SockFilter {
	const number, thirdArgument = 0, 32 // offsets in struct seccomp_data, on a little-endian machine
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	var filter []unix.SockFilter
	pause := func(call uint32, ifAnyOf uint32) {
		rule := []unix.SockFilter{{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF}}
		if ifAnyOf != 0 {
			rule = append([]unix.SockFilter{load(thirdArgument), {Code: unix.BPF_JMP | unix.BPF_JSET, K: ifAnyOf, Jf: 1}}, rule...)
		}
		filter = append(filter, load(number), unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: call, Jf: uint8(len(rule))})
		filter = append(filter, rule...)
	}
	for _, call := range []uint32{
		unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_UNLINKAT, unix.SYS_MKDIRAT, unix.SYS_LINKAT, unix.SYS_SYMLINKAT,
		unix.SYS_FCHMODAT, unix.SYS_PWRITE64, unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_FTRUNCATE,
	} {
		pause(call, 0)
	}
	pause(unix.SYS_OPENAT, unix.O_EXCL)
	pause(unix.SYS_WRITE, math.MaxUint32&^8) // the Go runtime wakes itself with writes of 8 bytes, which must not wait
	return append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
}
