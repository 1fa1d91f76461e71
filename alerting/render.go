package alerting

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/tocsin/tocsin/alerting/internal/noise"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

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
		findRecipient(d)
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
		TrustedHost: !a.outlet.anyHost, Body: d.Data,
	}
	err := r.renderTemplates(a, &d.note)
	// A dead letter needs its key too, to know when it is superseded.
	if d.OrderKey = d.note.OrderKey; err != nil {
		d.giveUp(store.RuleFailed, r.plan.veiled(err))
	} else if a.outlet.anyHost {
		d.host, d.note.HasCredentials = hostOf(d.note.URL), a.holdsCredentials(&d.note)
	}
}

func (r *router) renderTemplates(a *action, n *sink.Notification) (err error) {
	defer catch(&err)
	if n.OrderKey, err = r.key(a.orderBy); err != nil {
		return fmt.Errorf("order_by: %w", err)
	}
	body := a.body
	if rule := a.rule; rule.resolveWhen != nil {
		if key := noise.KeyOf(&r.event); key != "" || rule.key == nil {
			n.Incident = string(appendDigest(nil, rule.scope(), key))
		}
		if n.Resolved = noise.IsResolved(&r.event); n.Resolved {
			body = a.resolvedBody
		}
		n.OrderKey = cmp.Or(n.OrderKey, n.Incident)
	}
	if a.orderBy == nil && n.OrderKey == "" {
		n.OrderKey, _ = r.event.Headers.Get(source.OrderKey)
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
	if n.ContentType = body.contentType; body.template != nil {
		data, err := body.template.Render(r.scratch[:0], &r.event)
		if err != nil {
			return fmt.Errorf("body: %w", err)
		}
		n.Body = bytes.Clone(data)
		r.makeRoom(len(data))
	}
	if a.orderBy == nil && a.outlet.orderer != nil {
		n.OrderKey = cmp.Or(a.outlet.orderer.OrderKey(*n), n.OrderKey)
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
		var err error
		if fields, err = r.appendField(fields, f); err != nil && !errors.Is(err, template.ErrMissing) {
			return nil, fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return fields, nil
}

func (r *router) appendField(fields event.Fields, f field) (event.Fields, error) {
	if !f.isList {
		value, err := r.text(f.value)
		if err != nil {
			return fields, err
		}
		return append(fields, event.Field{Name: f.name, Value: value}), nil
	}
	items, err := template.Items(f.value, &r.event)
	if err != nil {
		return fields, err
	}
	if len(items) == 0 { // or the sink would use its own
		return fields, errors.New("the list is empty")
	}
	for _, item := range items {
		fields = append(fields, event.Field{Name: f.name, Value: item})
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
