package alerting

import (
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/noise"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
)

// A trail records what a router and a rehearsal decide. An explanation is told from
// it, and so cannot differ from what the engine does.
type trail struct {
	plan   *plan
	visits []*visit
	// shut has the gates that dropped a twin, and when each key is forgotten.
	shut       map[*gate]time.Time
	unreadable string
	failure    error // of a statement's timer

	// The event that is being routed, which passes each stream at most once.
	origin *store.Delivery
	open   map[*stream]*visit
	// What the input that a machine is taking came from.
	feeding *visit
	holding *fate
}

// A visit is one event on its way into one stream.
type visit struct {
	stream *stream
	parent *visit
	made   bool // by a statement
	// released says that it is no event, but what a rule's memory let go of.
	released bool

	steps   []stepTaken
	entered bool
	event   store.Delivery // as it entered
	fates   []*fate        // of the rules that it matched, in their order
	byRule  map[*rule]*fate

	fed     bool     // to the statements
	emitted []string // the stream of each event that they made of it
	failure error
}

type stepTaken struct {
	before []byte
	after  store.Delivery
	keep   bool
	err    error
	gate   *gate
}

// A fate is what became of an event in one rule.
type fate struct {
	rule           *rule
	when, resolves *condition.Hit
	remarks        [remarks]bool
	gate           *gate // that dropped it
	// How its key stood in the rule's memory.
	before, after noise.Standing
	trials        []Trial
}

func newTrail(p *plan) *trail { return &trail{plan: p, shut: map[*gate]time.Time{}} }

func (t *trail) visit(s *stream) *visit {
	v := t.open[s]
	if v == nil {
		v = &visit{stream: s, parent: t.open[s.parent], byRule: map[*rule]*fate{}}
		v.made = v.parent == nil && t.origin.Source == statementKeeper
		t.open[s], t.visits = v, append(t.visits, v)
	}
	return v
}

func (t *trail) fate(r *rule) *fate {
	isRelease := t.origin.Source == noiseKeeper
	if isRelease && t.holding != nil && t.holding.rule == r {
		return t.holding
	}
	v := t.visit(r.stream)
	if isRelease {
		v.released, v.entered, v.event = true, true, *t.origin
	}
	if v.byRule[r] == nil {
		v.byRule[r] = &fate{rule: r}
		v.fates = append(v.fates, v.byRule[r])
	}
	return v.byRule[r]
}

func (t *trail) stepped(s *stream, taken stepTaken) {
	v := t.visit(s)
	v.steps = append(v.steps, taken)
}

// gated is told of the gate that the latest step of s has made.
func (t *trail) gated(s *stream, g *gate) {
	steps := t.visit(s).steps
	steps[len(steps)-1].gate = g
}

func (t *trail) entered(s *stream, event store.Delivery, hits []condition.Hit) {
	v := t.visit(s)
	v.entered, v.event = true, event
	for _, hit := range hits {
		if c := s.clauses[hit.Rule]; c.resolves {
			t.fate(c.rule).resolves = &hit
		} else {
			t.fate(c.rule).when = &hit
		}
	}
}

// isReached reports whether v's event got into its stream. A router also looks behind gates that prove shut.
func (t *trail) isReached(v *visit) bool {
	return v == nil || v.entered && t.isReached(v.parent) && !slices.ContainsFunc(v.steps, func(st stepTaken) bool { return t.isShut(st.gate) })
}

func (t *trail) isShut(g *gate) bool {
	_, shut := t.shut[g]
	return shut
}

// The rest are a rehearsal's calls, which do nothing if there is no trail.

// follow makes origin the event that is being routed, until done is called.
func (t *trail) follow(origin *store.Delivery) (done func()) {
	if t == nil {
		return func() {}
	}
	was, open := t.origin, t.open
	t.origin, t.open = origin, map[*stream]*visit{}
	if origin.Source == statementKeeper && t.feeding != nil {
		t.feeding.emitted = append(t.feeding.emitted, origin.Stream)
	}
	return func() { t.origin, t.open = was, open }
}

func (t *trail) remarked(by *rule, what remark) {
	if t != nil && by != nil && what != forgotten {
		t.fate(by).remarks[what] = true
	}
}

// dropped is told of a gate that is shut until the given time.
func (t *trail) dropped(v verdict, until time.Time) {
	if t == nil {
		return
	}
	if t.shut[v.gate] = until; v.rule != nil {
		t.fate(v.rule).gate = v.gate
	}
}

func (t *trail) tried(v verdict, trial Trial) {
	switch {
	case t == nil:
	case v.rule != nil:
		if v.delivery.Action == "" { // it has only borrowed one's order key
			trial.To = ""
		}
		f := t.fate(v.rule)
		f.trials = append(f.trials, trial)
	case v.delivery.reason == store.Unreadable:
		t.unreadable = v.delivery.Error
	}
}

// taking is told of an input that a machine is about to take. Call done when it has.
func (t *trail) taking(v verdict, memory *noise.Machine) (done func()) {
	if t == nil {
		return func() {}
	}
	if v.rule == nil {
		t.feeding = t.visit(t.plan.streams[v.input.stream])
		t.feeding.fed = true
		return func() { t.feeding = nil }
	}
	f := t.fate(v.rule)
	t.holding, f.before = f, memory.Standing(v.input.stream, v.input.data)
	return func() { t.holding, f.after = nil, memory.Standing(v.input.stream, v.input.data) }
}

func (t *trail) failed(err error) {
	if t != nil && t.feeding != nil {
		t.feeding.failure = err
	} else if t != nil {
		t.failure = err
	}
}
