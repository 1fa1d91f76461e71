package condition

import "time"

// A Machine turns events and the passing of time into other events.
//
// It does no I/O and has no clock of its own: the same calls always give the same
// state, which lets the engine recover it by replaying a log over a snapshot.
// One goroutine uses it at a time, and now never goes back.
type Machine interface {
	// Apply advances to now and takes in an event, whose data it must not change.
	// An error concerns that event alone, and the machine carries on.
	Apply(now time.Time, stream string, data []byte, emit Emit) error
	// Advance does what has come due by now. It too carries on after an error.
	Advance(now time.Time, emit Emit) error
	// Next returns when something next comes due, if anything will.
	Next() (at time.Time, ok bool)

	// Snapshot returns the state, and the definition that it was built under.
	Snapshot() ([]byte, error)
	// Restore makes a new machine what a snapshot was, its definition included,
	// so that the log that followed it replays as it ran.
	Restore(snapshot []byte) error
	// Upgrade changes to the definition that the machine was made with, keeping
	// what state still applies. It is called once, before any new event.
	Upgrade(now time.Time, emit Emit) error
}

// Emit takes an event that a [Machine] has made. It must not keep data.
type Emit func(stream string, data []byte)

// A Program is a set of statements, such as package epl compiles.
type Program interface {
	// Inputs names the streams that the statements can be given events of, and
	// Outputs those that they emit. What they emit they pass on among themselves.
	Inputs() []string
	Outputs() []string
	// NewMachine returns a machine that has seen nothing. Its time starts at Upgrade.
	NewMachine() Machine
}
