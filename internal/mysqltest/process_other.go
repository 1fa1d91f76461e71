//go:build !linux

package mysqltest

import "os/exec"

// dieWithParent is possible only on Linux.
func dieWithParent(*exec.Cmd) {}
