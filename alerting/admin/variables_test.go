package admin_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/admin"
	"github.com/tocsin/tocsin/alerting/dead"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

func TestNoViewShowsAVariable(t *testing.T) {
	h, events := must(admin.New(admin.Config{EventBytes: 60})), source.NewPush()
	echo := rule("echo", "plant", "true", "pager")
	echo.Send[0].Body = template.Must(template.Text("say open&sesame"))
	echo.Send[0].OrderBy = template.Must(template.Field("open&sesame"))
	engine := run(t, h, "", alerting.Config{
		Sources: map[string]source.Source{"plant": events},
		Sinks: map[string]sink.Sink{"pager": sink.Func(func(_ context.Context, n sink.Notification) error {
			return sink.Permanent(errors.New("will not " + string(n.Body)))
		})},
		Rules:     []alerting.Rule{echo},
		Variables: map[string]string{"WORD": "open&sesame"},
	})
	// The history cuts the second within the value.
	for _, e := range []string{`{"a": "open&sesame"}`, `{"a": "` + strings.Repeat("x", 47) + `open&sesame"}`} {
		if err := events.Submit(t.Context(), []byte(e)); err != nil {
			t.Fatal(err)
		}
	}
	for _, r := range [][3]string{{"GET", "letters"}, {"GET", "history"}, {"POST", "explain", `{"event": "{}"}`}} {
		if got := serve(h, local(r[0], "/api/"+r[1], r[2])).Body.String(); strings.Contains(got, "open") || !strings.Contains(got, "say ${WORD}") {
			t.Errorf("%s shows %s", r[1], got)
		}
	}
	for l, err := range dead.List(t.Context(), engine.Config().Store, dead.Filter{}) {
		if err != nil || l.Reason != store.Refused || l.Delivery.Error != "will not say ${WORD}" {
			t.Errorf("the store has a letter that is %s with %q, and %v", l.Reason, l.Delivery.Error, err)
		}
	}
	if n := call[struct{ Matching int }](t, h, "GET history?q=sesam", "").Matching; n != 0 {
		t.Errorf("a search for part of the value finds %d events", n)
	}
	if x := call[alerting.Explanation](t, h, "POST explain", `{"event": "{\"a\": \"${WORD}\"}"}`); !strings.Contains(x.String(), "The event holds ${WORD}") {
		t.Errorf("an event from the history is explained with no caveat:\n%s", x)
	}
}

func TestConfiguredSilencesAreListed(t *testing.T) {
	h, now := must(admin.New(admin.Config{})), time.Now()
	when := condition.MustCompile("site == 'northern'")
	run(t, h, "", alerting.Config{
		Sources:   map[string]source.Source{"plant": source.NewPush()},
		Sinks:     map[string]sink.Sink{"log": sink.Func(func(context.Context, sink.Notification) error { return nil })},
		Rules:     []alerting.Rule{rule("heat", "plant", "true", "log")},
		Variables: map[string]string{"SITE": "northern"},
		Silences:  []expiry.Silence{{Until: now.Add(-time.Hour)}, {When: when, From: now.Add(time.Hour), Until: now.Add(2 * time.Hour)}},
	})
	type listed struct {
		ID, When            string
		Pending, Configured bool
	}
	got := call[struct{ Silences []listed }](t, h, "GET silences", "").Silences
	if len(got) != 1 || got[0] != (listed{"", "site == '${SITE}'", true, true}) {
		t.Errorf("got %+v", got)
	}
}
