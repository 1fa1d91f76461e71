package mysql_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/mysqltest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/mysql"
)

// awaitSaved reads, and must find nothing, until the saved position has the given text.
func (s *tail) awaitSaved(text string) {
	s.t.Helper()
	for start := time.Now(); !strings.Contains(s.saved(), text); {
		if err := s.failure(10 * time.Millisecond); time.Since(start) > patience {
			s.t.Fatalf("saved only %.200s (%v)", s.saved(), err)
		}
	}
}

func testXA(t *testing.T, db *mysqltest.Server) {
	db.Exec("CREATE TABLE branches (id INT PRIMARY KEY, v LONGTEXT)")
	s := newTail(t, db, mysql.Config{Tables: []string{"branches"}}).open()
	branch := func(row string, last ...string) {
		execAll(db, "XA START 'a b', 'c'", "INSERT INTO branches VALUES "+row, "XA END 'a b', 'c'")
		execAll(db, last...)
	}
	const prepare, commit = "XA PREPARE 'a b', 'c'", "XA COMMIT 'a b', 'c'"
	branch("(1, NULL)", prepare, "XA ROLLBACK 'a b', 'c'")
	branch("(2, NULL)", commit+" ONE PHASE")
	s.ack(nil, s.expect(inserted(2))...)

	branch("(3, NULL), (4, NULL)", prepare)
	s.awaitSaved("prepared")
	s.open() // a restart between the phases
	db.Exec(commit)
	first := s.expect(inserted(3), inserted(4))
	s.ack(nil, first[0])
	again := s.open().expect(inserted(3), inserted(4))
	if s.ack(nil, again...); again[1].ID != first[1].ID || !slices.Equal(again[1].Headers, first[1].Headers) {
		t.Errorf("got %v, and then %v", first[1], again[1])
	}

	branch("(5, NULL), (6, REPEAT('a', 5000000)), (7, NULL)", prepare, commit) // too large to hold
	db.Exec("INSERT INTO branches (id) VALUES (8)")
	s.ack(nil, s.expect(inserted(5))[0], s.next(1)[0])
	s.ack(nil, s.expect(inserted(7), inserted(8))...)
	if s.open(); strings.Contains(s.saved(), "prepared") {
		t.Errorf("saved %.200s", s.saved())
	}
}

// A server logs rows that were rolled back, if their transaction also did something that cannot be.
func testRollbacks(t *testing.T, db *mysqltest.Server) {
	if !mixesEngines(t, db) {
		t.Skip("GTIDs forbid such transactions")
	}
	execAll(db, "CREATE TABLE undone (id INT PRIMARY KEY, v TEXT)", "CREATE TABLE lasting (id INT PRIMARY KEY, v TEXT) ENGINE = MyISAM")
	s := newTail(t, db, mysql.Config{Tables: []string{"undone", "lasting"}}).open()
	insert := func(id int) string { return fmt.Sprintf("INSERT INTO undone (id) VALUES (%d)", id) }
	for lasting, seen := range map[string][]string{"INSERT INTO lasting (id) VALUES (9)": {inserted(9)}, "CREATE TEMPORARY TABLE scratch (id INT)": nil} {
		const tidy = "DROP TEMPORARY TABLE IF EXISTS scratch"
		execAll(db, "BEGIN", insert(1), "SAVEPOINT a", insert(2), "SAVEPOINT `b c`", insert(3), lasting, "ROLLBACK TO `B C`",
			insert(4), "SAVEPOINT a", insert(5), "ROLLBACK TO a", "COMMIT", tidy, "DELETE FROM lasting")
		execAll(db, "BEGIN", insert(6), lasting, "ROLLBACK", tidy, insert(7), "DELETE FROM undone", "DELETE FROM lasting")
		s.expect(slices.Concat(seen, []string{inserted(1), inserted(2), inserted(4)}, seen, []string{inserted(7)})...)
	}
}

func mixesEngines(t *testing.T, db *mysqltest.Server) bool {
	return db.Flavor == mysqltest.MariaDB || strings.Contains(t.Name(), "without_GTIDs")
}

func keysOf(messages []source.Message) (keys []string) {
	for _, m := range messages {
		order, _ := m.Headers.Get(source.OrderKey)
		_, key, _ := strings.Cut(order, "/")
		keys = append(keys, key)
	}
	return keys
}

// testOnlyWhatCommitted runs each script with a transaction that can be held and one that
// cannot, and wants the rows that a query then finds.
func testOnlyWhatCommitted(t *testing.T, db *mysqltest.Server) {
	execAll(db, "CREATE TABLE judged (id SERIAL PRIMARY KEY, v LONGTEXT)", "CREATE TABLE stubborn (id INT) ENGINE = MyISAM")
	s := newTail(t, db, mysql.Config{Tables: []string{"judged"}, ServerID: 78}).open()
	steps := map[string]string{
		"row": "INSERT INTO judged (v) VALUES (NULL)", "bulk": "INSERT INTO judged (v) VALUES (REPEAT('a', @size))",
		"lasting": "DO 0",
		"begin":   "BEGIN", "commit": "COMMIT", "rollback": "ROLLBACK",
		"a": "SAVEPOINT a", "b": "SAVEPOINT b", "to-a": "ROLLBACK TO a", "to-b": "ROLLBACK TO b",
		"xa": "XA START 'x'", "end": "XA END 'x'", "prepare": "XA PREPARE 'x'",
		"xa-commit": "XA COMMIT 'x'", "one-phase": "XA COMMIT 'x' ONE PHASE", "xa-rollback": "XA ROLLBACK 'x'",
	}
	if mixesEngines(t, db) {
		steps["lasting"] = "INSERT INTO stubborn VALUES (1)"
	}
	for _, size := range []int{1, 4_200_000} {
		db.Exec(fmt.Sprint("SET @size = ", size))
		for _, script := range []string{
			"begin row bulk row lasting rollback",
			"begin row a row b bulk lasting to-b row to-a row b row to-b row commit",
			"begin bulk a row lasting to-a row to-a row commit",
			"begin a row bulk lasting to-a row commit",
			"xa row bulk row end prepare xa-rollback",
			"xa row bulk lasting end xa-rollback",
			"xa row a bulk lasting to-a row end prepare xa-commit",
			"xa row bulk end one-phase",
		} {
			for step := range strings.FieldsSeq(script + " row") {
				db.Exec(steps[step])
			}
			var want []string
			for _, row := range db.Exec("SELECT id FROM judged ORDER BY id").Values {
				want = append(want, fmt.Sprint(row[0].Value()))
			}
			messages := s.next(len(want))
			if got := keysOf(messages); !slices.Equal(got, want) {
				t.Fatalf("%s, with %d bytes: got rows %v, want %v", script, size, got, want)
			}
			s.ack(nil, messages...)
			db.Exec("DELETE FROM judged")
		}
	}
}

// testLargeXA leaves more undecided than the position has room for, across a restart and a new file.
func testLargeXA(t *testing.T, db *mysqltest.Server) {
	db.Exec("CREATE TABLE undecided (id INT PRIMARY KEY, v LONGTEXT)")
	s := newTail(t, db, mysql.Config{Tables: []string{"undecided"}}).open()
	var decide []func(verb string)
	for i, size := range []int{3_000_000, 3_000_000, 5_000_000} {
		session := db.Connect()
		run := func(statement string) {
			if _, err := session.Execute(strings.ReplaceAll(statement, "#", fmt.Sprint(i))); err != nil {
				t.Fatal(err)
			}
		}
		for _, statement := range []string{"XA START '#'", fmt.Sprintf("INSERT INTO undecided VALUES (#, REPEAT('a', %d))", size), "XA END '#'", "XA PREPARE '#'"} {
			run(statement)
		}
		decide = append(decide, func(verb string) { run("XA " + verb + " '#'") })
	}
	execAll(db, "FLUSH BINARY LOGS", "INSERT INTO undecided (id) VALUES (3)", "INSERT INTO undecided (id) VALUES (4)")
	s.ack(nil, s.expect(inserted(3), inserted(4))[0])
	s.open().expect(inserted(4))
	if size := len(s.saved()); size > 4<<20 {
		t.Errorf("the position has %d bytes", size)
	}
	decide[2]("COMMIT")
	decide[1]("ROLLBACK")
	decide[0]("COMMIT")
	db.Exec("INSERT INTO undecided (id) VALUES (5)")
	if got := keysOf(s.next(3)); !slices.Equal(got, []string{"2", "0", "5"}) {
		t.Errorf("got rows %v", got)
	}
}

func testReusedXID(t *testing.T, db *mysqltest.Server) {
	db.Exec("CREATE TABLE reused (id INT AUTO_INCREMENT PRIMARY KEY, v LONGTEXT)")
	s, session := newTail(t, db, mysql.Config{Tables: []string{"reused"}}).open(), db.Connect()
	for i, ending := range [][]string{{"XA PREPARE 'r'", "XA COMMIT 'r'"}, {"XA COMMIT 'r' ONE PHASE"}} {
		unlogged := db.Connect()
		runOn(t, unlogged, "XA START 'r'", "INSERT INTO reused (v) VALUES (REPEAT('a', 5000000))", "XA END 'r'", "XA PREPARE 'r'")
		if err := unlogged.Close(); err != nil {
			t.Fatal(err)
		}
		runOn(t, session, "SET sql_log_bin = 0")
		for end := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) { // until the other session has let go
			if _, err := session.Execute("XA ROLLBACK 'r'"); err == nil {
				break
			} else if time.Now().After(end) {
				t.Fatal(err)
			}
		}
		runOn(t, session, "SET sql_log_bin = 1", "XA START 'r'", "INSERT INTO reused (v) VALUES (NULL)", "XA END 'r'")
		runOn(t, session, ending...)
		if got, want := keysOf(s.next(1))[0], fmt.Sprint(2*i+2); got != want {
			t.Fatalf("after %s: got row %s, want %s", ending, got, want)
		}
	}
}

func TestAPurgedXATransactionCostsOnlyItself(t *testing.T) {
	db := mysqltest.Start(t, mysqltest.MySQL)
	db.Exec("CREATE TABLE purged (id INT PRIMARY KEY, v LONGTEXT)")
	s, session := newTail(t, db, mysql.Config{Tables: []string{"purged"}}).open(), db.Connect()
	runOn(t, session, "XA START 'x'", "INSERT INTO purged VALUES (1, REPEAT('a', 5000000))", "XA END 'x'", "XA PREPARE 'x'")
	execAll(db, "FLUSH BINARY LOGS", "INSERT INTO purged (id) VALUES (0)", "INSERT INTO purged (id) VALUES (2)")
	s.ack(nil, s.expect(inserted(0), inserted(2))[0]) // once 2 has come, the end of 0's transaction has been read
	s.open().expect(inserted(2))
	for end := time.Now().Add(20 * time.Second); ; time.Sleep(50 * time.Millisecond) { // a file that is being sent stays
		logs := db.Exec("SHOW BINARY LOGS")
		last, _ := logs.GetString(logs.RowNumber()-1, 0)
		if logs.RowNumber() == 1 || time.Now().After(end) {
			break
		}
		db.Exec("PURGE BINARY LOGS TO '" + last + "'")
	}
	runOn(t, session, "XA COMMIT 'x'")
	db.Exec("INSERT INTO purged (id) VALUES (3)")
	if err := s.failure(20 * time.Second); !source.IsFatal(err) || !strings.Contains(err.Error(), "has purged its rows") {
		t.Fatalf("got %v", err)
	}
	skipping := newTail(t, db, mysql.Config{Tables: []string{"purged"}, SkipLost: true})
	skipping.state.Position = s.state.Position
	skipping.open().expect(inserted(2), inserted(3))
}

// testCutShort takes the commit off the end of the log, as a crash can. MySQL would mend its file.
func testCutShort(t *testing.T, db *mysqltest.Server) {
	if db.Flavor != mysqltest.MariaDB {
		t.Skip("only MariaDB keeps such a transaction")
	}
	s := tailTable(t, db, "cut", mysql.Config{})
	db.Exec("INSERT INTO cut (id) VALUES (1)")
	end := db.Exec("SHOW MASTER STATUS")
	file, _ := end.GetString(0, 0)
	size, _ := end.GetInt(0, 1)
	db.Stop()
	const commitSize = 31
	if err := os.Truncate(filepath.Join(db.DataDir(), file), size-commitSize); err != nil {
		t.Fatal(err)
	}
	db.Restart()
	db.Exec("INSERT INTO cut (id) VALUES (2)")
	s.expect(inserted(2))
}
