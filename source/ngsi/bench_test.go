package ngsi_test

import (
	"context"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/ngsi"
)

const benchUpdate = `{"contextElements":[{"id":"Silo17","type":"Silo","isPattern":"false","attributes":[
	{"name":"fill","type":"double","value":"73.25","metadatas":[{"name":"unit","type":"string","value":"percent"}]},
	{"name":"sealed","type":"boolean","value":"true"}]}],"updateAction":"APPEND"}`

// settling returns a source whose engine settles each event at once, by the short cut.
func settling(b *testing.B) *ngsi.Source {
	cfg := silos()
	cfg.Address = anyPort
	src := newSource(b, cfg)
	err := src.Open(b.Context(), source.State{Log: slog.New(slog.DiscardHandler), Direct: func(_ source.Message, settled func(error)) bool {
		settled(nil)
		return true
	}})
	if err != nil {
		b.Fatal(err)
	}
	return src
}

type discarding struct{ header http.Header }

func (d discarding) Header() http.Header             { return d.header }
func (discarding) Write(p []byte) (int, error)       { return len(p), nil }
func (discarding) WriteString(s string) (int, error) { return len(s), nil }
func (discarding) WriteHeader(int)                   {}

// BenchmarkUpdate is the work of one request, without the network.
func BenchmarkUpdate(b *testing.B) {
	for _, c := range [][3]string{{"json", "application/json", benchUpdate}, {"xml", "application/xml", xmlUpdateOf(xmlSilo("Silo17", "73.25"))}} {
		b.Run(c[0], func(b *testing.B) {
			src, body, w := settling(b), strings.NewReader(c[2]), discarding{http.Header{}}
			req, _ := http.NewRequest(http.MethodPost, updatePath, body)
			req.Header.Set("Content-Type", c[1])
			b.ReportAllocs()
			for b.Loop() {
				body.Reset(c[2])
				src.ServeHTTP(w, req)
			}
		})
	}
}

func BenchmarkListener(b *testing.B) { load(b, settling(b).Addr().String()) }

// BenchmarkDurable answers each update once it is in a window's log on disk.
func BenchmarkDurable(b *testing.B) {
	cfg := silos()
	cfg.Address = anyPort
	src := newSource(b, cfg)
	disk, err := bolt.Open(bolt.Config{Path: filepath.Join(b.TempDir(), "tocsin.db")})
	if err != nil {
		b.Fatal(err)
	}
	defer disk.Close()
	program, err := epl.New(epl.Config{Statements: []epl.Statement{{
		Text: `insert into Mean select id, avg(fill) as fill from Silo#time(10 min) group by id output last every 10 sec`,
	}}})
	if err != nil {
		b.Fatal(err)
	}
	engine, err := alerting.New(alerting.Config{
		Store: disk, Logger: slog.New(slog.DiscardHandler), Statements: program,
		Sources: map[string]source.Source{"farm": src},
		Sinks:   map[string]sink.Sink{"none": sink.Func(func(context.Context, sink.Notification) error { return nil })},
		Rules:   []alerting.Rule{{From: "Mean", Send: []alerting.Action{{To: "none"}}}},
	})
	if err != nil {
		b.Fatal(err)
	}
	ctx, stop := context.WithCancel(b.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- engine.Run(ctx) }()
	for len(stopped) == 0 && (!src.Ready() || src.Addr() == nil) {
		time.Sleep(time.Millisecond)
	}
	if len(stopped) == 0 {
		load(b, src.Addr().String())
	}
	stop()
	if err := <-stopped; err != nil {
		b.Error(err)
	}
}

// load posts over 64 connections. The time includes the client's.
func load(b *testing.B, address string) {
	b.ResetTimer()
	client := fasthttp.HostClient{Addr: address}
	defer client.CloseIdleConnections()
	var sent atomic.Int64
	var senders sync.WaitGroup
	for range 64 {
		senders.Go(func() {
			var req fasthttp.Request
			var resp fasthttp.Response
			req.SetRequestURI("http://" + address + updatePath)
			req.Header.SetMethod(http.MethodPost)
			req.Header.SetContentType("application/json")
			req.SetBodyString(benchUpdate)
			for sent.Add(1) <= int64(b.N) {
				if err := client.Do(&req, &resp); err != nil || !strings.Contains(string(resp.Body()), okStatus) {
					b.Errorf("got %s, %v", resp.Body(), err)
					return
				}
			}
		})
	}
	senders.Wait()
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "requests/s")
}
