package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/cqltest"
	"github.com/tocsin/tocsin/internal/mysqltest"
	"github.com/tocsin/tocsin/internal/pulsartest"
	"github.com/tocsin/tocsin/internal/redistest"
)

// soakStreams says where each kind of source puts its events, and where their numbers are.
var soakStreams = []struct{ name, stream, path string }{
	{"redis", "redis", "n"}, {"webhook", "webhook", "n"}, {"file", "file", "n"}, {"pulsar", "pulsar", "n"},
	{"ngsi", "Meter", "n"}, {"mysql", "mysql", "row.n"}, {"cassandra", "row:1.0.0", "n"},
}

const soakTopic = "persistent://public/default/events"

// A plant is a server, or an address, for every kind of source.
type plant struct {
	t             *testing.T
	redis         *redistest.Server
	db            *mysqltest.Server
	broker        *pulsartest.Broker
	node          *cqltest.Node
	pipe          *os.File
	webhook, ngsi string

	// A feed holds these so that its server is not killed in the middle of a write.
	redisUp, dbUp sync.Mutex
}

func startPlant(t *testing.T) *plant {
	p := &plant{
		t: t, redis: redistest.Start(t, redistest.Args("--appendonly", "yes")), db: mysqltest.Start(t, mysqltest.MariaDB),
		broker: pulsartest.Start(t, pulsartest.Options{}), node: cqltest.Start(t, cqltest.Options{}),
		webhook: vacantAddress(t), ngsi: vacantAddress(t),
	}
	p.db.Exec("CREATE TABLE events (n INT PRIMARY KEY)")
	p.node.Exec("CREATE KEYSPACE soak WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	p.node.Exec("CREATE TABLE soak.events (id text PRIMARY KEY, streamId text, n text)")
	path := filepath.Join(t.TempDir(), "events")
	err := syscall.Mkfifo(path, 0o600)
	if err == nil {
		p.pipe, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.pipe.Close() })
	return p
}

func (p *plant) sources() string {
	return fmt.Sprintf(`  redis: {redis: {address: %q, stream: events, group: soak, field: event}}
  webhook: {webhook: {address: %q}}
  ngsi: {ngsi: {address: %q, entities: [{type: Meter, attributes: [{name: n, type: int}]}]}}
  file: {file: {path: %q}}
  pulsar: {pulsar: {url: %q, topic: %q, subscription: soak}}
  mysql: {mysql: {dsn: %q, tables: [events]}}
  cassandra: {cassandra: {hosts: [%q], keyspace: soak, table: events, period: 1s, streams: [{name: row, fields: [{name: n, type: int}]}]}}`,
		p.redis.Addr, p.webhook, p.ngsi, p.pipe.Name(), p.broker.URL, soakTopic, p.db.DSN(), p.node.Addr())
}

func (p *plant) faults(lasting func(begin func() (end func())) func()) []func() {
	killed := func(up *sync.Mutex, stop, restart func()) func() {
		return lasting(func() func() {
			up.Lock()
			stop()
			return func() {
				restart()
				up.Unlock()
			}
		})
	}
	return []func(){
		killed(&p.redisUp, p.redis.Stop, p.redis.Restart), killed(&p.dbUp, p.db.Stop, p.db.Restart),
		killed(new(sync.Mutex), p.node.Stop, p.node.Restart), p.broker.DropConnections, lasting(p.broker.Silence),
	}
}

func (p *plant) preload(events int) int {
	const script = `for n = 0, ARGV[1] - 1 do redis.call('XADD', 'events', '*', 'event', '{"n":' .. n .. '}') end return 0`
	if err := p.redis.Client.WithTimeout(time.Minute).Eval(p.t.Context(), script, []string{"events"}, events).Err(); err != nil {
		p.t.Fatal(err)
	}
	return events
}

// A feed numbers its events from 0, and sends each until it is taken.
type feed struct {
	every time.Duration
	send  func(n int) (taken bool)
	sent  int
}

func (f *feed) run(ctx context.Context) {
	pace := time.NewTicker(f.every)
	defer pace.Stop()
	for taken := true; ctx.Err() == nil || !taken && time.Since(deadlineOf(ctx)) < time.Minute; <-pace.C {
		if taken = f.send(f.sent); taken {
			f.sent++
		}
	}
}

func deadlineOf(ctx context.Context) time.Time {
	at, _ := ctx.Deadline()
	return at
}

func (p *plant) feeds() map[string]*feed {
	const often, seldom = 10 * time.Millisecond, 50 * time.Millisecond
	event := func(n int) string { return fmt.Sprintf(`{"n":%d,"note":%q}`, n, strings.Repeat("x", 400)) }
	return map[string]*feed{
		"redis": {every: often, send: func(n int) bool {
			p.redisUp.Lock()
			defer p.redisUp.Unlock()
			return p.redis.Client.Do(p.t.Context(), "XADD", "events", "*", "event", event(n)).Err() == nil
		}},
		"webhook": {every: often, send: func(n int) bool { return p.post(p.webhook, event(n)) }},
		"ngsi": {every: often, send: func(n int) bool {
			return p.post(p.ngsi+"/v2/op/update", fmt.Sprintf(`{"actionType":"append","entities":[{"id":"M%d","type":"Meter","n":{"value":%d}}]}`, n%100, n))
		}},
		"file": {every: often, send: func(n int) bool {
			_ = p.pipe.SetWriteDeadline(time.Now().Add(time.Second)) // a write this short is whole or nothing
			_, err := fmt.Fprintln(p.pipe, event(n))
			return err == nil
		}},
		"pulsar": {every: often, send: func(n int) bool {
			p.broker.Publish(soakTopic, pulsartest.Message{Key: strconv.Itoa(n % 100), Payload: []byte(event(n))})
			return true
		}},
		"mysql": {every: seldom, send: func(n int) bool {
			p.dbUp.Lock()
			defer p.dbUp.Unlock()
			p.db.Exec("INSERT INTO events VALUES (?)", n)
			return true
		}},
		"cassandra": {every: seldom, send: func(n int) bool {
			p.node.Exec("INSERT INTO soak.events (id, streamId, n) VALUES (?, ?, ?)", strconv.Itoa(n), "row:1.0.0", strconv.Itoa(n))
			return true
		}},
	}
}

func (p *plant) post(address, body string) bool {
	request, _ := http.NewRequestWithContext(p.t.Context(), http.MethodPost, "http://"+address, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	_, _ = io.Copy(io.Discard, reply.Body)
	return reply.StatusCode/100 == 2
}
