package pulsartest

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strings"
	"time"
)

// A Message is one that a topic holds.
type Message struct {
	Key        string
	Properties map[string]string
	Payload    []byte
	// Partition and Entry say where it is. The messages of a batch share an entry.
	Partition, Entry int
	// Stored is when it arrived.
	Stored time.Time
}

// A topic is an unpartitioned topic, or one partition.
type topic struct {
	ledger        uint64
	entries       []entry
	count         int
	producers     map[string]bool
	subscriptions map[string]*subscription
}

// An entry is a message or a batch, as it was sent.
type entry struct {
	tail    []byte
	count   int
	keyHash uint32
	stored  time.Time
}

const partitionInfix = "-partition-"

func (b *Broker) topic(name string) *topic {
	if !strings.Contains(name, "/") {
		name = "public/default/" + name
	}
	name = strings.TrimPrefix(name, "persistent://")
	if b.topics[name] == nil {
		b.ledgers++
		b.topics[name] = &topic{ledger: b.ledgers, producers: map[string]bool{}, subscriptions: map[string]*subscription{}}
	}
	return b.topics[name]
}

func (b *Broker) partitions(name string) uint64 {
	if strings.Contains(name, partitionInfix) {
		return 0
	}
	return b.options.Partitions
}

// parts returns a topic's partitions, or else the topic.
func (b *Broker) parts(name string) (parts []*topic) {
	for i := range b.partitions(name) {
		parts = append(parts, b.topic(fmt.Sprint(name, partitionInfix, i)))
	}
	if parts == nil {
		parts = append(parts, b.topic(name))
	}
	return parts
}

func (t *topic) add(metadata proto, tail []byte) (id proto) {
	key := metadata.child(18) // the ordering key comes before the partition key
	if key == nil {
		key = metadata.child(6)
	}
	e := entry{tail, int(cmp.Or(metadata.number(11), 1) % maxFrame), crc32.ChecksumIEEE(key), time.Now()}
	t.entries, t.count = append(t.entries, e), t.count+e.count
	for _, s := range t.subscriptions {
		s.dispatch()
	}
	return t.id(t.end() - 1)
}

func (t *topic) end() uint64 { return uint64(len(t.entries)) }

func (t *topic) id(entry uint64) proto {
	return make(proto, 0, 16).withNumber(1, t.ledger).withNumber(2, entry)
}

// Publish adds a message's Key, Properties and Payload to a topic, as a producer would.
func (b *Broker) Publish(topic string, m Message) {
	metadata := proto{}.withText(1, "pulsartest").withNumber(2, 0).withNumber(3, uint64(time.Now().UnixMilli()))
	for name, value := range m.Properties {
		metadata = metadata.withBytes(4, proto{}.withText(1, name).withText(2, value))
	}
	if m.Key != "" {
		metadata = metadata.withText(6, m.Key)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	parts := b.parts(topic)
	parts[int(crc32.ChecksumIEEE([]byte(m.Key))>>8)%len(parts)].add(metadata, makeTail(metadata, m.Payload))
}

// Count returns how many messages a topic holds. It is cheap enough to poll.
func (b *Broker) Count(topic string) (n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range b.parts(topic) {
		n += t.count
	}
	return n
}

// Messages returns all that a topic was ever sent, in order, one partition after another.
func (b *Broker) Messages(topic string) (messages []Message) {
	var parts [][]entry
	b.mu.Lock()
	for _, t := range b.parts(topic) {
		parts = append(parts, t.entries)
	}
	b.mu.Unlock()
	for partition, entries := range parts {
		for i, e := range entries {
			messages = e.unpack(messages, Message{Partition: partition, Entry: i, Stored: e.stored})
		}
	}
	return messages
}

// unpack appends e's messages, each a filled-in copy of m.
func (e entry) unpack(dst []Message, m Message) []Message {
	metadata, payload, _ := openTail(e.tail)
	if !metadata.has(11) {
		m.Key, m.Properties, m.Payload = metadata.text(6), properties(metadata.children(4)), payload
		return append(dst, m)
	}
	for range e.count {
		single, rest, ok := cutSized(payload)
		size := single.number(3)
		if !ok || size > uint64(len(rest)) {
			break
		}
		m.Key, m.Properties, m.Payload = single.text(2), properties(single.children(1)), rest[:size]
		dst, payload = append(dst, m), rest[size:]
	}
	return dst
}

func properties(pairs []proto) map[string]string {
	all := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		all[pair.text(1)] = pair.text(2)
	}
	return all
}
