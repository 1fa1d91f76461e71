package store

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// An ID names a record. It is a time in nanoseconds and a number that tells
// writers apart, both big-endian, so that IDs sort by age. The zero ID precedes
// every record.
type ID [16]byte

// ParseID reads what [ID.String] writes.
func ParseID(text string) (ID, error) {
	b, err := hex.DecodeString(text)
	if err != nil || len(b) != len(ID{}) {
		return ID{}, fmt.Errorf("%q is not an ID: want 32 hexadecimal digits", text)
	}
	return ID(b), nil
}

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Compare orders IDs as a table does.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }

// Time returns when the ID was made.
func (id ID) Time() time.Time { return time.Unix(0, id.nanos()) }

func (id ID) nanos() int64 { return int64(binary.BigEndian.Uint64(id[:])) } //nolint:gosec // undoes Next

// A Sequence makes IDs that only rise, even if the clock goes back.
// It is safe for concurrent use.
type Sequence struct {
	writer uint64
	last   atomic.Int64
}

// NewSequence returns a sequence whose IDs differ from every other's.
func NewSequence() *Sequence { return &Sequence{writer: rand.Uint64()} } //nolint:gosec // not a secret

// Next returns a new ID for the given time.
func (s *Sequence) Next(now time.Time) (id ID) {
	for {
		last := s.last.Load()
		if next := max(last+1, now.UnixNano()); s.last.CompareAndSwap(last, next) {
			binary.BigEndian.PutUint64(id[:], uint64(next))
			binary.BigEndian.PutUint64(id[8:], s.writer)
			return id
		}
	}
}

// Follow makes all later IDs sort after id, which another clock may have made.
func (s *Sequence) Follow(id ID) {
	for {
		if last := s.last.Load(); last >= id.nanos() || s.last.CompareAndSwap(last, id.nanos()) {
			return
		}
	}
}
