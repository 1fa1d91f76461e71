package cli

import (
	"time"

	"github.com/tocsin/tocsin/condition"
)

// A watchedProgram lets try see what the machine of a rehearsal still waits for.
type watchedProgram struct {
	condition.Program
	machine *watchedMachine
}

func (p *watchedProgram) NewMachine() condition.Machine {
	p.machine = &watchedMachine{Machine: p.Program.NewMachine()}
	return p.machine
}

// due returns how long after the machine's start its next timer is, rounded up to a millisecond.
func (p *watchedProgram) due() (after time.Duration, ok bool) {
	if p.machine == nil {
		return 0, false
	}
	at, ok := p.machine.Next()
	return (at.Sub(p.machine.started) + time.Millisecond - 1).Truncate(time.Millisecond), ok
}

type watchedMachine struct {
	condition.Machine
	started time.Time
}

func (m *watchedMachine) Upgrade(now time.Time, emit condition.Emit) error {
	m.started = now
	return m.Machine.Upgrade(now, emit)
}
