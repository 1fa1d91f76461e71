package config

import (
	"os"
	"syscall"
)

// sameInode compares the time of the last change, which cp -p cannot put back.
func sameInode(a, b os.FileInfo) bool {
	return a.Sys().(*syscall.Stat_t).Ctim == b.Sys().(*syscall.Stat_t).Ctim
}

// hasWriter asks for a read lease, which Linux refuses while the file is open for
// writing. Only the file's owner may ask: for anybody else the answer is no.
func hasWriter(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close() // which ends the lease
	_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, f.Fd(), syscall.F_SETLEASE, syscall.F_RDLCK)
	if errno != syscall.EAGAIN {
		return false
	}
	// A network file system gives the same answer when it has no lease to give.
	var system syscall.Statfs_t
	if syscall.Statfs(path, &system) != nil {
		return false
	}
	const nfs, cifs, smb2 = 0x6969, 0xff534d42, 0xfe534d42
	kind := uint32(system.Type) //nolint:gosec // a 32-bit mark, in a field whose type varies
	return kind != nfs && kind != cifs && kind != smb2
}
