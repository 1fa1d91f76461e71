package pulsar

import (
	"context"
	"sync"

	"github.com/apache/pulsar-client-go/pulsar"
)

const (
	// prefetchBytes is what may wait to be read before the source asks for fewer messages.
	prefetchBytes = 32 << 20
	// It asks for more again when a sample of messages shows room for growth times as many.
	sampleSize = 1000
	growth     = 8
)

// A subscription is one consumer, and the weight of the messages that it holds.
//
// A broker counts what it sends ahead in messages, and the client fixes that window when it
// subscribes, so another window takes another consumer. The client's own scaling will
// not do: it shrinks only once, and miscounts batches until it asks for single messages.
type subscription struct {
	pulsar.Consumer // nil if subscribing failed

	ready chan struct{} // closed once Consumer is set
	// replaced is made, under the source's lock, when no more is to be read from the
	// subscription, and closed when the link is ready to build the next.
	replaced chan struct{}

	// Each of the queues, a partition's or the one that they feed, holds a window.
	window, widest, queues int

	mu           sync.Mutex
	held, sample load
	resize       func(*subscription, int) // nil if it has been called, or must not be
}

// A load is some messages.
type load struct{ count, bytes int }

func (l *load) add(count, bytes int) { l.count, l.bytes = l.count+count, l.bytes+bytes }

// windowFor returns the window at which messages like those in l fill half the allowance.
func (sub *subscription) windowFor(l load) int {
	return max(1, min(sub.widest, prefetchBytes/2/sub.queues/(1+l.bytes/l.count)))
}

// BeforeConsume is called by the client as each message arrives.
func (sub *subscription) BeforeConsume(m pulsar.ConsumerMessage) {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	if sub.resize == nil {
		return
	}
	sub.held.add(1, len(m.Payload()))
	sub.sample.add(1, len(m.Payload()))
	window := sub.window
	if sub.held.bytes > prefetchBytes {
		if fit := sub.windowFor(sub.held); fit <= window/2 {
			window = fit
		}
	} else if sub.sample.count >= sampleSize {
		if fit := sub.windowFor(sub.sample); fit >= min(growth*window, sub.widest) {
			window = fit
		}
		sub.sample = load{}
	}
	if window != sub.window {
		go sub.resize(sub, window)
		sub.resize = nil
	}
}

func (*subscription) OnAcknowledge(pulsar.Consumer, pulsar.MessageID)        {}
func (*subscription) OnNegativeAcksSend(pulsar.Consumer, []pulsar.MessageID) {}

// release is told what has been read.
func (sub *subscription) release(l load) {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	sub.held.add(-l.count, -l.bytes)
}

// discard drops what arrives until the consumer is closed. The broker keeps it all.
func (sub *subscription) discard() {
	for {
		if _, err := sub.Receive(context.Background()); err != nil {
			return
		}
	}
}
