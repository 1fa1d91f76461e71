package alerting

import "time"

// A Status is the parts of an engine, what each has done and how it is now.
// Counts go on across reloads, for as long as a part keeps its name.
type Status struct {
	Time  time.Time
	Stats Stats
	// Reloads counts those that took effect, and Reloaded is the time of the last.
	Reloads  int
	Reloaded time.Time

	// Sources and Destinations are in the order of their names, and
	// Streams and Rules in that of the configuration.
	Sources      []SourceStatus
	Streams      []StreamStatus
	Rules        []RuleStatus
	Destinations []DestinationStatus
}

// A SourceState is what the engine is doing about a source.
type SourceState string

// The states of a source.
const (
	Stopped    SourceState = "stopped"
	StandingBy SourceState = "standing by" // while a replica or a peer reads it
	Opening    SourceState = "opening"
	Reading    SourceState = "reading"
	Failing    SourceState = "failing"
	Ended      SourceState = "ended"
)

// A SourceStatus is one source's part of a [Status].
type SourceStatus struct {
	Name string
	// Streams are those that it may put events in.
	Streams []string
	State   SourceState
	// Error is why it is failing.
	Error string

	Read, Unmatched, Unreadable, Lost int64
	// Unsettled counts the messages that are read and not yet acknowledged.
	Unsettled int64
	// LastRead is zero until a message has come.
	LastRead time.Time
}

// A StreamStatus is a stream that steps or statements make.
type StreamStatus struct {
	Name string
	// From is the stream that steps derive it from, or all that the statements read.
	From       []string
	Statements bool
}

// A RuleStatus is one rule's part of a [Status]. Rules with no name may share one.
type RuleStatus struct {
	Name, From string
	// When is the text of its condition, if it has one, with variables left as ${NAME}.
	When string
	// To has the index in Status.Destinations of each action's destination.
	To []int

	// Matched counts events, as do those that say why it dropped or held some back.
	Matched                                            int64
	Expired, Silenced, Duplicates, Throttled, Digested int64
	Deliveries
}

// Deliveries counts notifications as [Stats] does.
type Deliveries struct {
	Delivered, Failed, Stored, Dead int64
}

// AnyHost is the Host of the destinations whose hosts events choose.
const AnyHost = "*"

// A DestinationStatus sums the destinations of one sink and host, so that
// there are no more of them than the configuration names.
type DestinationStatus struct {
	// Host is empty for the sink's own.
	Sink, Host string
	Deliveries
	// Latency is the time from reading an event to its delivery, and
	// AttemptTime that of each call of Send.
	Latency, AttemptTime Histogram

	// Waiting counts the deliveries that are here, in memory or in the
	// Store, and Oldest is when the first of their events was read.
	Waiting int64
	Oldest  time.Time
	// Paused counts the open breakers, and Error is the last failure of one
	// of those, or else of a delivery that still waits.
	Paused int
	Error  string
	// Full says that the Store has no room for some of them.
	Full bool
}
