package ngsi_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/ngsi/ngsitest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/ngsi"
)

func eachVersion(t *testing.T, test func(*testing.T, ngsi.Version)) {
	for _, version := range []ngsi.Version{ngsi.V1, ngsi.V2, ngsi.LD} {
		t.Run(string(version), func(t *testing.T) { test(t, version) })
	}
}

func tanks(broker *ngsitest.Server, version ngsi.Version, attributes ...ngsi.Attribute) ngsi.Config {
	return ngsi.Config{Endpoint: broker.Endpoint(version), Entity: ngsi.Entity{Type: "Tank", ID: "urn:t:0", Attributes: attributes}}
}

func open(t testing.TB, cfg ngsi.Config) *ngsi.Sink {
	t.Helper()
	out, err := ngsi.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { out.Close() })
	return out
}

func row(body string) sink.Notification { return sink.Notification{Body: []byte(body)} }

func send(t *testing.T, out *ngsi.Sink, body string) {
	t.Helper()
	if err := out.Send(t.Context(), row(body)); err != nil {
		t.Fatalf("sending %.200s: %v", body, err)
	}
}

func answer(status int, body string) ngsitest.Fault {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		return true
	}
}

// The outcomes of a Send.
const (
	delivered = "delivered"
	retried   = "retried"
	paused    = "paused"
	dead      = "dead"
)

func expect(t *testing.T, err error, outcome, text string) {
	t.Helper()
	got := retried
	if _, throttled := sink.RetryDelay(err); throttled {
		got = paused
	} else if sink.IsPermanent(err) {
		got = dead
	} else if err == nil {
		got = delivered
	}
	if got != outcome || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("got %s (%v), want %s with %q", got, err, outcome, text)
	}
}
