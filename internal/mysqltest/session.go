package mysqltest

import (
	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
)

// Connect opens a session of the caller's own, which is closed when the test ends.
func (s *Server) Connect() *client.Conn {
	s.t.Helper()
	conn, err := client.Connect(s.Addr, User, Password, Database)
	s.must(err)
	s.t.Cleanup(func() { _ = conn.Close() })
	_, err = conn.Execute("SET NAMES utf8mb4, time_zone = '+00:00'")
	s.must(err)
	return conn
}

// Exec runs one statement, with args for its question marks, and fails the test if it fails.
// All calls share a session, in UTC, which lasts until the server stops.
func (s *Server) Exec(statement string, args ...any) *mysql.Result {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session == nil {
		s.session = s.Connect()
	}
	result, err := s.session.Execute(statement, args...)
	if err != nil {
		s.t.Fatalf("%.300s: %v", statement, err)
	}
	return result
}
