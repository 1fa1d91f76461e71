//go:build !unix

package mailtest

// Stall skips the test, since only Unix can freeze a process.
func (s *Server) Stall() (resume func()) {
	s.t.Skip("a process cannot be frozen here")
	return nil
}
