package alerting

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/entry"
	"github.com/tocsin/tocsin/alerting/internal/noise"
	"github.com/tocsin/tocsin/alerting/internal/shown"
	"github.com/tocsin/tocsin/alerting/silence"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/internal/predicate"
	"github.com/tocsin/tocsin/internal/veil"
	"github.com/tocsin/tocsin/source"
)

// Explain is [Rehearsal.Try], with the reasons. It too remembers m.
func (r *Rehearsal) Explain(m source.Message, opts ...ExplainOption) Explanation {
	f := focusOf(opts)
	return r.explain(f, func() {
		if m.Err != nil {
			r.router.trail.unreadable = m.Err.Error()
			return
		}
		r.enter(m, r.router.plan.inputsFor(m, f.streams))
	})
}

// inputsFor returns the streams that m is to enter, which are those named or else its
// own. Only a rule's memory fills its "@" stream, so that stands for the one that the rule reads.
func (p *plan) inputsFor(m source.Message, names []string) []string {
	if names = slices.Clone(names); len(names) == 0 {
		names = []string{m.Stream}
	}
	for i, name := range names {
		if s := p.streams[name]; s != nil && s.announces != nil {
			names[i] = s.announces.stream.name
		}
	}
	return names
}

// entrancesFor guesses the streams of a message that names none. A source's own
// name is not enough, as it may put all its events in other streams.
func (p *plan) entrancesFor(m source.Message) ([]string, error) {
	var ways []entry.Way
	for _, name := range slices.Sorted(maps.Keys(p.cfg.Sources)) {
		ways = append(ways, entry.Way{Source: p.cfg.Sources[name], Streams: slices.DeleteFunc(p.streamsFedBy(name), func(name string) bool {
			s := p.streams[name]
			return slices.Contains(p.results, s) || len(s.clauses)+len(s.derived) == 0 && !s.feedsStatements
		})})
	}
	return entry.Streams(ways, m.Data)
}

// ExplainWait is [Rehearsal.Wait], with the reasons. It has no Streams if nothing comes due.
func (r *Rehearsal) ExplainWait(d time.Duration, opts ...ExplainOption) Explanation {
	x := r.explain(focusOf(opts), func() { r.Wait(d) })
	if x.Caveats = nil; len(x.Streams)+x.MoreStreams == 0 { // there is no event for a caveat to be about
		x.Summary = "nothing comes due"
	}
	return x
}

func (r *Rehearsal) explain(f focus, do func()) Explanation {
	t := newTrail(r.router.plan)
	r.router.trail = t
	do()
	r.router.trail, r.trials = nil, nil
	if r.explainer == nil {
		r.explainer = predicate.NewExplainer(r.router.predicates, t.plan.cfg.Variables)
	}
	n := narrator{Explainer: r.explainer, focus: f, trail: t, live: r.live, router: router{plan: t.plan, silences: r.router.silences}}
	return n.tell(r.now)
}

// predicates yields every compiled condition that r may evaluate.
func (r *router) predicates(each func(*predicate.Predicate) bool) {
	yield := func(m condition.Matcher) bool {
		p := shown.Predicate(m)
		return p == nil || each(p)
	}
	for _, rule := range r.plan.rules {
		if !yield(rule.when) || !yield(rule.resolveWhen) {
			return
		}
	}
	for _, s := range r.plan.streams {
		if slices.ContainsFunc(s.steps, func(st step) bool { return !yield(st.Filter) }) {
			return
		}
	}
	_ = slices.ContainsFunc(r.silences, func(s expiry.Silence) bool { return !yield(s.When) })
}

// Explain says what would become of m if it came now, given the silences, the dedupe
// keys and the rules' memory as they stand. It changes and counts nothing, and the
// engine need not be running. What it cannot find out, as when the Store is down,
// is among the Caveats: it fails only if ctx ends.
//
// The message goes to m.Stream. If that is empty, it goes to the stream that a
// [source.Chooser] finds named in it, or else to all that sources can fill.
// A host's matchers, functions and templates are called as for any event.
func (e *Engine) Explain(ctx context.Context, m source.Message, opts ...ExplainOption) (Explanation, error) {
	r := e.Rehearse()
	asking, cancel := context.WithTimeout(ctx, explainTimeout)
	defer cancel()
	r.live = &live{ctx: asking, store: e.store, shifts: e.running(), inFlight: map[store.Key]bool{}}
	if len(r.live.shifts) == 0 {
		r.live.warn("This engine is not at work: it is not running, or is standing by for another replica.")
	}
	for _, name := range slices.Sorted(maps.Keys(r.router.plan.cfg.Variables)) {
		if bytes.Contains(m.Data, []byte(veil.Reference(name))) {
			r.live.warn("The event holds ${%s}, which is taken as it is. If it stands for a hidden value, the real event may fare otherwise.", name)
		}
	}
	r.live.loadSilences(&r.router)
	if m.Stream == "" && m.Err == nil && focusOf(opts).streams == nil {
		var streams []string
		streams, m.Err = r.router.plan.entrancesFor(m)
		opts = append([]ExplainOption{InStreams(streams...)}, opts...)
	}
	x := r.Explain(m, opts...)
	if err := ctx.Err(); err != nil {
		return Explanation{}, err
	}
	x.Caveats = append(x.Caveats, r.live.caveats...)
	return x, nil
}

// explainTimeout is how long one explanation waits for the Store.
const explainTimeout = 5 * time.Second

// live lends one rehearsal what the engine remembers, a key at a time.
type live struct {
	ctx    context.Context
	store  store.Store
	shifts []*shift

	stored   []silence.Silence  // which are the last of the router's
	inFlight map[store.Key]bool // claimed by an event that is not yet settled
	caveats  []string
}

func (l *live) warn(format string, args ...any) {
	if caveat := fmt.Sprintf(format, args...); !slices.Contains(l.caveats, caveat) {
		l.caveats = append(l.caveats, caveat)
	}
}

// loadSilences asks the Store, as an engine that is not at work has not.
func (l *live) loadSilences(r *router) {
	stored, err := silence.List(l.ctx, l.store)
	if err != nil {
		l.warn("The store cannot be read, so the silences are those last known: %v", err)
		return
	}
	r.silences = slices.Clone(r.plan.cfg.Silences)
	for _, from := range stored {
		if s, err := from.Compile(r.plan.cfg.Functions); err == nil { // or it has no effect
			r.silences, l.stored = append(r.silences, s), append(l.stored, from)
		}
	}
}

// lend gives r what it needs to carry out the verdicts as the engine would.
func (l *live) lend(r *Rehearsal, verdicts []verdict) {
	var gates []*gate
	for _, v := range verdicts {
		switch {
		case v.gate != nil:
			gates = append(gates, v.gate)
		case v.input == nil:
		case v.input.keeper == statementKeeper:
			l.warn("The statements were tried with empty windows, patterns and tables. Those of the running engine may make more of this event, or less.")
		default:
			l.lendMemory(r, v.input)
		}
	}
	for g, answer := range l.peek(gates) {
		if answer != store.Granted {
			r.seen[g.key], l.inFlight[g.key] = g.until, answer == store.Busy
		}
	}
}

func (l *live) lendMemory(r *Rehearsal, in *input) {
	for _, s := range l.shifts {
		if k := s.keeper(noiseKeeper); k != nil {
			k.mu.Lock()
			machine, _ := k.machine.(*noise.Machine)
			r.memory.Borrow(machine, in.stream, in.data)
			k.mu.Unlock()
			_ = r.memory.Advance(r.now, func(string, []byte) {}) // what is due is not this event's doing
			return
		}
	}
	l.warn("What the rules have throttled, digested or left open is known only to a running engine that leads, so each key is taken as new.")
}

// peek returns the answer that each gate would get, and claims nothing.
func (l *live) peek(gates []*gate) map[*gate]store.Answer {
	answers := map[*gate]store.Answer{}
	for _, s := range l.shifts {
		s.gates.peek(gates, answers)
	}
	gates = slices.DeleteFunc(gates, func(g *gate) bool { _, known := answers[g]; return known })
	if len(gates) == 0 {
		return answers
	}
	// To give up a claim that one does not hold is only to ask.
	claims, nobody := make([]store.Claim, len(gates)), rand.Text()
	for i, g := range gates {
		claims[i] = store.Claim{Key: g.key, Owner: nobody}
	}
	stored, err := l.store.Claim(l.ctx, claims)
	if err != nil {
		l.warn("The store cannot be read, so each dedupe key is taken as new: %v", cmp.Or(l.ctx.Err(), err))
		return answers
	}
	for i, g := range gates {
		answers[g] = stored[i]
	}
	return answers
}

// peek answers for the gates whose keys this shift is dealing with.
func (gs *gates) peek(wanted []*gate, answers map[*gate]store.Answer) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	for _, g := range wanted {
		switch holder := gs.holders[g.key]; {
		case holder == nil:
		case !g.from.Before(holder.until):
			answers[g] = store.Granted
		case holder.seen:
			answers[g] = store.Duplicate
		default:
			answers[g] = store.Busy
		}
	}
}
