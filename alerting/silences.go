package alerting

import (
	"context"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/silence"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/expiry"
)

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
	if c.tables[layout.SilenceTable] {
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
			if one, err = from.Compile(s.plan().cfg.Functions); err != nil {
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
