package alerting_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

type routingSource struct{ source.Source }

func (routingSource) Streams() []string { return []string{"Door", "Room"} }

func (routingSource) Choose(data []byte) (string, error) {
	var e struct{ Kind string }
	if err := json.Unmarshal(data, &e); err != nil || e.Kind == "Roof" {
		return "", errors.New("there are no roofs")
	}
	return e.Kind, nil
}

func TestReadingARouterByItsOwnNameIsAMistake(t *testing.T) {
	_, err := alerting.Validate(alerting.Config{
		Sinks: sinks{"out": new(sinktest.Recorder)}, Sources: map[string]source.Source{"in": routingSource{source.NewPush()}},
		Streams: []alerting.Stream{{Name: "some", From: "in"}}, Rules: []alerting.Rule{to("out")},
	})
	const cause = `.from: the source "in" puts its events in other streams; read one of Door, Room`
	want(t, "the mistakes", fmt.Sprint(err), "streams[0]"+cause+"\nrules[0]"+cause)
}

func TestExplainFindsTheStreamsThatSourcesFill(t *testing.T) {
	cfg := alerting.Config{
		Store: memory.New(), Sinks: sinks{"out": new(sinktest.Recorder)},
		Sources: map[string]source.Source{"in": routingSource{source.NewPush()}}, Streams: []alerting.Stream{{Name: "shared"}},
	}
	for _, name := range []string{"Door", "Room", "shared"} {
		cfg.Rules = append(cfg.Rules, alerting.Rule{Name: name, From: name, Send: []alerting.Action{{To: "out"}}})
	}
	engine, err := alerting.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	for data, want := range map[string]string{`{"kind": "Room"}`: "would notify (Room)", `{"type": "Room"}`: "would notify (Door, Room, shared)"} {
		if x, err := engine.Explain(t.Context(), messageOf(data)); err != nil || x.Summary != want {
			t.Errorf("%s: got %q and %v, want %q", data, x.Summary, err, want)
		}
	}
	x, _ := engine.Explain(t.Context(), messageOf(`{"kind": "Roof"}`))
	want(t, "the error", x.Error, "its source would refuse it: there are no roofs")
}

func TestExplainSumsUpARuleThatPartlyFails(t *testing.T) {
	engine := unstarted(t, alerting.Config{Rules: []alerting.Rule{{Name: "both", From: "in", Send: []alerting.Action{
		{To: "out"}, {Name: "linked", To: "out", URL: template.Must(template.URL("{{link}}"))},
	}}}})
	wantText(t, engine.Rehearse().Explain(messageOf(`{}`)), "would notify (both); a dead letter (both)")
}

func TestExplainTakesAnyStream(t *testing.T) {
	engine := unstarted(t, alerting.Config{
		Streams: []alerting.Stream{{Name: "hot", From: "in", Steps: []alerting.Step{{Filter: condition.MustCompile("n > 0")}}}},
		Rules:   []alerting.Rule{{Name: "heat", From: "hot", Digest: &expiry.Digest{For: time.Hour}, Send: []alerting.Action{{To: "out"}}}},
	})
	const digested, unknown = "joins a digest (heat)", "there is no stream named"
	for stream, want := range map[string]string{
		"": digested, "in": digested, "hot": digested, "@heat": digested, "@rules": unknown, alerting.StatementsRule: unknown, "@cold": unknown,
	} {
		x, err := engine.Explain(t.Context(), source.Message{Stream: stream, Data: []byte(`{"n": 1}`)})
		if err != nil {
			t.Fatal(err)
		}
		wantText(t, x, want)
		wantText(t, engine.Rehearse().Explain(messageOf(`{"n": 1}`), alerting.InStreams(stream)), want)
	}
}
