package redis

import (
	"hash/maphash"
	"sync"

	"github.com/tocsin/tocsin/source"
)

const historySize = 1 << 17

// history remembers the entries that were settled last. A group that is created again
// starts at the audit's anchor, which is safe for every consumer but somewhat behind,
// and this spares the repeats.
type history struct {
	seed maphash.Seed

	mu   sync.Mutex
	ring []uint64
	next int
	// index holds the ring's contents from the group's creation until it has caught up.
	index map[uint64]struct{}
}

// fingerprint covers the data, since a new stream may use an old one's IDs.
func (h *history) fingerprint(m *source.Message) uint64 {
	return maphash.String(h.seed, m.ID) ^ maphash.Bytes(h.seed, m.Data)
}

func (h *history) record(done []source.Result) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := range done {
		if done[i].Err != nil {
			continue
		}
		mark := h.fingerprint(&done[i].Message)
		if len(h.ring) < historySize {
			h.ring = append(h.ring, mark)
		} else {
			h.ring[h.next] = mark
			h.next = (h.next + 1) % historySize
		}
		if h.index != nil && len(h.index) < 2*historySize {
			h.index[mark] = struct{}{}
		}
	}
}

func (h *history) beginReplay() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.index = make(map[uint64]struct{}, len(h.ring))
	for _, mark := range h.ring {
		h.index[mark] = struct{}{}
	}
}

func (h *history) endReplay() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.index = nil
}

// sift moves the messages that are not repeats to the front, and returns their number
// and the IDs of the rest.
func (h *history) sift(messages []source.Message) (n int, repeats []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.index == nil {
		return len(messages), nil
	}
	for _, m := range messages {
		if _, ok := h.index[h.fingerprint(&m)]; ok {
			repeats = append(repeats, m.ID)
		} else {
			messages[n] = m
			n++
		}
	}
	return n, repeats
}
