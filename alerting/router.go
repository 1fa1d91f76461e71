package alerting

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/template"
)

// A router works out what an event causes. It does no I/O: where that depends on
// memory of other events, it says so and leaves the rest to its caller. It reuses
// its buffers from one event to the next, so each goroutine needs its own.
type router struct {
	plan     *plan
	silences []expiry.Silence
	event    event.Event
	hits     []condition.Hit
	scratch  []byte
	live     bool   // what it matches is counted
	trail    *trail // nil unless it is to be explained
}

// A verdict is one thing that an event causes: a delivery, a gate, an input or a remark.
type verdict struct {
	rule *rule // if it comes from one

	delivery *delivery // to send or, if it has a reason, to bury
	gate     *gate
	input    *input
	remark   remark
}

// An input is an event for a machine.
type input struct {
	keeper string
	stream string
	data   []byte
}

// route appends the verdicts of an event. The origin holds the event and nothing else.
func (r *router) route(dst []verdict, origin *store.Delivery) []verdict {
	s := r.plan.streams[origin.Stream]
	if wasHeld := origin.Source == noiseKeeper && (r.live || origin.Replayed); s == nil && !wasHeld {
		return unreadable(dst, origin, fmt.Errorf("there is no stream named %q", origin.Stream))
	}
	if err := r.read(origin); err != nil {
		return unreadable(dst, origin, err)
	}
	if s == nil {
		return r.announceLeftover(dst, origin)
	}
	return r.enter(dst, s, origin)
}

func unreadable(dst []verdict, origin *store.Delivery, cause error) []verdict {
	d := &delivery{Delivery: *origin}
	d.giveUp(store.Unreadable, cause)
	return append(dst, verdict{delivery: d})
}

// read makes d's the current event. Bytes that it has just checked are not checked again.
func (r *router) read(d *store.Delivery) (err error) {
	e := &r.event
	if !sameBytes(e.Data(), d.Data) {
		err = e.Reset(d.Data)
	}
	e.ID, e.Stream, e.Headers, e.Received = d.EventID, d.Stream, d.Headers, d.Received
	return err
}

// enter passes the current event to all that reads s.
func (r *router) enter(dst []verdict, s *stream, origin *store.Delivery) []verdict {
	if s.announces != nil {
		return r.announce(dst, s.announces, origin)
	}
	if s.feedsStatements && origin.Source != statementKeeper {
		dst = append(dst, verdict{input: &input{statementKeeper, s.name, origin.Data}})
	}
	var resolved *rule
	if r.hits = s.index.Match(r.hits[:0], &r.event); r.trail != nil {
		r.trail.entered(s, *origin, r.hits)
	}
	for _, hit := range r.hits {
		switch c := s.clauses[hit.Rule]; {
		case c.rule == resolved:
		case hit.Err != nil:
			dst, resolved = r.undecided(dst, c.rule, origin, fmt.Errorf("condition: %w", hit.Err)), c.rule
		case c.resolves:
			dst, resolved = r.resolve(dst, c.rule, origin), c.rule
		default:
			if dst = r.trigger(dst, c.rule, origin); r.live {
				c.rule.meter.matched.Add(1)
			}
		}
	}
	for _, child := range s.derived {
		_ = r.read(origin) // it has been read before
		dst = r.derive(dst, child, child.steps, *origin, origin)
	}
	return dst
}

// derive takes the current event through the remaining steps of s, and into s.
// A step that fails makes a dead letter of the event as it came to the first.
func (r *router) derive(dst []verdict, s *stream, steps []step, current store.Delivery, origin *store.Delivery) []verdict {
	for i, st := range steps {
		before := current.Data
		key, keep, err := r.step(st, &current)
		if r.trail != nil {
			r.trail.stepped(s, stepTaken{before: before, after: current, keep: keep, err: err})
		}
		switch {
		case err != nil:
			d := &delivery{Delivery: *origin}
			d.Rule = s.name
			d.giveUp(store.RuleFailed, fmt.Errorf("stream %s, step %d: %w", s.name, len(s.steps)-len(steps)+i+1, r.plan.veiled(err)))
			return append(dst, verdict{delivery: d})
		case !keep:
			return dst
		case st.Dedupe == nil || origin.Replayed:
		case key == "":
			dst = append(dst, verdict{remark: unkeyed})
		default:
			g := r.newGate(st.scope, key, st.Dedupe.For)
			if r.trail != nil {
				r.trail.gated(s, g)
			}
			g.inner = r.derive(nil, s, steps[i+1:], current, origin)
			return append(dst, verdict{gate: g})
		}
	}
	current.Stream, r.event.Stream = s.name, s.name
	return r.enter(dst, s, &current)
}

func (r *router) step(st step, current *store.Delivery) (key string, keep bool, err error) {
	defer catch(&err)
	switch {
	case st.Filter != nil:
		keep, err = st.Filter.Match(&r.event)
		return "", keep, err
	case st.Dedupe != nil:
		key, err = r.key(st.Dedupe.Key)
		return key, true, err
	}
	data, err := st.Map.Render(r.scratch[:0], &r.event)
	if r.makeRoom(len(data)); errors.Is(err, template.ErrDropped) {
		return "", false, nil
	} else if err != nil || bytes.Equal(data, current.Data) {
		return "", true, err
	}
	current.Data = bytes.Clone(data)
	return "", true, r.read(current)
}

// catch turns the panic of a host's matcher or template into an error.
func catch(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panicked: %v", p)
	}
}

// key returns nothing if the event lacks it.
func (r *router) key(t template.Templater) (key string, err error) {
	defer catch(&err)
	if key, err = r.text(t); errors.Is(err, template.ErrMissing) {
		return "", nil
	}
	return key, err
}

func (r *router) newGate(scope, key string, life time.Duration) *gate {
	r.scratch = appendParts(r.scratch[:0], scope, key)
	sum := sha256.Sum256(r.scratch)
	return &gate{key: store.Key(sum[:]), from: r.event.Received, until: r.event.Received.Add(life)}
}

// undecided is the dead letter of a rule that failed before its actions. It names
// none, so that a replay asks the rule again, but borrows one's order key.
func (r *router) undecided(dst []verdict, rule *rule, origin *store.Delivery, cause error) []verdict {
	d := &delivery{Delivery: *origin}
	if i := slices.IndexFunc(rule.actions, (*action).isOrdered); i >= 0 {
		r.render(rule.actions[i], d)
	}
	d.Rule, d.Action = rule.name, ""
	d.giveUp(store.RuleFailed, r.plan.veiled(cause))
	return append(dst, verdict{delivery: d, rule: rule})
}
