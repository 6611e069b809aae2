//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// detach takes the terminal from cmd, so that ssh cannot prompt on it, and
// makes cancellation reach the programs that cmd starts.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
