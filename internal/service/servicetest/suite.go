package servicetest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/conformance"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
)

// A Service is a stand-in's behaviour, and the sink that talks to it.
type Service struct {
	Rules    Rules
	Accepted Reply
	// Open returns a sink that posts to the server at origin, and holds [Secret]. The client may be nil.
	Open     func(origin string, client *http.Client) (sink.Sink, error)
	Refusals []Refusal
}

// A Refusal is a reply, and what the sink must make of it.
type Refusal struct {
	Reply
	// Says is part of the error.
	Says                 string
	Permanent, Throttled bool
	Wait                 time.Duration
}

// A Session is a sink and the server that it posts to.
type Session struct {
	sink.Sink
	*Server
	t *testing.T
}

// Start starts a server and opens a sink, for as long as t runs.
func (svc Service) Start(t *testing.T) Session {
	t.Helper()
	server := Start(t, svc.Rules, svc.Accepted)
	out, err := svc.Open(server.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conformance.Close(t, out) })
	return Session{out, server, t}
}

// Deliver sends n, and returns what arrived.
func (s Session) Deliver(n sink.Notification) Post {
	s.t.Helper()
	if err := s.Send(s.t.Context(), n); err != nil {
		s.t.Fatal(err)
	}
	posts := s.Posts()
	return posts[len(posts)-1]
}

// Contains fails t for each part that text lacks.
func Contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.2000s\nlacks %s", text, part)
		}
	}
}

// Run checks what is promised of every service's sink.
func (svc Service) Run(t *testing.T) {
	t.Run("Conforms", func(t *testing.T) { sinktest.Run(t, svc.fixture) })
	for name, test := range map[string]func(*testing.T, Session){
		"KeepsTheRules": keepsTheRules, "MarksACut": marksACut, "TellsOfAnAlert": tellsOfAnAlert,
		"KeepsItsSecret": keepsItsSecret, "CannotBeRerouted": cannotBeRerouted,
	} {
		t.Run(name, func(t *testing.T) { test(t, svc.Start(t)) })
	}
	for _, want := range svc.Refusals {
		t.Run("Reads/"+want.Says, func(t *testing.T) {
			s := svc.Start(t)
			s.Force(want.Reply)
			err := s.Send(t.Context(), Text("a"))
			wait, throttled := sink.RetryDelay(err)
			if sink.IsPermanent(err) != want.Permanent || throttled != want.Throttled || wait != want.Wait {
				t.Errorf("%v: permanent %v, throttled %v for %v; want %+v", err, sink.IsPermanent(err), throttled, wait, want)
			}
			Contains(t, fmt.Sprint(err), want.Says)
		})
	}
}

func (svc Service) fixture(t *testing.T) sinktest.Fixture {
	server := Start(t, svc.Rules, svc.Accepted)
	return sinktest.Fixture{
		Open: func() (sink.Sink, error) { return svc.Open(server.URL, nil) },
		Received: func() (bodies [][]byte, err error) {
			for _, post := range server.Posts() {
				// The suite's texts end in a line break, which a message does not keep.
				bodies = append(bodies, append(event.AppendQuoted([]byte(`{"text":`), post.Shown+"\n"), '}'))
			}
			return bodies, nil
		},
		Break: func() func() {
			server.Force(Reply{Status: http.StatusServiceUnavailable})
			return func() { server.Force(Reply{}) }
		},
		Stall: server.stall,
	}
}

func keepsTheRules(t *testing.T, s Session) {
	Check(t, func(t *rapid.T) {
		if err := s.Send(t.Context(), hostileNotification(t)); err != nil {
			t.Fatal(err)
		}
	})
}

func marksACut(t *testing.T, s Session) {
	for _, unit := range []string{"<", "*", "😀", "e\u0301", "👩\u200d🚒"} {
		shown := s.Deliver(Text(strings.Repeat(unit, 600_000))).Shown
		if kept, marked := strings.CutSuffix(shown, "…"); !marked || kept == "" || strings.ReplaceAll(kept, unit, "") != "" {
			t.Errorf("a run of %q is shown as one that ends %q", unit, shown[max(0, len(shown)-24):])
		}
	}
}

func tellsOfAnAlert(t *testing.T, s Session) {
	post := s.Deliver(Event(`{"pump":{"id":"P7"},"@alert":{"status":"firing","key":"north","count":12,"held_back":34,` +
		`"first_at":"2030-01-01T00:00:00Z","last_at":"2030-01-02T00:00:00Z","samples":[{"bar":9.50}]}}`))
	Contains(t, post.Shown, "pressure", "pump.id", "P7", "firing", "north", "12", "34", "2030-01-01", "2030-01-02", "9.50")
}

func keepsItsSecret(t *testing.T, s Session) {
	shown, err := s.Sink.(sink.Previewer).Preview(Text("a"))
	if text := fmt.Sprint(shown.URL, shown.Headers, string(shown.Body)); err != nil || strings.Contains(text, Secret) {
		t.Errorf("Preview gave %s, %v", text, err)
	}
	if post := s.Deliver(Text("a")); strings.ReplaceAll(post.Body, Secret, "REDACTED") != string(shown.Body) {
		t.Errorf("previewed %s, but sent %s", shown.Body, post.Body)
	}
	for _, body := range []string{Secret, `{"message":"` + Secret + `","error":{"code":"` + Secret + `"}}`} {
		s.Force(Reply{Status: http.StatusBadRequest, Body: body})
		if err := s.Send(t.Context(), Text("a")); err == nil || strings.Contains(err.Error(), Secret) {
			t.Errorf("a reply that quotes the secret gave %v", err)
		}
	}
}

func cannotBeRerouted(t *testing.T, s Session) {
	for _, n := range []sink.Notification{
		{URL: s.URL + "/other", TrustedHost: true}, {Method: http.MethodDelete}, {Args: event.Fields{{Name: "wait", Value: "false"}}},
	} {
		if err := s.Send(t.Context(), n); !sink.IsPermanent(err) || !strings.Contains(err.Error(), "its own url") {
			t.Errorf("Send(%+v) = %v, want it refused", n, err)
		}
	}
	n := Text("a")
	n.Headers = event.Fields{{Name: "Host", Value: "other.example"}}
	if post := s.Deliver(n); !strings.HasPrefix("http://"+post.Target, s.URL+"/") {
		t.Errorf("a Host header took the request to %s", post.Target)
	}
}
