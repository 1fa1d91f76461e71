package ruletest_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/ruletest"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/template"
)

// In a Go test, ruletest.Run(t, cfg, cases...) does all this and reports to t.
func Example() {
	cfg := alerting.Config{
		Streams: []alerting.Stream{{Name: "doors"}},
		Sinks:   map[string]sink.Sink{"desk": sink.Func(func(context.Context, sink.Notification) error { return nil })},
		Rules: []alerting.Rule{{
			Name: "busy", From: "doors", Digest: &expiry.Digest{For: time.Hour},
			Send: []alerting.Action{{To: "desk", Body: template.Must(template.JSON(`{"openings": "{{@alert.count}}"}`))}},
		}},
	}
	suite, err := ruletest.New(cfg, ruletest.Case{
		Name:   "an hour's openings are summed up",
		Events: []ruletest.Event{{JSON: `{"door": ${n}}`, Repeat: 12, Every: 5 * time.Minute}},
		Expect: []ruletest.Expectation{{At: new(time.Hour), Body: `{"openings": 10}`}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, failure := range suite.Tests[0].Run().Failures {
		fmt.Println(failure)
	}
	// Output:
	// expect[0]: notification of rule busy to desk at 1h is not as expected
	//     body.openings: want 10, got 12
}
