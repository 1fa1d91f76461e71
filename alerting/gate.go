package alerting

import (
	"cmp"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tocsin/tocsin/alerting/store"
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
	owner              string
	holder             *gate // of its key, when it last asked
	twins              []*gate
	opened, seen, left bool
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

// enter makes each gate the holder of its key if there is none, and returns those
// that must ask the Store. An heir need not: its holder has the claim, for another time than its own.
func (gs *gates) enter(wanted []*gate) (asking, heirs []*gate) {
	asking = make([]*gate, 0, len(wanted))
	gs.mu.Lock()
	defer gs.mu.Unlock()
	for _, g := range wanted {
		holder := cmp.Or(gs.holders[g.key], g)
		switch g.answer, g.err, g.holder = store.Busy, nil, g; {
		case holder == g:
			root := g.receipt.root()
			gs.holders[g.key], g.owner, asking = g, root.intake.name+" "+root.eventID, append(asking, g)
		case g.from.Before(holder.until) && holder.from.Before(g.until):
			g.holder = holder // a twin
		case holder.opened:
			g.owner, g.answer, g.opened, heirs = holder.owner, store.Granted, true, append(heirs, g)
			if g.from.After(holder.from) {
				gs.holders[g.key] = g
			}
		default: // it tries again, when the holder may have its answer
		}
	}
	return asking, heirs
}

// open notes which of the gates have been granted their keys.
func (gs *gates) open(asked []*gate) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	for _, g := range asked {
		g.opened = g.answer == store.Granted
	}
}

// forget ends g's hold on its key, unless an heir has it. The caller holds the lock.
func (gs *gates) forget(g *gate) {
	if gs.holders[g.key] == g {
		delete(gs.holders, g.key)
	}
	g.left = true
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
		root := g.receipt.root()
		root.refund(weigh(g.inner, root.result.Data))
		g.inner = nil // its receipt may wait long for earlier ones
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
