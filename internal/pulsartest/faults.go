package pulsartest

// A Code is one of the protocol's errors.
type Code uint64

// The errors that tests inject, or that the broker answers with.
const (
	PersistenceError    Code = 2
	AuthenticationError Code = 3
	AuthorizationError  Code = 4
	ConsumerBusy        Code = 5
	ServiceNotReady     Code = 6
	ChecksumError       Code = 9
	TopicNotFound       Code = 11
	TopicTerminated     Code = 15
	ProducerBusy        Code = 16
)

type faults struct {
	silent, loseReceipts bool
	refuse, failSends    Code
}

// set gives a fault a value until the function that it returns is called.
func set[T any](b *Broker, fault *T, value T) (mend func()) {
	b.change(func() { *fault = value })
	return func() { b.change(func() { *fault = *new(T) }) }
}

// DropConnections closes every connection. New ones are accepted.
func (b *Broker) DropConnections() {
	b.change(func() {
		for c := range b.conns {
			c.drop()
		}
	})
}

// Silence leaves all that clients send unread until resume is called.
func (b *Broker) Silence() (resume func()) { return set(b, &b.faults.silent, true) }

// Delay is [Broker.Silence] for the present connections alone, as on a bad route.
// What was sent on them still arrives after resume, even if the client has hung up.
func (b *Broker) Delay() (resume func()) {
	mark := func(delayed bool) {
		b.change(func() {
			for c := range b.conns {
				c.delayed = delayed
			}
		})
	}
	mark(true)
	return func() { mark(false) }
}

// LoseReceipts has messages stored, but their senders not told, until mend is called.
func (b *Broker) LoseReceipts() (mend func()) { return set(b, &b.faults.loseReceipts, true) }

// FailSends answers each message with an error, and stores none, until mend is called.
func (b *Broker) FailSends(code Code) (mend func()) { return set(b, &b.faults.failSends, code) }

// Refuse turns new producers and consumers away until mend is called.
func (b *Broker) Refuse(code Code) (mend func()) { return set(b, &b.faults.refuse, code) }
