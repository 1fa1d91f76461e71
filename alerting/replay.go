package alerting

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
)

// replay takes a dead letter up again at the step where it was given up.
func (r *router) replay(stored store.Delivery, to string) (verdicts []verdict) {
	giveUp := func(reason store.Reason, cause error) []verdict {
		d := &delivery{Delivery: stored}
		d.giveUp(reason, cause)
		return []verdict{{delivery: d}}
	}
	origin := store.Delivery{
		Source: stored.Source, Stream: stored.Stream, EventID: stored.EventID, Headers: stored.Headers,
		Data: stored.Data, Received: stored.Received, Replayed: true, Forced: stored.Forced,
	}
	if err := r.read(&origin); err != nil {
		return giveUp(store.Unreadable, err)
	}
	switch {
	case to != "":
		for _, a := range r.plan.actionsNamed(to) {
			verdicts = address(verdicts, a.rule, r.newDelivery(a, &origin))
		}
		if len(verdicts) == 0 {
			return giveUp(store.Orphaned, fmt.Errorf("there is no rule or action named %q to redirect it to", to))
		}
		return verdicts
	case stored.Action != "":
		return address(nil, nil, r.restore(stored))
	case stored.Rule == "", stored.Source == noiseKeeper: // it was unreadable, or its rule was gone
		return r.route(nil, &origin)
	}
	// A statement, a derived stream or a rule failed on it.
	if s := r.plan.streams[origin.Stream]; s != nil {
		if stored.Rule == statementKeeper && s.feedsStatements {
			return []verdict{{input: &input{statementKeeper, s.name, origin.Data}}}
		}
		if i := slices.IndexFunc(s.derived, func(child *stream) bool { return child.name == stored.Rule }); i >= 0 {
			return r.derive(nil, s.derived[i], s.derived[i].steps, origin, &origin)
		}
		if slices.ContainsFunc(s.clauses, func(c clause) bool { return c.rule.name == stored.Rule }) {
			return slices.DeleteFunc(r.route(nil, &origin), func(v verdict) bool { return v.rule == nil || v.rule.name != stored.Rule })
		}
	}
	return giveUp(store.Orphaned, errActionGone)
}

// replay returns the deliveries among a replay's verdicts, having seen to the rest.
func (s *shift) replay(ctx context.Context, verdicts []verdict, letter *store.Delivery, now time.Time) (deliveries []*delivery, err error) {
	if len(verdicts) == 0 {
		s.counts.remarks[unmatched].Add(1)
	}
	for _, v := range verdicts {
		d := v.delivery
		if v.input != nil {
			// Under an ID of its own, in case the move that follows has to be tried again.
			id := inputID("replay", letter.ID.String(), []byte(v.input.stream))
			if err := s.keeper(v.input.keeper).applyNow(ctx, v.input, id, store.Delivery{Source: letter.Source, EventID: letter.EventID}); err != nil {
				return nil, err
			}
		}
		if d == nil {
			continue
		}
		if d.ID = letter.ID; len(deliveries) > 0 {
			d.ID = s.ids.Next(now)
		}
		if deliveries = append(deliveries, d); d.reason != "" {
			continue
		}
		if d.Deadline = now.Add(d.action.giveUpIn); d.OrderKey == "" || d.Forced {
			continue
		}
		// This was checked when the replay was asked for, but that may have been long ago.
		if mark, err := s.cfg.Store.Value(ctx, layout.SupersededMark(d.ID)); err != nil {
			return nil, err
		} else if mark != nil {
			d.giveUp(store.Superseded, errSuperseded)
		}
	}
	return deliveries, nil
}
