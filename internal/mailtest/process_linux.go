package mailtest

import (
	"os/exec"
	"syscall"
)

// dieWithParent leaves no server behind a test that panics or times out.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
