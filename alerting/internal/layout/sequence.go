package layout

import (
	"encoding/binary"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
)

// A Sequence makes IDs that only rise, even if the clock goes back.
// It is safe for concurrent use.
type Sequence struct {
	writer uint64
	last   atomic.Int64
}

// NewSequence returns a sequence whose IDs differ from every other's.
func NewSequence() *Sequence { return &Sequence{writer: rand.Uint64()} } //nolint:gosec // not a secret

// Next returns a new ID for the given time.
func (s *Sequence) Next(now time.Time) (id store.ID) {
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
func (s *Sequence) Follow(id store.ID) {
	for {
		if last := s.last.Load(); last >= id.Time().UnixNano() || s.last.CompareAndSwap(last, id.Time().UnixNano()) {
			return
		}
	}
}
