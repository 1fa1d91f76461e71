//go:build unix

package survey_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/internal/mailtest"
	"github.com/tocsin/tocsin/internal/pulsartest"
	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/internal/smpptest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/discord"
	"github.com/tocsin/tocsin/sink/email"
	"github.com/tocsin/tocsin/sink/file"
	httpsink "github.com/tocsin/tocsin/sink/http"
	logsink "github.com/tocsin/tocsin/sink/log"
	"github.com/tocsin/tocsin/sink/ngsi"
	"github.com/tocsin/tocsin/sink/pagerduty"
	"github.com/tocsin/tocsin/sink/pulsar"
	"github.com/tocsin/tocsin/sink/redis"
	"github.com/tocsin/tocsin/sink/slack"
	"github.com/tocsin/tocsin/sink/sms"
	"github.com/tocsin/tocsin/sink/teams"
	"github.com/tocsin/tocsin/source"
)

// BenchmarkSink gives each sink whole events, with its rate limit lifted. The case
// "none" is what the engine costs. Run it with -benchtime 1x.
func BenchmarkSink(b *testing.B) {
	phone := []string{"+12025550123"}
	broker := func(version ngsi.Version, status int, reply string) func(*testing.B) (sink.Sink, error) {
		return func(b *testing.B) (sink.Sink, error) {
			return ngsi.New(ngsi.Config{Endpoint: ngsi.Endpoint{URL: answering(b, status, reply), Version: version}, Entity: ngsi.Entity{Type: "Router"}})
		}
	}
	for _, c := range []struct {
		name string
		// fewer divides the number of events, for a server that is slow.
		fewer int
		open  func(*testing.B) (sink.Sink, error)
	}{
		{"none", 1, func(*testing.B) (sink.Sink, error) {
			return sink.Func(driverDiscard), nil
		}},
		{"file", 1, func(b *testing.B) (sink.Sink, error) {
			return file.New(file.Config{Path: filepath.Join(b.TempDir(), "out.jsonl")})
		}},
		{"log", 1, func(*testing.B) (sink.Sink, error) {
			return logsink.New(logsink.Config{Logger: slog.New(slog.NewJSONHandler(io.Discard, nil))})
		}},
		{"http", 1, func(b *testing.B) (sink.Sink, error) {
			return httpsink.New(httpsink.Config{URL: answering(b, 200, "")})
		}},
		{"redis", 1, func(b *testing.B) (sink.Sink, error) {
			return redis.New(redis.Config{Connection: redistest.Start(b).Config(), Stream: "out"})
		}},
		{"pulsar", 1, func(b *testing.B) (sink.Sink, error) {
			return pulsar.New(pulsar.Config{URL: pulsartest.Start(b, pulsartest.Options{}).URL, Topic: "out", Log: slog.New(slog.DiscardHandler)})
		}},
		{"ngsi_v1", 4, broker(ngsi.V1, 200, `{"contextResponses":[{"statusCode":{"code":"200"}}]}`)},
		{"ngsi_v2", 4, broker(ngsi.V2, 204, "")},
		{"ngsi_ld", 4, broker(ngsi.LD, 204, "")},
		{"slack", 4, func(b *testing.B) (sink.Sink, error) { return slack.New(slack.Config{URL: answering(b, 200, "ok")}) }},
		{"discord", 4, func(b *testing.B) (sink.Sink, error) {
			return discord.New(discord.Config{URL: answering(b, 200, "{}")})
		}},
		{"teams", 4, func(b *testing.B) (sink.Sink, error) { return teams.New(teams.Config{URL: answering(b, 202, "")}) }},
		{"pagerduty", 4, func(b *testing.B) (sink.Sink, error) {
			return pagerduty.New(pagerduty.Config{URL: answering(b, 202, `{"status":"success"}`), RoutingKey: "0123456789abcdef0123456789abcdef"})
		}},
		{"email", 20, func(b *testing.B) (sink.Sink, error) {
			server := mailtest.Start(b)
			return email.New(email.Config{Host: server.Host, Port: server.Port, Security: email.NoTLS, From: "alerts@example.com", To: []string{"ops@example.com"}})
		}},
		{"smpp", 20, func(b *testing.B) (sink.Sink, error) {
			return sms.New(sms.Config{To: phone, SMPP: &sms.SMPP{Address: smpptest.Start(b).Addr, SystemID: smpptest.SystemID, Password: smpptest.Password, From: "Plant"}})
		}},
		{"twilio", 4, func(b *testing.B) (sink.Sink, error) {
			return sms.New(sms.Config{To: phone, Twilio: &sms.Twilio{URL: answering(b, 201, "{}"), AccountSID: "AC0123", AuthToken: "made-up-token", From: "Plant"}})
		}},
	} {
		for _, load := range driverLoads {
			b.Run(c.name+"/"+load.name, func(b *testing.B) {
				out, err := c.open(b)
				driverMust(b, err)
				in := &routerEvents{event: load.event(), left: load.count / c.fewer}
				driverRun{in: in, stream: "in", out: out, limits: alerting.Limits{Rate: 1e9, Burst: 1e6}}.measure(b, in.left)
			})
		}
	}
}

// answering returns the URL of a server that gives every request the same answer.
func answering(b *testing.B, status int, body string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	driverMust(b, err)
	server := fasthttp.Server{Handler: func(c *fasthttp.RequestCtx) {
		c.SetStatusCode(status)
		c.SetBodyString(body)
	}}
	go func() { _ = server.Serve(listener) }()
	b.Cleanup(func() { _ = server.Shutdown() })
	return "http://" + listener.Addr().String()
}

// routerEvents is a source of copies of an event, each about another router.
type routerEvents struct {
	event []byte
	left  int
}

func (r *routerEvents) Read(_ context.Context, dst []source.Message) (n int, err error) {
	for ; n < len(dst) && r.left > 0; n, r.left = n+1, r.left-1 {
		id := strconv.Itoa(r.left)
		dst[n] = source.Message{ID: id, Data: bytes.Replace(r.event, []byte("17"), []byte(id), 1)}
	}
	if n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

func (*routerEvents) Ack(context.Context, []source.Result) error { return nil }
