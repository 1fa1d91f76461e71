//go:build !linux

package mailtest

import "os/exec"

// dieWithParent is possible only on Linux.
func dieWithParent(*exec.Cmd) {}
