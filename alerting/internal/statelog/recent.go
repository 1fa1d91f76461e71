package statelog

import "encoding/binary"

// remembered is twice as many messages as a source can leave unacknowledged by default.
const remembered = 1 << 18

// recent is the IDs of the latest inputs, by which a redelivery is known.
type recent struct {
	ring []uint64
	next int // the oldest, once the ring is full
	has  map[uint64]struct{}
}

func (r *recent) add(id uint64) {
	if id == 0 {
		return
	}
	if r.has == nil {
		r.has = map[uint64]struct{}{}
	}
	before := len(r.has)
	if r.has[id] = struct{}{}; len(r.has) == before {
		return
	}
	if len(r.ring) < remembered {
		r.ring = append(r.ring, id)
		return
	}
	delete(r.has, r.ring[r.next])
	r.ring[r.next], r.next = id, (r.next+1)%remembered
}

// encode returns the IDs, oldest first.
func (r *recent) encode() []byte {
	b := make([]byte, 0, 8*len(r.ring))
	for i := range r.ring {
		b = binary.BigEndian.AppendUint64(b, r.ring[(r.next+i)%len(r.ring)])
	}
	return b
}
