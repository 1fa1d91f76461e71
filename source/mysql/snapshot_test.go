package mysql_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/mysqltest"
	"github.com/tocsin/tocsin/source/mysql"
	"github.com/tocsin/tocsin/source/sourcetest"
)

func testAnInterruptedSnapshotEndsOnTheTable(t *testing.T, db *mysqltest.Server) {
	const rows = 3000
	db.Exec("CREATE TABLE small (id INT PRIMARY KEY)")
	db.Exec("INSERT INTO small VALUES (-1)")
	db.Exec("CREATE TABLE stock (id INT PRIMARY KEY, version INT DEFAULT 0)")
	var values []string
	for id := range rows {
		values = append(values, fmt.Sprintf("(%d)", id))
	}
	db.Exec("INSERT INTO stock (id) VALUES " + strings.Join(values, ","))
	late := db.Connect()

	copied := map[string]int{}
	apply := func(change tapped) {
		var row struct{ Version int }
		if err := json.Unmarshal(change.Row, &row); err != nil {
			t.Fatal(err)
		}
		if copied[change.Key] = row.Version; change.Op == "delete" {
			delete(copied, change.Key)
		}
	}
	cfg := mysql.Config{DSN: db.DSN(), Tables: []string{"small", "stock"}, Snapshot: true, Deletes: true}
	state := sourcetest.NewState(t)
	first := openTap(t, cfg, state)
	runOn(t, late, "BEGIN", "UPDATE stock SET version = 9 WHERE id = 2999")
	for range 100 {
		apply(first.next())
	}
	db.Exec("DELETE FROM stock WHERE id < 10") // handed out already, and absent from the second reading
	db.Exec("UPDATE stock SET version = version + 1 WHERE id < 50")
	_ = first.Close()
	db.Exec("UPDATE stock SET version = version + 1 WHERE id BETWEEN 40 AND 200")

	second := openTap(t, cfg, state)
	delete(copied, "-1") // its table is finished, and must not come again
	apply(second.next())
	runOn(t, late, "COMMIT")
	db.Exec("INSERT INTO stock VALUES (?, 1)", rows)
	for copied[strconv.Itoa(rows)] == 0 {
		apply(second.next())
	}
	want := map[string]int{}
	for _, row := range db.Exec("SELECT id, version FROM stock").Values {
		want[fmt.Sprint(row[0].AsInt64())] = int(row[1].AsInt64())
	}
	if !maps.Equal(copied, want) {
		t.Errorf("the copy, of %d rows, differs from the table, of %d", len(copied), len(want))
	}
}

func testASnapshotKeepsTwinsAndIsTakenOnce(t *testing.T, db *mysqltest.Server) {
	db.Exec("CREATE TABLE twins (n INT)")
	db.Exec("INSERT INTO twins VALUES (1), (1)")
	cfg, state := mysql.Config{DSN: db.DSN(), Tables: []string{"twins"}, Snapshot: true}, sourcetest.NewState(t)
	p := openTap(t, cfg, state)
	ops := p.next().Op + " " + p.next().Op
	db.Exec("INSERT INTO twins VALUES (2)")
	if ops += " " + p.next().Op; ops != "snapshot snapshot insert" {
		t.Errorf("read %s", ops)
	}
	_ = p.Close()
	db.Exec("INSERT INTO twins VALUES (3)")
	if got := openTap(t, cfg, state).next(); got.Op != "insert" {
		t.Errorf("after a restart read %+v, want an insert", got)
	}
}

// A table far larger than the buffers is still on its way from the server while its reader rests.
func testASnapshotWaitsForItsReader(t *testing.T, db *mysqltest.Server) {
	db.Exec("CREATE TABLE wide (id INT PRIMARY KEY, filler LONGTEXT AS (REPEAT('x', 100000)) VIRTUAL)")
	db.Exec(`INSERT INTO wide (id) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900) SELECT i FROM n`)
	p := openTap(t, mysql.Config{DSN: db.DSN(), Tables: []string{"wide"}, Snapshot: true}, sourcetest.NewState(t))
	p.next()
	time.Sleep(500 * time.Millisecond)
	scans := db.Exec("SELECT 1 FROM information_schema.PROCESSLIST WHERE INFO LIKE 'SELECT `id`, `filler`%'").RowNumber()
	if scans != 1 {
		t.Errorf("%d scans are under way, want one that waits", scans)
	}
	for id := 2; id <= 100; id++ {
		if got := p.next().Key; got != strconv.Itoa(id) {
			t.Fatalf("read row %s, want %d", got, id)
		}
	}
}

func TestSnapshotWithoutGTIDs(t *testing.T) {
	t.Parallel()
	testAnInterruptedSnapshotEndsOnTheTable(t, mysqltest.Start(t, mysqltest.MySQL, mysqltest.NoGTID()))
}
