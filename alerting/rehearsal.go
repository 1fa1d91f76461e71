package alerting

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/noise"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

// A Rehearsal runs messages through an engine's rules, and sends and stores
// nothing. It starts with no memory, and then remembers what it has been given,
// as the engine would. It is not safe for concurrent use.
type Rehearsal struct {
	engine *Engine
	router router
	seen   map[store.Key]time.Time
	noise  *noise.Machine
	trials []Trial
	made   int // events
	rule   *rule
}

// A Trial is one thing that a message would cause.
type Trial struct {
	Rule, To string
	// Notification is what would be sent, as the sink shows it if it is a [sink.Previewer].
	Notification sink.Notification
	// Withheld says why nothing would be sent for now, if that is so: "expired",
	// "silenced", "duplicate", "throttled" or "digested".
	Withheld string
	// Err says why there would be a dead letter.
	Err error
}

// Rehearse starts a rehearsal. The engine need not be running.
func (e *Engine) Rehearse() *Rehearsal {
	r := &Rehearsal{
		engine: e, router: router{plan: e.plan, silences: *e.silences.Load()},
		seen: map[store.Key]time.Time{}, noise: e.plan.newNoise(e.cfg.Capacity.StateBytes),
	}
	r.noise.Note = func(o noise.Outcome) { r.remark(r.rule, remarkOf[o]) }
	return r
}

// Try returns what m would cause. It goes to m.Stream or, if that is empty, to the
// stream of every source.
func (r *Rehearsal) Try(m source.Message) []Trial {
	if m.Err != nil {
		return []Trial{{Err: m.Err}}
	}
	streams := []string{m.Stream}
	if m.Stream == "" {
		streams = slices.Sorted(maps.Keys(r.engine.cfg.Sources))
	}
	r.trials = nil
	for _, name := range streams {
		origin := store.Delivery{Source: name, Stream: name, EventID: m.ID, Headers: m.Headers, Data: m.Data, Received: time.Now()}
		verdicts := r.router.route(nil, &origin)
		if r.carryOut(verdicts, origin.Received); len(verdicts) == 1 && verdicts[0].delivery != nil && verdicts[0].delivery.reason == store.Unreadable {
			break // to every stream alike
		}
	}
	return r.trials
}

// End returns what the rules still hold, as they would send it once their source had ended.
func (r *Rehearsal) End() []Trial {
	r.trials = nil
	r.carryOut([]verdict{{input: &input{data: noise.Input{Kind: noise.Flush}.Encode()}}}, time.Now())
	return r.trials
}

func (r *Rehearsal) carryOut(verdicts []verdict, now time.Time) {
	for _, v := range verdicts {
		switch {
		case v.delivery != nil:
			r.trials = append(r.trials, trialOf(v.delivery))
		case v.input != nil:
			r.rule = v.rule
			err := r.noise.Apply(now, v.input.stream, v.input.data, func(stream string, data []byte) {
				r.made++
				origin := store.Delivery{Source: noiseKeeper, Stream: stream, EventID: strconv.Itoa(r.made), Data: slices.Clone(data), Received: now}
				r.carryOut(r.router.route(nil, &origin), now)
			})
			if err != nil {
				r.trials = append(r.trials, Trial{Err: err})
			}
		case v.gate == nil:
			r.remark(v.rule, v.remark)
		case now.Before(r.seen[v.gate.key]):
			r.remark(v.rule, duplicate)
		default:
			r.seen[v.gate.key] = now.Add(v.gate.life)
			r.carryOut(v.gate.inner, now)
		}
	}
}

func (r *Rehearsal) remark(by *rule, what remark) {
	t := Trial{Withheld: map[remark]string{
		expired: "expired", silenced: "silenced", duplicate: "duplicate", throttled: "throttled", digested: "digested",
	}[what]}
	if by != nil {
		t.Rule = by.name
	}
	if t.Withheld != "" {
		r.trials = append(r.trials, t)
	}
}

func trialOf(d *delivery) Trial {
	t := Trial{Rule: d.Rule}
	if d.action != nil {
		t.To = d.action.outlet.sinkName
	}
	if d.reason != "" {
		t.Err = errors.New(d.Error)
	} else if s, ok := d.action.outlet.sink.(sink.Previewer); ok {
		t.Notification, t.Err = s.Preview(d.note)
	} else {
		t.Notification = d.note
	}
	return t
}
