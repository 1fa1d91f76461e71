package alerting

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/noise"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/predicate"
	"github.com/tocsin/tocsin/internal/prose"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

// A Rehearsal runs messages through an engine's rules, and sends and stores
// nothing. It starts with no memory, and then remembers what it has been given,
// as the engine would. Its clock stands still until [Rehearsal.Wait]. It is not safe for concurrent use.
type Rehearsal struct {
	router   router
	seen     map[store.Key]time.Time
	machines map[string]condition.Machine
	trials   []Trial
	now      time.Time
	made     int // events
	rule     *rule
	lacks    map[lack]int

	memory    *noise.Machine // one of the machines
	explainer *predicate.Explainer
	live      *live // nil unless it stands in for the running engine
}

// A Trial is one thing that a message would cause.
type Trial struct {
	Rule, To string
	// At is the time on the rehearsal's clock.
	At time.Time
	// Notification is what would be sent, as the sink shows it if it is a [sink.Previewer].
	// It holds the values of [Config.Variables], which [Trial.Shown] hides.
	Notification sink.Notification
	// Withheld says why nothing would be sent for now, if that is so: "expired",
	// "silenced", "duplicate", "throttled" or "digested".
	Withheld string
	// Err says why there would be a dead letter.
	Err error

	plan *plan // nil if there is no notification
	// given is what the sink previewed, if that may hold a variable.
	given *sink.Notification
}

// Rehearse starts a rehearsal. The engine need not be running.
func (e *Engine) Rehearse() *Rehearsal { return e.RehearseAt(time.Now()) }

// RehearseAt is [Engine.Rehearse] with a clock that starts at the given time.
func (e *Engine) RehearseAt(start time.Time) *Rehearsal {
	p := e.plan()
	r := &Rehearsal{
		now: start, router: router{plan: p, silences: *p.silences.Load()},
		seen: map[store.Key]time.Time{}, lacks: map[lack]int{}, memory: p.newNoise(),
	}
	r.memory.Note = func(o noise.Outcome) { r.remark(r.rule, remarkOf[o]) }
	r.machines = map[string]condition.Machine{noiseKeeper: r.memory}
	if p.cfg.Statements != nil {
		r.machines[statementKeeper] = p.cfg.Statements.NewMachine()
		r.run(statementKeeper, func(m condition.Machine, emit condition.Emit) error { return m.Upgrade(r.now, emit) })
	}
	return r
}

// Try returns what m would cause. It goes to m.Stream or, if that is empty, to the
// stream of every source.
func (r *Rehearsal) Try(m source.Message) []Trial {
	if m.Err != nil {
		return []Trial{{At: r.now, Err: m.Err}}
	}
	r.enter(m, []string{m.Stream})
	return r.take()
}

// enter puts m in each of the streams. An empty name stands for those of the sources.
func (r *Rehearsal) enter(m source.Message, streams []string) {
	if streams[0] == "" {
		streams = slices.Sorted(maps.Keys(r.router.plan.cfg.Sources))
	}
	for _, name := range streams {
		verdicts := r.follow(&store.Delivery{Source: name, Stream: name, EventID: m.ID, Headers: m.Headers, Data: m.Data, Received: r.now})
		if len(verdicts) == 1 && verdicts[0].delivery != nil && verdicts[0].delivery.reason == store.Unreadable {
			break // to every stream alike
		}
	}
}

// follow routes an event, and returns its verdicts once they are carried out.
func (r *Rehearsal) follow(origin *store.Delivery) []verdict {
	defer r.router.trail.follow(origin)()
	verdicts := r.router.route(nil, origin)
	r.carryOut(verdicts)
	return verdicts
}

// Wait moves the clock on, and returns what comes due on the way.
func (r *Rehearsal) Wait(d time.Duration) []Trial {
	for until := r.now.Add(d); ; {
		first := ""
		r.now = until
		for _, name := range slices.Sorted(maps.Keys(r.machines)) {
			if at, ok := r.machines[name].Next(); ok && !at.After(r.now) {
				first, r.now = name, at
			}
		}
		if first == "" {
			return r.take()
		}
		r.run(first, func(m condition.Machine, emit condition.Emit) error { return m.Advance(r.now, emit) })
	}
}

// NextDue returns how long it is until the statements' next timer, if they have one.
func (r *Rehearsal) NextDue() (in time.Duration, ok bool) {
	m := r.machines[statementKeeper]
	if m == nil {
		return 0, false
	}
	at, ok := m.Next()
	return at.Sub(r.now), ok
}

// End returns what the rules still hold, as they would send it once their source had ended.
func (r *Rehearsal) End() []Trial {
	r.carryOut([]verdict{{input: flushInput()}})
	return r.take()
}

func (r *Rehearsal) take() (trials []Trial) {
	trials, r.trials = r.trials, nil
	return trials
}

func (r *Rehearsal) carryOut(verdicts []verdict) {
	if r.live != nil {
		r.live.lend(r, verdicts)
	}
	for _, v := range verdicts {
		switch in, trail := v.input, r.router.trail; {
		case v.delivery != nil:
			t := r.router.plan.trialOf(v.delivery)
			r.add(t)
			trail.tried(v, t)
		case in != nil:
			r.rule = v.rule
			done := trail.taking(v, r.memory)
			r.run(in.keeper, func(m condition.Machine, emit condition.Emit) error { return m.Apply(r.now, in.stream, in.data, emit) })
			done()
		case v.gate == nil:
			r.remark(v.rule, v.remark)
		case r.now.Before(r.seen[v.gate.key]):
			trail.dropped(v, r.seen[v.gate.key])
			r.remark(v.rule, duplicate)
		default:
			r.seen[v.gate.key] = v.gate.until
			r.carryOut(v.gate.inner)
		}
	}
}

// run makes a call to a keeper's machine, and routes what it emits.
func (r *Rehearsal) run(keeper string, call func(condition.Machine, condition.Emit) error) {
	err := call(r.machines[keeper], func(stream string, data []byte) {
		r.made++
		data, headers, _ := noise.CutHeaders(slices.Clone(data)) // they have not been stored, so they are whole
		r.follow(&store.Delivery{Source: keeper, Stream: stream, EventID: strconv.Itoa(r.made), Headers: headers, Data: data, Received: r.now})
	})
	if err = r.router.plan.veiled(err); err != nil {
		r.add(Trial{Rule: keeper, Err: err})
		r.router.trail.failed(err)
	}
}

func (r *Rehearsal) remark(by *rule, what remark) {
	r.router.trail.remarked(by, what)
	t := Trial{Withheld: map[remark]string{
		expired: "expired", silenced: "silenced", duplicate: "duplicate", throttled: "throttled", digested: "digested",
	}[what]}
	if by != nil {
		t.Rule = by.name
	}
	if t.Withheld != "" {
		r.add(t)
	} else if what == unkeyed || what == untimed {
		r.lacks[lack{t.Rule, what}]++
	}
}

// A lack is a key or a time that a rule, or with no name a stream's step, did not find.
type lack struct {
	rule string
	what remark
}

// Caveats returns a sentence for each key or time that events have lacked so far.
// Such events get through, so a misspelt path would otherwise look like success.
func (r *Rehearsal) Caveats() (caveats []string) {
	for l, n := range r.lacks {
		subject, problem := "rule "+l.rule, "lacked its key, and so could not be held back or resolved by it"
		if l.rule == "" {
			subject = "a stream's dedupe"
		}
		if l.what == untimed {
			problem = "had no time that can be read, and so could not expire"
		}
		caveats = append(caveats, subject+": "+prose.Count(n, "event")+" "+problem)
	}
	slices.Sort(caveats)
	return caveats
}

func (r *Rehearsal) add(t Trial) {
	t.At = r.now
	r.trials = append(r.trials, t)
}

func (p *plan) trialOf(d *delivery) Trial {
	t := Trial{Rule: d.Rule, plan: p}
	if d.action != nil {
		t.To = d.action.outlet.sinkName
	}
	if d.reason != "" {
		t.Err = errors.New(d.Error)
	} else if s, ok := d.action.outlet.sink.(sink.Previewer); ok {
		t.Notification, t.Err = s.Preview(d.note)
		if t.Err = p.withoutEcho(&d.note, t.Err); len(p.cfg.Variables) > 0 {
			t.given = new(d.note)
		}
	} else {
		t.Notification = d.note
	}
	return t
}
