// Package smpptest runs npm's smpp package as an SMPP server for a test.
//
// The package is looked for where .ci/run installs it. Without it or Node.js a
// test is skipped, unless TOCSIN_REQUIRE_SERVERS=1.
package smpptest

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// The account that the server accepts.
const (
	SystemID = "tocsin"
	Password = "s3cr3tpw"
)

const patience = 20 * time.Second

//go:embed server.js
var script string

// A Message is a text whose parts have all been accepted, as the server decoded it.
type Message struct {
	// From and To have no plus sign: a type of number of 1 stands for it.
	From, To       string
	FromTON, ToTON int
	Coding         int
	Text           string
	Parts          []string
}

// State is what the server has seen so far.
type State struct {
	Messages                           []Message
	Binds, Unbinds, Enquiries, Submits int
	// Answers counts the replies to the server's own requests.
	Answers int
	// Sessions counts open connections, and Held the requests that a stall keeps waiting.
	Sessions, Held int
}

// A Server lasts as long as its test. It is safe for concurrent use.
type Server struct {
	// Addr is a host and port on loopback.
	Addr string

	t   testing.TB
	mu  sync.Mutex
	in  *json.Encoder
	out *json.Decoder
}

// Start starts a server.
func Start(t testing.TB) *Server {
	t.Helper()
	return StartTLS(t, nil, nil)
}

// StartTLS starts a server with a certificate and its key.
func StartTLS(t testing.TB, certPEM, keyPEM []byte) *Server {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("starting the SMPP server: %v", err)
		}
	}
	options, err := json.Marshal(map[string]string{
		"SystemID": SystemID, "Password": Password, "CertPEM": string(certPEM), "KeyPEM": string(keyPEM),
	})
	must(err)
	cmd := exec.Command("node", "-e", script, string(options)) //nolint:gosec // our own script
	cmd.Env, cmd.Stderr = append(os.Environ(), "NODE_PATH="+modules(t)), os.Stderr
	in, err := cmd.StdinPipe()
	must(err)
	out, err := cmd.StdoutPipe()
	must(err)
	must(cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})

	s := &Server{t: t, in: json.NewEncoder(in), out: json.NewDecoder(out)}
	var port int
	must(s.out.Decode(&port))
	s.Addr = fmt.Sprintf("127.0.0.1:%d", port)
	return s
}

func modules(t testing.TB) string {
	t.Helper()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	dir := filepath.Join(cache, "tocsin-ci", "smpp", "node_modules")
	_, nodeErr := exec.LookPath("node")
	_, packageErr := os.Stat(filepath.Join(dir, "smpp")) //nolint:gosec // the user's own cache
	if err := cmp.Or(nodeErr, packageErr); err != nil {
		stop := t.Skipf
		if os.Getenv("TOCSIN_REQUIRE_SERVERS") == "1" {
			stop = t.Fatalf
		}
		stop("this test needs Node.js and npm's smpp package, which .ci/run installs: %v", err)
	}
	return dir
}

func (s *Server) do(name string, statuses ...uint32) (state State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.in.Encode(struct {
		Name     string
		Statuses []uint32
	}{name, statuses})
	if err == nil {
		err = s.out.Decode(&state)
	}
	if err != nil {
		s.t.Errorf("the SMPP server has gone: %v", err)
	}
	return state
}

// State returns what the server has seen.
func (s *Server) State() State { return s.do("state") }

// Until waits for a state that satisfies done, and fails the test if none comes.
func (s *Server) Until(done func(State) bool) State {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		state := s.State()
		if done(state) {
			return state
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("after %v the SMPP server is still at %+v", patience, state)
		}
	}
}

// Wait returns the messages once there are at least n.
func (s *Server) Wait(n int) []Message {
	s.t.Helper()
	return s.Until(func(state State) bool { return len(state.Messages) >= n }).Messages
}

// Answer sets the statuses of the next submissions, 0 for success. Later ones succeed.
func (s *Server) Answer(statuses ...uint32) { s.do("answer", statuses...) }

// Stall holds every request until resume, which answers the newest first.
func (s *Server) Stall() (resume func()) {
	s.do("stall")
	return func() { s.do("resume") }
}

// Drop cuts every connection.
func (s *Server) Drop() { s.do("drop") }

// Unbind asks every client to end its session.
func (s *Server) Unbind() { s.do("unbind") }

// Enquire sends every client an enquire_link.
func (s *Server) Enquire() { s.do("enquire") }
