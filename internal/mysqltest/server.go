// Package mysqltest runs real MariaDB and MySQL servers for tests, on free loopback ports.
//
// A test is skipped if the program is not installed, and fails instead where
// TOCSIN_REQUIRE_SERVERS=1. MariaDB's program is mariadbd; TOCSIN_MYSQLD names MySQL's.
package mysqltest

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"

	"github.com/tocsin/tocsin/internal/child"
	"github.com/tocsin/tocsin/internal/redistest"
)

// A Flavor is a make of server.
type Flavor string

// The flavors, as go-mysql spells them.
const (
	MariaDB Flavor = "mariadb"
	MySQL   Flavor = "mysql"
)

// Every server has this empty database, and this user with all privileges.
const (
	Database = "app"
	User     = "tester"
	Password = "tester-secret"
)

// An Option changes how a server is started.
type Option func(*Server)

// Args adds arguments, which override the usual ones: "--binlog-format=MIXED".
func Args(args ...string) Option { return func(s *Server) { s.args = append(s.args, args...) } }

// NoGTID leaves MySQL's GTIDs off. MariaDB always has them.
func NoGTID() Option { return func(s *Server) { s.gtid = false } }

// A Server is a process that ends with its test. Unless told otherwise it has GTIDs and
// a binary log of full rows with full metadata. Its methods may be called concurrently,
// apart from Stop and Restart with each other.
type Server struct {
	Flavor Flavor
	// Addr is the host and port, which a restart keeps.
	Addr string

	t            testing.TB
	program, dir string
	args         []string
	gtid         bool
	process      *os.Process
	exited       chan struct{}

	mu      sync.Mutex
	session *client.Conn
}

// Each runs test as a parallel subtest for each flavor, with a new server.
func Each(t *testing.T, test func(*testing.T, *Server), options ...Option) {
	t.Helper()
	for _, flavor := range []Flavor{MariaDB, MySQL} {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			test(t, Start(t, flavor, options...))
		})
	}
}

// Start returns once a new server answers.
func Start(t testing.TB, flavor Flavor, options ...Option) *Server {
	t.Helper()
	s := &Server{Flavor: flavor, t: t, program: find(t, flavor), dir: t.TempDir(), gtid: true}
	for _, option := range options {
		option(s)
	}
	s.must(os.CopyFS(s.DataDir(), os.DirFS(s.template())))
	s.must(os.WriteFile(filepath.Join(s.dir, "init.sql"), fmt.Appendf(nil, `SET sql_log_bin = 0;
CREATE DATABASE IF NOT EXISTS %[1]s CHARACTER SET utf8mb4;
CREATE USER IF NOT EXISTS %[2]s@'%%' IDENTIFIED BY '%[3]s';
GRANT ALL ON *.* TO %[2]s@'%%' WITH GRANT OPTION;
`, Database, User, Password), 0o600))
	t.Cleanup(s.Stop)
	// Another process may take a free port before the server does.
	for range 3 {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		s.must(err)
		s.Addr = l.Addr().String()
		s.must(l.Close())
		if s.launch() {
			return s
		}
	}
	t.Fatalf("%s did not start:\n%s", s.program, s.log())
	return nil
}

const mariaDBInstaller = "mariadb-install-db"

func find(t testing.TB, flavor Flavor) string {
	t.Helper()
	names := []string{"mariadbd", "/usr/sbin/mariadbd"}
	if flavor == MySQL {
		// A mysqld on the PATH is often MariaDB under that name.
		cache, _ := os.UserCacheDir()
		names = []string{cmp.Or(os.Getenv("TOCSIN_MYSQLD"), filepath.Join(cache, "tocsin-ci/mysql/bin/mysqld"))}
	}
	if _, err := exec.LookPath(mariaDBInstaller); flavor == MariaDB && err != nil {
		names = []string{mariaDBInstaller} // without which the server has no data directory
	}
	for _, name := range names {
		if program, err := exec.LookPath(name); err == nil {
			return program
		}
	}
	if os.Getenv("TOCSIN_REQUIRE_SERVERS") == "1" {
		t.Fatalf("TOCSIN_REQUIRE_SERVERS is set, and %s is missing", names[0])
	}
	t.Skipf("needs a %s server, and %s is missing", flavor, names[0])
	return ""
}

// DataDir holds the tables and the binary log.
func (s *Server) DataDir() string { return filepath.Join(s.dir, "data") }

// DSN says how [User] reaches [Database].
func (s *Server) DSN() string { return s.DSNFor(User, Password) }

// DSNFor is [Server.DSN] for a user that the test has made.
func (s *Server) DSNFor(user, password string) string {
	return fmt.Sprintf("%s:%s@tcp(%s)/%s", user, password, s.Addr, Database)
}

// Stop kills the server, as a crash would. It does nothing to a stopped one.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Kill() // fails only if it has already exited
		<-s.exited
		s.process = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session != nil {
		_ = s.session.Close()
		s.session = nil
	}
}

// Restart kills the server if it is running, and starts it again with all that was committed.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	if !s.launch() {
		s.t.Fatalf("%s did not restart:\n%s", s.program, s.log())
	}
}

// launch reports whether the server came to listen.
func (s *Server) launch() bool {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.dir, "server.log"))
	s.must(err)
	defer log.Close()
	cmd := exec.Command(s.program, s.commandLine()...) //nolint:gosec // the test's own choice
	cmd.Stdout, cmd.Stderr = log, log
	child.DieWithParent(cmd)
	s.must(cmd.Start())
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait() // the log says why, unless it was killed
	}()

	// The log is the proof, since whoever answers on the port may be someone else.
	ready := false
	redistest.Eventually(s.t, s.program+" to start", func() bool {
		select {
		case <-exited:
			return true
		default:
			ready = strings.Contains(s.log(), "ready for connections")
			return ready
		}
	})
	return ready
}

func (s *Server) commandLine() []string {
	host, port, _ := strings.Cut(s.Addr, ":")
	args := append(s.storageArgs(s.DataDir()),
		"--bind-address="+host, "--port="+port, "--skip-name-resolve", "--server-id=1",
		"--socket=s.sock", // relative, as a socket's path must be short
		"--pid-file=server.pid", "--tmpdir="+s.dir, "--init-file="+filepath.Join(s.dir, "init.sql"),
		// Commits are written but not synced, which survives a killed process.
		"--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0",
		"--log-bin=binlog", "--binlog-format=ROW", "--binlog-row-metadata=FULL")
	if s.Flavor == MySQL {
		args = append(args, "--mysqlx=OFF")
		if s.gtid {
			args = append(args, "--gtid-mode=ON", "--enforce-gtid-consistency=ON")
		} else { // recent releases have them on by default
			args = append(args, "--gtid-mode=OFF", "--enforce-gtid-consistency=OFF")
		}
	}
	return append(args, s.args...)
}

func (s *Server) log() string {
	log, err := os.ReadFile(filepath.Join(s.dir, "server.log"))
	s.must(err)
	return string(log)
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
