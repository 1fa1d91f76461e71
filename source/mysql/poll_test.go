package mysql_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"

	"github.com/tocsin/tocsin/internal/mysqltest"
	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/mysql"
	"github.com/tocsin/tocsin/source/sourcetest"
)

func runOn(t *testing.T, conn *client.Conn, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := conn.Execute(statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

func testPollingMissesAndRepeatsNothing(t *testing.T, db *mysqltest.Server) {
	for i, c := range []struct{ sqlType, epoch, stamp string }{
		{"DATETIME", "", "FROM_UNIXTIME(%d)"},
		{"TIMESTAMP(6)", "", "FROM_UNIXTIME(%d)"},
		{"BIGINT UNSIGNED", "ms", "%d000"},
		{"DECIMAL(16,6)", "s", "%d.25"},
	} {
		t.Run(c.sqlType, func(t *testing.T) {
			table := fmt.Sprintf("`odd`` name; %d`", i)
			insert := func(id, seconds int) string {
				return fmt.Sprintf("INSERT INTO %s VALUES (%d, "+c.stamp+", 0)", table, id, 1_700_000_000+seconds)
			}
			db.Exec("CREATE TABLE " + table + " (id INT PRIMARY KEY, `order` " + c.sqlType + " NULL, `select` INT)")
			db.Exec(insert(1, -100))
			db.Exec(insert(5, 0))
			cfg, state := polling(db, fmt.Sprintf("odd` name; %d", i)), sourcetest.NewState(t)
			cfg.ChangedAt, cfg.Epoch = "order", c.epoch
			p := openTap(t, cfg, state)

			db.Exec(insert(4, 0)) // the same time, and a lower key
			if got := p.next(); got.Key != "4" || got.Op != "update" || got.At != "2023-11-14T22:13:20Z" {
				t.Fatalf("read %+v", got)
			}
			db.Exec("UPDATE " + table + " SET `select` = 1 WHERE id = 4") // within one tick
			p.only("4")

			late := db.Connect()
			runOn(t, late, "SET time_zone = '+00:00'", "BEGIN", insert(6, 1))
			db.Exec(insert(7, 11))
			db.Exec(insert(8, 440_000_000)) // in the future
			p.only("7", "8")
			runOn(t, late, "COMMIT")
			p.only("6")

			redistest.Eventually(t, "the window's five rows to be saved", func() bool {
				var saved struct {
					Version int
					Poll    map[string]struct{ Sent []byte }
				}
				data, _ := state.Position.Load(t.Context())
				return json.Unmarshal(data, &saved) == nil && saved.Version == 1 && len(saved.Poll["app."+cfg.Tables[0]].Sent) == 5*8
			})
			_ = p.Close()
			db.Exec(insert(2, 11))
			openTap(t, cfg, state).only("2")
		})
	}
}

func testPollingStartsWithASnapshot(t *testing.T, db *mysqltest.Server) {
	db.Exec("SET sql_mode = ''")
	db.Exec("CREATE TABLE dated (id INT PRIMARY KEY, at TIMESTAMP NULL)")
	db.Exec("INSERT INTO dated VALUES (1, NULL), (2, '0000-00-00')")
	cfg := polling(db, "dated")
	cfg.Snapshot = true
	p := openTap(t, cfg, sourcetest.NewState(t))
	p.only("1", "2")
	db.Exec("ALTER TABLE dated ADD note TEXT")
	db.Exec("INSERT INTO dated VALUES (3, '2020-01-01', 'new')")
	if got, want := string(p.next().Row), `{"id":3,"at":"2020-01-01T00:00:00Z","note":"new"}`; got != want {
		t.Errorf("read %s, want %s", got, want)
	}
	p.only()
}

func testPollingSaysWhatToMend(t *testing.T, db *mysqltest.Server) {
	db.Exec("CREATE TABLE mend (id INT PRIMARY KEY, at DATETIME, seconds INT, day DATE)")
	db.Exec("INSERT INTO mend (id, seconds) VALUES (1, 1700000000)")
	db.Exec("CREATE TABLE keyless (at DATETIME)")
	db.Exec("CREATE USER writer IDENTIFIED BY 'pw'")
	db.Exec("GRANT INSERT ON app.* TO writer")
	for want, change := range map[string]func(*mysql.Config){
		"no table app.absent":          func(c *mysql.Config) { c.Tables = []string{"absent"} },
		"needs a primary key":          func(c *mysql.Config) { c.Tables = []string{"keyless"} },
		"no such column":               func(c *mysql.Config) { c.ChangedAt = "absent" },
		"needs a DATETIME":             func(c *mysql.Config) { c.ChangedAt = "day" },
		"say what it counts":           func(c *mysql.Config) { c.ChangedAt = "seconds" },
		"check epoch":                  func(c *mysql.Config) { c.ChangedAt, c.Epoch = "seconds", "ms" },
		"leave out epoch":              func(c *mysql.Config) { c.Epoch = "s" },
		"GRANT SELECT ON `app`.`mend`": func(c *mysql.Config) { c.DSN = db.DSNFor("writer", "pw") },
	} {
		cfg := polling(db, "mend")
		change(&cfg)
		src, err := mysql.New(cfg)
		if err != nil {
			t.Fatal(err)
		}
		if err := src.Open(t.Context(), sourcetest.NewState(t)); !source.IsFatal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("Open returned %v, want a fatal error with %q", err, want)
		}
		_ = src.Close()
	}
}
