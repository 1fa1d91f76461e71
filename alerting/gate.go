package alerting

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/backoff"
)

const (
	// claimTime is how long a twin waits for a replica that has died with its claim.
	claimTime = 15 * time.Second
	claimPoll = 50 * time.Millisecond
)

// A gate lets its verdicts through unless its key has been seen.
//
// The first event to come claims the key, and the key counts as seen only when all
// behind the gate is settled. A twin waits until then, or takes over the claim.
type gate struct {
	key         store.Key
	from, until time.Time // its event's arrival, and the end of the time that this opens
	inner       []verdict
	rule        *rule // or nil, for a step
	sole        bool  // nothing else wants its message

	receipt *receipt // of what the gate is part of
	answer  store.Answer
	err     error // why there is no answer

	// Guarded by the shift's gates.
	owner      string
	holder     *gate // of its key, when it last asked
	twins      []*gate
	seen, left bool
}

// gates is the keys that this shift is dealing with. A twin of one of them waits
// here, and only one of another replica's has to poll the Store.
type gates struct {
	mu      sync.Mutex
	holders map[store.Key]*gate
	again   []*gate       // to claim again
	dropped []store.Claim // to give up
	due     signal

	settled []*gate // whose keys are yet to be written
	prompt  *rate.Limiter
	flooded time.Time // when so many were last written that a prompt few would be no gain
}

func newGates() gates {
	return gates{holders: map[store.Key]*gate{}, due: newSignal(), prompt: rate.NewLimiter(promptKeys, promptKeys)}
}

func (g *gate) claim(life time.Duration) store.Claim {
	return store.Claim{Key: g.key, Owner: g.owner, For: life}
}

// gatesIn appends the gates among verdicts, which are part of r.
func gatesIn(dst []*gate, verdicts []verdict, r *receipt) []*gate {
	for _, v := range verdicts {
		if v.gate != nil {
			v.gate.receipt, dst = r, append(dst, v.gate)
		}
	}
	return dst
}

// claim gets an answer for each gate, and for those behind the ones that open,
// with one call to the Store for each depth. If patient, it waits out a failure.
func (s *shift) claim(ctx context.Context, wanted []*gate, patient bool) {
	for len(wanted) > 0 {
		asking, claims, heirs := s.gates.enter(wanted)
		var answers []store.Answer
		ask := func() (err error) {
			// A key that could not be written down would be kept in memory without end.
			if err = s.journal.Err(); err == nil && len(claims) > 0 {
				answers, err = s.ask(ctx, claims)
			}
			return err
		}
		err := ask()
		if err != nil && s.retryingStore(err) && patient {
			err = s.insist(ctx, ask)
		}
		wanted = nil
		for i, g := range asking {
			if g.err = err; err == nil {
				g.answer = answers[i]
			}
		}
		for _, g := range append(asking, heirs...) {
			if g.answer == store.Granted {
				wanted = gatesIn(wanted, g.inner, g.receipt)
			}
		}
	}
}

func (s *shift) ask(ctx context.Context, claims []store.Claim) ([]store.Answer, error) {
	if s.shared { // and so over a network
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, claimTime/3)
		defer cancel()
	}
	return s.cfg.Store.Claim(ctx, claims)
}

// enter makes each gate the holder of its key if there is none, and returns those
// that must ask the Store. An heir need not: it came after its holder's time was up.
func (gs *gates) enter(wanted []*gate) (asking []*gate, claims []store.Claim, heirs []*gate) {
	asking, claims = make([]*gate, 0, len(wanted)), make([]store.Claim, 0, len(wanted))
	gs.mu.Lock()
	defer gs.mu.Unlock()
	for _, g := range wanted {
		g.answer, g.err = store.Busy, nil
		switch g.holder = cmp.Or(gs.holders[g.key], g); {
		case g.holder == g:
			root := g.receipt.root()
			gs.holders[g.key], g.owner = g, root.intake.name+" "+root.eventID
			asking, claims = append(asking, g), append(claims, g.claim(claimTime))
		case !g.from.Before(g.holder.until):
			gs.holders[g.key], g.owner, g.holder, g.answer = g, g.holder.owner, g, store.Granted
			heirs = append(heirs, g)
		}
	}
	return asking, claims, heirs
}

// forget ends g's hold on its key, unless an heir has it. The caller holds the lock.
func (gs *gates) forget(g *gate) {
	if gs.holders[g.key] == g {
		delete(gs.holders, g.key)
	}
	g.left = true
}

// renewClaims keeps other replicas from taking over the keys of slow deliveries.
func (s *shift) renewClaims(ctx context.Context) {
	var claims []store.Claim
	s.gates.mu.Lock()
	for _, g := range s.gates.holders {
		if !g.seen && time.Since(g.from) >= claimTime/3 {
			claims = append(claims, g.claim(claimTime))
		}
	}
	s.gates.mu.Unlock()
	for chunk := range slices.Chunk(claims, fullBatch) {
		_, _ = s.ask(ctx, chunk) // a claim that lapses costs a duplicate
	}
}

// pass acts on a gate's answer. The gate has a hold on its receipt, which this sees released.
func (s *shift) pass(g *gate, now time.Time) {
	switch r := g.receipt; {
	case g.answer == store.Granted && len(g.inner) == 0:
		if g.sole {
			r.intake.noteUnmatched(new(r.origin()))
		}
		s.markSeen(g)
	case g.answer == store.Granted:
		inside := &receipt{intake: r.intake, gate: g}
		inside.waiting.Store(1)
		s.carryOut(g.inner, inside, now)
		inside.release()
	case g.answer == store.Duplicate:
		s.dropTwins(append(s.gates.leave(g), g))
	case g.err != nil && r.intake.traits.Interactive:
		s.abandon(g, g.err)
	case !s.gates.wait(g):
		s.dropTwins([]*gate{g})
	}
}

// wait has g wait for its key's holder, or for another try. It reports false if
// the key has been seen meanwhile.
func (gs *gates) wait(g *gate) bool {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	switch holder := g.holder; {
	case holder.seen:
		return false
	case holder != g && !holder.left:
		holder.twins = append(holder.twins, g)
	default:
		gs.again = append(gs.again, g)
		gs.due.raise()
	}
	return true
}

// leave ends g's hold on its key, and returns the twins that waited for it.
func (gs *gates) leave(g *gate) (twins []*gate) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	gs.forget(g)
	twins, g.twins, g.seen = g.twins, nil, g.answer == store.Duplicate
	return twins
}

func (s *shift) dropTwins(twins []*gate) {
	for _, g := range twins {
		s.remark(duplicate, g.rule, g.receipt)
		g.receipt.release()
	}
}

// abandon fails the message of a gate that holds its key, and lets the twins try.
func (s *shift) abandon(g *gate, cause error) {
	gs, twins := &s.gates, s.gates.leave(g)
	gs.mu.Lock()
	if gs.again = append(gs.again, twins...); g.answer == store.Granted {
		gs.dropped = append(gs.dropped, g.claim(0))
	}
	gs.mu.Unlock()
	gs.due.raise()
	g.receipt.fail(cause)
}

// reclaim asks again for the gates that wait on another replica or have lost their holder.
func (s *shift) reclaim(ctx context.Context) error {
	gs := &s.gates
	for gs.due.await(ctx) == nil {
		gs.mu.Lock()
		again, dropped := gs.again, gs.dropped
		gs.again, gs.dropped = nil, nil
		gs.mu.Unlock()
		if len(dropped) > 0 {
			_, _ = s.ask(ctx, dropped) // or else they lapse
		}
		for chunk := range slices.Chunk(again, fullBatch) {
			s.claim(ctx, chunk, false)
			for _, g := range chunk {
				s.pass(g, time.Now())
			}
		}
		s.flushKeepers()
		_ = backoff.Sleep(ctx, claimPoll) // the loop notices the end of ctx
	}
	return nil
}
