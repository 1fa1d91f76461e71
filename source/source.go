// Package source defines where events come from.
//
// A driver does plain I/O. The engine reconnects it, paces it and retries its
// acknowledgements. Package sourcetest checks a driver against this contract.
package source

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/tocsin/tocsin/event"
)

// A Source hands out messages and learns what became of each.
// It may also be an [Opener], a [Listener], a [Describer], a [Router], a [Shadower],
// a [Lagger] or an [io.Closer].
type Source interface {
	// Read waits for at least one message, puts up to len(dst) in dst and returns
	// how many. It returns promptly once ctx is done. One goroutine calls it,
	// possibly while another is in Ack.
	//
	// A source that has finished for good returns [io.EOF]. After any other error
	// the engine waits and calls again, unless the error is [Fatal]. Messages that
	// come with an error are still handled.
	Read(ctx context.Context, dst []Message) (int, error)

	// Ack reports outcomes, in any order. One goroutine calls it, also after the
	// context of Read has ended. If it fails it is called again with the same
	// results. It must not keep done.
	Ack(ctx context.Context, done []Result) error
}

// A Message is an event as it arrives.
type Message struct {
	// ID is unique within the source, and the same on redelivery.
	// The engine generates one where it is empty.
	ID string
	// Stream names the stream that rules read it from.
	// Empty means the source's own name in the engine.
	Stream string
	// Data is JSON. The source gives it away and never changes it again.
	Data []byte
	// Headers is metadata. It is stored with the event, so leave out credentials.
	Headers event.Fields
	// Err says why the message is unreadable. It then becomes a dead letter,
	// which keeps Data.
	Err error
	// Handle is the source's own. It comes back unchanged in the [Result].
	Handle uint64
}

// A Result is what became of a message.
type Result struct {
	Message
	// Err is nil if the message is settled: all that it causes is delivered,
	// stored or dropped by a rule. Otherwise the source must deliver it again or
	// tell its sender.
	Err error
}

// An Opener is a source that needs to prepare before it is read.
type Opener interface {
	// Open is called before the first Read, and again until it succeeds or the
	// error is [Fatal]. It is also called whenever the engine resumes after
	// standing by: every earlier message that was not settled is then due again.
	// Its context lasts for as long as the engine goes on reading. See [Resuming].
	Open(ctx context.Context, state State) error
}

// ErrResuming is the cause that the context of Open ends with in a reload.
var ErrResuming = errors.New("the engine is reloading")

// Resuming reports whether the context of Open has ended only for a moment: the source
// is about to be opened again, or closed. Senders are better kept waiting than turned away,
// until a call of Listen says otherwise. What was settled must not be handed out again.
func Resuming(reading context.Context) bool { return errors.Is(context.Cause(reading), ErrResuming) }

// A Listener is a source that senders connect to.
type Listener interface {
	// Listen is called, perhaps many times, while the engine stands by or waits for
	// its store. The source should answer, and turn senders away until it is opened.
	// An error stops the engine.
	Listen(ctx context.Context, log *slog.Logger) error
}

// A Subscriber is a source that has asked others to send to it, and takes that back in Close.
type Subscriber interface {
	// KeepSubscriptions is called before Close when a reload puts another source under
	// the same name. That one finds this one's [State.Position], and carries on from it.
	KeepSubscriptions()
}

// State is what the engine lends to a source.
type State struct {
	// Instance names this engine among its replicas. It is empty unless the host
	// gave a name, which is then the same after a restart.
	Instance string
	// Sole says that the rules need this engine to see every message, in order.
	Sole bool
	// Leased says that replicas share a store, whose lease lets only one of them
	// read a Sole source at a time.
	Leased bool
	// Deduped says that rules drop its duplicates. Unless it is also Leased, they
	// cannot know of those that another reader gets.
	Deduped bool
	// Position keeps the source's place across restarts.
	Position Position
	// Log is never nil.
	Log *slog.Logger
	// Lost counts events that vanished before they could be read. It is never nil.
	Lost func(events int)
	// Direct, if not nil, is a short cut past Read and Ack for a source whose senders
	// each wait on a goroutine of their own. It routes m on that goroutine, and has
	// settled called once with what would be the Result's Err; settled must not block.
	// It reports false, and does nothing, while the engine is busy or not reading.
	Direct func(m Message, settled func(error)) bool
}

// A Position is a durable bookmark, for a source whose server keeps none.
type Position interface {
	// Load returns what was last saved, or nil.
	Load(ctx context.Context) ([]byte, error)
	// Save returns once the position is durable.
	Save(ctx context.Context, position []byte) error
}

// A Describer is a source that tells the engine how to treat it.
type Describer interface {
	Traits() Traits
}

// Traits are the ways in which a source differs from a broker's queue.
type Traits struct {
	// Interactive says that a caller waits for each message's outcome, so that a
	// slow delivery should be stored rather than keep them waiting.
	Interactive bool
	// Sole says that only one replica at a time may read the source.
	Sole bool
	// Ordered says that its messages have an [OrderKey] header. It implies Sole.
	Ordered bool
}

// OrderKey is the header whose value orders a message's notifications, where neither
// the action nor the sink has a key of its own: for a changed row, its primary key.
const OrderKey = "Order-Key"

// A Router is a source that puts its messages in streams other than its own.
type Router interface {
	// Streams names them, so that the host need not declare them.
	Streams() []string
}

// A Chooser is a [Router] that goes by what an event holds. With it, a sample event
// that is tried, explained or tested enters the stream that a real one would.
type Chooser interface {
	// Choose returns the stream that an event names, or nothing if it does not say. An
	// error says why the source would refuse it. It is called concurrently, and does no I/O.
	Choose(data []byte) (stream string, err error)
}

// A Shadower is a source that can be watched without taking its messages away.
type Shadower interface {
	// Shadow returns a source of the same messages that leaves this one's readers,
	// and what they have acknowledged, untouched. It does no I/O.
	Shadow() Source
}

// A Lagger is a source whose server can say how far behind its reader is.
type Lagger interface {
	// Lag is called at any time and concurrently, but only when somebody asks.
	Lag(ctx context.Context) (Lag, error)
}

// A Lag is what a source has not handed out yet.
type Lag struct {
	// Events is negative if the server cannot count them.
	Events int64
	// Age is that of the oldest of them.
	Age time.Duration
}

// Fatal marks an error that trying again cannot cure. It stops the engine.
func Fatal(err error) error {
	if err == nil {
		return nil
	}
	return fatalError{err}
}

// IsFatal reports whether err was marked by [Fatal].
func IsFatal(err error) bool {
	_, ok := errors.AsType[fatalError](err)
	return ok
}

type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }
