package ruletest

import (
	"fmt"
	"time"

	"github.com/tocsin/tocsin/alerting"
)

// maxSteps bounds a test's outcomes and timers, which a statement can make without end.
const maxSteps = 2_000_000

var errEndless = fmt.Errorf("the test was stopped at the limit of %d outcomes and timers", maxSteps)

// A Result is how a test went.
type Result struct {
	// Failures is empty if it passed.
	Failures []Failure
	outcomes []outcome
	engine   *alerting.Engine
}

// A Failure is one way in which a test failed.
type Failure struct {
	// Place is a file, line and column or, for a [Case], a field such as "expect[2]".
	Place string
	// Message is one line, and Details are more.
	Message string
	Details []string
}

// An outcome is a trial, with the time since the start and the event that caused it.
type outcome struct {
	alerting.Trial
	at time.Duration
	// number and origin are as in an arrival. The number is 0 if the clock caused it.
	number, origin int
}

// Run runs the test afresh. Tests may run at the same time.
func (t *Test) Run() Result {
	p := t.newPerformance()
	err := p.play(func(a arrival) { p.record(a, a.entrance.Try(p.rehearsal, a.message)) })
	if err != nil {
		return Result{Failures: []Failure{{Place: t.place("name"), Message: err.Error()}}}
	}
	return Result{Failures: p.judge(), outcomes: p.outcomes, engine: t.subject.engine}
}

// end returns how long the clock runs.
func (t *Test) end() time.Duration {
	end := t.timeline.last + t.c.Wait
	for _, x := range t.c.Expect {
		if x.At != nil {
			end = max(end, *x.At)
		}
	}
	return end
}

func (t *Test) place(field string) string {
	if t.node == nil {
		return field
	}
	nearest, _ := t.node.Find(field)
	return nearest.AtKey().Position()
}

// A performance is one run of a test.
type performance struct {
	*Test
	rehearsal *alerting.Rehearsal
	now       time.Duration
	timers    int
	outcomes  []outcome
	// explained counts the missing outcomes, each of which costs another run.
	explained int
}

func (t *Test) newPerformance() *performance {
	return &performance{Test: t, rehearsal: t.subject.engine.RehearseAt(t.timeline.start)}
}

// play runs the clock to the end, and calls arrive when each event is due.
func (p *performance) play(arrive func(arrival)) error {
	for a := range p.timeline.arrivals() {
		if err := p.advance(a.at); err != nil {
			return err
		}
		arrive(a)
	}
	return p.advance(p.end())
}

// advance goes from timer to timer, so that it can give up.
func (p *performance) advance(to time.Duration) error {
	for p.timers+len(p.outcomes) <= maxSteps {
		step, timed := p.rehearsal.NextDue()
		if timed = timed && step <= to-p.now; !timed {
			step = to - p.now
		}
		step = max(step, 0)
		p.now += step
		if p.record(arrival{}, p.rehearsal.Wait(step)); !timed {
			return nil
		}
		p.timers++
	}
	return errEndless
}

func (p *performance) record(cause arrival, trials []alerting.Trial) {
	for _, t := range trials {
		p.outcomes = append(p.outcomes, outcome{t, t.At.Sub(p.timeline.start), cause.number, cause.origin})
	}
}
