package pulsartest

import (
	"testing"
	"time"
)

// Await fails t unless done reports true within ten seconds.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 10*time.Second {
			t.Fatalf("still waiting for %s", what)
		}
	}
}
