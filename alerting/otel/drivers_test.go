package otel_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	goredis "github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/alerting/otel"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/pulsartest"
	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/email"
	"github.com/tocsin/tocsin/sink/file"
	httpsink "github.com/tocsin/tocsin/sink/http"
	pulsarsink "github.com/tocsin/tocsin/sink/pulsar"
	redissink "github.com/tocsin/tocsin/sink/redis"
	"github.com/tocsin/tocsin/sink/slack"
	"github.com/tocsin/tocsin/sink/sms"
	"github.com/tocsin/tocsin/source/pulsar"
	"github.com/tocsin/tocsin/source/redis"
	"github.com/tocsin/tocsin/source/webhook"
)

func TestFromAWebhookToHTTP(t *testing.T) {
	const secret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="
	for name, open := range map[string]func(url string) sink.Sink{
		"signed": func(url string) sink.Sink {
			return must(httpsink.New(httpsink.Config{URL: url, Sign: &httpsink.Sign{Secrets: []string{secret}}}))
		},
		"chat": func(url string) sink.Sink { return must(slack.New(slack.Config{URL: url})) },
	} {
		t.Run(name, func(t *testing.T) {
			got := make(chan http.Header, 10)
			receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				got <- r.Header
				_, _ = io.WriteString(w, "ok")
			}))
			defer receiver.Close()
			r, in := record(t, otel.Config{}), must(webhook.New(webhook.Config{Address: "127.0.0.1:0", Headers: []string{"Traceparent"}}))
			r.run(memory.New(), in, open(receiver.URL))

			request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+in.Addr().String(), strings.NewReader(`{"text":"hot"}`)))
			request.Header, request.Close = http.Header{"Traceparent": {parent}, "Tracestate": {state}}, true
			reply, err := receiver.Client().Do(request)
			if err != nil {
				t.Fatal(err)
			}
			if reply.Body.Close(); reply.StatusCode != http.StatusOK || len(got) != 1 {
				t.Fatalf("got %s and %d requests", reply.Status, len(got))
			}
			headers := <-got
			r.expectChain(strings.Join(headers.Values("Traceparent"), " "), headers.Get("Tracestate"))
		})
	}
}

func TestFromRedisToRedis(t *testing.T) {
	server, r := redistest.Start(t), record(t, otel.Config{})
	r.run(memory.New(), must(redis.New(redis.Config{Connection: server.Config(), Stream: "a", Group: "g"})),
		must(redissink.New(redissink.Config{Connection: server.Config(), Stream: "b"})))
	must(server.Client.XAdd(t.Context(), &goredis.XAddArgs{Stream: "a", Values: []string{"traceparent", parent, "n", "x", "tracestate", state}}).Result())
	r.span("send out")
	entries := must(server.Client.Do(t.Context(), "xrange", "b", "-", "+").Slice())
	fields := entries[0].([]any)[1].([]any)
	if len(fields) != 6 || !slices.Equal(fields[:3], []any{"n", "x", "traceparent"}) {
		t.Fatalf("the entry is %v", fields)
	}
	r.expectChain(fields[3].(string), fields[5].(string))
}

func TestFromPulsarToPulsar(t *testing.T) {
	const from, to = "persistent://public/default/a", "persistent://public/default/b"
	broker, r := pulsartest.Start(t, pulsartest.Options{}), record(t, otel.Config{})
	r.run(memory.New(), must(pulsar.New(pulsar.Config{URL: broker.URL, Topic: from, Subscription: "s"})),
		must(pulsarsink.New(pulsarsink.Config{URL: broker.URL, Topic: to})))
	broker.Publish(from, pulsartest.Message{Payload: []byte("{}"), Properties: map[string]string{"traceparent": parent, "tracestate": state}})
	r.span("send out")
	properties := broker.Messages(to)[0].Properties
	r.expectChain(properties["traceparent"], properties["tracestate"])
}

func TestOtherSinksTakeTheLongestContext(t *testing.T) {
	long := event.Fields{{Name: "traceparent", Value: parent}, {Name: "tracestate", Value: "a=1"}}
	for _, key := range "bcdefgh" {
		long[1].Value += "," + string(key) + "=" + strings.Repeat("x", 250)
	}
	plain := sink.Notification{Body: []byte(`"hot"`), ContentType: "application/json"}
	traced := plain
	traced.Headers = sent(t, record(t, otel.Config{}).Tracer, long, nil)
	for name, out := range map[string]sink.Previewer{
		"email": must(email.New(email.Config{Host: "127.0.0.1", From: "a@example.com", To: []string{"b@example.com"}, Subject: "s"})),
		"sms":   must(sms.New(sms.Config{To: []string{"+15005550006"}, SMPP: &sms.SMPP{Address: "127.0.0.1:1", SystemID: "a", Password: "b", From: "Plant"}})),
		"file":  must(file.New(file.Config{Writer: io.Discard})),
	} {
		if got, err := out.Preview(traced); err != nil || string(got.Body) != string(must(out.Preview(plain)).Body) {
			t.Errorf("%s: got %s and %v", name, got.Body, err)
		}
	}
}
