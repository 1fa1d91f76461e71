// Package leaktest finds the goroutines that a test leaves behind.
package leaktest

import (
	"testing"
	"time"

	"go.uber.org/goleak"
)

// patience is longer than goleak's own, which a busy machine outlasts.
const patience = 5 * time.Second

// Watch fails t if a goroutine started from now on outlives t's later clean-ups,
// unless one of the functions that allowed returns by then is on its stack.
func Watch(t *testing.T, allowed func() []string) {
	t.Helper()
	options := []goleak.Option{goleak.IgnoreCurrent()}
	t.Cleanup(func() {
		for _, name := range allowed() {
			options = append(options, goleak.IgnoreAnyFunction(name))
		}
		err := goleak.Find(options...)
		for start := time.Now(); err != nil && time.Since(start) < patience; {
			err = goleak.Find(options...)
		}
		if err != nil {
			t.Errorf("after the driver was closed: %v", err)
		}
	})
}
