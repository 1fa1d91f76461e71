package alerting

import (
	"sync/atomic"

	"github.com/tocsin/tocsin/internal/queue"
	"github.com/tocsin/tocsin/source"
)

// A receipt waits for all that a message causes or, if it has a gate, for the
// part of that which is behind the gate.
type receipt struct {
	intake  *intake
	waiting atomic.Int32

	gate  *gate
	ended atomic.Bool // the gate has been told

	charged atomic.Int64 // bytes of deliveries
	eventID string
	read    int64       // Unix nanoseconds
	settled func(error) // takes the result, if the message came directly
	traced  func(error) // is told of it, if there is a tracer
	// Guarded by the ledger.
	result source.Result
	closed bool
	link   queue.Link[receipt]
}

// root returns the receipt of the whole message.
func (r *receipt) root() *receipt {
	for r.gate != nil {
		r = r.gate.receipt
	}
	return r
}

// gateKey tells r from the other receipts of its message.
func (r *receipt) gateKey() []byte {
	if r.gate == nil {
		return nil
	}
	return r.gate.key[:]
}

// release notes that one of the things waited for is settled.
func (r *receipt) release() {
	switch {
	case r.waiting.Add(-1) > 0:
	case r.gate == nil:
		r.intake.ledger.close(r, nil)
	case !r.ended.Swap(true):
		r.intake.shift.markSeen(r.gate)
	}
}

// fail tells the source at once that the message is not settled.
func (r *receipt) fail(cause error) {
	if r.gate == nil {
		r.intake.ledger.close(r, cause)
	} else if !r.ended.Swap(true) {
		r.intake.shift.abandon(r.gate, cause)
	}
}
