//go:build !linux

package config

import "os"

func sameInode(_, _ os.FileInfo) bool { return true }

// hasWriter cannot tell on this system, where only a file's stillness says that it is whole.
func hasWriter(string) bool { return false }
