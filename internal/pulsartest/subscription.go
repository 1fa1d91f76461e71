package pulsartest

import "slices"

// The types of subscription, as the protocol numbers them.
const (
	exclusive = iota
	shared
	failover
	keyShared
)

type subscription struct {
	topic     *topic
	name      string
	kind      uint64
	durable   bool
	consumers []*consumer
	turn      int

	// Entries before floor are acknowledged, as are those in acked. Those from cursor
	// on have not been sent, and those in redo, which is sorted, are due again.
	floor, cursor uint64
	acked         map[uint64]bool
	redo          []uint64
	redeliveries  map[uint64]uint64
}

type consumer struct {
	conn         *conn
	id           uint64
	subscription *subscription
	permits      int
	holds        map[uint64]bool
	// joined is where the cursor stood. Keys move to a newcomer only once all that
	// came before is acknowledged, or they could be handled out of order.
	joined uint64
}

// Subscription is what a test can see of one, over all of a topic's partitions.
type Subscription struct {
	Exists bool
	// Type is "exclusive", "shared", "failover" or "key_shared".
	Type      string
	Consumers int
	// Backlog counts the entries that are not acknowledged.
	Backlog int
}

// Subscription looks at a subscription.
func (b *Broker) Subscription(topic, name string) (view Subscription) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range b.parts(topic) {
		if s := t.subscriptions[name]; s != nil {
			view.Exists, view.Type = true, [...]string{"exclusive", "shared", "failover", "key_shared"}[s.kind]
			view.Consumers = max(view.Consumers, len(s.consumers))
			view.Backlog += len(t.entries[s.floor:]) - len(s.acked)
		}
	}
	return view
}

func (c *conn) subscribe(body proto) {
	t, name, kind, request := c.broker.topic(body.text(1)), body.text(2), body.number(3), body.number(5)
	if code := c.broker.faults.refuse; code != 0 {
		c.fail(request, code, "refused on request")
		return
	}
	s := t.subscriptions[name]
	if s == nil {
		s = &subscription{topic: t, name: name, durable: !body.has(8) || body.number(8) == 1, acked: map[uint64]bool{}, redeliveries: map[uint64]uint64{}}
		if start := body.child(9); start.number(1) == t.ledger {
			s.floor = min(start.number(2), t.end())
		} else if body.number(13) == 0 {
			s.floor = t.end()
		}
		s.cursor, t.subscriptions[name] = s.floor, s
	}
	if len(s.consumers) > 0 && (kind != s.kind || kind == exclusive) {
		c.fail(request, ConsumerBusy, "Exclusive consumer is already connected, or one of another type")
		return
	}
	k := &consumer{conn: c, id: body.number(4), subscription: s, holds: map[uint64]bool{}}
	if kind == keyShared && len(s.consumers) > 0 {
		k.joined = s.cursor
	}
	s.kind, s.consumers, c.consumers[k.id] = kind, append(s.consumers, k), k
	c.succeed(request)
}

func (c *conn) closeConsumer(id uint64) {
	k := c.consumers[id]
	if k == nil {
		return
	}
	delete(c.consumers, id)
	s := k.subscription
	s.consumers = slices.DeleteFunc(s.consumers, func(other *consumer) bool { return other == k })
	if len(s.consumers) == 0 && !s.durable {
		delete(s.topic.subscriptions, s.name)
	}
	k.giveBack(nil)
	s.dispatch()
}

func (k *consumer) handle(f frame) {
	s := k.subscription
	switch f.kind {
	case cmdFlow:
		k.permits += int(f.body.number(2) % maxFrame)
	case cmdRedeliver:
		ids := f.body.children(2)
		if s.kind == exclusive || s.kind == failover {
			ids = nil // these rewind, to keep their order
		}
		k.giveBack(ids)
	default:
		cumulative := f.body.number(2) == 1
		for _, id := range f.body.children(3) {
			if id.has(5) || id.number(1) != s.topic.ledger {
				continue // part of a batch counts for nothing
			}
			last := id.number(2)
			for e := s.floor; cumulative && e < min(last, s.cursor); e++ {
				s.acknowledge(e)
			}
			s.acknowledge(last)
		}
	}
	s.dispatch()
}

// giveBack makes entries due again: all that k holds, if ids is empty.
func (k *consumer) giveBack(ids []proto) {
	s := k.subscription
	give := func(e uint64) {
		if k.holds[e] {
			delete(k.holds, e)
			s.redo = append(s.redo, e)
			s.redeliveries[e]++
		}
	}
	for _, id := range ids {
		give(id.number(2))
	}
	if len(ids) == 0 {
		for e := range k.holds {
			give(e)
		}
	}
	slices.Sort(s.redo)
}

func (s *subscription) acknowledge(e uint64) {
	if e < s.floor || e >= s.cursor {
		return
	}
	for _, k := range s.consumers {
		delete(k.holds, e)
	}
	delete(s.redeliveries, e)
	for s.acked[e] = true; s.acked[s.floor]; s.floor++ {
		delete(s.acked, s.floor)
	}
}

func (s *subscription) dispatch() {
	for len(s.redo) > 0 {
		if e := s.redo[0]; e >= s.floor && !s.acked[e] && !s.offer(e) {
			return
		}
		s.redo = s.redo[1:]
	}
	for s.cursor < s.topic.end() && s.offer(s.cursor) {
		s.cursor++
	}
}

// offer sends an entry, if the consumer that should have it can take it.
func (s *subscription) offer(e uint64) bool {
	if len(s.consumers) == 0 {
		return false
	}
	entry, k := s.topic.entries[e], s.consumers[0]
	switch s.kind {
	case keyShared:
		k = s.consumers[int(entry.keyHash>>1)%len(s.consumers)]
	case shared:
		for range s.consumers {
			s.turn++
			if k = s.consumers[s.turn%len(s.consumers)]; k.permits > 0 {
				break
			}
		}
	}
	if k.permits <= 0 || e >= k.joined && s.floor < k.joined {
		return false
	}
	k.permits -= entry.count
	k.holds[e] = true
	k.conn.send(frame{cmdMessage, make(proto, 0, 32).withNumber(1, k.id).withBytes(2, s.topic.id(e)).withNumber(3, s.redeliveries[e]), entry.tail})
	return true
}
