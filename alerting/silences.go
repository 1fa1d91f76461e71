package alerting

import (
	"context"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/silence"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/expiry"
)

// Silences returns those of [Config.Silences], with each variable in a condition as ${NAME}.
// They have no ID. The ones in the Store are for package silence to list.
func (e *Engine) Silences() []silence.Silence {
	var all []silence.Silence
	for _, s := range e.plan().cfg.Silences {
		shown := silence.Silence{Rule: s.Rule, From: s.From, Until: s.Until}
		if c, compiled := s.When.(*condition.Condition); compiled && c != nil {
			shown.When = c.Redacted()
		} else if !compiled && s.When != nil {
			shown.When = hostMatcher
		}
		all = append(all, shown)
	}
	return all
}

func (p *plan) setSilences(stored []expiry.Silence) {
	p.silences.Store(new(slices.Concat(p.cfg.Silences, stored)))
}

func (p *plan) storedSilences() []expiry.Silence {
	if all := p.silences.Load(); all != nil {
		return (*all)[len(p.cfg.Silences):]
	}
	return nil
}

// loadSilences adds the Store's silences to the configured ones, and removes those that are over.
func (s *shift) loadSilences(ctx context.Context, c census) error {
	var stored []silence.Silence
	if c.tables[store.SilenceTable] {
		var err error
		if stored, err = silence.List(ctx, s.cfg.Store); err != nil {
			return err
		}
	}
	var all []expiry.Silence
	compiled := map[store.ID]expiry.Silence{}
	var over []store.ID
	for _, from := range stored {
		one, ok := s.compiled[from.ID]
		if !ok {
			var err error
			if one, err = from.Compile(s.Functions()); err != nil {
				s.log.Warn("a stored silence has no effect here", "silence", from.ID, "error", err)
				one = expiry.Silence{}
			}
		}
		if compiled[from.ID], all = one, append(all, one); !time.Now().Before(from.Until) {
			over = append(over, from.ID)
		}
	}
	s.compiled = compiled
	s.plan().setSilences(all)
	if len(over) == 0 {
		return nil
	}
	return silence.End(ctx, s.cfg.Store, over...)
}
