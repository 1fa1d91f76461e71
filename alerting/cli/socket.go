package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
)

const (
	socketSuffix = ".sock"
	// longestAddress is what a socket's address can hold on every system.
	longestAddress = 103
)

// controlDir holds the sockets. Closing it to others, whatever the data directory
// allows, leaves no moment at which a new socket is open to them.
func controlDir(dataDir string) string { return filepath.Join(dataDir, "control") }

// listenAs makes the socket of the named runner, and returns its path.
func listenAs(dataDir, instance string) (listener *net.UnixListener, path string, err error) {
	dir := controlDir(dataDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, "", err
	}
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil, "", fmt.Errorf("%s is not a plain directory", dir)
	}
	if err := os.Chmod(dir, 0o700); err != nil { //nolint:gosec // a directory needs its x
		return nil, "", err
	}
	sum := sha256.Sum256([]byte(instance))
	path = filepath.Join(dir, fmt.Sprintf("%x%s", sum[:6], socketSuffix))
	// No live runner has this name, so a socket there is what a crash left.
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", err
	}
	listener, err = withAddress(path, func(address string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
	})
	if err != nil {
		return nil, "", err
	}
	listener.SetUnlinkOnClose(false) // its address may no longer lead to it
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, "", errors.Join(err, listener.Close())
	}
	return listener, path, nil
}

// withAddress calls use with an address of the socket at path, however long that is.
func withAddress[T any](path string, use func(address string) (T, error)) (none T, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return none, err
	}
	if len(path) <= longestAddress {
		return use(path)
	}
	dir, name := filepath.Split(path)
	if runtime.GOOS == "linux" {
		opened, err := os.Open(dir)
		if err != nil {
			return none, err
		}
		defer opened.Close()
		return use(fmt.Sprintf("/proc/self/fd/%d/%s", opened.Fd(), name))
	}
	short, err := os.MkdirTemp("", "t")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(short)
	link := filepath.Join(short, "d")
	if err := os.Symlink(dir, link); err != nil {
		return none, err
	}
	return use(filepath.Join(link, name))
}
