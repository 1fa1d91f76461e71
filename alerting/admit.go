package alerting

import (
	"cmp"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/source"
)

// An admission is a message that has been routed and not yet acted on.
type admission struct {
	receipt  *receipt
	verdicts []verdict
}

// handle acts on a batch. It does so even in a shutdown, and stops only if the shift does.
func (in *intake) handle(batch []source.Message) {
	s := in.shift
	s.counts.read.Add(int64(len(batch)))
	in.router.silences = *s.silences.Load()
	size := 16 // at a time, which can pass the window by that many
	if in.gated {
		size = 128 // for one call to the Store
	}
	now := time.Now()
	for chunk := range slices.Chunk(batch, size) {
		if in.window.level.Load() >= in.windowSize {
			in.passOn()
			_ = in.window.await(s.ctx, in.windowSize*3/4)
			now = time.Now()
		}
		if s.ctx.Err() != nil {
			for _, m := range chunk {
				in.newReceipt(&m) // which the end of the shift fails
			}
			continue
		}
		in.admit(chunk, now)
	}
	in.passOn()
}

func (in *intake) admit(chunk []source.Message, now time.Time) {
	s := in.shift
	for i := range chunk {
		in.route(&chunk[i], now)
	}
	if in.gated {
		var gates []*gate
		for _, a := range in.admitted {
			gates = gatesIn(gates, a.verdicts, a.receipt)
		}
		s.claim(s.ctx, gates, !in.traits.Interactive)
	}
	for _, a := range in.admitted {
		s.carryOut(a.verdicts, a.receipt, now)
		a.receipt.release()
	}
	clear(in.verdicts)
	clear(in.admitted)
	in.verdicts, in.admitted = in.verdicts[:0], in.admitted[:0]
}

func (in *intake) route(m *source.Message, now time.Time) {
	origin := store.Delivery{
		Source: in.name, Stream: cmp.Or(m.Stream, in.name), EventID: m.ID,
		Headers: m.Headers, Data: m.Data, Received: now,
	}
	if m.ID == "" {
		origin.EventID = in.shift.ids.Next(now).String()
	}
	first := len(in.verdicts)
	if m.Err != nil {
		in.verdicts = unreadable(in.verdicts, &origin, m.Err)
	} else {
		in.verdicts = in.router.route(in.verdicts, &origin)
	}
	if len(in.verdicts) == first {
		in.shift.counts.remarks[unmatched].Add(1)
		if !in.ledger.inOrder {
			in.unmatched = append(in.unmatched, source.Result{Message: *m})
			return
		}
	}
	r := in.newReceipt(m)
	r.eventID = origin.EventID
	in.admitted = append(in.admitted, admission{r, in.verdicts[first:]})
}

// newReceipt returns a receipt that stays open until the caller releases it.
func (in *intake) newReceipt(m *source.Message) *receipt {
	r := &receipt{intake: in, result: source.Result{Message: *m}}
	r.waiting.Store(1)
	in.ledger.track(r)
	return r
}

// passOn sends on what was gathered to be handled together.
func (in *intake) passOn() {
	in.shift.flushKeepers()
	in.ledger.settle(in.unmatched)
	clear(in.unmatched)
	in.unmatched = in.unmatched[:0]
}

// carryOut starts what the verdicts call for, and has r wait for it. Gates have their answers.
func (s *shift) carryOut(verdicts []verdict, r *receipt, now time.Time) {
	for _, v := range verdicts {
		switch d := v.delivery; {
		case d != nil:
			d.ID, d.receipt, d.inWindow = s.ids.Next(now), r, true
			r.waiting.Add(1)
			r.intake.window.add(1)
			s.dispatch(d, now)
		case v.gate != nil:
			r.waiting.Add(1)
			v.gate.receipt = r
			s.pass(v.gate, now)
		case v.input == nil:
			s.counts.remarks[v.remark].Add(1)
		case s.keeper(v.input.keeper) == nil:
			r.fail(errNotLeading)
		default:
			s.keeper(v.input.keeper).take(v.input, r, now)
		}
	}
}
