//go:build unix

package survey_test

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/valyala/fasthttp"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/internal/cqltest"
	"github.com/tocsin/tocsin/internal/mysqltest"
	"github.com/tocsin/tocsin/internal/pulsartest"
	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/cassandra"
	"github.com/tocsin/tocsin/source/file"
	"github.com/tocsin/tocsin/source/mysql"
	"github.com/tocsin/tocsin/source/ngsi"
	"github.com/tocsin/tocsin/source/pulsar"
	"github.com/tocsin/tocsin/source/redis"
	"github.com/tocsin/tocsin/source/webhook"
	"github.com/tocsin/tocsin/template"
)

// BenchmarkSource takes events from each source to a sink that does nothing. Run it with -benchtime 1x.
func BenchmarkSource(b *testing.B) {
	for _, c := range []struct {
		name string
		fill func(*testing.B, driverLoad) driverRun
	}{
		{"file", filledFile},
		{"redis", filledRedis},
		{"webhook", postedWebhook(1)},
		{"webhook_batch", postedWebhook(100)},
		{"ngsi_v1", postedNGSI("/v1/updateContext", `{"contextElements":[{"id":"R17","type":"Router","attributes":[{"name":"text","type":"string","value":%q}]}],"updateAction":"APPEND"}`)},
		{"ngsi_v2", postedNGSI("/v2/notify", `{"subscriptionId":"s1","data":[{"id":"R17","type":"Router","text":{"type":"Text","value":%q}}]}`)},
		{"ngsi_ld", postedNGSI("/ngsi-ld/v1/notify", `{"subscriptionId":"s1","data":[{"id":"R17","type":"Router","text":{"type":"Property","value":%q}}]}`)},
		{"pulsar", filledPulsar},
		{"mysql", filledMySQL},
		{"mysql_binlog", tailedMySQL},
		{"cassandra", filledCassandra},
	} {
		for _, load := range driverLoads {
			b.Run(c.name+"/"+load.name, func(b *testing.B) {
				run := c.fill(b, load)
				run.out = sink.Func(driverDiscard)
				run.action = alerting.Action{Body: template.Must(template.Text("seen"))}
				run.measure(b, load.count)
			})
		}
	}
}

func filledFile(b *testing.B, load driverLoad) driverRun {
	path := filepath.Join(b.TempDir(), "events.jsonl")
	driverMust(b, os.WriteFile(path, bytes.Repeat(append(load.event(), '\n'), load.count), 0o600))
	in, err := file.New(file.Config{Path: path})
	driverMust(b, err)
	return driverRun{in: in, stream: "in"}
}

func filledRedis(b *testing.B, load driverLoad) driverRun {
	server, text := redistest.Start(b), load.text()
	driverMust(b, server.Client.XGroupCreateMkStream(b.Context(), "events", "survey", "0").Err())
	_, err := server.Client.Pipelined(b.Context(), func(p goredis.Pipeliner) error {
		for range load.count {
			p.XAdd(b.Context(), &goredis.XAddArgs{Stream: "events", Values: []string{"id", "R17", "text", text}})
		}
		return nil
	})
	driverMust(b, err)
	in, err := redis.New(redis.Config{Connection: server.Config(), Stream: "events", Group: "survey"})
	driverMust(b, err)
	return driverRun{in: in, stream: "in"}
}

// postedWebhook puts as many events in a request as it is told, or as fit.
func postedWebhook(batch int) func(*testing.B, driverLoad) driverRun {
	return func(b *testing.B, load driverLoad) driverRun {
		in, err := webhook.New(webhook.Config{Address: "127.0.0.1:0", Path: "/events"})
		driverMust(b, err)
		each := min(batch, 1_000_000/load.size)
		return postedTo(b, in, "in", "/events", bytes.Repeat(append(load.event(), '\n'), each), load.count/each)
	}
}

func postedNGSI(path, format string) func(*testing.B, driverLoad) driverRun {
	return func(b *testing.B, load driverLoad) driverRun {
		in, err := ngsi.New(ngsi.Config{Address: "127.0.0.1:0", AnySubscription: true, Entities: []ngsi.Entity{
			{Type: "Router", Attributes: []ngsi.Attribute{{Name: "text", Type: "string"}}},
		}})
		driverMust(b, err)
		return postedTo(b, in, "Router", path, fmt.Appendf(nil, format, load.text()), load.count)
	}
}

type listeningSource interface {
	source.Source
	Ready() bool
	Addr() net.Addr
}

// postedTo posts over 16 connections.
func postedTo(b *testing.B, in listeningSource, stream, path string, body []byte, requests int) driverRun {
	return driverRun{in: in, stream: stream, meanwhile: func() {
		for (!in.Ready() || in.Addr() == nil) && b.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
		client := fasthttp.HostClient{Addr: in.Addr().String()}
		defer client.CloseIdleConnections()
		var sent atomic.Int64
		var senders sync.WaitGroup
		for range 16 {
			senders.Go(func() {
				var req fasthttp.Request
				req.SetRequestURI("http://" + client.Addr + path)
				req.Header.SetMethod(fasthttp.MethodPost)
				req.Header.SetContentType("application/json")
				req.SetBodyRaw(body)
				for sent.Add(1) <= int64(requests) {
					_ = client.Do(&req, nil) // an event that is refused is missed at the sink
				}
			})
		}
		senders.Wait()
	}}
}

func filledPulsar(b *testing.B, load driverLoad) driverRun {
	const topic = "persistent://public/default/events"
	broker, payload := pulsartest.Start(b, pulsartest.Options{}), load.event()
	for range load.count {
		broker.Publish(topic, pulsartest.Message{Payload: payload})
	}
	in, err := pulsar.New(pulsar.Config{URL: broker.URL, Topic: topic, Subscription: "survey", Start: "earliest"})
	driverMust(b, err)
	return driverRun{in: in, stream: "in"}
}

// filledMySQL has rows there before the source starts, which it takes as a snapshot.
func filledMySQL(b *testing.B, load driverLoad) driverRun {
	in, insert := emptyMySQL(b, load)
	insert()
	return driverRun{in: in, stream: "in"}
}

// tailedMySQL adds the rows once the source follows the binary log.
func tailedMySQL(b *testing.B, load driverLoad) driverRun {
	in, insert := emptyMySQL(b, load)
	return driverRun{in: in, stream: "in", meanwhile: func() {
		time.Sleep(300 * time.Millisecond)
		insert()
	}}
}

func emptyMySQL(b *testing.B, load driverLoad) (in source.Source, insert func()) {
	db := mysqltest.Start(b, mysqltest.MariaDB)
	db.Exec("CREATE TABLE events (id SERIAL PRIMARY KEY, text LONGTEXT CHARSET utf8mb4)")
	in, err := mysql.New(mysql.Config{DSN: db.DSN(), Tables: []string{"events"}, Snapshot: true})
	driverMust(b, err)
	return in, func() {
		db.Exec("INSERT INTO events SELECT NULL, ? FROM seq_1_to_"+strconv.Itoa(load.count), load.text())
	}
}

func filledCassandra(b *testing.B, load driverLoad) driverRun {
	node, text := cqltest.Start(b, cqltest.Options{}), load.text()
	node.Exec("CREATE KEYSPACE survey WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	node.Exec("CREATE TABLE survey.events (id text PRIMARY KEY, streamId text, text text)")
	for i := range load.count {
		node.Exec("INSERT INTO survey.events (id, streamId, text) VALUES (?, ?, ?)", strconv.Itoa(i), "plain:1.0.0", text)
	}
	in, err := cassandra.New(cassandra.Config{Hosts: []string{node.Addr()}, Keyspace: "survey", Table: "events", Streams: []cassandra.Stream{{Name: "plain", Version: "1.0.0"}}})
	driverMust(b, err)
	return driverRun{in: in, stream: in.Streams()[0]}
}
