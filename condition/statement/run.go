package statement

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/cep"
	"github.com/tocsin/tocsin/internal/check"
)

// ErrStateFull is in the error of an event that was refused because the state is past [Config.StateBytes].
var ErrStateFull = cep.ErrStateFull

// A Row is an event that a statement has emitted.
type Row struct {
	// At is when the event that caused it was sent, or when its timer came due.
	At     time.Time
	Stream string
	Data   json.RawMessage
}

// A Run feeds a program events and collects its rows, by a clock that the caller
// moves. A time before one already given counts as that one. One goroutine uses
// a Run at a time.
type Run struct {
	machine condition.Machine
	inputs  []string
	now     time.Time
	rows    []Row
}

// Start returns a run that has seen nothing, and whose time zero is now.
func (p *Program) Start(now time.Time) (*Run, error) { return p.run(p.NewMachine(), now) }

// Resume goes on from a [Run.Snapshot], which may be that of another program:
// statements that are unchanged keep their state. The rows of timers that came
// due meanwhile are returned by the next Send or Advance, with now as their time.
func (p *Program) Resume(now time.Time, snapshot []byte) (*Run, error) {
	machine := p.NewMachine()
	if err := machine.Restore(snapshot); err != nil {
		return nil, err
	}
	return p.run(machine, now)
}

func (p *Program) run(machine condition.Machine, now time.Time) (*Run, error) {
	r := &Run{machine: machine, inputs: p.Inputs(), now: now}
	if err := machine.Upgrade(now, r.collect); err != nil {
		return nil, err
	}
	return r, nil
}

// Send advances to now and takes in a JSON event. An error concerns that event
// or a timer alone: the rows that come with it are good, and the run carries on.
func (r *Run) Send(now time.Time, stream string, data []byte) ([]Row, error) {
	if !slices.Contains(r.inputs, stream) {
		return nil, fmt.Errorf("no statement reads the stream %q%s", stream, check.Suggest(stream, slices.Values(r.inputs)))
	}
	err := r.fireTimers(now)
	return r.take(errors.Join(err, r.machine.Apply(r.now, stream, bytes.Clone(data), r.collect)))
}

// Advance returns the rows of all that comes due by now. Its errors are like those of [Run.Send].
func (r *Run) Advance(now time.Time) ([]Row, error) { return r.take(r.fireTimers(now)) }

// Next returns when something next comes due, if anything will.
func (r *Run) Next() (at time.Time, ok bool) { return r.machine.Next() }

// Snapshot returns the run's state, for [Program.Resume].
func (r *Run) Snapshot() ([]byte, error) { return r.machine.Snapshot() }

// fireTimers stops at each due time on the way to now, so that rows can be told theirs.
func (r *Run) fireTimers(now time.Time) error {
	var errs []error
	for {
		at, ok := r.machine.Next()
		if !ok || at.After(now) {
			break
		}
		r.moveTo(at.In(now.Location()))
		if err := r.machine.Advance(r.now, r.collect); err != nil {
			errs = append(errs, err)
		}
	}
	r.moveTo(now)
	return errors.Join(errs...)
}

func (r *Run) moveTo(now time.Time) {
	if now.After(r.now) {
		r.now = now
	}
}

func (r *Run) collect(stream string, data []byte) {
	r.rows = append(r.rows, Row{At: r.now, Stream: stream, Data: bytes.Clone(data)})
}

func (r *Run) take(err error) ([]Row, error) {
	rows := r.rows
	r.rows = nil
	return rows, err
}
