package cassandra_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/tocsin/tocsin/internal/cqltest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/cassandra"
	"github.com/tocsin/tocsin/source/sourcetest"
)

const patience = 20 * time.Second

var layouts = []cassandra.Layout{cassandra.Columns, cassandra.Cells}

// props are a message's properties, by name.
type props map[string]string

// A table is a fresh one in a keyspace of its own, and the settings to read it.
type table struct {
	t      testing.TB
	layout cassandra.Layout
	name   string
	admin  *gocql.Session
	cfg    cassandra.Config
}

func newTable(t testing.TB, layout cassandra.Layout) *table {
	t.Helper()
	tb := tableAt(t, layout, cqltest.Target(t)...)
	t.Cleanup(func() { must(t, tb.admin.Query("DROP KEYSPACE "+tb.cfg.Keyspace).Exec()) })
	return tb
}

// faultyTable is always on the double, whose faults a test can set.
func faultyTable(t testing.TB, layout cassandra.Layout) (*table, *cqltest.Node) {
	t.Helper()
	node := cqltest.Start(t, cqltest.Options{})
	return tableAt(t, layout, node.Addr()), node
}

func tableAt(t testing.TB, layout cassandra.Layout, hosts ...string) *table {
	t.Helper()
	cluster := gocql.NewCluster(hosts...)
	cluster.ProtoVersion, cluster.Metadata.CacheMode = 4, gocql.Disabled
	admin, err := cluster.CreateSession()
	must(t, err)
	t.Cleanup(admin.Close)

	keyspace := "tocsin_test_" + strings.ToLower(rand.Text())
	tb := &table{t, layout, keyspace + ".bam_notification_messages", admin, cassandra.Config{
		Hosts: hosts, Keyspace: keyspace, Period: 10 * time.Millisecond,
		Streams: []cassandra.Stream{{Name: "plain"}, {Name: "typed", Fields: []cassandra.Field{
			{Name: "text"}, {Name: "requestCount", Type: "INT"}, {Name: "ratio", Type: "double"}, {Name: "urgent", Type: "bool"},
		}}},
	}}
	columns := "id text PRIMARY KEY, streamId text, text text, requestCount text, ratio text, urgent text"
	if layout == cassandra.Cells {
		columns = "key blob, column1 text, value blob, PRIMARY KEY (key, column1)"
	}
	tb.exec("CREATE KEYSPACE " + keyspace + " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	tb.exec("CREATE TABLE " + tb.name + " (" + columns + ")")
	return tb
}

func inBothLayouts(t *testing.T, test func(*testing.T, *table)) {
	t.Helper()
	for _, layout := range layouts {
		t.Run(string(layout), func(t *testing.T) { test(t, newTable(t, layout)) })
	}
}

func (tb *table) exec(statement string, values ...any) {
	tb.t.Helper()
	must(tb.t, tb.admin.Query(statement, values...).Exec())
}

// write stores a message all at once.
func (tb *table) write(key string, row props) error {
	if tb.layout == cassandra.Cells {
		batch := tb.admin.Batch(gocql.UnloggedBatch)
		for name, value := range row {
			batch.Query("INSERT INTO "+tb.name+" (key, column1, value) VALUES (?, ?, ?)", []byte(key), name, []byte(value))
		}
		return batch.Exec()
	}
	names, values := "id", []any{key}
	for _, name := range []string{"streamId", "text", "requestCount", "ratio", "urgent"} {
		if value, ok := row[name]; ok {
			names, values = names+", "+name, append(values, value)
		}
	}
	return tb.admin.Query(fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", tb.name, names, strings.Repeat(", ?", len(values)-1)), values...).Exec()
}

func (tb *table) put(key string, row props) {
	tb.t.Helper()
	must(tb.t, tb.write(key, row))
}

func (tb *table) say(key, text string) {
	tb.t.Helper()
	tb.put(key, props{"streamId": "plain:1.0.0", "text": text})
}

func (tb *table) isEmpty() bool {
	rows := tb.admin.Query("SELECT * FROM " + tb.name).Iter()
	empty := rows.NumRows() == 0
	must(tb.t, rows.Close())
	return empty
}

func (tb *table) wantEmpty() {
	tb.t.Helper()
	if !tb.isEmpty() {
		tb.t.Error("rows are left in the table")
	}
}

func (tb *table) open() *cassandra.Source {
	tb.t.Helper()
	src, err := open(tb.t, tb.cfg)
	must(tb.t, err)
	return src
}

func open(t testing.TB, cfg cassandra.Config) (*cassandra.Source, error) {
	t.Helper()
	src, err := cassandra.New(cfg)
	must(t, err)
	t.Cleanup(func() { must(t, src.Close()) })
	return src, src.Open(t.Context(), sourcetest.NewState(t))
}

func read(t testing.TB, src source.Source, n int) []source.Message {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	messages := make([]source.Message, n)
	for have := 0; have < n; {
		got, err := src.Read(ctx, messages[have:])
		must(t, err)
		have += got
	}
	return messages
}

// wantNothing lets several scans go by.
func wantNothing(t *testing.T, src source.Source) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if n, err := src.Read(ctx, make([]source.Message, 1)); n > 0 || ctx.Err() == nil {
		t.Errorf("Read returned %d and %v, want it to wait", n, err)
	}
}

func results(messages []source.Message, outcome error) []source.Result {
	done := make([]source.Result, len(messages))
	for i, m := range messages {
		done[i] = source.Result{Message: m, Err: outcome}
	}
	return done
}

func ack(t *testing.T, src source.Source, messages []source.Message, outcome error) {
	t.Helper()
	must(t, src.Ack(t.Context(), results(messages, outcome)))
}

func textOf(data []byte) string {
	var payload struct{ Text string }
	if err := json.Unmarshal(data, &payload); err != nil {
		return err.Error()
	}
	return payload.Text
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
