package mysql_test

import (
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"testing"

	proto "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/tocsin/tocsin/internal/mysqltest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/mysql"
)

// BenchmarkBacklog reads rows of 40 columns: as JSON messages, and with the bare library, which only decodes them.
func BenchmarkBacklog(b *testing.B) {
	const rows = 20_000
	for _, perCommit := range []int{1, 100} {
		b.Run(fmt.Sprint(perCommit, " per commit"), func(b *testing.B) {
			db := mysqltest.Start(b, mysqltest.MariaDB)
			columns, values := "id SERIAL PRIMARY KEY", "NULL"
			for i := range 39 {
				kind := [][2]string{{"VARCHAR(64)", "'link down on port 7'"}, {"INT", "123456"}, {"VARCHAR(255)", "'edge-router-17'"},
					{"BIGINT UNSIGNED", "1700000000123"}, {"DECIMAL(16,3)", "1700000000.123"}, {"DATETIME(3)", "NOW(3)"}}[i%6]
				columns, values = fmt.Sprintf("%s, c%d %s", columns, i, kind[0]), values+", "+kind[1]
			}
			db.Exec("CREATE TABLE wide (" + columns + ")")
			s := newTail(b, db, mysql.Config{Tables: []string{"wide"}})
			s.state.Log = slog.New(slog.DiscardHandler)
			start := s.open().saved()
			gtids, _ := db.Exec("SELECT @@gtid_binlog_pos").GetString(0, 0)
			for range rows / perCommit {
				db.Exec("INSERT INTO wide VALUES " + strings.Repeat(", ("+values+")", perCommit)[1:])
			}
			measure := func(name string, drain func()) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						drain()
					}
					b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
				})
			}
			measure("source", func() {
				_ = s.state.Position.Save(b.Context(), []byte(start))
				s.open().drain(rows, func() {})
				_ = s.Close()
			})
			measure("bare", func() { drainBare(b, db, gtids, rows) })
		})
	}
}

// drain reads and settles n messages, keeping none.
func (s *tail) drain(n int, afterBatch func()) {
	batch := make([]source.Message, 256)
	for n > 0 {
		got, err := s.Read(s.t.Context(), batch)
		if err != nil {
			s.t.Fatal(err)
		}
		s.ack(nil, batch[:got]...)
		afterBatch()
		n -= got
	}
}

func drainBare(b *testing.B, db *mysqltest.Server, gtids string, rows int) {
	syncer := replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
		ServerID: 99, Flavor: string(db.Flavor), Host: db.Addr, User: mysqltest.User, Password: mysqltest.Password,
		Logger: slog.New(slog.DiscardHandler),
	})
	defer syncer.Close()
	from, _ := proto.ParseGTIDSet(string(db.Flavor), gtids)
	stream, err := syncer.StartSyncGTID(from)
	for err == nil && rows > 0 {
		var e *replication.BinlogEvent
		if e, err = stream.GetEvent(b.Context()); err == nil {
			if changed, ok := e.Event.(*replication.RowsEvent); ok {
				rows -= len(changed.Rows)
			}
		}
	}
	if err != nil {
		b.Fatal(err)
	}
}

func TestAHugeTransactionIsNotHeldInMemory(t *testing.T) {
	if os.Getenv("TOCSIN_LARGE") != "1" {
		t.Skip("set TOCSIN_LARGE=1 to read transactions of 200 MB")
	}
	db := mysqltest.Start(t, mysqltest.MySQL)
	for _, compression := range []string{"OFF", "ON"} {
		s := tailTable(t, db, "huge"+compression, mysql.Config{})
		db.Exec("SET binlog_transaction_compression = " + compression)
		db.Exec("INSERT INTO huge" + compression + ` WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 499)
			SELECT a.i * 500 + b.i, REPEAT('x', 800) FROM n a, n b`)
		var peak, batches uint64
		s.drain(500*500, func() {
			if batches++; batches%100 != 1 {
				return
			}
			var memory runtime.MemStats
			runtime.GC() // what is held, without the garbage
			runtime.ReadMemStats(&memory)
			peak = max(peak, memory.HeapAlloc)
		})
		_ = s.Close()
		t.Logf("compression %s: the heap peaked at %d MiB", compression, peak>>20)
		if peak > 64<<20 {
			t.Error("want at most 64 MiB")
		}
	}
}
