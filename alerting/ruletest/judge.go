package ruletest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/veil"
)

// Bounds on what a failed test prints.
const (
	mostListed      = 10
	mostExplained   = 3
	mostDifferences = 20
)

func (p *performance) judge() []Failure {
	pairs := newPairing(p.c.Expect, p.outcomes)
	failures := make([]Failure, len(p.c.Expect))
	// What is lacking comes first, as a spare outcome is more likely its near miss than another's surplus.
	for i := range p.c.Expect {
		if len(pairs.given[i]) < pairs.wanted[i] {
			failures[i] = p.lack(i, pairs)
		}
	}
	for i := range p.c.Expect {
		got := slices.Concat(pairs.given[i], pairs.takeSpare(func(o int) bool { return slices.Contains(pairs.fits[o], i) }))
		if pairs.wanted[i] == 0 {
			got = pairs.fitting(i)
		}
		if len(got) > pairs.wanted[i] {
			failures[i] = p.miscount(i, len(got))
			failures[i].Details = p.list(got)
		}
	}
	failures = slices.DeleteFunc(failures, func(f Failure) bool { return f.Message == "" })
	if i := pairs.firstOutOfOrder(); i >= 0 && p.c.InOrder && len(failures) == 0 {
		failures = append(failures, Failure{
			Place:   p.placeOfExpectation(i),
			Message: p.c.Expect[i].describe() + " comes too early; the order is:", Details: p.list(pairs.paired()),
		})
	}
	return append(failures, p.unexpected(pairs.spare)...)
}

func (p *performance) placeOfExpectation(i int) string { return p.place(fmt.Sprintf("expect[%d]", i)) }

func (p *performance) miscount(i, got int) Failure {
	x := &p.c.Expect[i]
	return Failure{Place: p.placeOfExpectation(i), Message: fmt.Sprintf("%s: want %d, got %d", x.describe(), x.count(), got)}
}

// lack tells how the nearest spare outcome differs from an expectation, or else why there is none.
func (p *performance) lack(i int, pairs *pairing) Failure {
	x, got := &p.c.Expect[i], len(pairs.given[i])
	f := p.miscount(i, got)
	if near, differences := p.nearest(x, pairs.spare); differences != nil {
		// Those that are as near are the same mistake again.
		pairs.takeSpare(upTo(x.count()-got, func(o int) bool {
			return x.isAbout(&p.outcomes[o]) && len(x.differences(&p.outcomes[o])) == len(differences)
		}))
		f.Message, f.Details = p.outcomes[near].headline()+" is not as expected", abridge(differences, mostDifferences)
		hidden := veil.New(p.subject.engine.Config().Variables)
		for i, line := range f.Details {
			f.Details[i] = hidden.HideParts(line)
		}
	} else if p.explained++; p.explained <= mostExplained {
		f.Details = p.whyMissing(x)
	}
	return f
}

func upTo(n int, wanted func(int) bool) func(int) bool {
	return func(o int) bool {
		if n == 0 || !wanted(o) {
			return false
		}
		n--
		return true
	}
}

// nearest returns the spare outcome that was most likely meant, and how it differs.
func (p *performance) nearest(x *Expectation, spare []int) (nearest int, differences []string) {
	for _, o := range spare {
		if !x.isAbout(&p.outcomes[o]) {
			continue
		}
		if found := x.differences(&p.outcomes[o]); differences == nil || len(found) < len(differences) {
			nearest, differences = o, found
		}
	}
	return nearest, differences
}

func (p *performance) unexpected(spare []int) []Failure {
	spare = slices.DeleteFunc(spare, func(o int) bool {
		kind := p.outcomes[o].kind()
		return kind == withheld || kind == sent && p.c.AllowUnexpected
	})
	var failures []Failure
	for _, i := range spare[:min(len(spare), mostListed)] {
		o, field := &p.outcomes[i], "expect"
		if o.number > 0 {
			field = fmt.Sprintf("events[%d]", o.origin)
		}
		failures = append(failures, Failure{Place: p.place(field), Message: "unexpected " + o.headline(), Details: o.details()})
	}
	if more := len(spare) - mostListed; more > 0 {
		failures = append(failures, Failure{Place: p.place("expect"), Message: fmt.Sprintf("%d more are unexpected", more)})
	}
	return failures
}

func (p *performance) list(outcomes []int) []string {
	var lines []string
	for _, o := range slices.Sorted(slices.Values(outcomes)) {
		lines = append(lines, p.outcomes[o].headline())
	}
	return abridge(lines, mostListed)
}

func abridge(lines []string, most int) []string {
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most], fmt.Sprintf("and %d more", len(lines)-most))
}

// whyMissing runs the test again, to have the engine explain the events that
// come last before the outcome is due.
func (p *performance) whyMissing(x *Expectation) []string {
	due, last := p.end(), 0
	if x.At != nil {
		due = *x.At
	}
	for a := range p.timeline.arrivals() {
		if a.at <= due || last == 0 {
			last = a.number
		}
	}
	var lines []string
	if last > mostExplained {
		lines = append(lines, fmt.Sprintf("the last %d of the %d events until then:", mostExplained, last))
	}
	again, focus := p.newPerformance(), p.subject.focusOn(x)
	_ = again.play(func(a arrival) { // it has ended in time before
		if a.number > last || a.number <= last-mostExplained {
			a.entrance.Try(again.rehearsal, a.message)
			return
		}
		why := a.entrance.Explain(again.rehearsal, a.message, focus...)
		text := fmt.Sprintf("event %d at %s: %s", a.number, short(a.at), why)
		lines = append(lines, strings.Split(strings.TrimSpace(text), "\n")...)
	})
	return append(lines, again.whatIsPending(x)...)
}

// whatIsPending tells of what the end of the test has cut off.
func (p *performance) whatIsPending(x *Expectation) []string {
	var lines []string
	if in, ok := p.rehearsal.NextDue(); ok {
		lines = append(lines, fmt.Sprintf("the test ends at %s, and the statements' next timer is due at %s; wait or at lets the clock run on", short(p.now), short(p.now+in)))
	}
	for _, t := range p.rehearsal.End() {
		if x.isAbout(&outcome{Trial: t}) {
			return append(lines, fmt.Sprintf("the test ends at %s, while rule %s still holds a notification; wait or at lets the clock run on", short(p.now), t.Rule))
		}
	}
	return lines
}
