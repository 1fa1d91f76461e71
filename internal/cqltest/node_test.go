package cqltest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/tocsin/tocsin/internal/cqltest"
	"github.com/tocsin/tocsin/internal/tlsconf/tlstest"
)

func cluster(n *cqltest.Node) *gocql.ClusterConfig {
	c := gocql.NewCluster(n.Addr())
	c.Keyspace, c.NumConns, c.WriteCoalesceWaitTime = "ks", 1, 0
	c.Logger = gocql.NewLogger(gocql.LogLevelNone)
	return c
}

func start(t *testing.T, options cqltest.Options) *cqltest.Node {
	n := cqltest.Start(t, options)
	n.Exec("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	n.Exec(`CREATE TABLE ks.t (k text, c int, "V" text, d double, PRIMARY KEY (k, c))`)
	return n
}

func connect(t *testing.T, c *gocql.ClusterConfig) *gocql.Session {
	t.Helper()
	s, err := c.CreateSession()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func TestStatements(t *testing.T) {
	s := connect(t, cluster(start(t, cqltest.Options{})))
	for _, step := range []struct{ cql, want string }{
		{`INSERT INTO t (K, c, "V") VALUES ('a', 1, 'it''s') USING TIMESTAMP 10`, "[]"},
		{`DELETE FROM t USING TIMESTAMP 9 WHERE k = 'a'`, "[]"},
		{`SELECT "V", WRITETIME("V") AS w FROM t`, "[map[V:it's w:10]]"},
		{`DELETE FROM t USING TIMESTAMP 10 WHERE k = 'a'`, "[]"},
		{`UPDATE t USING TIMESTAMP 10 SET d = 1 WHERE k = 'a' AND c = 1`, "[]"},
		{`SELECT * FROM t`, "[]"},
		{`BEGIN UNLOGGED BATCH UPDATE t SET d = -1.5 WHERE k = 'a' AND c IN (2, -3); INSERT INTO t (k, c) VALUES ('a', 0) APPLY BATCH`, "[]"},
		{`SELECT c, d FROM t WHERE k = 'a' LIMIT 2`, "[map[c:-3 d:-1.5] map[c:0 d:0]]"},
		{`DELETE d FROM t WHERE k = 'a' AND c = 2`, "[]"},
		{`SELECT c FROM t WHERE k = 'a' AND c > -3`, "[map[c:0]]"},
		{`INSERT INTO t (k, c, "V") VALUES ('l', 0, 'me') IF NOT EXISTS USING TTL 600`, "[map[[applied]:true]]"},
		{`INSERT INTO t (k, c, "V") VALUES ('l', 0, 'you') IF NOT EXISTS`, "V:me [applied]:false"},
		{`UPDATE t SET d = 1 WHERE k = 'l' AND c = 0 IF "V" = 'you'`, "[map[V:me [applied]:false]]"},
		{`DELETE FROM t WHERE k = 'l' AND c = 0 IF "V" = 'me'`, "[map[[applied]:true]]"},
		{`SELECT kind, type FROM system_schema.columns WHERE keyspace_name = 'ks' AND table_name = 't' LIMIT 2`, "[map[kind:regular type:text] map[kind:clustering type:int]]"},
		{`SELECT V FROM t`, "Undefined column name v"},
		{`SELECT WRITETIME(k) FROM t`, "PRIMARY KEY part k"},
		{`SELECT * FROM t WHERE d = 1`, "ALLOW FILTERING"},
		{`SELECT * FROM nowhere`, "unconfigured table nowhere"},
		{`DELETE FROM t USING TIMESTAMP 1 WHERE k = 'a' AND c = 0 IF EXISTS`, "custom timestamp"},
		{`ALTER TABLE t ADD a int`, "[]"},
		{`INSERT INTO t (k, c, a) VALUES ('a', -3, 5)`, "[]"},
		{`SELECT c, d FROM t WHERE k = 'a' LIMIT 2`, "[map[c:-3 d:-1.5] map[c:0 d:0]]"},
		{`SELECT a, d FROM t LIMIT 1`, "[map[a:5 d:-1.5]]"},
		{`DROP TABLE t`, "[]"},
		{`SELECT * FROM t`, "unconfigured table t"},
		{`SELECT COUNT(*) FROM system_schema.columns WHERE keyspace_name = 'ks'`, "[map[count:0]]"},
		{`DROP KEYSPACE ks`, "[]"},
		{`DROP KEYSPACE IF EXISTS ks`, "[]"},
		{`SELECT * FROM t`, "does not exist"},
	} {
		rows, err := s.Query(step.cql).NoSkipMetadata().Iter().SliceMap()
		got := fmt.Sprint(rows)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, step.want) {
			t.Errorf("%s\n got %s\nwant %s", step.cql, got, step.want)
		}
	}
}

func TestCellsExpire(t *testing.T) {
	t.Parallel()
	n := start(t, cqltest.Options{})
	n.Exec("INSERT INTO ks.t (k, c, d) VALUES ('short', 0, 1) USING TTL 1")
	n.Exec("INSERT INTO ks.t (k, c, d) VALUES ('long', 0, 1) USING TTL 600")
	time.Sleep(time.Second)
	if got := n.Count("ks.t"); got != 1 {
		t.Errorf("%d rows live, want 1", got)
	}
}

func TestPagesSurviveDeletes(t *testing.T) {
	const rows = 100_000
	n := start(t, cqltest.Options{})
	for i := range rows {
		n.Insert("ks.t", cqltest.Row{"k": i / 3, "c": i, "V": "x"})
	}
	s := connect(t, cluster(n))
	iter, batch := s.Query(`SELECT k, c, WRITETIME("V") FROM t`).PageSize(1000).Iter(), s.Batch(gocql.UnloggedBatch)
	var k string
	var c, at, seen int
	for iter.Scan(&k, &c, &at) {
		batch.Query("DELETE FROM t USING TIMESTAMP ? WHERE k = ? AND c = ?", at, k, c)
		if seen++; seen%500 == 0 {
			if err := batch.Exec(); err != nil {
				t.Fatal(err)
			}
			batch = s.Batch(gocql.UnloggedBatch)
		}
	}
	if err := iter.Close(); err != nil || seen != rows || n.Count("ks.t") != 0 {
		t.Errorf("read %d rows of %d and left %d: %v", seen, rows, n.Count("ks.t"), err)
	}
}

func TestCredentialsAndTLS(t *testing.T) {
	files := tlstest.New(t)
	c := cluster(start(t, cqltest.Options{Username: "ann", Password: "right", TLS: files}))
	c.SslOpts = &gocql.SslOptions{CaPath: files.CAFile, EnableHostVerification: true}
	c.Authenticator = gocql.PasswordAuthenticator{Username: "ann", Password: "wrong"}
	if _, err := c.CreateSession(); err == nil || !strings.Contains(err.Error(), "incorrect") {
		t.Errorf("a wrong password gave %v", err)
	}
	c.Authenticator = gocql.PasswordAuthenticator{Username: "ann", Password: "right"}
	connect(t, c)
}

func TestFaults(t *testing.T) {
	n := start(t, cqltest.Options{})
	n.Insert("ks.t", cqltest.Row{"k": "a", "c": 7})
	s := connect(t, cluster(n))
	var c int
	read := func() error { return s.Query("SELECT c FROM t").Scan(&c) }
	for fault, code := range map[error]int{
		cqltest.ErrUnavailable: gocql.ErrCodeUnavailable,
		cqltest.ErrOverloaded:  gocql.ErrCodeOverloaded,
		cqltest.ErrTombstones:  gocql.ErrCodeReadFailure,
	} {
		n.Before(func(cqltest.Statement) error { return fault })
		if got, ok := errors.AsType[gocql.RequestError](read()); !ok || got.Code() != code {
			t.Errorf("%v arrived as %v", fault, got)
		}
	}
	n.Before(nil)
	n.Unprepare()
	if err := read(); err != nil {
		t.Errorf("not prepared again: %v", err)
	}
	n.Before(func(cqltest.Statement) error { return cqltest.ErrDropped })
	if read() == nil {
		t.Error("a dropped connection answered")
	}
	n.Before(nil)
	n.Stop()
	if read() == nil {
		t.Error("a stopped node answered")
	}
	n.Restart()
	s, c = connect(t, cluster(n)), 0
	if err := read(); err != nil || c != 7 {
		t.Errorf("after a restart read %d: %v", c, err)
	}
}

func TestAHeldStatementHoldsNoOther(t *testing.T) {
	n := start(t, cqltest.Options{})
	s := connect(t, cluster(n))
	n.Before(func(st cqltest.Statement) error {
		if st.Verb == "SELECT" {
			return s.Query("INSERT INTO t (k, c) VALUES ('a', 7)").Exec()
		}
		return nil
	})
	var c int
	if err := s.Query("SELECT c FROM t").Scan(&c); err != nil || c != 7 {
		t.Errorf("read %d: %v", c, err)
	}
}
