package ruletest

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/alerting"
)

// Expectations that are drawn from the outcomes, however loose and in whatever order, are all met.
func TestPairingMeetsAllThatCanBeMet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var outcomes []outcome
		var expect []Expectation
		name := rapid.SampledFrom([]string{"a", "b", "c"})
		for range rapid.IntRange(0, 12).Draw(t, "outcomes") {
			o := outcome{Trial: alerting.Trial{Rule: name.Draw(t, "rule"), To: name.Draw(t, "to")}}
			outcomes = append(outcomes, o)
			expect = append(expect, Expectation{
				Rule: rapid.SampledFrom([]string{"", o.Rule}).Draw(t, "wanted rule"),
				To:   rapid.SampledFrom([]string{"", o.To}).Draw(t, "wanted sink"),
			})
		}
		expect = rapid.Permutation(expect).Draw(t, "order")
		pairs := newPairing(expect, outcomes)
		for x, given := range pairs.given {
			if len(given) != 1 || !expect[x].fits(&outcomes[given[0]]) {
				t.Fatalf("expectation %d was given %v", x, given)
			}
		}
		if len(pairs.spare) > 0 {
			t.Fatalf("%v are spare", pairs.spare)
		}
	})
}
