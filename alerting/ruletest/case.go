// Package ruletest tests rules: it gives them timed events and compares what they
// would send with what is expected.
//
// The clock is virtual, so an hour's window takes no time. Nothing is sent or stored,
// and no source is opened. Tests are YAML files, which the runner's test command also
// reads, or a [Case] written in Go. [Run] and its kin report to package testing.
package ruletest

import "time"

// A Case is one test. It starts with rules that remember nothing.
//
// It fails if an expectation is not met, or if there is a notification or a dead
// letter that none accounts for. An event that is withheld need not be listed.
type Case struct {
	Name string `yaml:"name" validate:"required"`
	// Start is what the clock reads at first. The default is 2000-01-01T00:00:00Z.
	Start  time.Time `yaml:"start"`
	Events []Event   `yaml:"events" validate:"dive"`
	// Wait is how long the clock runs on after the last event. It also runs as far as
	// the latest At that is expected.
	Wait time.Duration `yaml:"wait" validate:"gte=0"`

	// A case has either Expect or ExpectNothing, so that neither is forgotten.
	Expect        []Expectation `yaml:"expect" validate:"dive"`
	ExpectNothing bool          `yaml:"-"`
	// InOrder says that the expectations must be met in the order of their list.
	InOrder bool `yaml:"in_order"`
	// AllowUnexpected lets pass the notifications that no expectation describes.
	AllowUnexpected bool `yaml:"allow_unexpected"`
}

// An Event is one or more events, and when they come.
type Event struct {
	// JSON is the event's text. In it and in Headers, ${now} and ${now - 2h} become
	// an RFC 3339 time in UTC, ${now | unix} and ${now | unix_ms} a number, ${n} the number
	// of the repetition, and $${ a plain ${.
	JSON string `yaml:"json"`
	// File, in place of JSON, names a file of events, which are taken as they are.
	File string `yaml:"file"`
	// From names the source or stream. The default is every source.
	From    string            `yaml:"from"`
	Headers map[string]string `yaml:"headers"`

	// At is the time since the start, and After the time since the event before.
	// With neither, it comes at the same moment as that one.
	At    *time.Duration `yaml:"at" validate:"omitnil,gte=0"`
	After time.Duration  `yaml:"after" validate:"gte=0"`
	// Repeat is how many times it comes. Every is the time from each to the next,
	// and between the events of a File.
	Repeat int           `yaml:"repeat" validate:"gte=0" file:"positive"`
	Every  time.Duration `yaml:"every" validate:"gte=0"`
}

// An Expectation describes a notification as its sink previews it, with secrets hidden.
// With Withheld or Dead it describes an event that sends none. What is left zero is
// not compared.
type Expectation struct {
	Rule string `yaml:"rule"`
	// To names the sink.
	To string `yaml:"to"`
	// At is the time since the start.
	At *time.Duration `yaml:"at" validate:"omitnil,gte=0"`
	// Count is exactly how many there are, which may be none. The default is 1.
	Count *int `yaml:"count" validate:"omitnil,gte=0"`

	Method    string `yaml:"method"`
	URL       string `yaml:"url"`
	Recipient string `yaml:"recipient"`
	// Headers and Args need not be all that there are. An empty value stands for none.
	// Args are those that the sink has not made part of the URL.
	Headers map[string]string `yaml:"headers"`
	Args    map[string]string `yaml:"args"`

	// Body is the whole body. A JSON object or array is compared as JSON, and
	// anything else as text. EmptyBody says that there is none.
	Body      string `yaml:"body"`
	EmptyBody bool   `yaml:"-"`
	// BodyHas is JSON that the body matches, though its objects may have more keys.
	BodyHas string `yaml:"body_has"`
	// BodyContains are pieces of the body's text.
	BodyContains []string `yaml:"body_contains"`

	// Withheld is why the event sends nothing for now.
	Withheld string `yaml:"withheld" validate:"omitempty,oneof=expired silenced duplicate throttled digested"`
	// Dead expects a dead letter, and Error is a piece of the reason for it.
	Dead  bool   `yaml:"dead"`
	Error string `yaml:"error"`
}

func (x *Expectation) count() int {
	if x.Count == nil {
		return 1
	}
	return *x.Count
}

func (c *Case) start() time.Time {
	if c.Start.IsZero() {
		return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return c.Start.UTC()
}
