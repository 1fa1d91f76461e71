package mysql_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/mysqltest"
	"github.com/tocsin/tocsin/internal/tlsconf/tlstest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/mysql"
	"github.com/tocsin/tocsin/source/sourcetest"
)

// TestBinlog runs its cases in turn on each server, as starting one takes longer than they do.
func TestBinlog(t *testing.T) {
	t.Parallel()
	all := func(t *testing.T, db *mysqltest.Server) {
		for _, c := range []struct {
			name string
			test func(*testing.T, *mysqltest.Server)
		}{
			{"Changes", testChanges},
			{"DeletesOnlyWhenAskedFor", testDeletesOnlyWhenAskedFor},
			{"ResumesAtSettledCommits", testResumesAtSettledCommits},
			{"RefusalRepeatsWhatFollows", testRefusalRepeatsWhatFollows},
			{"CarriesOnAfterAReload", testCarriesOnAfterAReload},
			{"Standby", testStandby},
			{"AdvancesOverOtherTables", testAdvancesOverOtherTables},
			{"NamesColumnsAsTheyWere", testNamesColumnsAsTheyWere},
			{"EveryKindOfTransaction", testEveryKindOfTransaction},
			{"XA", testXA},
			{"Rollbacks", testRollbacks},
			{"OnlyWhatCommitted", testOnlyWhatCommitted},
			{"LargeXA", testLargeXA},
			{"Compression", testCompression},
			{"IncompleteRows", testIncompleteRows},
			{"Heartbeats", testHeartbeats},
			{"Preflight", testPreflight},
			{"Unsigned", testUnsigned},
			{"Peculiarities", testPeculiarities},
			{"Purge", testPurge},
			{"Restart", testRestart},
			{"ReusedXID", testReusedXID},
			{"CutShort", testCutShort},
		} {
			t.Run(c.name, func(t *testing.T) { c.test(t, db) })
		}
	}
	mysqltest.Each(t, all)
	t.Run("mysql without GTIDs", func(t *testing.T) {
		t.Parallel()
		all(t, mysqltest.Start(t, mysqltest.MySQL, mysqltest.NoGTID()))
	})
}

func inserted(id int) string { return fmt.Sprintf(`insert %d {"id":%[1]d,"v":null}`, id) }

func testChanges(t *testing.T, db *mysqltest.Server) {
	s := tailTable(t, db, "changes", mysql.Config{Deletes: true, Before: true})
	db.Exec("INSERT INTO changes VALUES (1, 'a')")
	db.Exec("UPDATE changes SET v = 'b'")
	db.Exec("UPDATE changes SET id = 2")
	db.Exec("DELETE FROM changes")
	m := s.expect(`insert 1 {"id":1,"v":"a"}`, `update 1 {"id":1,"v":"b"}`,
		`delete 1 {"id":1,"v":"b"}`, `update 2 {"id":2,"v":"b"}`, `delete 2 {"id":2,"v":"b"}`)[1]

	whole := regexp.MustCompile(`^{"op":"update","database":"app","table":"changes","at":"(.*Z)","key":"1",` +
		`"row":{"id":1,"v":"b"},"before":{"id":1,"v":"a"}}$`).FindSubmatch(m.Data)
	if whole == nil {
		t.Fatalf("got %s", m.Data)
	}
	if at, err := time.Parse(time.RFC3339, string(whole[1])); err != nil || time.Since(at).Abs() > time.Minute {
		t.Errorf("it happened at %s (%v), want about now", whole[1], err)
	}
	if key, _ := m.Headers.Get(source.OrderKey); key != "app.changes/1" {
		t.Errorf("the order key is %q", key)
	}
}

func testDeletesOnlyWhenAskedFor(t *testing.T, db *mysqltest.Server) {
	s := tailTable(t, db, "kept", mysql.Config{})
	asked := newTail(t, db, mysql.Config{Tables: []string{"kept"}, Deletes: true}).open()
	execAll(db, "BEGIN", "INSERT INTO kept (id) VALUES (1)", "DELETE FROM kept", "INSERT INTO kept (id) VALUES (2)", "COMMIT")
	if without, with := s.expect(inserted(1), inserted(2))[1], asked.next(3)[2]; without.ID != with.ID {
		t.Errorf("asking for deletes changed an ID from %q to %q", without.ID, with.ID)
	}
}

func execAll(db *mysqltest.Server, statements ...string) {
	for _, statement := range statements {
		db.Exec(statement)
	}
}

func testResumesAtSettledCommits(t *testing.T, db *mysqltest.Server) {
	s := tailTable(t, db, "resumed", mysql.Config{})
	execAll(db, "INSERT INTO resumed (id) VALUES (1)", "INSERT INTO resumed (id) VALUES (2), (3)", "INSERT INTO resumed (id) VALUES (4)")
	// The first start saved its place, though nothing had been read.
	first := s.open().expect(inserted(1), inserted(2), inserted(3), inserted(4))
	s.ack(nil, first[3], first[0], first[1])

	again := s.open().expect(inserted(2), inserted(3), inserted(4))
	for i, m := range again {
		if m.ID != first[i+1].ID {
			t.Errorf("%q came again as %q", first[i+1].ID, m.ID)
		}
	}
	s.ack(nil, first...) // late, and so no longer of any weight
	s.open().expect(inserted(2), inserted(3), inserted(4))
}

func testRefusalRepeatsWhatFollows(t *testing.T, db *mysqltest.Server) {
	s := tailTable(t, db, "refused", mysql.Config{})
	execAll(db, "INSERT INTO refused (id) VALUES (1)", "UPDATE refused SET v = 'old'", "UPDATE refused SET v = 'new'")
	m := s.next(3)
	s.ack(nil, m[0], m[2])
	s.ack(errors.New("the store is down"), m[1])
	s.expect(`update 1 {"id":1,"v":"old"}`, `update 1 {"id":1,"v":"new"}`)
	s.open().expect(`update 1 {"id":1,"v":"old"}`, `update 1 {"id":1,"v":"new"}`)
}

// A stale position keeps only its first save.
type stale struct {
	source.Position
	saved atomic.Bool
}

func (p *stale) Save(ctx context.Context, data []byte) error {
	if p.saved.Swap(true) {
		return errors.New("too late")
	}
	return p.Position.Save(ctx, data)
}

func testCarriesOnAfterAReload(t *testing.T, db *mysqltest.Server) {
	db.Exec("CREATE TABLE reloaded (id INT PRIMARY KEY, v TEXT)")
	s := newTail(t, db, mysql.Config{Tables: []string{"reloaded"}})
	renamed := s.state.Position
	for i, position := range []source.Position{sourcetest.NewState(t).Position, renamed, renamed} {
		ctx, reload := context.WithCancelCause(t.Context())
		s.state.Position = &stale{Position: position}
		if err := s.Open(ctx, s.state); err != nil {
			t.Fatal(err)
		}
		if i == 0 {
			db.Exec("INSERT INTO reloaded (id) VALUES (0)")
		}
		// Once the next row has come, so has this one's commit.
		db.Exec("INSERT INTO reloaded (id) VALUES (?)", i+1)
		s.ack(nil, s.expect(inserted(i), inserted(i+1))[0])
		reload(source.ErrResuming)
	}
}

func testStandby(t *testing.T, db *mysqltest.Server) {
	primary := tailTable(t, db, "shared", mysql.Config{})
	secondary := newTail(t, db, mysql.Config{Tables: []string{"shared"}})
	secondary.state = primary.state
	_ = primary.Close()
	turn := func(s *tail, id int) {
		ctx, standBy := context.WithCancel(t.Context())
		defer standBy()
		if err := s.Open(ctx, s.state); err != nil {
			t.Fatal(err)
		}
		// Once the next row has come, so has this one's commit.
		db.Exec("INSERT INTO shared (id) VALUES (?)", id+1)
		m := s.expect(inserted(id), inserted(id+1))
		standBy()
		s.ack(nil, m[0])
	}
	db.Exec("INSERT INTO shared (id) VALUES (1)")
	turn(primary, 1)
	turn(secondary, 2)
	turn(primary, 3)
}

func testAdvancesOverOtherTables(t *testing.T, db *mysqltest.Server) {
	s := tailTable(t, db, "quiet", mysql.Config{})
	execAll(db, "CREATE TABLE busy (id INT)", "INSERT INTO busy VALUES (1)", "FLUSH BINARY LOGS", "INSERT INTO busy VALUES (2)")
	end := newTail(t, db, mysql.Config{Tables: []string{"quiet"}}).open().saved()
	for deadline := time.Now().Add(patience); s.saved() != end; {
		if err := s.failure(20 * time.Millisecond); time.Now().After(deadline) {
			t.Fatalf("the position is %s, want %s (%v)", s.saved(), end, err)
		}
	}
}

func testNamesColumnsAsTheyWere(t *testing.T, db *mysqltest.Server) {
	s := tailTable(t, db, "altered", mysql.Config{})
	execAll(db, "INSERT INTO altered VALUES (1, 'a')",
		"ALTER TABLE altered ADD n BIGINT UNSIGNED AFTER id", "INSERT INTO altered VALUES (2, 18446744073709551615, 'b')",
		"ALTER TABLE altered RENAME COLUMN v TO w", "INSERT INTO altered VALUES (3, 3, 'c')")
	s.expect(`insert 1 {"id":1,"v":"a"}`, `insert 2 {"id":2,"n":18446744073709551615,"v":"b"}`, `insert 3 {"id":3,"n":3,"w":"c"}`)
}

func testEveryKindOfTransaction(t *testing.T, db *mysqltest.Server) {
	db.Exec("CREATE TABLE plain (id INT PRIMARY KEY, v TEXT) ENGINE = MyISAM")
	db.Exec("CREATE TABLE kinds (id INT PRIMARY KEY, v TEXT)")
	s := newTail(t, db, mysql.Config{Tables: []string{"kinds", "app.plain"}}).open()
	execAll(db, "BEGIN", "INSERT INTO kinds (id) VALUES (1)", "SAVEPOINT s", "INSERT INTO kinds (id) VALUES (2)", "COMMIT",
		"INSERT INTO plain (id) VALUES (3)",
		"XA START 'x'", "INSERT INTO kinds (id) VALUES (4)", "XA END 'x'", "XA PREPARE 'x'", "XA COMMIT 'x'",
		"CREATE TABLE copied SELECT * FROM kinds", "INSERT INTO kinds (id) VALUES (5)")
	all := []string{inserted(1), inserted(2), inserted(3), inserted(4), inserted(5)}
	s.ack(nil, s.expect(all...)[0])
	s.ack(nil, s.open().expect(all...)[:3]...) // a savepoint is not a commit
	s.ack(nil, s.open().expect(all[3:]...)[0])
	s.open().expect(all[4])
}

func testCompression(t *testing.T, db *mysqltest.Server) {
	s := tailTable(t, db, "packed", mysql.Config{})
	setting := "SET SESSION binlog_transaction_compression = "
	if db.Flavor == mysqltest.MariaDB {
		setting = "SET GLOBAL log_bin_compress = "
	}
	execAll(db, setting+"ON", "INSERT INTO packed VALUES (1, REPEAT('a', 9000)), (2, REPEAT('a', 9000))",
		"INSERT INTO packed (id) VALUES (3)", setting+"OFF")
	long := func(id int) string {
		return fmt.Sprintf(`insert %d {"id":%[1]d,"v":%q}`, id, strings.Repeat("a", 9000))
	}
	s.ack(nil, s.expect(long(1), long(2), inserted(3))[:2]...)
	s.open().expect(inserted(3))
}

func testIncompleteRows(t *testing.T, db *mysqltest.Server) {
	s := tailTable(t, db, "partial", mysql.Config{})
	var log strings.Builder
	s.state.Log = slog.New(slog.NewTextHandler(&log, nil))
	execAll(db, "SET binlog_row_image = 'MINIMAL'", "INSERT INTO partial (id) VALUES (1)", "SET binlog_row_image = 'FULL'",
		"SET GLOBAL binlog_row_metadata = 'MINIMAL'", "INSERT INTO partial (id) VALUES (2)", "SET GLOBAL binlog_row_metadata = 'FULL'",
		"TRUNCATE partial", "INSERT INTO partial (id) VALUES (3)")
	m := s.open().next(2)
	for i, setting := range []string{"binlog_row_image", "binlog_row_metadata"} {
		if _, err := event.Parse(m[i].Data); err != nil || m[i].Err == nil || !strings.Contains(m[i].Err.Error(), setting) {
			t.Errorf("got %s and %v, want an error that names %s", m[i].Data, m[i].Err, setting)
		}
	}
	s.expect(inserted(3))
	if _ = s.Close(); !strings.Contains(log.String(), "statement=TRUNCATE table=app.partial") {
		t.Errorf("no warning of the truncation in:\n%s", &log)
	}
}

func testHeartbeats(t *testing.T, db *mysqltest.Server) {
	s := tailTable(t, db, "idle", mysql.Config{Heartbeat: 300 * time.Millisecond})
	if err := s.failure(1200 * time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("an idle connection ended: %v", err)
	}
}

func testPreflight(t *testing.T, db *mysqltest.Server) {
	execAll(db, "CREATE TABLE checked (id INT PRIMARY KEY, v TEXT CHARSET sjis)", "CREATE USER novice IDENTIFIED BY 'hunter2'",
		"SET GLOBAL binlog_format = 'MIXED', GLOBAL binlog_row_image = 'MINIMAL', GLOBAL binlog_row_metadata = 'MINIMAL'")
	refusal := func(cfg mysql.Config) string {
		s := newTail(t, db, cfg)
		err := s.Open(t.Context(), s.state)
		if !source.IsFatal(err) || strings.Contains(err.Error(), "hunter") {
			t.Fatalf("got %v, want a fatal error without the password", err)
		}
		return err.Error()
	}
	cfg := mysql.Config{DSN: db.DSNFor("novice", "hunter2"), Tables: []string{"checked"}}
	// What it prints must be all that is needed.
	for _, remedy := range regexp.MustCompile(`run (.*?);`).FindAllStringSubmatch(refusal(cfg), -1) {
		db.Exec(remedy[1])
	}
	s := newTail(t, db, cfg).open()
	db.Exec("INSERT INTO checked (id) VALUES (1)")
	s.expect(inserted(1))

	if got := refusal(mysql.Config{Tables: []string{"chekced"}}); !strings.Contains(got, "there is no table app.chekced") {
		t.Errorf("for a mistyped table, got %s", got)
	}
	if got := refusal(mysql.Config{DSN: db.DSNFor("novice", "hunter3"), Tables: cfg.Tables}); !strings.Contains(got, "check the user and the password") {
		t.Errorf("for a wrong password, got %s", got)
	}
}

func testUnsigned(t *testing.T, db *mysqltest.Server) {
	db.Exec(`CREATE TABLE signs (a TINYINT UNSIGNED PRIMARY KEY, y YEAR, b SMALLINT UNSIGNED, s MEDIUMINT,
		c MEDIUMINT UNSIGNED, d INT UNSIGNED, n INT UNSIGNED)`)
	s := newTail(t, db, mysql.Config{Tables: []string{"signs"}}).open()
	db.Exec("INSERT INTO signs VALUES (255, 2026, 65535, -1, 16777215, 4294967295, NULL)")
	s.expect(`insert 255 {"a":255,"y":2026,"b":65535,"s":-1,"c":16777215,"d":4294967295,"n":null}`)
}

// testPeculiarities covers what only one make of server does.
func testPeculiarities(t *testing.T, db *mysqltest.Server) {
	s := tailTable(t, db, "peculiar", mysql.Config{ServerID: 77})
	if db.Flavor == mysqltest.MySQL {
		execAll(db, "ALTER TABLE peculiar MODIFY v JSON", "INSERT INTO peculiar VALUES (1, JSON_ARRAY(1, REPEAT('a', 99)))",
			"SET binlog_row_value_options = 'PARTIAL_JSON'", "UPDATE peculiar SET v = JSON_SET(v, '$[0]', 2)", "SET binlog_row_value_options = ''")
		if m := s.next(2)[1]; m.Err == nil || !strings.Contains(m.Err.Error(), "binlog_row_value_options") {
			t.Errorf("for a partial update of JSON, got %s and %v", m.Data, m.Err)
		}
		return
	}
	execAll(db, "SET gtid_domain_id = 7", "INSERT INTO peculiar (id) VALUES (1)", "SET gtid_domain_id = 0", "INSERT INTO peculiar (id) VALUES (2)")
	s.ack(nil, s.expect(inserted(1), inserted(2))[0])
	s.open().expect(inserted(2))

	twin := newTail(t, db, mysql.Config{Tables: []string{"peculiar"}, ServerID: 77}).open()
	db.Exec("INSERT INTO peculiar (id) VALUES (3)")
	s.expect(inserted(3))
	twin.expect(inserted(3))
	if err := s.failure(patience); source.IsFatal(err) || !strings.Contains(err.Error(), "another reader has server_id 77") {
		t.Errorf("evicted by a twin, it says %v", err)
	}
}

func TestBinlogOverTLS(t *testing.T) {
	t.Parallel()
	trust := tlstest.New(t)
	db := mysqltest.Start(t, mysqltest.MariaDB, mysqltest.Args("--ssl", "--ssl-ca="+trust.CAFile, "--ssl-cert="+trust.CertFile, "--ssl-key="+trust.KeyFile))
	execAll(db, "CREATE USER careful REQUIRE SSL", "GRANT SELECT, REPLICATION SLAVE, BINLOG MONITOR ON *.* TO careful")
	s := tailTable(t, db, "secret", mysql.Config{DSN: db.DSNFor("careful", ""), TLS: trust})
	db.Exec("INSERT INTO secret (id) VALUES (1)")
	s.expect(inserted(1))

	wary := newTail(t, db, mysql.Config{Tables: []string{"secret"}, TLS: &mysql.TLS{}})
	if err := wary.Open(t.Context(), wary.state); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("with an unknown authority, got %v", err)
	}
}

func testPurge(t *testing.T, db *mysqltest.Server) {
	s := tailTable(t, db, "purged", mysql.Config{})
	execAll(db, "INSERT INTO purged (id) VALUES (1)", "FLUSH BINARY LOGS")
	admin := db.Connect()
	// A file stays for as long as recovery, or an earlier case's reader, may need it.
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		logs := db.Exec("SHOW BINARY LOGS")
		if logs.RowNumber() == 1 {
			break
		} else if time.Now().After(deadline) {
			t.Fatal("the server keeps its old logs")
		}
		newest, _ := logs.GetString(logs.RowNumber()-1, 0)
		_, _ = admin.Execute("PURGE BINARY LOGS TO '" + newest + "'")
	}
	if err := s.failure(patience); !source.IsFatal(err) || !strings.Contains(err.Error(), "skip_lost: true") {
		t.Fatalf("got %v, want a fatal error that says how to go on", err)
	}

	skipping := newTail(t, db, mysql.Config{Tables: []string{"purged"}, SkipLost: true})
	skipping.state = s.state
	_ = s.Close()
	skipping.open()
	for lost, deadline := s.saved(), time.Now().Add(patience); s.saved() == lost; {
		if err := skipping.failure(20 * time.Millisecond); time.Now().After(deadline) {
			t.Fatalf("it did not skip: %v", err)
		}
	}
	db.Exec("INSERT INTO purged (id) VALUES (2)")
	skipping.expect(inserted(2))
}

// testRestart kills the server within a transaction too large for the buffers on its way.
func testRestart(t *testing.T, db *mysqltest.Server) {
	const rows = 2500
	s := tailTable(t, db, "restarted", mysql.Config{})
	db.Exec(`INSERT INTO restarted WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 49)
		SELECT a.i * 50 + b.i, REPEAT('x', 8000) FROM n a, n b ORDER BY 1`)
	messages := s.next(1)
	db.Stop()
	down := newTail(t, db, mysql.Config{Tables: []string{"restarted"}})
	if err := down.Open(t.Context(), down.state); err == nil || source.IsFatal(err) {
		t.Errorf("with the server down, got %v, want an error worth another try", err)
	}
	db.Restart()
	db.Exec("INSERT INTO restarted (id) VALUES (?)", rows)
	messages = append(messages, s.next(rows)...)
	for i, m := range messages {
		if key, _ := m.Headers.Get(source.OrderKey); key != fmt.Sprint("app.restarted/", i) {
			t.Fatalf("message %d is of %s", i, key)
		}
	}
	s.ack(nil, messages[:rows]...)
	s.open().expect(inserted(rows))
}
