package ngsi_test

import (
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/valyala/fasthttp"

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

// BenchmarkListener posts over 64 connections, and includes the client.
func BenchmarkListener(b *testing.B) {
	address := settling(b).Addr().String()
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
}
