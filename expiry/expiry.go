// Package expiry decides when an event is too old to tell anyone about.
//
// The engine ignores an event that arrives after its deadline, and makes a dead
// letter of one whose deadline passes while it waits. An event with no readable
// time is delivered, and counted.
package expiry

import (
	"errors"
	"strings"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/template"
)

// Config says where an event's time is and how long the event lasts.
type Config struct {
	// At is the path of the time, in any spelling that [event.Value.Time] reads.
	At string `yaml:"at" validate:"required"`
	// After is how long after that time the event expires.
	After time.Duration `yaml:"after" validate:"gt=0"`
}

// A Policy gives events their deadlines. It is safe for concurrent use.
type Policy struct {
	at    event.Path
	after time.Duration
}

// New returns the policy that cfg describes.
func New(cfg Config) (*Policy, error) {
	cfg.At = strings.TrimSpace(cfg.At)
	errs := check.Struct(cfg)
	at, err := template.ParsePath(cfg.At)
	if err != nil && cfg.At != "" {
		errs = errors.Join(check.Under("at", err), errs)
	}
	if errs != nil {
		return nil, errs
	}
	return &Policy{at: at, after: cfg.After}, nil
}

// At returns the path of an event's time.
func (p *Policy) At() event.Path { return p.at }

// Deadline returns when e expires. If e has no readable time, ok is false.
func (p *Policy) Deadline(e *event.Event) (deadline time.Time, ok bool) {
	at, ok := e.Get(p.at).Time()
	if !ok {
		return time.Time{}, false
	}
	return at.Add(p.after), true
}
