//go:build unix

package mailtest

import "syscall"

// Stall freezes the server until resume is called.
func (s *Server) Stall() (resume func()) {
	s.t.Helper()
	s.must(s.process.Signal(syscall.SIGSTOP))
	return func() { s.must(s.process.Signal(syscall.SIGCONT)) }
}
