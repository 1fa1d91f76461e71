// Package redistest runs real Redis servers for tests, on free loopback ports.
//
// A test is skipped if the program is not installed, and fails instead where
// TOCSIN_REQUIRE_SERVERS=1. TOCSIN_REDIS_SERVER names another program to use
// by default, such as valkey-server.
package redistest

import (
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/child"
	"github.com/tocsin/tocsin/internal/redisconn"
	"github.com/tocsin/tocsin/internal/tlsconf"
	"github.com/tocsin/tocsin/internal/tlsconf/tlstest"
)

const (
	loopback = "127.0.0.1"
	// patience is generous, for a loaded machine.
	patience = 30 * time.Second
)

// An Option changes how a server is started.
type Option func(*Server)

// Args adds arguments, such as "--appendonly", "yes".
func Args(args ...string) Option { return func(s *Server) { s.args = append(s.args, args...) } }

// Binary runs another program than redis-server.
func Binary(name string) Option { return func(s *Server) { s.binary = name } }

// Password makes the server ask for the default user's password.
func Password(password string) Option { return func(s *Server) { s.password = password } }

// TLS makes the server speak only TLS, and ask for a client certificate.
// [Server.Config] names the files.
func TLS() Option { return func(s *Server) { s.tls = tlstest.New(s.t) } }

// A Server is a Redis process that ends with its test. It saves nothing unless told to.
type Server struct {
	// Addr is the host and port, which a restart keeps.
	Addr string
	// Client is logged in to database 0, and is closed when the test ends.
	Client *redis.Client

	t        testing.TB
	dir      string
	binary   string
	args     []string
	password string
	tls      *tlsconf.Client
	// sentinel is the configuration of a Sentinel, and empty for a server.
	sentinel string
	cluster  bool

	port, busPort string
	process       *os.Process
	exited        chan struct{}
}

// Start returns once a new server answers.
func Start(t testing.TB, options ...Option) *Server {
	t.Helper()
	s := &Server{t: t, dir: t.TempDir(), binary: cmp.Or(os.Getenv("TOCSIN_REDIS_SERVER"), "redis-server")}
	for _, option := range options {
		option(s)
	}
	if _, err := exec.LookPath(s.binary); err != nil {
		if os.Getenv("TOCSIN_REQUIRE_SERVERS") == "1" {
			t.Fatalf("TOCSIN_REQUIRE_SERVERS is set: %v", err)
		}
		t.Skipf("needs a Redis server: %v", err)
	}
	t.Cleanup(s.Stop)
	// Another process may take a free port before the server does.
	for range 5 {
		s.port, s.busPort = freePort(t), freePort(t)
		s.Addr = net.JoinHostPort(loopback, s.port)
		if s.launch() {
			s.connect()
			return s
		}
	}
	t.Fatalf("%s did not start:\n%s", s.binary, s.log())
	return nil
}

// Config says how to reach the server.
func (s *Server) Config() redisconn.Config {
	return redisconn.Config{Address: s.Addr, Password: s.password, TLS: s.tls}
}

// AtLeast reports whether the server is of this major version of Redis or later. Valkey is 7.
func (s *Server) AtLeast(major int) bool {
	s.t.Helper()
	info := s.Client.InfoMap(context.Background(), "server")
	must(s.t, info.Err())
	version, _, _ := strings.Cut(info.Item("Server", "redis_version"), ".")
	n, err := strconv.Atoi(version)
	must(s.t, err)
	return n >= major
}

// Stop kills the server, as a crash would. It does nothing to a stopped one.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Kill() // fails only if it has already exited
		<-s.exited
		s.process = nil
	}
}

// Restart kills the server if it is running, and starts it again on the same port
// and directory. Data survives only with Args("--appendonly", "yes") or after a SAVE.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	if !s.launch() {
		s.t.Fatalf("%s did not restart:\n%s", s.binary, s.log())
	}
	s.awaitPing()
}

// launch reports whether the server came to listen.
func (s *Server) launch() bool {
	s.t.Helper()
	log, err := os.Create(s.logPath())
	must(s.t, err)
	defer log.Close()
	cmd := exec.Command(s.binary, s.commandLine()...) //nolint:gosec // the test's own choice
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	child.DieWithParent(cmd)
	must(s.t, cmd.Start())
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait() // it is always killed, and the log says why if it ends sooner
	}()

	// The log is the proof, since whoever answers on the port may be someone else.
	listening := false
	Eventually(s.t, s.binary+" to start", func() bool {
		select {
		case <-exited:
			return true
		default:
			log := s.log()
			listening = strings.Contains(log, "to accept connections") || strings.Contains(log, "+monitor")
			return listening
		}
	})
	return listening
}

func (s *Server) commandLine() []string {
	args := []string{"--save", ""}
	if s.sentinel != "" {
		path := filepath.Join(s.dir, "sentinel.conf")
		must(s.t, os.WriteFile(path, []byte(s.sentinel), 0o600))
		args = []string{path, "--sentinel"}
	}
	args = append(args, "--bind", loopback)
	if s.tls == nil {
		args = append(args, "--port", s.port)
	} else {
		args = append(args, "--port", "0", "--tls-port", s.port,
			"--tls-cert-file", s.tls.CertFile, "--tls-key-file", s.tls.KeyFile, "--tls-ca-cert-file", s.tls.CAFile)
	}
	if s.password != "" {
		args = append(args, "--requirepass", s.password)
	}
	if s.cluster {
		args = append(args, "--cluster-enabled", "yes", "--cluster-port", s.busPort)
	}
	return append(args, s.args...)
}

func (s *Server) connect() {
	s.t.Helper()
	options := &redis.Options{Addr: s.Addr, Password: s.password, Protocol: 2, DisableIdentity: true}
	if s.tls != nil {
		var err error
		options.TLSConfig, err = s.tls.Load()
		must(s.t, err)
	}
	s.Client = redis.NewClient(options)
	s.t.Cleanup(func() { _ = s.Client.Close() })
	s.awaitPing()
}

func (s *Server) awaitPing() {
	s.t.Helper()
	Eventually(s.t, s.Addr+" to answer", func() bool {
		err := s.Client.Ping(context.Background()).Err()
		return err == nil || redis.IsAuthError(err) // Args may have set a password
	})
}

func (s *Server) logPath() string { return filepath.Join(s.dir, "server.log") }

func (s *Server) log() string {
	log, err := os.ReadFile(s.logPath())
	must(s.t, err)
	return string(log)
}

// Eventually waits until done reports true, and fails the test if that takes too long.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", patience, what)
		}
	}
}

func freePort(t testing.TB) string {
	t.Helper()
	l, err := net.Listen("tcp", loopback+":0")
	must(t, err)
	defer l.Close()
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
