package mysqltest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// storageArgs keep a data directory small, and so quick to copy.
func (s *Server) storageArgs(dir string) []string {
	args := []string{"--no-defaults", "--datadir=" + dir, "--innodb-buffer-pool-size=64M", "--innodb-use-native-aio=0"}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	if s.Flavor == MySQL {
		return append(args, "--innodb-redo-log-capacity=16M", "--innodb-doublewrite=OFF")
	}
	return append(args, "--innodb-log-file-size=16M")
}

// template returns a new server's data directory. Making one takes seconds,
// so it is kept in the user's cache for each build of the program.
func (s *Server) template() string {
	s.t.Helper()
	program, err := os.Stat(s.program)
	s.must(err)
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = s.dir
	}
	cache = filepath.Join(cache, "tocsin-test")
	kept := filepath.Join(cache, fmt.Sprintf("%s-%d-%d", s.Flavor, program.Size(), program.ModTime().Unix()))
	if _, err := os.Stat(kept); err == nil {
		return kept
	}

	s.must(os.MkdirAll(cache, 0o700))
	dir, err := os.MkdirTemp(cache, "new-")
	s.must(err)
	defer os.RemoveAll(dir)
	installer, args := s.program, append(s.storageArgs(dir), "--tmpdir="+s.dir)
	if s.Flavor == MySQL {
		args = append(args, "--initialize-insecure", "--skip-log-bin")
	} else {
		installer, args = mariaDBInstaller, append(args, "--skip-test-db", "--skip-name-resolve")
	}
	if out, err := exec.Command(installer, args...).CombinedOutput(); err != nil { //nolint:gosec // the test's own choice
		s.t.Fatalf("%s: %v\n%s", installer, err, out)
	}
	s.must(os.RemoveAll(filepath.Join(dir, "auto.cnf"))) // each server gets a UUID of its own
	if err := os.Rename(dir, kept); err != nil {
		_, err = os.Stat(kept) // another test was quicker
		s.must(err)
	}
	return kept
}
