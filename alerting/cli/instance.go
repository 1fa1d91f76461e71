package cli

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// claimInstance returns a name that no other live runner on this host has, and
// that this one has again after a restart. It comes from the host's name and the
// data directory, and is held by a file lock, which ends with the process.
//
// With an error the name is random: as safe, but new at each start.
func claimInstance(dataDir string) (name string, release func(), err error) {
	host, hostErr := os.Hostname()
	dir, dirErr := filepath.Abs(dataDir)
	if err = errors.Join(hostErr, dirErr); err == nil {
		sum := sha256.Sum256([]byte(dir))
		base := fmt.Sprintf("%s-%x", host, sum[:4])
		if name, release, err = claimIn(dir, base); err == nil {
			return name, release, nil
		}
		// The name differs, since another user may be able to write the directory.
		base = fmt.Sprintf("%s-u%d", base, os.Getuid())
		if name, release, tempErr := claimIn(os.TempDir(), base); tempErr == nil {
			return name, release, nil
		}
	}
	return host + "-" + rand.Text(), func() {}, err
}

// claimIn takes the first of base, base-2, base-3 and so on whose lock in dir is free.
func claimIn(dir, base string) (name string, release func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, err
	}
	for n := 1; ; n++ {
		if name = base; n > 1 {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		lock := flock.New(filepath.Join(dir, "tocsin-"+name+".lock"))
		if locked, err := lock.TryLock(); err != nil || locked {
			return name, func() { _ = lock.Unlock() }, err
		}
	}
}
