package main

import (
	"testing"

	"github.com/tocsin/tocsin/alerting/ruletest"
)

func TestRules(t *testing.T) {
	cfg, err := configure(new(outbox))
	if err != nil {
		t.Fatal(err)
	}
	ruletest.Run(t, cfg, ruletest.Case{
		Name:   "a large order is reviewed",
		Events: []ruletest.Event{{JSON: `{"id": 7, "customer": "c-1", "total": 1000}`}},
		Expect: []ruletest.Expectation{{To: "desk", Body: "review order 7 of c-1"}},
	}, ruletest.Case{
		Name:   "so is any order of a watched customer",
		Events: []ruletest.Event{{JSON: `{"id": 8, "customer": "c-42", "total": 1}`}},
		Expect: []ruletest.Expectation{{To: "desk", Body: "review order 8 of c-42"}},
	}, ruletest.Case{
		Name:          "other orders are not",
		Events:        []ruletest.Event{{JSON: `{"id": 9, "customer": "c-1", "total": 999}`}},
		ExpectNothing: true,
	})
}
