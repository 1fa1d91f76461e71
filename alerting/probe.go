package alerting

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/noise"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/template"
)

// TestRule is the rule that a [TestSend] to a sink goes by.
const TestRule = "tocsin-test"

// The chat and paging sinks know these keys, and any other sink sends them as they are.
const testEvent = `{"title":"Tocsin test","text":"This is a test notification from Tocsin. No action is needed.","severity":"info"}`

// A TestSend says what [Engine.SendTest] sends. It has To, Rule or both.
type TestSend struct {
	// To names a sink. With Rule, it picks among the rule's actions.
	To string
	// Rule names the rule whose actions give the method, URL, arguments and headers.
	Rule string
	// Event, if not nil, is JSON. It passes the maps that lead to the rule, but no
	// condition, and the rule's templates make the body of it. With no Rule it is the
	// body. Without it, the body says that it is a test.
	Event   []byte
	Headers event.Fields
}

// A TestAttempt is one notification of a [TestSend]. Its Trial
// has an Err unless the other side accepted it.
type TestAttempt struct {
	Trial
	// Tried is false if it could not be rendered, or if the sink's preview refused it.
	Tried bool
	Took  time.Duration
}

// SendTest really sends: it makes one attempt for each action and recipient, past the
// engine's queues and limits. Nothing is stored, counted or tried again, and the engine
// need not be running. A host that the event chooses is guarded as always.
//
// The error is for a mistake in t, after which nothing has been sent.
func (e *Engine) SendTest(ctx context.Context, t TestSend) ([]TestAttempt, error) {
	r := router{plan: e.plan()}
	actions, err := r.plan.testActions(t)
	if err != nil {
		return nil, err
	}
	origin := store.Delivery{
		Source: TestRule, Stream: actions[0].rule.stream.name, EventID: rand.Text(),
		Headers: t.Headers, Data: t.Event, Received: time.Now(),
	}
	if t.Event == nil {
		origin.Data = []byte(testEvent)
	}
	if err := r.read(&origin); err != nil {
		return nil, fmt.Errorf("the event cannot be read: %w", err)
	}
	if t.Event != nil {
		if err := r.bringTo(actions[0].rule, &origin); err != nil {
			return nil, err
		}
	}
	var attempts []TestAttempt
	for _, a := range actions {
		d := r.newDelivery(a, &origin)
		if d.note.Incident != "" { // or the test would join a real incident
			d.note.Incident = d.IdempotencyKey
		}
		for _, v := range address(nil, a.rule, d) {
			attempts = append(attempts, r.plan.attemptOnce(ctx, v.delivery))
		}
	}
	return attempts, nil
}

func (p *plan) attemptOnce(ctx context.Context, d *delivery) TestAttempt {
	a := TestAttempt{Trial: p.trialOf(d)}
	if a.At, a.Tried = time.Now(), a.Err == nil; a.Tried {
		a.Err = p.withoutEcho(&d.note, send(ctx, d.action.outlet.sink, d.note))
		a.Took = time.Since(a.At)
	}
	return a
}

func (p *plan) testActions(t TestSend) ([]*action, error) {
	if t.To == "" && t.Rule == "" {
		return nil, errors.New("a test needs a sink or a rule")
	}
	if err := known(new(check.Suggester), "to", "sink", t.To, p.cfg.Sinks); err != nil {
		return nil, err
	}
	if t.Rule == "" {
		out := &outlet{sinkName: t.To, sink: p.cfg.Sinks[t.To]}
		out.orderer, _ = out.sink.(sink.Orderer)
		out.splitter, _ = out.sink.(sink.Splitter)
		return []*action{newAction(Action{}, &rule{name: TestRule, stream: &stream{}}, out)}, nil
	}
	// Rules with no name of their own can share the one that they are given.
	byRule := map[string][]*action{}
	for _, r := range p.rules {
		byRule[r.name] = append(byRule[r.name], r.actions...)
	}
	if err := known(new(check.Suggester), "rule", "rule", t.Rule, byRule); err != nil {
		return nil, err
	}
	var actions []*action
	for _, a := range byRule[t.Rule] {
		if t.To != "" && t.To != a.outlet.sinkName {
			continue
		}
		if t.Event == nil {
			a = new(*a)
			a.body, a.orderBy = newBody(nil), nil
		}
		actions = append(actions, a)
	}
	if actions == nil {
		return nil, check.Fieldf("to", "the rule %q sends nothing to %q", t.Rule, t.To)
	}
	return actions, nil
}

// bringTo makes the current event what it would be in the rule's templates.
func (r *router) bringTo(rule *rule, origin *store.Delivery) error {
	for _, m := range r.plan.mapsInto(rule.stream.name) {
		if _, keep, err := r.step(step{Step: Step{Map: m}}, origin); err != nil {
			return fmt.Errorf("a map on the way to the rule fails: %w", err)
		} else if !keep {
			return errors.New("a map on the way to the rule drops the event")
		}
	}
	if rule.output == nil {
		return nil
	}
	key, err := r.key(rule.key)
	if err != nil {
		return fmt.Errorf("the rule's key: %w", err)
	}
	origin.Data = noise.Specimen(origin.Data, key)
	return r.read(origin)
}

func (p *plan) mapsInto(name string) []template.Templater {
	i := slices.IndexFunc(p.cfg.Streams, func(s Stream) bool { return s.Name == name })
	if i < 0 {
		return nil
	}
	maps := p.mapsInto(p.cfg.Streams[i].From)
	for _, st := range p.cfg.Streams[i].Steps {
		if st.Map != nil {
			maps = append(maps, st.Map)
		}
	}
	return maps
}
