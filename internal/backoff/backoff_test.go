package backoff_test

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/internal/backoff"
)

func TestWaitDoublesUpToItsLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := backoff.Policy{
			First: time.Duration(rapid.Int64Range(1, math.MaxInt64).Draw(t, "first")),
			Max:   time.Duration(rapid.Int64Range(1, math.MaxInt64).Draw(t, "max")),
		}
		failures := rapid.IntRange(1, 500).Draw(t, "failures")
		full := min(float64(p.First)*math.Pow(2, float64(failures-1)), float64(p.Max))
		if got := float64(p.After(failures)); got < full/2 || got > full {
			t.Fatalf("got %v, want %v to %v", got, full/2, full)
		}
	})
}
