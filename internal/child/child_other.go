//go:build !linux

package child

import "os/exec"

// DieWithParent is possible only on Linux.
func DieWithParent(*exec.Cmd) {}
