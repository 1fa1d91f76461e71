// Package leaktest fails tests that leave goroutines behind.
package leaktest

import (
	"fmt"
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// patience is longer than goleak's own, which a busy machine outlasts.
const patience = 5 * time.Second

// Main runs a package's tests and exits. It fails them if a goroutine that they
// started outlives them, unless its stack has a function that background names.
func Main(m *testing.M, background ...string) {
	remaining := Watch()
	status := m.Run()
	if status == 0 {
		if err := remaining(background...); err != nil {
			fmt.Fprintln(os.Stderr, "after the tests:", err)
			status = 1
		}
	}
	os.Exit(status)
}

// Watch returns a function that waits for the goroutines started from now on to
// end, and describes those that do not. It spares any whose stack has a function
// that background names.
func Watch() (remaining func(background ...string) error) {
	current := goleak.IgnoreCurrent()
	return func(background ...string) error {
		options := []goleak.Option{current}
		for _, name := range background {
			options = append(options, goleak.IgnoreAnyFunction(name))
		}
		err := goleak.Find(options...)
		for start := time.Now(); err != nil && time.Since(start) < patience; {
			err = goleak.Find(options...)
		}
		return err
	}
}
