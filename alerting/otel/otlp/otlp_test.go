package otlp_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/tocsin/tocsin/alerting/otel/otlp"
	"github.com/tocsin/tocsin/source"
)

// setEnvironment replaces every OTEL_ variable.
func setEnvironment(t *testing.T, settings ...string) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv("OTEL_"+name, value)
	}
}

// traceOneEvent returns the log.
func traceOneEvent(t *testing.T) string {
	t.Helper()
	var log bytes.Buffer
	tracer, shutdown, err := otlp.FromEnvironment(t.Context(), "tocsin", "1.2.3", slog.New(slog.NewTextHandler(&log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	_, end := tracer.TraceEvent("in", source.Message{})
	end(nil)
	if err := shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}
	return log.String()
}

func TestShutdownSendsWhatIsLeft(t *testing.T) {
	var got tracepb.TracesData // the same on the wire as a request to export
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if err := proto.Unmarshal(body, &got); err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("X-Team") != "a b" {
			t.Errorf("got %s with %v: %v", r.URL, r.Header, err)
		}
	}))
	setEnvironment(t, "EXPORTER_OTLP_ENDPOINT= "+collector.URL+"\r\n", "EXPORTER_OTLP_HEADERS=x-team=a%20b", "SERVICE_NAME=plant", "RESOURCE_ATTRIBUTES=site=north")
	log := traceOneEvent(t)
	if collector.Close(); log != "" || len(got.GetResourceSpans()) != 1 {
		t.Fatalf("got %v, and the log %q", &got, log)
	}
	spans, about := got.GetResourceSpans()[0], map[string]string{}
	for _, a := range spans.GetResource().GetAttributes() {
		about[a.GetKey()] = a.GetValue().GetStringValue()
	}
	if about["service.name"] != "plant" || about["service.version"] != "1.2.3" || about["site"] != "north" ||
		spans.GetScopeSpans()[0].GetSpans()[0].GetName() != "process in" {
		t.Errorf("got %v", spans)
	}
}

func TestARefusalIsLoggedWithoutSecrets(t *testing.T) {
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "unknown "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	}))
	defer collector.Close()
	setEnvironment(t, "EXPORTER_OTLP_TRACES_ENDPOINT="+collector.URL+"/hunter2hunter2/v1/traces", "EXPORTER_OTLP_HEADERS=authorization=Bearer%20hunter2token")
	if log := traceOneEvent(t); !strings.Contains(log, "401") || strings.Contains(log, "hunter2") {
		t.Errorf("the log is %q", log)
	}
}

func TestWhenThereIsNoTracer(t *testing.T) {
	const endpoint = "EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1"
	for settings, mistake := range map[string]string{
		"SERVICE_NAME=plant":                    "",
		endpoint + " SDK_DISABLED=TRUE":         "",
		endpoint + " TRACES_EXPORTER=none":      "",
		endpoint + " TRACES_EXPORTER=zipkin":    `OTEL_TRACES_EXPORTER is "zipkin"`,
		endpoint + " RESOURCE_ATTRIBUTES=north": "OTEL_RESOURCE_ATTRIBUTES must be",

		endpoint + " EXPORTER_OTLP_PROTOCOL=grpc":               `OTEL_EXPORTER_OTLP_PROTOCOL is "grpc"`,
		endpoint + " EXPORTER_OTLP_TRACES_ENDPOINT=127.0.0.1:1": "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT must be an http or https URL",
		"EXPORTER_OTLP_ENDPOINT=http://me:hunter2@127.0.0.1:1":  "cannot have a user",
	} {
		t.Run(settings, func(t *testing.T) {
			setEnvironment(t, strings.Fields(settings)...)
			tracer, shutdown, err := otlp.FromEnvironment(t.Context(), "tocsin", "", nil)
			if tracer != nil || shutdown(t.Context()) != nil || (err == nil) != (mistake == "") ||
				err != nil && (!strings.Contains(err.Error(), mistake) || strings.Contains(err.Error(), "hunter2")) {
				t.Errorf("got %v and %v, want no tracer and %q", tracer, err, mistake)
			}
		})
	}
}
