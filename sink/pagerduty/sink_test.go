package pagerduty_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	st "github.com/tocsin/tocsin/internal/service/servicetest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/pagerduty"
)

type request struct {
	RoutingKey string `json:"routing_key"`
	Action     string `json:"event_action"`
	DedupKey   string `json:"dedup_key"`
	Links      []struct{ Href, Text string }
	Payload    struct {
		Summary, Source, Severity, Class string
		Details                          map[string]json.RawMessage `json:"custom_details"`
	}
}

func rules(_ *http.Request, body []byte) (string, error) {
	r, err := st.Decode[request](body)
	switch p := r.Payload; {
	case err != nil, len(body) > 512_000, r.RoutingKey != st.Secret, r.DedupKey == "", len(r.DedupKey) > 255:
		return "", errors.New("the event is invalid")
	case r.Action == "resolve":
		return "", nil
	case r.Action != "trigger", p.Summary == "", st.Length(p.Summary) > 1024, p.Source == "",
		!slices.Contains([]string{"critical", "error", "warning", "info"}, p.Severity):
		return "", errors.New("the payload is invalid")
	default:
		return p.Summary, nil
	}
}

func service(severity string) st.Service {
	return st.Service{
		Rules: rules, Accepted: st.Reply{Status: 202, Body: `{"status":"success"}`},
		Open: func(origin string, client *http.Client) (sink.Sink, error) {
			return pagerduty.New(pagerduty.Config{URL: origin + "/v2/enqueue", RoutingKey: st.Secret + "\n", Severity: severity, Client: client})
		},
		Refusals: []st.Refusal{
			{Reply: st.Reply{Status: 400, Body: `{"message":"Invalid","errors":["no a","no b"]}`}, Says: "Invalid: no a; no b", Permanent: true},
			{Reply: st.Reply{Status: 400, Body: "Invalid routing key"}, Says: "Invalid routing key", Permanent: true},
			{Reply: st.Reply{Status: 429}, Says: "429", Throttled: true, Wait: 30 * time.Second},
			{Reply: st.Reply{Status: 500}, Says: "500"},
		},
	}
}

func TestService(t *testing.T) { service("").Run(t) }

func TestDedupKey(t *testing.T) {
	s := service("").Start(t)
	for want, n := range map[string]sink.Notification{
		`"trigger","dedup_key":"i",`:   {Incident: "i", OrderKey: "o", IdempotencyKey: "1"},
		`"resolve","dedup_key":"i"}`:   {Incident: "i", OrderKey: "o", IdempotencyKey: "2", Resolved: true},
		`"trigger","dedup_key":"r/o",`: {Rule: "r", OrderKey: "o", IdempotencyKey: "3"},
		`"trigger","dedup_key":"4",`:   {IdempotencyKey: "4"},
	} {
		st.Contains(t, s.Deliver(n).Body, want)
	}
	long := strings.Repeat("k", 300)
	if a, b := s.Deliver(sink.Notification{OrderKey: long + "a"}), s.Deliver(sink.Notification{OrderKey: long + "b"}); a == b {
		t.Errorf("two long keys both gave %s", a.Body)
	}
	if err := s.Send(t.Context(), sink.Notification{IdempotencyKey: "5", Resolved: true}); !sink.IsPermanent(err) {
		t.Errorf("a resolve with no key gave %v", err)
	}
}

func TestSeverity(t *testing.T) {
	s := service("Warning").Start(t)
	for word, want := range map[string]string{"FATAL": "critical", "high": "error", "low": "info", "odd": "warning", "": "warning"} {
		st.Contains(t, s.Deliver(st.JSON(`{"text":"a","severity":"`+word+`"}`)).Body, `"severity":"`+want+`"`)
	}
}

func TestDetails(t *testing.T) {
	s := service("").Start(t)
	const data = `{"id":9007199254740993,"at":{"bar":9.50}}`
	st.Contains(t, s.Deliver(st.Event(data)).Body, `"custom_details":`+data)
	st.Contains(t, s.Deliver(st.Event(`{"dump":"`+strings.Repeat("a", 1<<20)+`","id":7}`)).Body, `a…","id":"7"`)
	st.Contains(t, s.Deliver(st.Text(strings.Repeat("a", 2000)+" end")).Body, `a end"`)
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := pagerduty.New(pagerduty.Config{RoutingKey: "short", URL: "events", Severity: "high"})
	st.Contains(t, fmt.Sprint(err), "routing_key: must be the 32", "url: must start", "severity: must be one of")
}

func FuzzReply(f *testing.F) { service("").Fuzz(f) }
