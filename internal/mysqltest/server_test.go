package mysqltest_test

import (
	"testing"

	"github.com/tocsin/tocsin/internal/mysqltest"
)

func TestCommitsSurviveARestart(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, s *mysqltest.Server) {
		s.Exec("CREATE TABLE t (id INT PRIMARY KEY)")
		s.Exec("INSERT INTO t VALUES (?)", 7)
		s.Restart()
		if id, err := s.Exec("SELECT id FROM t").GetInt(0, 0); id != 7 {
			t.Errorf("read %d, %v; want 7", id, err)
		}
	})
}
