package alerting

import (
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tocsin/tocsin/alerting/internal/journal"
	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/prose"
	"github.com/tocsin/tocsin/internal/queue"
	"github.com/tocsin/tocsin/sink"
)

// A delivery is a [store.Delivery] in memory, rendered and ready to send.
// Once it is with a destination, that destination's lock guards it.
type delivery struct {
	store.Delivery
	action *action
	note   sink.Notification
	host   string       // if the event chose it
	reason store.Reason // if it has been given up

	to    *destination
	key   uint64    // of its chain, or 0
	probe bool      // the attempt under way is one
	began time.Time // and when it did

	// The message that caused it waits on receipt until it is delivered or stored.
	receipt  *receipt
	inWindow bool
	weight   int64 // its part of the receipt's charge

	size  int64           // in the Store, or 0 if no write has been submitted
	write *journal.Change // that has not been committed yet

	inLine queue.Link[delivery] // in its destination's ready or flying list
	loaded bool                 // it got there from the backlog
	unsafe queue.Link[delivery] // in the held, parked or kept list
}

func (d *delivery) giveUp(reason store.Reason, cause error) {
	d.reason = reason
	d.setError(cause)
}

func (d *delivery) setError(err error) {
	const longest = 2048
	d.Error = prose.Shorten(err.Error(), longest)
}

// nameDestination adds the host to the sink's name. For a configured URL that is
// put off until the delivery is stored, since parsing it is not free.
func (d *delivery) nameDestination() {
	if d.action != nil && d.note.URL != "" {
		d.Destination = strings.TrimSpace(d.action.outlet.sinkName + " " + hostOf(d.note.URL))
	}
}

func (d *delivery) encode() []byte {
	d.nameDestination()
	return layout.EncodeDelivery(&d.Delivery)
}

// leaveWindow lets the source be read further although d is not settled.
func (d *delivery) leaveWindow() {
	if d.inWindow {
		d.inWindow = false
		d.receipt.intake.window.add(-1)
	}
}

// release tells the message that d no longer depends on it.
func (d *delivery) release() {
	if d.receipt != nil {
		d.leaveWindow()
		d.receipt.root().refund(d.weight)
		d.receipt.release()
		d.receipt = nil
	}
}

// holdUp notes that d cannot be stored for now. A caller is told at once; a
// broker keeps the message while others pass it.
func (d *delivery) holdUp(cause error) {
	if d.receipt != nil {
		d.leaveWindow()
		if d.awaited() {
			d.receipt.fail(cause)
		}
	}
}

// awaited reports whether a caller is waiting to hear of d.
func (d *delivery) awaited() bool { return d.receipt != nil && d.receipt.intake.traits.Interactive }

// chainKey returns what the deliveries that must keep their order share, or 0.
// Two keys with one hash are merely sent one after the other.
func chainKey(out *outlet, d *store.Delivery) uint64 {
	if d.OrderKey == "" {
		return 0
	}
	return max(1, xxhash.Sum64String(out.id)^xxhash.Sum64String(d.OrderKey)*3)
}
