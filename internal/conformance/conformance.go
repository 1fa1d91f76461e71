// Package conformance holds what the suites for sources and sinks share.
package conformance

import (
	"context"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/leaktest"
)

const (
	// Promptly is generous to a busy machine, yet shorter than a usual timeout or blocking read.
	Promptly = 2 * time.Second

	testTimeout = 30 * time.Second
)

// Start returns the context of a test. It fails t if a goroutine started from now
// on outlives t's later clean-ups, unless its stack has a function that
// background names by then.
func Start(t *testing.T, background *[]string) context.Context {
	t.Helper()
	remaining := leaktest.Watch()
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	t.Cleanup(func() {
		cancel()
		if err := remaining(*background...); err != nil {
			t.Errorf("after the driver was closed: %v", err)
		}
	})
	return ctx
}

// Close closes a driver that is an [io.Closer].
func Close[Driver any](t *testing.T, driver Driver) {
	t.Helper()
	if closer, ok := any(driver).(io.Closer); ok {
		if err := closer.Close(); err != nil {
			t.Errorf("Close: %v", err)
		}
	}
}

// Text needs escaping, so that a driver which takes JSON apart must put it together
// properly. Texts sort by their numbers.
func Text(number int) string { return fmt.Sprintf("number %03d: \"déjà vu\"\n", number) }

// Payload returns a JSON object that holds [Text].
func Payload(number int) []byte {
	return append(event.AppendQuoted([]byte(`{"text":`), Text(number)), '}')
}

// TextOf returns the text in a [Payload].
func TextOf(t *testing.T, payload []byte) string {
	t.Helper()
	e, err := event.Parse(payload)
	if err != nil {
		t.Fatalf("got %q: %v", payload, err)
	}
	return e.Get(event.MustPath("text")).Text()
}
