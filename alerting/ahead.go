package alerting

import (
	"context"
	"maps"

	"github.com/tocsin/tocsin/alerting/store"
)

// Only a key's head is loaded, so a backlog of few keys would cost a trip to the
// Store for each delivery. The records behind a head come along with it instead.
// They do not change until they are heads themselves, and are rendered only then.

// A trip is what one load has of its records, and what it must ask the Store for.
type trip struct {
	records map[store.ID][]byte
	wanted  []store.ID
}

// planTrip takes what was read ahead for the tickets, and shares a page among the keys for more.
func (q *destination) planTrip(tickets []ticket) trip {
	b := &q.backlog
	t := trip{records: make(map[store.ID][]byte, len(tickets))}
	page := int(q.sharedPage())
	room := page - len(b.ahead)
	for _, head := range tickets {
		if data, ok := b.ahead[head.id]; ok {
			t.records[head.id] = data
			delete(b.ahead, head.id)
			q.shift.loaded.Add(-1)
			continue
		}
		t.wanted = append(t.wanted, head.id)
		c := q.chains[head.key]
		if c == nil || c.failing || q.breaker.Open() {
			continue
		}
		for _, next := range c.behind[:max(0, min(len(c.behind), page/len(q.chains), room))] {
			if q.resident[next.id] == nil && b.ahead[next.id] == nil {
				t.wanted, room = append(t.wanted, next.id), room-1
			}
		}
	}
	return t
}

// complete fetches the wanted records, where the Store has them.
func (t trip) complete(ctx context.Context, s store.Store, table string) error {
	if len(t.wanted) == 0 {
		return nil
	}
	found, err := s.Get(ctx, table, t.wanted)
	for i, data := range found {
		if data != nil {
			t.records[t.wanted[i]] = data
		}
	}
	return err
}

// keepAhead holds records until their turn. They count as loaded for the shift's limit.
func (q *destination) keepAhead(records map[store.ID][]byte) {
	b := &q.backlog
	if b.ahead == nil && len(records) > 0 {
		b.ahead = map[store.ID][]byte{}
	}
	before := len(b.ahead)
	maps.Copy(b.ahead, records)
	q.shift.loaded.Add(int64(len(b.ahead) - before))
}

// forgetAhead frees the room of records whose turn may be long in coming.
func (q *destination) forgetAhead() {
	q.shift.loaded.Add(-int64(len(q.backlog.ahead)))
	q.backlog.ahead = nil
}
