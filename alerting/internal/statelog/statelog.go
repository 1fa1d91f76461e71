// Package statelog writes down a machine's inputs, so that its state can be made again.
//
// A log is one table: a snapshot, in chunks, and then the inputs since. Each record
// starts with a version and a kind. The log does no I/O; it adds to its caller's batch.
package statelog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
)

const version = 1

// The kinds of record.
const (
	snapshotChunk = 1 // the clock, the recent IDs, and the machine's own bytes
	entries       = 2 // each a clock reading, an ID, a stream and data; a timer has no data
)

const (
	// The embedded store needs a run of free pages for each record. Runs of a megabyte
	// get broken up, and its file then keeps growing though it holds no more.
	chunkSize = 64 << 10
	// A snapshot is taken when the log is twice the last one's size, and at least
	// this. Writing them then costs less than the log does.
	shortestLog = 1 << 20
)

// ErrDamaged says that a record cannot be read.
var ErrDamaged = errors.New("a state record is damaged")

// A Log drives a machine. It is not safe for concurrent use.
type Log struct {
	table   string
	machine condition.Machine
	ids     *layout.Sequence

	clock  int64
	recent recent

	unwritten     []byte   // entries
	restoring     [][]byte // chunks of a snapshot
	logged, saved int      // bytes since the snapshot, and in it
}

// New returns the log of a new machine. Give it the table's records with
// [Log.Replay], and then call [Log.Start].
func New(table string, m condition.Machine, ids *layout.Sequence) *Log {
	return &Log{table: table, machine: m, ids: ids}
}

// Clock returns the machine's time.
func (l *Log) Clock() time.Time { return time.Unix(0, l.clock) }

func (l *Log) tick(now time.Time) time.Time {
	l.clock = max(l.clock, now.UnixNano())
	return l.Clock()
}

// Replay takes the next records of the table. The machine's output is dropped,
// since it was committed with them.
func (l *Log) Replay(records []store.Record) error {
	for _, r := range records {
		l.ids.Follow(r.ID)
		switch {
		case len(r.Data) < 2:
			return ErrDamaged
		case r.Data[0] != version:
			return fmt.Errorf("the state is of format version %d, and this release reads %d", r.Data[0], version)
		case r.Data[1] == snapshotChunk:
			l.restoring = append(l.restoring, r.Data[2:])
		default:
			if err := errors.Join(l.restore(), l.replayEntries(reader{rest: r.Data[2:]})); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Log) restore() error {
	if l.restoring == nil {
		return nil
	}
	r := reader{rest: slices.Concat(l.restoring...)}
	l.clock, l.restoring = r.clock(), nil
	for ids := (reader{rest: r.bytes()}); len(ids.rest) > 0; {
		l.recent.add(ids.fixed())
	}
	if r.short {
		return ErrDamaged
	}
	return l.machine.Restore(r.rest)
}

func (l *Log) replayEntries(r reader) error {
	mute := func(string, []byte) {}
	for len(r.rest) > 0 {
		l.clock = r.clock()
		id, stream, data := r.fixed(), r.bytes(), r.bytes()
		// The machine's errors were dealt with the first time.
		switch {
		case r.short:
			return ErrDamaged
		case len(data) == 0:
			_ = l.machine.Advance(l.Clock(), mute)
		default:
			l.recent.add(id)
			_ = l.machine.Apply(l.Clock(), string(stream), data, mute)
		}
	}
	return nil
}

// Start ends the replay. It upgrades the machine and adds a snapshot to b, so
// that every later entry follows one with the definition that it ran under.
func (l *Log) Start(now time.Time, b *store.Batch, emit condition.Emit) error {
	if err := l.restore(); err != nil {
		return err
	}
	if err := l.machine.Upgrade(l.tick(now), emit); err != nil {
		return err
	}
	return l.snapshot(b)
}

// Knows reports whether id came with one of the last quarter of a million inputs that had one.
func (l *Log) Knows(id uint64) bool {
	_, ok := l.recent.has[id]
	return ok
}

// ForgetIDs is for when no input can come again. It adds a snapshot to b.
func (l *Log) ForgetIDs(b *store.Batch) error {
	l.recent = recent{}
	return l.snapshot(b)
}

// Compact adds to b a snapshot in place of the log, if that holds anything to replay.
func (l *Log) Compact(b *store.Batch) error {
	if l.logged+len(l.unwritten) == 0 {
		return nil
	}
	return l.snapshot(b)
}

// Apply passes an event to the machine, and remembers its ID unless that is 0.
func (l *Log) Apply(now time.Time, id uint64, stream string, data []byte, emit condition.Emit) error {
	l.recent.add(id)
	now = l.tick(now)
	l.write(id, stream, data)
	return l.machine.Apply(now, stream, data, emit)
}

// Advance lets the machine's timers fire.
func (l *Log) Advance(now time.Time, emit condition.Emit) error {
	now = l.tick(now)
	l.write(0, "", nil)
	return l.machine.Advance(now, emit)
}

func (l *Log) write(id uint64, stream string, data []byte) {
	b := binary.BigEndian.AppendUint64(appendClock(l.unwritten, l.clock), id)
	l.unwritten = appendBytes(appendBytes(b, stream), data)
}

// Flush adds to b what has happened since the last call.
func (l *Log) Flush(b *store.Batch) error {
	if len(l.unwritten) == 0 {
		return nil
	}
	if l.logged += len(l.unwritten); l.logged > max(shortestLog, 2*l.saved) {
		return l.snapshot(b)
	}
	l.put(b, entries, l.unwritten)
	l.unwritten = l.unwritten[:0]
	return nil
}

func (l *Log) snapshot(b *store.Batch) error {
	state, err := l.machine.Snapshot()
	if err != nil {
		return err
	}
	head := appendBytes(appendClock(nil, l.clock), l.recent.encode())
	b.Trims = append(b.Trims, store.Trim{Table: l.table, Through: l.ids.Next(l.Clock())})
	for _, part := range [][]byte{head, state} {
		for chunk := range slices.Chunk(part, chunkSize) {
			l.put(b, snapshotChunk, chunk)
		}
	}
	l.unwritten, l.logged, l.saved = l.unwritten[:0], 0, len(head)+len(state)
	return nil
}

func (l *Log) put(b *store.Batch, kind byte, data []byte) {
	b.Put(l.table, l.ids.Next(l.Clock()), slices.Concat([]byte{version, kind}, data))
}
