package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"
	pulsarlog "github.com/apache/pulsar-client-go/pulsar/log"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/mysqltest"
)

func onEachServer(b *testing.B, rows int, run func(*testing.B, *site)) {
	for _, flavor := range []mysqltest.Flavor{mysqltest.MariaDB, mysqltest.MySQL} {
		b.Run(string(flavor), func(b *testing.B) { run(b, newSite(b, mysqltest.Start(b, flavor), rows)) })
	}
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// whileRunning runs the canal's job in this process, where it can be profiled.
func whileRunning(b *testing.B, s *site, dataDir string, do func()) {
	job, err := registry().Load(config.Options{Environ: s.environ(), DataDir: dataDir})
	must(b, err)
	job.Config.Store, err = job.OpenStore()
	must(b, err)
	defer job.Config.Store.Close()
	job.Config.Logger = slog.New(slog.DiscardHandler)
	engine, err := alerting.New(job.Config)
	must(b, err)
	ctx, stop := context.WithCancel(b.Context())
	ended := make(chan error)
	go func() { ended <- engine.Run(ctx) }()
	defer func() { stop(); must(b, <-ended) }()
	do()
}

// BenchmarkBacklog has the canal and a bare loop drain the same changes in turn, from a cold start.
func BenchmarkBacklog(b *testing.B) {
	const backlog = 100_000
	onEachServer(b, 10_000, func(b *testing.B, s *site) {
		dataDir := b.TempDir()
		whileRunning(b, s, dataDir, s.awaitCanal)
		var canal, bare time.Duration
		for b.Loop() {
			from := endOfLog(s.db)
			s.write(backlog)
			want, began := s.broker.Count(topic)+backlog, time.Now()
			whileRunning(b, s, dataDir, func() {
				eventually(b, "the backlog is published", func() bool { return s.broker.Count(topic) >= want })
				canal += time.Since(began)
			})
			bare += bareLoop(b, s, from, backlog)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(b.N*backlog)/canal.Seconds(), "changes/s")
		b.ReportMetric(float64(b.N*backlog)/bare.Seconds(), "bare-changes/s")
		b.ReportMetric(100*bare.Seconds()/canal.Seconds(), "%-of-bare")
	})
}

func endOfLog(db *mysqltest.Server) mysql.Position {
	logs := db.Exec("SHOW BINARY LOGS")
	name, _ := logs.GetString(logs.RowNumber()-1, 0)
	size, _ := logs.GetUint(logs.RowNumber()-1, 1)
	return mysql.Position{Name: string([]byte(name)), Pos: uint32(size)}
}

// bareLoop publishes each row's values as a JSON array, keyed and batched as the canal's
// are. It names and converts nothing, keeps no position and retries nothing.
func bareLoop(b *testing.B, s *site, from mysql.Position, changes int) time.Duration {
	const bareTopic = topic + "-bare"
	want, began := s.broker.Count(bareTopic)+changes, time.Now()
	client, err := pulsar.NewClient(pulsar.ClientOptions{URL: s.broker.URL, Logger: pulsarlog.DefaultNopLogger()})
	must(b, err)
	defer client.Close()
	producer, err := client.CreateProducer(pulsar.ProducerOptions{Topic: bareTopic, BatcherBuilderType: pulsar.KeyBasedBatchBuilder, MaxPendingMessages: 10_000})
	must(b, err)
	server := netip.MustParseAddrPort(s.db.Addr)
	syncer := replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
		ServerID: 4242, Flavor: string(s.db.Flavor), Host: server.Addr().String(), Port: server.Port(),
		User: mysqltest.User, Password: mysqltest.Password, Logger: slog.New(slog.DiscardHandler),
	})
	defer syncer.Close()
	log, err := syncer.StartSync(from)
	must(b, err)
	for changes > 0 {
		e, err := log.GetEvent(b.Context())
		must(b, err)
		rows, ok := e.Event.(*replication.RowsEvent)
		if !ok {
			continue
		}
		for i, row := range rows.Rows {
			if rows.Type() == replication.EnumRowsEventTypeUpdate && i%2 == 0 {
				continue // the row as it was
			}
			payload, _ := json.Marshal(row)
			producer.SendAsync(b.Context(), &pulsar.ProducerMessage{Key: fmt.Sprint(row[0]), Payload: payload},
				func(pulsar.MessageID, *pulsar.ProducerMessage, error) {})
			changes--
		}
	}
	must(b, producer.FlushWithCtx(b.Context()))
	took := time.Since(began)
	if got := s.broker.Count(bareTopic); got != want {
		b.Fatalf("the bare loop's topic has %d messages, want %d", got, want)
	}
	return took
}

// BenchmarkCommitToPublish commits one change each millisecond, and times each from
// before its statement is sent until the broker has it.
func BenchmarkCommitToPublish(b *testing.B) {
	onEachServer(b, 1000, func(b *testing.B, s *site) {
		sent := map[version]time.Time{}
		whileRunning(b, s, b.TempDir(), func() {
			s.awaitCanal()
			began := time.Now()
			for b.Loop() {
				time.Sleep(time.Until(began.Add(time.Duration(s.changes) * time.Millisecond)))
				at := time.Now()
				s.write(1)
				sent[version{s.next, s.versions[s.next]}] = at
			}
			b.ReportMetric(float64(s.changes)/time.Since(began).Seconds(), "changes/s")
			s.wantEveryChange()
		})
		var delays []float64
		for _, m := range s.broker.Messages(topic) {
			if at, ok := sent[versionOf(b, m)]; ok {
				delays = append(delays, m.Stored.Sub(at).Seconds()*1000)
			}
		}
		slices.Sort(delays)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(delays[len(delays)/2], "p50-ms")
		b.ReportMetric(delays[len(delays)*99/100], "p99-ms")
	})
}
