package alerting

import (
	"cmp"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
)

// outcomeOf has nothing for the remarks that say nothing of what became of an event.
var outcomeOf = [remarks]Outcome{
	expired: Expired, silenced: Silenced, duplicate: Duplicate, throttled: Throttled, digested: Digested, taken: Taken,
}

// remark counts what a rule, if it was one, made of r's event, and tells the observers.
func (e *Engine) remark(what remark, by *rule, r *receipt) {
	if e.counts.remarks[what].Add(1); by != nil && what <= digested {
		by.meter.remarks[what].Add(1)
	}
	if len(e.observers) == 0 || outcomeOf[what] == "" {
		return
	}
	record := eventRecord(new(r.origin()), time.Now())
	if by != nil {
		record.Rule = by.name
	}
	e.observe(outcomeOf[what], &record)
}

// origin returns the event that r is for.
func (r *receipt) origin() store.Delivery {
	r = r.root()
	m, name := &r.result.Message, r.intake.name
	return store.Delivery{Source: name, Stream: cmp.Or(m.Stream, name), EventID: r.eventID, Headers: m.Headers, Data: m.Data, Received: time.Unix(0, r.read)}
}

func (in *intake) noteUnmatched(origin *store.Delivery) {
	s := in.shift
	if in.meter.unmatched.Add(1); in.keeper == nil {
		s.counts.remarks[unmatched].Add(1)
	}
	if len(s.observers) > 0 {
		s.observe(Unmatched, new(eventRecord(origin, origin.Received)))
	}
}

// note counts that d has been stored or given up, and tells the observers.
func (e *Engine) note(o Outcome, d *delivery) {
	if e.count(o, d); len(e.observers) > 0 {
		r := recordOf(d, time.Now())
		r.Reason, r.Error = d.reason, d.Error
		e.observe(o, &r)
	}
}

// noteAttempt is note for an attempt that has just ended.
func (e *Engine) noteAttempt(d *delivery, err error, now time.Time) {
	meter, took, o := d.action.outlet.meter, now.Sub(d.began), Failed
	if meter.attemptTime.add(took); err == nil {
		o = Delivered
		meter.latency.add(now.Sub(d.Received))
	}
	if e.count(o, d); len(e.observers) == 0 {
		return
	}
	r := recordOf(d, now)
	if r.Attempt, r.Took = r.Attempt+1, took; err != nil {
		r.Error = err.Error()
	}
	e.observe(o, &r)
}

func (e *Engine) count(o Outcome, d *delivery) {
	e.counts.add(o)
	if a := d.action; a != nil {
		a.rule.meter.add(o)
		a.outlet.meter.add(o)
	} else if m := e.plan().meters.rules.now[d.Rule]; m != nil {
		m.add(o)
	} else if m := e.plan().meters.sources.now[d.Source]; m != nil && d.reason == store.Unreadable {
		m.unreadable.Add(1)
	}
}

func (e *Engine) observe(o Outcome, r *Record) {
	r.Outcome = o
	for _, observer := range e.observers {
		observer.Observe(*r)
	}
}

func eventRecord(d *store.Delivery, now time.Time) Record {
	return Record{Time: now, Source: d.Source, EventID: d.EventID, Stream: d.Stream, Data: d.Data, Headers: d.Headers}
}

func recordOf(d *delivery, now time.Time) Record {
	r := eventRecord(&d.Delivery, now)
	if r.Rule, r.Attempt = d.Rule, d.Attempts; d.action != nil {
		r.Sink, r.Host = d.action.outlet.sinkName, cmp.Or(d.host, d.action.outlet.host)
	}
	return r
}
