package alerting

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/backoff"
)

const (
	// claimTime is how long a twin waits for a replica that has died with its claim.
	claimTime = 15 * time.Second
	claimPoll = 50 * time.Millisecond
)

var errKeysFull = fmt.Errorf("%w: dedupe keys have reached max_keys, so a new one must wait for others to expire", ErrStoreFull)

// claim gets an answer for each gate, and for those behind the ones that open,
// with one call to the Store for each depth. If patient, it waits out a failure.
func (s *shift) claim(ctx context.Context, wanted []*gate, patient bool) {
	for len(wanted) > 0 {
		asking, heirs := s.gates.enter(wanted)
		unanswered := asking
		try := func() (err error) {
			unanswered, err = s.askFor(ctx, unanswered)
			return err
		}
		err := try()
		if err != nil && s.retryingStore(err) && patient {
			err = s.insist(ctx, try)
		}
		for _, g := range unanswered {
			g.err = err
		}
		s.gates.open(asking)
		wanted = nil
		for _, g := range append(asking, heirs...) {
			if g.answer == store.Granted {
				wanted = gatesIn(wanted, g.inner, g.receipt)
			}
		}
	}
}

// askFor claims the gates' keys. It returns those that got no answer, and why.
func (s *shift) askFor(ctx context.Context, asking []*gate) (unanswered []*gate, err error) {
	// A key that could not be written down would be kept in memory without end.
	if err := s.journal.Err(); err != nil || len(asking) == 0 {
		return asking, err
	}
	claims := make([]store.Claim, len(asking))
	for i, g := range asking {
		claims[i] = g.claim(claimTime)
	}
	answers, err := s.ask(ctx, claims)
	if err != nil {
		return asking, err
	}
	for i, g := range asking {
		if answers[i] == store.Full {
			unanswered, err = append(unanswered, g), errKeysFull
		} else {
			g.answer = answers[i]
		}
	}
	if err != nil {
		s.keysFault.note(err)
	} else if slices.Contains(answers, store.Granted) {
		s.keysFault.clear()
	}
	return unanswered, err
}

func (s *shift) ask(ctx context.Context, claims []store.Claim) ([]store.Answer, error) {
	if s.shared { // and so over a network
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, claimTime/3)
		defer cancel()
	}
	return s.cfg.Store.Claim(ctx, claims)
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
