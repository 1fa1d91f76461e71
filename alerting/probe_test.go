package alerting_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/template"
)

// A callList is a sink with two recipients, of whom the second is unknown.
type callList struct{ got *[]sink.Notification }

func (callList) Recipients(sink.Notification) ([]string, error) { return []string{"day", "night"}, nil }

func (c callList) Send(_ context.Context, n sink.Notification) error {
	if *c.got = append(*c.got, n); n.Recipient == "night" {
		return sink.Permanent(errors.New("no such number"))
	}
	return nil
}

func testSender(t *testing.T) (*alerting.Engine, *[]sink.Notification) {
	t.Helper()
	got := new([]sink.Notification)
	text := func(s string) template.Templater { return template.Must(template.Text(s)) }
	engine, err := alerting.New(alerting.Config{
		Store: memory.New(),
		Sinks: map[string]sink.Sink{
			"phones": callList{got},
			"hook": sink.Func(func(_ context.Context, n sink.Notification) error {
				*got = append(*got, n)
				return nil
			}),
		},
		Streams: []alerting.Stream{
			{Name: "raw"},
			{Name: "pumps", From: "raw", Steps: []alerting.Step{
				{Filter: condition.MustCompile("false")},
				{Map: template.Must(template.JSON(`{"pump": "{{id}}"}`))},
			}},
		},
		Rules: []alerting.Rule{{
			Name: "hot", From: "pumps", When: condition.MustCompile("false"),
			Resolve: &expiry.Resolve{When: condition.MustCompile("false"), Key: template.Must(template.Key([]string{"pump"}))},
			Send: []alerting.Action{
				{To: "hook", URL: template.Must(template.URL("https://desk.example/hot")), Body: text("{{pump}} is {{@alert.status}}")},
				{To: "phones", Body: text("call about {{pump}}")},
			},
		}, {
			Name: "callback", From: "raw",
			Send: []alerting.Action{{To: "hook", URL: template.Must(template.URL("{{callback}}"))}},
		}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return engine, got
}

func TestSendTestSaysThatItIsATest(t *testing.T) {
	engine, got := testSender(t)
	for _, test := range []alerting.TestSend{{To: "hook"}, {To: "hook", Rule: "hot"}} {
		if attempts, err := engine.SendTest(t.Context(), test); err != nil || len(attempts) != 1 || attempts[0].Err != nil {
			t.Fatalf("%+v: got %+v, %v", test, attempts, err)
		}
	}
	alone, ofRule := (*got)[0], (*got)[1]
	for _, n := range *got {
		if !strings.Contains(string(n.Body), "This is a test") || !n.TrustedHost {
			t.Errorf("got %+v", n)
		}
	}
	if alone.Rule != alerting.TestRule || ofRule.URL != "https://desk.example/hot" || alone.IdempotencyKey == ofRule.IdempotencyKey {
		t.Errorf("got %+v and %+v", alone, ofRule)
	}
	if stats := engine.Stats(); stats.Delivered != 0 {
		t.Errorf("the tests were counted: %+v", stats)
	}
}

func TestSendTestRendersARuleOnceForEachRecipient(t *testing.T) {
	engine, got := testSender(t)
	attempts, err := engine.SendTest(t.Context(), alerting.TestSend{Rule: "hot", Event: []byte(`{"id": "P1"}`)})
	if err != nil {
		t.Fatal(err)
	}
	var sent []string
	for _, n := range *got {
		sent = append(sent, n.Recipient+":"+string(n.Body))
	}
	if want := []string{":P1 is firing", "day:call about P1", "night:call about P1"}; !slices.Equal(sent, want) {
		t.Fatalf("sent %q, want %q", sent, want)
	}
	if attempts[1].Err != nil || !sink.IsPermanent(attempts[2].Err) || !attempts[2].Tried {
		t.Errorf("got %+v", attempts)
	}
	if n := (*got)[0]; n.Incident != n.IdempotencyKey {
		t.Errorf("the incident is %q, want one of its own", n.Incident)
	}
}

func TestSendTestDoesNotTrustAnEventsHost(t *testing.T) {
	engine, got := testSender(t)
	_, err := engine.SendTest(t.Context(), alerting.TestSend{Rule: "callback", Event: []byte(`{"callback": "https://desk.example/"}`)})
	if err != nil || len(*got) != 1 || (*got)[0].TrustedHost {
		t.Errorf("got %+v, %v", *got, err)
	}
	attempts, err := engine.SendTest(t.Context(), alerting.TestSend{Rule: "callback"})
	if err != nil || attempts[0].Tried || attempts[0].Err == nil || len(*got) != 1 {
		t.Errorf("with no URL: got %+v, %v", attempts, err)
	}
}

func TestSendTestRefusesMistakes(t *testing.T) {
	engine, got := testSender(t)
	for want, test := range map[string]alerting.TestSend{
		"needs a sink or a rule":    {},
		`did you mean "hook"`:       {To: "hok"},
		`did you mean "callback"`:   {Rule: "callbak"},
		`sends nothing to "phones"`: {Rule: "callback", To: "phones"},
		"cannot be read":            {To: "hook", Event: []byte("{")},
	} {
		if _, err := engine.SendTest(t.Context(), test); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", test, err, want)
		}
	}
	if len(*got) > 0 {
		t.Errorf("sent %+v", *got)
	}
}
