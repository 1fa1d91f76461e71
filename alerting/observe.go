package alerting

import (
	"context"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

// An Observer is told what becomes of each event. For counts, [Engine.Status] is cheaper.
type Observer interface {
	// Observe is called concurrently, on the engine's own goroutines and under its
	// locks. It must return at once, and must not call the engine or change r's slices.
	Observe(r Record)
}

// An Outcome is something that happens to an event.
type Outcome string

// The outcomes. An event has one for each rule that matches it or, further on, each attempt.
const (
	Unmatched Outcome = "unmatched" // no rule wanted it
	Expired   Outcome = "expired"   // it was too old when it came
	Silenced  Outcome = "silenced"
	Duplicate Outcome = "duplicate"
	Throttled Outcome = "throttled"
	Digested  Outcome = "digested"
	// Taken is for an event that statements or a rule's memory took in, and did not hold
	// back. What they make of it is another event, whose source starts with "@".
	Taken     Outcome = "taken"
	Delivered Outcome = "delivered"
	Failed    Outcome = "failed" // an attempt
	Stored    Outcome = "stored" // the delivery now waits in the Store
	Dead      Outcome = "dead"
)

// A Record is one outcome of one event.
type Record struct {
	Time    time.Time
	Outcome Outcome

	// Source and EventID identify the event. Its Data and Headers never change.
	Source, EventID string
	Stream          string
	Data            []byte
	Headers         event.Fields

	// Rule is empty if the outcome is no rule's.
	Rule string
	// Sink and Host name the destination of a delivery, as in [DestinationStatus],
	// except that Host is the one that the event chose, if it did.
	Sink, Host string
	// Attempt counts from 1, and Took is its length.
	Attempt int
	Took    time.Duration
	// Reason and Error say why an attempt failed, or there is a dead letter.
	Reason store.Reason
	Error  string
}

// A Tracer follows events from source to sink, as package otel does. It is called concurrently.
type Tracer interface {
	// TraceEvent is told of a message that has been read. It returns the headers that
	// the event is to have, and be stored with, and must not change m's own. End is
	// called once, with the Err of the message's result, and must not block.
	TraceEvent(source string, m source.Message) (headers event.Fields, end func(error))
	// TraceAttempt is told of an attempt that is about to be made, of which r has all but
	// the outcome. Send gets the context and notification that it returns.
	TraceAttempt(ctx context.Context, r Record, n sink.Notification) (_ context.Context, _ sink.Notification, end func(error))
}
