package alerting

import (
	"time"

	"github.com/tocsin/tocsin/condition"
)

// The outcomes that only an [Explanation] has.
const (
	Notified  Outcome = "notified"  // a notification would be sent
	Resolved  Outcome = "resolved"  // the event would end a key's trouble
	Unchanged Outcome = "unchanged" // it would have, but nothing is open
)

// An Explanation says what would become of an event, and why. Its strings hold
// the event's own text, so escape them for wherever they are shown.
type Explanation struct {
	// At is the time that the event was taken to arrive.
	At time.Time `json:"at"`
	// Summary is the answer in one line.
	Summary string `json:"summary"`
	// Error says why the event cannot be read, or how a statement's timer failed.
	Error string `json:"error,omitempty"`
	// Streams are in the order that the event, and those made of it, pass them.
	Streams []ExplainedStream `json:"streams"`
	// MoreStreams counts those that are left out.
	MoreStreams int `json:"more_streams,omitempty"`
	// Caveats are sentences about what could not be known.
	Caveats []string `json:"caveats,omitempty"`
}

// An ExplainedStream is one event's way into a stream, and what reads it there.
type ExplainedStream struct {
	Name string `json:"name"`
	// From is the stream that Steps derive it from. It is [StatementsRule] if a statement
	// made the event, and "@rules" if a rule had held it back. At then says when it came.
	From string    `json:"from,omitempty"`
	At   time.Time `json:"at,omitzero"`
	// Event is set if a statement made it. It is JSON, cut short if it is long.
	Event string `json:"event,omitempty"`
	// Steps end with the one that stopped the event, if one did.
	Steps []Check `json:"steps,omitempty"`
	// Reached says that the event passed every step.
	Reached bool `json:"reached"`
	// Statements is set if they read the stream.
	Statements *Check `json:"statements,omitempty"`
	// Rules has those that match first, and then those that miss, the nearest first.
	Rules []ExplainedRule `json:"rules,omitempty"`
	// MoreMatched and MoreUnmatched count the rules that are left out.
	MoreMatched   int `json:"more_matched,omitempty"`
	MoreUnmatched int `json:"more_unmatched,omitempty"`
}

// An ExplainedRule is what one rule makes of one event.
type ExplainedRule struct {
	Name string `json:"name"`
	// Outcome is Unmatched, Expired, Silenced, Duplicate, Throttled, Digested,
	// Notified, Resolved, Unchanged or Dead.
	Outcome Outcome `json:"outcome"`
	// When is nil if the rule takes every event, and ResolveWhen if it does not resolve.
	When        *condition.Clause `json:"when,omitempty"`
	ResolveWhen *condition.Clause `json:"resolve_when,omitempty"`
	// Checks are those that follow a match, up to the one that stopped the event.
	Checks []Check `json:"checks,omitempty"`
	// Error says why there would be a dead letter before any action.
	Error    string    `json:"error,omitempty"`
	Requests []Request `json:"requests,omitempty"`
}

// A Check is one thing that can stop or change an event.
type Check struct {
	// Kind is "filter", "map", "dedupe", "statements", "expiry", "silence",
	// "throttle", "digest" or "resolve".
	Kind   string `json:"kind"`
	Passed bool   `json:"passed"`
	// Detail says why in words, with the key or the times.
	Detail string `json:"detail"`
	// Key is that of a dedupe, throttle, digest or resolve.
	Key string `json:"key,omitempty"`
	// Until is an expiry's deadline, or the end of a silence or a period.
	Until time.Time `json:"until,omitzero"`
	// When is the condition of a filter or a silence.
	When *condition.Clause `json:"when,omitempty"`
	// Event is what a map made. It is JSON, cut short if it is long.
	Event string   `json:"event,omitempty"`
	Hints []string `json:"hints,omitempty"`
}

// A Request is a notification as its sink previews it, with secrets hidden.
type Request struct {
	// To names the sink.
	To        string            `json:"to"`
	Recipient string            `json:"recipient,omitempty"`
	Method    string            `json:"method,omitempty"`
	URL       string            `json:"url,omitempty"`
	Args      map[string]string `json:"args,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`
	// Body is cut short if it is long.
	Body string `json:"body,omitempty"`
	// Error says why there would be a dead letter instead.
	Error string `json:"error,omitempty"`
}

// An ExplainOption changes what an [Explanation] covers. Without one, it shows up
// to 20 rules that match and the 5 that come nearest, and counts the others.
type ExplainOption func(*focus)

// AllRules leaves nothing out.
func AllRules() ExplainOption { return func(f *focus) { f.all = true } }

// OnlyRules shows the rules that have these names, and the streams that lead to them.
func OnlyRules(names ...string) ExplainOption {
	return func(f *focus) {
		for _, name := range names {
			f.names[name] = true
		}
	}
}

// InStreams puts the event in each of these streams, in place of the message's own.
func InStreams(names ...string) ExplainOption { return func(f *focus) { f.streams = names } }

type focus struct {
	all     bool
	names   map[string]bool
	streams []string
}

func focusOf(opts []ExplainOption) focus {
	f := focus{names: map[string]bool{}}
	for _, apply := range opts {
		apply(&f)
	}
	return f
}

func (f focus) wants(r *rule) bool { return len(f.names) == 0 || f.names[r.name] }

// isBrief reports whether rules and streams are left out for want of room.
func (f focus) isBrief() bool { return !f.all && len(f.names) == 0 }
