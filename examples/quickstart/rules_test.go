package main

import (
	"testing"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/ruletest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
)

func TestOverpressure(t *testing.T) {
	cfg := alerting.Config{
		Streams: []alerting.Stream{{Name: "plant"}},
		Sinks:   map[string]sink.Sink{"hook": new(sinktest.Recorder)},
		Rules:   []alerting.Rule{overpressure()},
	}
	ruletest.Run(t, cfg, ruletest.Case{
		Name:   "over six bar is told of",
		Events: []ruletest.Event{{JSON: `{"site": "north", "pump": "P1", "bar": 6.1}`}},
		Expect: []ruletest.Expectation{{To: "hook", Body: `{"text": "P1 is at 6.1 bar"}`}},
	}, ruletest.Case{
		Name:          "six bar is not",
		Events:        []ruletest.Event{{JSON: `{"site": "north", "pump": "P1", "bar": 6}`}},
		ExpectNothing: true,
	})
}
