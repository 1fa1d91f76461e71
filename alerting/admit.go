package alerting

import (
	"cmp"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/source"
)

// A clerk takes a source's messages in. It reuses its buffers, so each goroutine needs its own.
type clerk struct {
	*intake
	router    router
	verdicts  []verdict
	admitted  []admission
	gates     []*gate
	unmatched tally
	read      int64 // when the current batch was
	// settled takes the result in place of Ack, if it is not nil.
	settled func(error)
	one     [1]source.Message
}

func (in *intake) newClerk() *clerk { return &clerk{intake: in, router: router{live: true}} }

// direct is [source.State.Direct]. Passing a message to the reading goroutine and
// its result back through another costs more than all the rest of its handling.
func (in *intake) direct(m source.Message, settled func(error)) bool {
	s := in.shift
	// Counted first, so that a shutdown either waits for it or is seen by it.
	in.ledger.bytes.add(weight(&m))
	if s.draining.Load() || in.window.isFull() || in.hasCausedTooMuch() ||
		in.ledger.bytes.level.Load() >= s.cfg.Capacity.MemoryBytes || in.isAheadOfOutboxes() {
		in.ledger.bytes.add(-weight(&m))
		return false
	}
	c := in.clerks.Get().(*clerk)
	c.one[0], c.settled = m, settled
	c.handle(c.one[:])
	c.one[0], c.settled = source.Message{}, nil
	in.clerks.Put(c)
	return true
}

// An admission is a message that has been routed and not yet acted on.
type admission struct {
	receipt  *receipt
	verdicts []verdict
}

// handle acts on a batch. It does so even in a shutdown, and stops only if the shift does.
func (c *clerk) handle(batch []source.Message) {
	s := c.shift
	if c.keeper == nil {
		s.counts.read.Add(int64(len(batch)))
	}
	c.meter.read.Add(int64(len(batch)))
	c.unsettled.Add(int64(len(batch)))
	size := 16 // at a time, which can pass the window by that many
	if c.gated {
		size = 128 // for one call to the Store
	}
	now := time.Now()
	c.read = now.UnixNano()
	c.meter.lastRead.Store(c.read)
	for len(batch) > 0 {
		if c.settled == nil && c.awaitRoom() {
			now = time.Now()
		}
		if s.ctx.Err() != nil {
			break
		}
		batch = batch[c.admit(batch[:min(size, len(batch))], now):]
	}
	for i := range batch {
		c.newReceipt(&batch[i]) // which the end of the shift fails
	}
	c.passOn()
}

// awaitRoom returns when there is room for more deliveries, or the shift has ended.
func (c *clerk) awaitRoom() (waited bool) {
	s := c.shift
	if waited = c.window.isFull(); waited {
		c.passOn()
		c.window.awaitRoom(s.ctx, s.sending)
	}
	if c.hasCausedTooMuch() {
		c.passOn()
		_ = c.awaitMemory(s.ctx, c.caused) // the caller looks at the shift
		return true
	}
	return waited
}

// admit takes in the first message, and as many more as there is memory for.
func (c *clerk) admit(chunk []source.Message, now time.Time) (taken int) {
	s := c.shift
	c.router.plan = s.plan()
	c.router.silences = *c.router.plan.silences.Load()
	for ; taken < len(chunk) && (taken == 0 || !c.hasCausedTooMuch()); taken++ {
		c.route(&chunk[taken], now)
	}
	for _, a := range c.admitted {
		c.gates = gatesIn(c.gates, a.verdicts, a.receipt)
	}
	// Only order calls for holding up the other events while the Store is failing.
	s.claim(s.ctx, c.gates, c.ledger.inOrder)
	clear(c.gates)
	c.gates = c.gates[:0]
	for _, a := range c.admitted {
		s.carryOut(a.verdicts, a.receipt, now)
		a.receipt.release()
	}
	clear(c.verdicts)
	clear(c.admitted)
	c.verdicts, c.admitted = c.verdicts[:0], c.admitted[:0]
	return taken
}

func (c *clerk) route(m *source.Message, now time.Time) {
	origin := store.Delivery{
		Source: c.name, Stream: cmp.Or(m.Stream, c.name), EventID: m.ID,
		Headers: m.Headers, Data: m.Data, Received: now,
	}
	if m.ID == "" {
		origin.EventID = c.shift.ids.Next(now).String()
	}
	var traced func(error)
	if tracer := c.shift.tracer; tracer != nil {
		origin.Headers, traced = tracer.TraceEvent(c.name, *m)
	}
	first := len(c.verdicts)
	if m.Err != nil {
		c.verdicts = unreadable(c.verdicts, &origin, m.Err)
	} else {
		c.verdicts = c.router.route(c.verdicts, &origin)
	}
	if len(c.verdicts) == first {
		c.noteUnmatched(&origin)
		if !c.ledger.inOrder && c.settled == nil {
			if c.unmatched.add(source.Result{Message: *m}, c.read); traced != nil {
				traced(nil)
			}
			return
		}
	}
	r := c.newReceipt(m)
	r.eventID, r.traced = origin.EventID, traced
	r.charge(weigh(c.verdicts[first:], m.Data))
	c.admitted = append(c.admitted, admission{r, c.verdicts[first:]})
}

// newReceipt returns a receipt that stays open until the caller releases it.
func (c *clerk) newReceipt(m *source.Message) *receipt {
	r := &receipt{intake: c.intake, result: source.Result{Message: *m}, settled: c.settled, read: c.read}
	r.waiting.Store(1)
	c.ledger.track(r)
	return r
}

// passOn sends on what was gathered to be handled together.
func (c *clerk) passOn() {
	c.shift.flushKeepers()
	c.ledger.settle(&c.unmatched)
	c.unmatched.reset()
}

// carryOut starts what the verdicts call for, and has r wait for it. Gates have their answers.
func (s *shift) carryOut(verdicts []verdict, r *receipt, now time.Time) {
	fed := make([]string, 0, 2) // keepers
	for _, v := range verdicts {
		switch d := v.delivery; {
		case d != nil:
			d.ID, d.receipt, d.inWindow = s.ids.Next(now), r, true
			r.waiting.Add(1)
			r.intake.window.add(1)
			s.dispatch(d, now)
		case v.gate != nil:
			r.waiting.Add(1)
			v.gate.receipt, v.gate.rule = r, v.rule
			v.gate.sole = len(verdicts) == 1 && (r.gate == nil || r.gate.sole) && r.intake.keeper == nil
			s.pass(v.gate, now)
		case v.input == nil:
			s.remark(v.remark, v.rule, r)
		case slices.Contains(fed, v.input.keeper):
		case s.keeper(v.input.keeper) == nil:
			r.fail(errNotLeading)
		default:
			fed = append(fed, v.input.keeper)
			s.keeper(v.input.keeper).take(verdicts, r, now)
		}
	}
}
