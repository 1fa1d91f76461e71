//go:build !linux

package redistest

import "os/exec"

// dieWithParent is possible only on Linux.
func dieWithParent(*exec.Cmd) {}
