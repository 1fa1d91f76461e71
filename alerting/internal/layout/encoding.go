package layout

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/event"
)

// recordVersion is the first byte of a delivery and of a dead letter.
// docs/stores.md has the layout, and testdata pins it.
const recordVersion = 1

const (
	flagReplayed = 1 << iota
	flagForced
)

// textsOf lists d's strings in their stored order.
func textsOf(d *store.Delivery) [10]*string {
	return [...]*string{
		&d.Source, &d.Stream, &d.EventID, &d.Rule, &d.Action, &d.Fingerprint,
		&d.Destination, &d.IdempotencyKey, &d.OrderKey, &d.Error,
	}
}

// EncodeDelivery returns d as a record's data. Times lose their zone and monotonic reading.
func EncodeDelivery(d *store.Delivery) []byte { return encodeAfter(nil, d) }

// EncodeDeadLetter returns l as a record's data. Its ID is left to the record.
func EncodeDeadLetter(l *store.DeadLetter) []byte {
	return encodeAfter(appendSized(append(make([]byte, 0, 32), recordVersion), l.Reason), &l.Delivery)
}

// encodeAfter puts all text in one block, which decodes with one allocation.
func encodeAfter(prefix []byte, d *store.Delivery) []byte {
	var flags byte
	if d.Replayed {
		flags |= flagReplayed
	}
	if d.Forced {
		flags |= flagForced
	}
	head := append(make([]byte, 0, 128), recordVersion, flags)
	head = append(head, d.ID[:]...)
	head = binary.AppendVarint(head, int64(d.Attempts))
	head = appendTime(appendTime(appendTime(head, d.Received), d.Due), d.Deadline)
	head = binary.AppendUvarint(head, uint64(len(d.Headers)))

	text := make([]byte, 0, 512)
	for _, s := range textsOf(d) {
		text = appendSized(text, *s)
	}
	for _, h := range d.Headers {
		text = appendSized(appendSized(text, h.Name), h.Value)
	}

	out := make([]byte, 0, len(prefix)+len(head)+len(text)+len(d.Data)+2*binary.MaxVarintLen32)
	out = append(append(out, prefix...), head...)
	return appendSized(appendSized(out, text), d.Data)
}

func appendSized[T ~string | ~[]byte](dst []byte, s T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// appendTime keeps seconds apart, since a deadline may lie beyond the reach of UnixNano.
func appendTime(dst []byte, t time.Time) []byte {
	if t.IsZero() {
		return append(dst, 0)
	}
	return binary.AppendVarint(binary.AppendVarint(dst, int64(t.Nanosecond())+1), t.Unix())
}

// DecodeDelivery undoes [EncodeDelivery]. The result's Data is a part of data,
// and its strings share one allocation, so clone any that must outlive the rest.
// It fails with a [*store.VersionError] or [store.ErrDamaged].
func DecodeDelivery(data []byte) (store.Delivery, error) {
	r := reader{rest: data}
	if err := r.version("the delivery"); err != nil {
		return store.Delivery{}, err
	}
	var d store.Delivery
	flags := r.byte()
	d.Replayed, d.Forced = flags&flagReplayed != 0, flags&flagForced != 0
	copy(d.ID[:], r.take(len(d.ID)))
	d.Attempts = int(r.varint())
	d.Received, d.Due, d.Deadline = r.time(), r.time(), r.time()
	headers := r.length()

	text := reader{rest: r.sized()}
	block := string(text.rest)
	next := func() string {
		n := len(text.sized())
		end := len(block) - len(text.rest)
		return block[end-n : end]
	}
	for _, s := range textsOf(&d) {
		*s = next()
	}
	if headers > len(text.rest)/2 {
		text.fail()
	} else if headers > 0 {
		d.Headers = make(event.Fields, headers)
		for i := range d.Headers {
			d.Headers[i] = event.Field{Name: next(), Value: next()}
		}
	}
	d.Data = r.sized()

	if !r.done() || !text.done() || flags&^(flagReplayed|flagForced) != 0 {
		return store.Delivery{}, fmt.Errorf("delivery of %d bytes: %w", len(data), store.ErrDamaged)
	}
	return d, nil
}

// DecodeDeadLetter undoes [EncodeDeadLetter], in the manner of [DecodeDelivery].
func DecodeDeadLetter(record store.Record) (store.DeadLetter, error) {
	r := reader{rest: record.Data}
	letter := store.DeadLetter{ID: record.ID}
	err := r.version("it")
	if err == nil {
		letter.Reason = store.Reason(r.sized())
		letter.Delivery, err = DecodeDelivery(r.rest)
	}
	if err != nil {
		return store.DeadLetter{}, fmt.Errorf("dead letter %s: %w", record.ID, err)
	}
	return letter, nil
}

// A reader gives zeros from its first failure on, so that its user checks once.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) fail()      { r.rest, r.failed = nil, true }
func (r *reader) done() bool { return !r.failed && len(r.rest) == 0 }

func (r *reader) version(what string) error {
	switch found := r.byte(); found {
	case recordVersion:
		return nil
	case 0:
		return store.ErrDamaged
	default:
		return &store.VersionError{What: what, Found: uint64(found), Known: recordVersion}
	}
}

func (r *reader) take(n int) (b []byte) {
	if n > len(r.rest) {
		r.fail()
	} else if n > 0 {
		b, r.rest = r.rest[:n:n], r.rest[n:]
	}
	return b
}

func (r *reader) byte() byte {
	if b := r.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (r *reader) varint() int64 {
	v, n := binary.Varint(r.rest)
	if n <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[n:]
	return v
}

func (r *reader) length() int {
	v, n := binary.Uvarint(r.rest)
	if n <= 0 || v > math.MaxInt32 {
		r.fail()
		return 0
	}
	r.rest = r.rest[n:]
	return int(v)
}

func (r *reader) sized() []byte { return r.take(r.length()) }

func (r *reader) time() time.Time {
	nanos := r.varint() - 1
	if nanos < -1 || nanos >= int64(time.Second) {
		r.fail()
	} else if nanos >= 0 {
		return time.Unix(r.varint(), nanos)
	}
	return time.Time{}
}
