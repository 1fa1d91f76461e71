package alerting

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/template"
)

// A router works out what an event causes. It does no I/O. It reuses its memory
// from one event to the next, so each goroutine needs its own.
type router struct {
	plan     *plan
	event    event.Event
	hits     []condition.Hit
	verdicts []verdict
	scratch  []byte
}

// A verdict is one thing that an event causes.
type verdict struct {
	// delivery is nil if the rule matched but the event was too old.
	delivery *delivery
	rule     *rule
	// untimed says that the rule looked for the event's time in vain.
	untimed bool
}

// route runs an event through its stream's rules. The origin holds the event and
// nothing else. The verdicts are valid until the next call.
func (r *router) route(origin *store.Delivery) []verdict {
	r.verdicts = r.verdicts[:0]
	s := r.plan.streams[origin.Stream]
	if s == nil {
		return r.unreadable(origin, fmt.Errorf("there is no stream named %q", origin.Stream))
	}
	if err := r.read(origin); err != nil {
		return r.unreadable(origin, err)
	}
	r.hits = s.index.Match(r.hits[:0], &r.event)
	for _, hit := range r.hits {
		rule := s.rules[hit.Rule]
		if hit.Err == nil {
			r.apply(rule, origin)
			continue
		}
		r.verdicts = append(r.verdicts, verdict{delivery: r.undecided(rule, origin, hit.Err), rule: rule})
	}
	return r.verdicts
}

// undecided returns the dead letter of a rule whose condition failed. It names no
// action, so that a replay asks the condition again, but borrows one's order key.
func (r *router) undecided(rule *rule, origin *store.Delivery, cause error) *delivery {
	d := &delivery{Delivery: *origin}
	if i := slices.IndexFunc(rule.actions, func(a *action) bool { return a.orderBy != nil }); i >= 0 {
		r.render(rule.actions[i], d)
	}
	d.Rule, d.Action = rule.name, ""
	d.giveUp(store.RuleFailed, fmt.Errorf("condition: %w", cause))
	return d
}

func (r *router) unreadable(origin *store.Delivery, cause error) []verdict {
	d := &delivery{Delivery: *origin}
	d.giveUp(store.Unreadable, cause)
	r.verdicts = append(r.verdicts[:0], verdict{delivery: d})
	return r.verdicts
}

func (r *router) read(d *store.Delivery) error {
	e := &r.event
	err := e.Reset(d.Data)
	e.ID, e.Stream, e.Headers, e.Received = d.EventID, d.Stream, d.Headers, d.Received
	return err
}

// apply adds the verdicts of a rule that the current event matches.
func (r *router) apply(rule *rule, origin *store.Delivery) {
	var expires time.Time
	untimed := false
	if rule.expire != nil && !origin.Replayed {
		at, ok := rule.expire.Deadline(&r.event)
		if ok && !at.After(origin.Received) {
			r.verdicts = append(r.verdicts, verdict{rule: rule})
			return
		}
		expires, untimed = at, !ok
	}
	for i, a := range rule.actions {
		d := r.newDelivery(a, origin)
		if d.Deadline = origin.Received.Add(a.giveUpIn); !untimed && !expires.IsZero() && expires.Before(d.Deadline) {
			d.Deadline = expires
		}
		r.verdicts = append(r.verdicts, verdict{delivery: d, rule: rule, untimed: untimed && i == 0})
	}
}

// newDelivery addresses the current event to a.
func (r *router) newDelivery(a *action, origin *store.Delivery) *delivery {
	d := &delivery{Delivery: *origin}
	r.scratch = appendDigest(r.scratch[:0], d.Source, d.EventID, a.id)
	d.IdempotencyKey = r.event.Keep(r.scratch)
	r.render(a, d)
	return d
}

// restore makes a stored delivery ready to send, by the templates of today.
func (r *router) restore(stored store.Delivery) *delivery {
	d := &delivery{Delivery: stored}
	a := r.plan.actionOf(&stored)
	if a == nil {
		d.giveUp(store.Orphaned, errActionGone)
	} else if err := r.read(&stored); err != nil {
		d.giveUp(store.Unreadable, err)
	} else {
		r.render(a, d)
	}
	return d
}

var errActionGone = errors.New("its action is no longer configured; a replay can redirect it")

// render fills in d from the current event, or gives it up.
func (r *router) render(a *action, d *delivery) {
	d.action = a
	d.Rule, d.Action, d.Fingerprint, d.Destination = a.rule.name, a.id, a.fingerprint, a.outlet.sinkName
	d.note = sink.Notification{
		IdempotencyKey: d.IdempotencyKey, Rule: d.Rule, Method: a.method,
		TrustedHost: !a.outlet.anyHost, Body: d.Data, ContentType: a.contentType,
	}
	err := r.renderTemplates(a, &d.note)
	// A dead letter needs its key too, to know when it is superseded.
	if d.OrderKey = d.note.OrderKey; err != nil {
		d.giveUp(store.RuleFailed, err)
	} else if a.outlet.anyHost {
		d.host = hostOf(d.note.URL)
	}
}

func (r *router) renderTemplates(a *action, n *sink.Notification) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("a template panicked: %v", p)
		}
	}()
	if n.OrderKey, err = r.text(a.orderBy); err != nil && !errors.Is(err, template.ErrMissing) {
		return fmt.Errorf("order_by: %w", err)
	}
	if n.URL, err = r.text(a.url); err != nil {
		return fmt.Errorf("url: %w", err)
	}
	if a.url != nil && n.URL == "" { // or the sink would use its own
		return errors.New("url: the template gave nothing")
	}
	if n.Args, err = r.fields(a.args); err != nil {
		return fmt.Errorf("argument %w", err)
	}
	if n.Headers, err = r.fields(a.headers); err != nil {
		return fmt.Errorf("header %w", err)
	}
	if a.body != nil {
		body, err := a.body.Render(r.scratch[:0], &r.event)
		if err != nil {
			return fmt.Errorf("body: %w", err)
		}
		n.Body = bytes.Clone(body)
		r.makeRoom(len(body))
	}
	return nil
}

func (r *router) text(t template.Templater) (string, error) {
	if t == nil {
		return "", nil
	}
	text, err := t.Render(r.scratch[:0], &r.event)
	if err != nil {
		return "", err
	}
	r.makeRoom(len(text))
	return r.event.Keep(text), nil
}

// makeRoom grows the scratch buffer. What a template returned cannot serve, as
// a host's might return memory of its own.
func (r *router) makeRoom(size int) {
	if size > cap(r.scratch) {
		r.scratch = make([]byte, 0, 2*size)
	}
}

func (r *router) fields(templates []field) (event.Fields, error) {
	if len(templates) == 0 {
		return nil, nil
	}
	fields := make(event.Fields, 0, len(templates))
	for _, f := range templates {
		value, err := r.text(f.value)
		if err == nil {
			fields = append(fields, event.Field{Name: f.name, Value: value})
		} else if !errors.Is(err, template.ErrMissing) {
			return nil, fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return fields, nil
}

// hostOf returns nothing for what is not a URL, which the sink will then refuse.
func hostOf(address string) string {
	const longestHost = 260
	u, err := url.Parse(address)
	if err != nil || len(u.Host) > longestHost {
		return ""
	}
	return strings.Clone(strings.ToLower(u.Host))
}

// originOf returns the event of d without what any rule has added.
func originOf(d *store.Delivery) store.Delivery {
	return store.Delivery{
		Source: d.Source, Stream: cmp.Or(d.Stream, d.Source), EventID: d.EventID, Headers: d.Headers,
		Data: d.Data, Received: d.Received, Replayed: d.Replayed, Forced: d.Forced,
	}
}
