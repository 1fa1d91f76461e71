package store

import (
	"time"

	"github.com/tocsin/tocsin/event"
)

// A Delivery is an event on its way to an action. It holds no rendered request
// and so no secret, and each attempt uses the action's templates of the day.
type Delivery struct {
	ID ID

	// The event, as its source gave it.
	Source, Stream, EventID string
	Headers                 event.Fields
	Data                    []byte
	Received                time.Time

	// Action is the action's identity, and Fingerprint finds it again if that has
	// changed. They and Rule are empty if the event was unreadable.
	Rule, Action, Fingerprint string
	// Destination is the sink's name and, where the action has a URL, its host.
	Destination    string
	IdempotencyKey string
	OrderKey       string

	// Attempts counts the tries that have been spent, and Error is the latest one's.
	Attempts int
	Error    string
	// Due is when to try next, and Deadline when to give up. Either may be zero.
	Due, Deadline time.Time

	// Replayed says that it has been a dead letter, and Forced that it is to be
	// sent even if a later delivery of its key already was.
	Replayed, Forced bool
}

// A DeadLetter is a delivery that was given up.
type DeadLetter struct {
	// ID is the letter's own. Its time is when the delivery was given up.
	ID       ID
	Reason   Reason
	Delivery Delivery
}

// A Reason says why a delivery was given up.
type Reason string

// The reasons for a dead letter.
const (
	Refused    Reason = "refused"    // by the destination or the address guard
	Exhausted  Reason = "exhausted"  // its attempts
	Expired    Reason = "expired"    // while it waited
	Unreadable Reason = "unreadable" // not JSON, too large, or of an unknown stream
	RuleFailed Reason = "rule"       // a condition or template failed
	Orphaned   Reason = "orphaned"   // its action is no longer configured
	Superseded Reason = "superseded" // replayed after a later delivery of its key
)
