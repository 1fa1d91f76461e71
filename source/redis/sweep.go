package redis

import "time"

const (
	// retryDelay is the pause before an entry that was not settled is read again.
	retryDelay = time.Second
	// sweepInterval bounds how long an entry can be pending unnoticed, as it is when
	// the server hands it to a connection that this side has already given up.
	sweepInterval = 30 * time.Second
	maxStride     = 1000
)

// A sweep is a walk through this consumer's pending entries, to hand out those
// that are not in flight. New entries wait while it lasts.
type sweep struct {
	// after is the last ID seen, and empty between sweeps.
	after string
	// stride is the least size of a page. It grows while entries are being skipped,
	// so that a caller with little room does not make for a request each.
	stride int
	// next is when another sweep is due.
	next time.Time
}

func (w *sweep) active() bool { return w.after != "" }

func (w *sweep) start() { *w = sweep{after: oldest, next: time.Now().Add(sweepInterval)} }

func (w *sweep) advance(after string, skipped int) {
	w.after, w.stride = after, min(2*skipped, maxStride)
}

// finish leaves new entries a turn before the next sweep.
func (w *sweep) finish() {
	w.after = ""
	if earliest := time.Now().Add(retryDelay); w.next.Before(earliest) {
		w.next = earliest
	}
}

// soon brings the next sweep forward.
func (w *sweep) soon() {
	if latest := time.Now().Add(retryDelay); w.next.After(latest) {
		w.next = latest
	}
}
