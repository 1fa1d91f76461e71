// Package mailtest runs a real Mailpit for a test, on free loopback ports.
//
// A test is skipped if the program is not installed, and fails instead where
// TOCSIN_REQUIRE_SERVERS=1. TOCSIN_MAILPIT names the program.
package mailtest

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/tocsin/tocsin/internal/child"
	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/internal/tlsconf"
	"github.com/tocsin/tocsin/internal/tlsconf/tlstest"
)

// An Option changes how a server is started.
type Option func(*Server)

// Args adds arguments, such as "--smtp-allowed-recipients", "@example.com$".
func Args(args ...string) Option { return func(s *Server) { s.args = append(s.args, args...) } }

// StartTLS makes the server insist on STARTTLS.
func StartTLS() Option { return secured("--smtp-require-starttls") }

// ImplicitTLS makes the server speak only TLS.
func ImplicitTLS() Option { return secured("--smtp-require-tls") }

func secured(flag string) Option {
	return func(s *Server) {
		s.TLS = tlstest.New(s.t)
		s.args = append(s.args, flag, "--smtp-tls-cert", s.TLS.CertFile, "--smtp-tls-key", s.TLS.KeyFile)
	}
}

// Login makes the server insist on this user.
func Login(username, password string) Option {
	return func(s *Server) { s.env = append(s.env, "MP_SMTP_AUTH="+username+":"+password) }
}

// A Server is a process that ends with its test. It keeps all that it is sent, and relays nothing.
type Server struct {
	// Host and Port take SMTP, and Addr is the two joined.
	Host, Addr string
	Port       int
	// TLS trusts the server, if it has a certificate.
	TLS *tlsconf.Client

	t         testing.TB
	args, env []string
	api       string
	client    http.Client
	process   *os.Process
}

// Start returns once a new server answers.
func Start(t testing.TB, options ...Option) *Server {
	t.Helper()
	program := find(t)
	s := &Server{Host: "127.0.0.1", t: t}
	for _, option := range options {
		option(s)
	}
	if s.TLS == nil {
		s.args = append(s.args, "--smtp-auth-allow-insecure")
	}
	// Another process may take a free port before the server does.
	var log string
	for range 3 {
		var listens bool
		if log, listens = s.launch(program); listens {
			return s
		}
	}
	t.Fatalf("%s did not start:\n%s", program, log)
	return nil
}

func find(t testing.TB) string {
	t.Helper()
	cache, _ := os.UserCacheDir()
	for _, name := range []string{cmp.Or(os.Getenv("TOCSIN_MAILPIT"), "mailpit"), filepath.Join(cache, "tocsin-ci/mailpit/bin/mailpit")} {
		if program, err := exec.LookPath(name); err == nil {
			return program
		}
	}
	if os.Getenv("TOCSIN_REQUIRE_SERVERS") == "1" {
		t.Fatal("TOCSIN_REQUIRE_SERVERS is set, and mailpit is missing")
	}
	t.Skip("needs a mail server, and mailpit is missing")
	return ""
}

func (s *Server) launch(program string) (log string, listens bool) {
	s.t.Helper()
	dir := s.t.TempDir()
	s.Port = s.freePort()
	s.Addr = net.JoinHostPort(s.Host, strconv.Itoa(s.Port))
	s.api = net.JoinHostPort(s.Host, strconv.Itoa(s.freePort()))
	s.client = http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}
	logFile := filepath.Join(dir, "log")
	cmd := exec.Command(program, append([]string{ //nolint:gosec // the test's own choice
		"--smtp", s.Addr, "--listen", s.api, "--database", filepath.Join(dir, "mail.db"), "--log-file", logFile,
		"--max", "0", "--enable-chaos", "--disable-version-check", "--smtp-disable-rdns", "--block-remote-css-and-fonts",
	}, s.args...)...)
	cmd.Env = append([]string{"TMPDIR=" + dir}, s.env...) // an inherited MP_ variable could turn on a relay
	child.DieWithParent(cmd)
	s.must(cmd.Start())
	s.process = cmd.Process
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // the log says why, unless it was killed
	}()
	s.t.Cleanup(func() {
		_ = cmd.Process.Kill() // fails only if it has already exited
		<-exited
	})
	redistest.Eventually(s.t, "mailpit to start", func() bool {
		select {
		case <-exited:
			return true
		default:
			listens = answers(s.api) && answers(s.Addr)
			return listens
		}
	})
	text, _ := os.ReadFile(logFile)
	return string(text), listens
}

func answers(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}

func (s *Server) freePort() int {
	s.t.Helper()
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(s.Host)})
	s.must(err)
	defer l.Close()
	return int(netip.MustParseAddrPort(l.Addr().String()).Port())
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
