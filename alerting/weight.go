package alerting

import (
	"context"
	"unsafe"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/source"
)

// An event that meets many rules, or a template that copies a large one, takes far more
// memory as deliveries than it did as a message. So a source has Capacity.MemoryBytes
// twice: once for its unsettled messages, and once for the deliveries that they wait for.

// weight is roughly the memory that a message takes while it is unsettled.
func weight(m *source.Message) int64 { return int64(len(m.Data)) + 512 }

// weigh gives each delivery among verdicts its weight, and returns their sum.
func weigh(verdicts []verdict, message []byte) (sum int64) {
	for _, v := range verdicts {
		if d := v.delivery; d != nil {
			d.weight = d.bytesBesides(message)
			sum += d.weight
		} else if v.gate != nil {
			sum += weigh(v.gate.inner, message)
		}
	}
	return sum
}

// bytesBesides is roughly the memory that d takes besides that of its message.
func (d *delivery) bytesBesides(message []byte) int64 {
	n := &d.note
	size := int(unsafe.Sizeof(*d)) + len(n.URL) + len(n.OrderKey) + lengthOf(n.Args) + lengthOf(n.Headers)
	if !sameBytes(n.Body, message) {
		size += len(n.Body)
	}
	return int64(size)
}

func lengthOf(fields event.Fields) (size int) {
	for _, f := range fields {
		size += int(unsafe.Sizeof(f)) + len(f.Value)
	}
	return size
}

// sameBytes reports whether a and b are one piece of memory.
func sameBytes(a, b []byte) bool { return len(a) > 0 && len(a) == len(b) && &a[0] == &b[0] }

// charge counts the deliveries of r's message against its intake.
func (r *receipt) charge(bytes int64) {
	r.charged.Store(bytes)
	r.intake.caused.add(bytes)
}

// refund takes back a part of the charge, unless refundAll has.
func (r *receipt) refund(bytes int64) {
	if r.charged.Add(-bytes) >= 0 {
		r.intake.caused.add(-bytes)
	}
}

// refundAll covers what is never released by itself, as behind a gate that is abandoned.
func (r *receipt) refundAll() {
	if rest := r.charged.Swap(0); rest > 0 {
		r.intake.caused.add(-rest)
	}
}

func (in *intake) hasCausedTooMuch() bool {
	return in.caused.level.Load() >= in.shift.cfg.Capacity.MemoryBytes
}

// awaitMemory returns once g is well under the limit, or ctx is done.
func (in *intake) awaitMemory(ctx context.Context, g *gauge) error {
	limit := in.shift.cfg.Capacity.MemoryBytes
	in.log.Warn("reading waits until earlier events are settled", "memory_bytes", limit)
	return g.await(ctx, limit-limit/8)
}
