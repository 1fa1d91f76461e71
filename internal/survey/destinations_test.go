//go:build linux

package survey_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
	"github.com/tocsin/tocsin/template"
)

// BenchmarkDestinations spreads events over destinations, of which a tenth may be
// down or hang. The sink is a function, so the figures are the engine's. Use -benchtime 1x.
func BenchmarkDestinations(b *testing.B) {
	for _, how := range []string{"configured", "chosen"} {
		for _, count := range []int{10, 1000} {
			for _, state := range []string{"healthy", "someDown", "someHang", "50ms"} {
				b.Run(fmt.Sprintf("%s/%d/%s", how, count, state), func(b *testing.B) {
					over := make(chan struct{})
					defer close(over)
					to := sink.Func(func(_ context.Context, n sink.Notification) error {
						switch unlucky := strings.HasSuffix(n.URL, "0.test/"); {
						case state == "50ms":
							time.Sleep(50 * time.Millisecond)
						case state == "someDown" && unlucky:
							return errUnavailable
						case state == "someHang" && unlucky:
							<-over
						}
						return nil
					})
					p := newPerItem(b, 200_000)
					if state == "50ms" {
						p.n /= 10
					}
					rule := alerting.Rule{Send: []alerting.Action{{To: "out", URL: template.Must(template.URL("http://h{{key}}.test/"))}}}
					cfg := oneRule(newSite(b, "bolt").open(), &serial{events: p.n, keys: count, size: 100}, to, rule)
					if how == "configured" {
						cfg.Rules = nil
						for i := range count {
							key := strconv.Itoa(i)
							cfg.Rules = append(cfg.Rules, alerting.Rule{
								From: "in", When: condition.MustCompile("key == " + key),
								Send: []alerting.Action{{To: "out", URL: template.Must(template.URL("http://h" + key + ".test/"))}},
							})
						}
					}
					e := startEngine(b, cfg)
					p.time("event", func() { e.awaitSettled(p.n) })
				})
			}
		}
	}
}

// A slowReceiver counts requests, and answers each after a delay.
type slowReceiver struct {
	*httptest.Server
	requests, connections atomic.Int64
}

func newSlowReceiver(b *testing.B, scheme string, delay time.Duration) *slowReceiver {
	r := new(slowReceiver)
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		time.Sleep(delay)
		r.requests.Add(1)
	}))
	r.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			r.connections.Add(1)
		}
	}
	if scheme == "https" {
		r.StartTLS()
	} else {
		r.Start()
	}
	b.Cleanup(r.Close)
	return r
}

// BenchmarkReceiver delivers to a server in this process, whose work the figures include.
// Where it is slow, "in-flight" is the mean number of requests, of 64 allowed. Use -benchtime 1x.
func BenchmarkReceiver(b *testing.B) {
	for _, scheme := range []string{"http", "https"} {
		for _, c := range []struct {
			name         string
			events, size int
			delay        time.Duration
		}{
			{"100B", 50_000, 100, 0},
			{"10KB", 20_000, 10_000, 0},
			{"1MB", 500, 1_000_000, 0},
			{"100B-50ms", 3200, 100, 50 * time.Millisecond},
			{"1MB-50ms", 640, 1_000_000, 50 * time.Millisecond},
		} {
			b.Run(scheme+"/"+c.name, func(b *testing.B) {
				r := newSlowReceiver(b, scheme, c.delay)
				cfg := httpsink.Config{URL: r.URL}
				if cert := r.Certificate(); cert != nil {
					cfg.TLS.CAFile = filepath.Join(b.TempDir(), "ca.pem")
					succeed(b, os.WriteFile(cfg.TLS.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw}), 0o600))
				}
				to, err := httpsink.New(cfg)
				succeed(b, err)
				s, p := newSite(b, "bolt").open(), newPerItem(b, c.events)
				p.time("event", func() {
					startEngine(b, oneRule(s, &serial{events: p.n, keys: 1, size: c.size}, to, alerting.Rule{})).awaitDelivered(p.n)
				})
				b.ReportMetric(float64(r.connections.Load()), "connections")
				if c.delay > 0 {
					b.ReportMetric(float64(c.delay)/p.figures["event-ns"], "in-flight")
				}
			})
		}
	}
}
