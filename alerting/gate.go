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
	key   store.Key
	life  time.Duration
	inner []verdict

	receipt *receipt // of what the gate is part of
	answer  store.Answer
	err     error // why there is no answer

	// Guarded by the shift's gates.
	holder *gate // of its key, when it last asked
	twins  []*gate
	seen   bool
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
}

func newGates() gates {
	return gates{holders: map[store.Key]*gate{}, due: newSignal(), prompt: rate.NewLimiter(promptKeys, promptKeys)}
}

func (g *gate) claim(life time.Duration) store.Claim {
	root := g.receipt.root()
	return store.Claim{Key: g.key, Owner: root.intake.name + " " + root.eventID, For: life}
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
		asking, claims := s.gates.enter(wanted)
		var answers []store.Answer
		ask := func() (err error) {
			// A key that could not be written down would be kept in memory without end.
			if err = s.journal.Err(); err == nil && len(claims) > 0 {
				answers, err = s.cfg.Store.Claim(ctx, claims)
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
			if g.answer == store.Granted {
				wanted = gatesIn(wanted, g.inner, g.receipt)
			}
		}
	}
}

// enter makes each gate the holder of its key if there is none, and returns those that are.
func (gs *gates) enter(wanted []*gate) (holders []*gate, claims []store.Claim) {
	holders, claims = make([]*gate, 0, len(wanted)), make([]store.Claim, 0, len(wanted))
	gs.mu.Lock()
	defer gs.mu.Unlock()
	for _, g := range wanted {
		g.answer, g.err = store.Busy, nil
		if g.holder = cmp.Or(gs.holders[g.key], g); g.holder == g {
			gs.holders[g.key] = g
			holders, claims = append(holders, g), append(claims, g.claim(claimTime))
		}
	}
	return holders, claims
}

// pass acts on a gate's answer. The gate has a hold on its receipt, which this sees released.
func (s *shift) pass(g *gate, now time.Time) {
	switch r := g.receipt; {
	case g.answer == store.Granted && len(g.inner) == 0:
		s.counts.remarks[unmatched].Add(1)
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
	case holder != g && gs.holders[g.key] == holder:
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
	delete(gs.holders, g.key)
	twins, g.twins, g.seen = g.twins, nil, g.answer == store.Duplicate
	return twins
}

func (s *shift) dropTwins(twins []*gate) {
	for _, g := range twins {
		s.counts.remarks[duplicate].Add(1)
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
			_, _ = s.cfg.Store.Claim(ctx, dropped) // or else they lapse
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
