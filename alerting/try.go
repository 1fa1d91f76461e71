package alerting

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

// A Route is one way from a stream to a sink.
type Route struct {
	Rule, From, To string
	// Action is the identity that stored deliveries carry.
	Action string
	// EventChoosesHost says that the sink's address guard applies.
	EventChoosesHost bool
}

// Routes lists every action, in the order of the configuration.
func (e *Engine) Routes() []Route {
	var routes []Route
	for _, r := range e.plan.rules {
		for _, a := range r.actions {
			routes = append(routes, Route{
				Rule: r.name, From: r.stream.name, To: a.outlet.sinkName,
				Action: a.id, EventChoosesHost: a.outlet.anyHost,
			})
		}
	}
	return routes
}

// A Trial is one thing that a message would cause.
type Trial struct {
	Rule, To string
	// Notification is what would be sent, as the sink shows it if it is a [sink.Previewer].
	Notification sink.Notification
	// Expired says that the rule matched but would ignore the event as too old.
	Expired bool
	// Err says why there would be a dead letter.
	Err error
}

// Try returns what m would cause, and sends and stores nothing. It uses the rules
// of m.Stream or, if that is empty, of every stream.
func (e *Engine) Try(m source.Message) []Trial {
	if m.Err != nil {
		return []Trial{{Err: m.Err}}
	}
	streams := []string{m.Stream}
	if m.Stream == "" {
		streams = slices.Sorted(maps.Keys(e.plan.streams))
	}
	var trials []Trial
	r := router{plan: e.plan}
	for _, name := range streams {
		origin := store.Delivery{Source: name, Stream: name, EventID: m.ID, Headers: m.Headers, Data: m.Data, Received: time.Now()}
		for _, v := range r.route(&origin) {
			if v.rule == nil { // unreadable, to every stream alike
				return []Trial{v.trial()}
			}
			trials = append(trials, v.trial())
		}
	}
	return trials
}

func (v verdict) trial() Trial {
	d := v.delivery
	if d == nil {
		return Trial{Rule: v.rule.name, Expired: true}
	}
	t := Trial{Rule: d.Rule, Notification: d.note}
	if d.action != nil {
		t.To = d.action.outlet.sinkName
	}
	if d.reason != "" {
		return Trial{Rule: t.Rule, To: t.To, Err: errors.New(d.Error)}
	}
	if s, ok := d.action.outlet.sink.(sink.Previewer); ok {
		t.Notification, t.Err = s.Preview(d.note)
	}
	return t
}
