package otel_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/otel"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
	"github.com/tocsin/tocsin/source"
)

func TestARetryAfterARestartStaysInItsTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, r, in := filepath.Join(t.TempDir(), "store"), record(t, otel.Config{}), source.NewPush()
		kept := must(bolt.Open(bolt.Config{Path: path}))
		stop := r.run(kept, in, sink.Func(func(context.Context, sink.Notification) error { return errors.New("down") }))
		if err := in.SubmitMessage(t.Context(), source.Message{ID: "e1", Data: []byte(`{"a":1}`), Headers: incoming()}); err != nil {
			t.Fatal(err)
		}
		stop()
		consumer, first := r.span("process in"), r.span("send out")
		if err := kept.Close(); err != nil || consumer.Status.Code != codes.Unset || first.Status.Code != codes.Error {
			t.Fatalf("the event is %v and its attempt %v; %v", consumer.Status, first.Status, err)
		}

		kept, r = must(bolt.Open(bolt.Config{Path: path})), record(t, otel.Config{})
		defer kept.Close()
		var inContext trace.SpanContext
		defer r.run(kept, source.NewPush(), sink.Func(func(ctx context.Context, _ sink.Notification) error {
			inContext = trace.SpanContextFromContext(ctx)
			return nil
		}))()
		retry := r.span("send out")
		if retry.Parent.SpanID() != consumer.SpanContext.SpanID() || retry.SpanContext.TraceID().String() != traceID ||
			retry.SpanContext.TraceState().String() != state || !inContext.Equal(retry.SpanContext) {
			t.Errorf("the retry is %+v, and the event %+v", retry, consumer)
		}
		for key, want := range map[attribute.Key]string{
			"tocsin.attempt": "2", "tocsin.rule": "all", "tocsin.source": "in", "error.type": "",
			"messaging.destination.name": "out", "messaging.message.id": "e1", "messaging.message.body.size": "7",
		} {
			if got := attributeOf(retry, key); got != want {
				t.Errorf("%s is %q, want %q", key, got, want)
			}
		}
	})
}

func TestAnEventWithNoValidContextBeginsATrace(t *testing.T) {
	for _, given := range []string{"", "garbage\r\n", "00-" + strings.Repeat("0", 32) + "-b7ad6b7169203331-01"} {
		r := record(t, otel.Config{})
		m := source.Message{Headers: event.Fields{{Name: "traceparent", Value: given}, {Name: "tracestate", Value: state}, {Name: "a"}}}
		before := slices.Clone(m.Headers)
		headers, end := r.TraceEvent("in", m)
		end(nil)
		own := r.span("process in").SpanContext
		want := event.Fields{{Name: "a"}, {Name: "traceparent", Value: fmt.Sprintf("00-%s-%s-%s", own.TraceID(), own.SpanID(), own.TraceFlags())}}
		if r.span("process in").Parent.IsValid() || !slices.Equal(headers, want) || !slices.Equal(m.Headers, before) {
			t.Errorf("%q gave %v and left %v, want %v", given, headers, m.Headers, want)
		}
	}
}

// sent returns the headers that an attempt goes out with.
func sent(t *testing.T, tracer *otel.Tracer, given, actions event.Fields) event.Fields {
	stored, endEvent := tracer.TraceEvent("in", source.Message{Headers: given})
	_, n, end := tracer.TraceAttempt(t.Context(), alerting.Record{Sink: "out", Headers: stored}, sink.Notification{Headers: actions})
	end(nil)
	endEvent(nil)
	return n.Headers
}

func TestWhatIsPassedOn(t *testing.T) {
	r := record(t, otel.Config{})
	unsampled := event.Fields{{Name: "traceparent", Value: strings.TrimSuffix(parent, "1") + "0"}}
	if got, _ := sent(t, r.Tracer, unsampled, nil).Get("traceparent"); !strings.Contains(got, traceID) || !strings.HasSuffix(got, "-00") || len(r.GetSpans()) > 0 {
		t.Errorf("an unsampled trace went on as %s, with %d spans", got, len(r.GetSpans()))
	}
	own := event.Fields{{Name: "Traceparent", Value: "mine"}}
	if got := sent(t, r.Tracer, incoming(), own); !slices.Equal(got, own) {
		t.Errorf("an action's own context became %v", got)
	}
	member := "=" + strings.Repeat("x", 250)
	long := event.Fields{{Name: "traceparent", Value: parent}, {Name: "tracestate", Value: "a" + member + ",b" + member + ",c" + member}}
	if got, _ := sent(t, r.Tracer, long, nil).Get("tracestate"); got != "a"+member+",b"+member {
		t.Errorf("a long state became %s", got)
	}
	idle := otel.New(otel.Config{Provider: noop.NewTracerProvider()})
	if got, _ := sent(t, idle, incoming(), nil).Get("traceparent"); got != parent || sent(t, idle, nil, nil) != nil {
		t.Errorf("with no SDK the context became %q, or one was made up", got)
	}
}

func TestAFailureIsRecordedWithoutTheEventsData(t *testing.T) {
	quoting := errors.New("no room for Alice")
	for kind, err := range map[string]error{
		"_OTHER":    quoting,
		"refused":   sink.Permanent(quoting),
		"throttled": sink.RetryAfter(quoting, 0),
		"canceled":  errors.Join(quoting, context.Canceled),
		"timeout":   errors.Join(quoting, context.DeadlineExceeded),
		"network":   errors.Join(quoting, &net.OpError{Op: "read", Err: io.EOF}),
		"400":       sink.Permanent(&httpsink.StatusError{Status: 400, Detail: quoting.Error()}),
	} {
		for _, text := range []bool{false, true} {
			r := record(t, otel.Config{ErrorText: text})
			_, _, end := r.TraceAttempt(t.Context(),
				alerting.Record{Sink: "out", Host: "Bob.example", Data: []byte(`"Bob"`)},
				sink.Notification{URL: "https://Bob.example/Bob", Body: []byte("Bob"), Headers: event.Fields{{Name: "X", Value: "Bob"}}})
			end(err)
			span := r.span("send out")
			all := fmt.Sprint(span.Attributes, span.Events, span.Status)
			if attributeOf(span, "error.type") != kind || span.Status.Code != codes.Error || len(span.Events) != 1 ||
				strings.Contains(all, "Bob") || strings.Contains(all, "Alice") != text {
				t.Errorf("%s, with ErrorText %v: %s", kind, text, all)
			}
		}
	}
}

func TestAnUnreadableEventIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, in := record(t, otel.Config{}), source.NewPush()
		r.run(memory.New(), in, sink.Func(func(context.Context, sink.Notification) error { return nil }))
		if err := in.SubmitMessage(t.Context(), source.Message{ID: "\xff", Data: []byte("{}"), Err: errors.New("torn")}); err != nil {
			t.Fatal(err)
		}
		if span := r.span("process in"); attributeOf(span, "error.type") != "unreadable" || attributeOf(span, "messaging.message.id") != "\uFFFD" {
			t.Errorf("got %v", span.Attributes)
		}
	})
}

func TestLinksNoSDK(t *testing.T) {
	linked := string(must(exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()))
	for _, unwanted := range []string{"otel/sdk", "exporters", "grpc", "protobuf"} {
		if strings.Contains(linked, unwanted) {
			t.Errorf("the package links %s", unwanted)
		}
	}
}
