package redis

import (
	"context"
	_ "embed" // for the scripts
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/source"
)

const (
	// beyond is an ID after every entry. Reading one's pending entries from there returns
	// none, but resets the consumer's idle time, which a wait for new ones does only from 7.2.
	beyond    = "18446744073709551615-0"
	claimPage = 1000
)

var (
	//go:embed claim.lua
	claimScript string
	//go:embed forget.lua
	forgetScript string
)

// A keeper looks after the group from one Open to the next, whether or not Read is called.
type keeper struct {
	src   *Source
	state source.State
	watch watch

	// admitted is closed once entries may be read, or refusal says why they may not.
	admitted chan struct{}
	refusal  atomic.Pointer[error]
	// claimed tells the reader that it has pending entries that it has not seen.
	claimed atomic.Bool
	// shift is the context of the latest Open or Read. Under a lease, its end means
	// standing by, and the heartbeat must not keep entries from the next holder.
	shift atomic.Pointer[context.Context]

	cancel context.CancelFunc
	done   chan struct{}
}

// startKeeper makes the first round before it returns. Redis has been out of reach since tried.
func startKeeper(ctx context.Context, s *Source, tried time.Time) *keeper {
	k := &keeper{
		src: s, state: s.state, watch: watch{cfg: s.cfg, self: s.consumer, last: tried},
		admitted: make(chan struct{}), done: make(chan struct{}),
	}
	k.follow(ctx)
	if !k.state.Sole {
		k.admit()
	}
	k.round(ctx)
	ctx, k.cancel = context.WithCancel(context.WithoutCancel(ctx)) // entries are still held while the engine drains
	go k.run(ctx)
	return k
}

func (k *keeper) stop() {
	if k != nil {
		k.cancel()
		<-k.done
	}
}

func (k *keeper) follow(ctx context.Context) {
	if k.state.Sole && k.state.Leased {
		shift := ctx
		k.shift.Store(&shift)
	}
}

func (k *keeper) run(ctx context.Context) {
	defer close(k.done)
	ticker := time.NewTicker(k.src.cfg.pulse())
	defer ticker.Stop()
	for k.refused() == nil {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if shift := k.shift.Load(); shift == nil || (*shift).Err() == nil {
			k.round(ctx)
		}
	}
}

func (k *keeper) round(ctx context.Context) {
	err := k.src.chores.Do(ctx, func(c redis.UniversalClient) error {
		if err := k.survey(ctx, c); err != nil {
			k.watch.interrupt()
			return err
		}
		return errors.Join(k.tend(ctx, c), k.src.audit.run(ctx, c, k.state))
	})
	switch {
	case err == nil || ctx.Err() != nil:
	case isGroupGone(err) || hasCode(err, "no such key"):
		k.admit() // the reader creates it again
	case isForbidden(err):
		k.admit()
		k.state.Log.Warn("the Redis user may not look after the consumer group; allow XINFO, XPENDING, XCLAIM, XGROUP, XREVRANGE and EVAL",
			k.src.cfg.attrs("error", err)...)
	default:
		k.state.Log.Warn("cannot look after the Redis consumer group; trying again", k.src.cfg.attrs("error", err)...)
	}
}

// survey sends the heartbeat and looks at the other consumers. A reader that is not yet
// admitted stays unseen, so that if it is one too many, it alone stops.
func (k *keeper) survey(ctx context.Context, c redis.UniversalClient) error {
	cfg := &k.src.cfg
	if k.isAdmitted() {
		for _, name := range heartbeatNames(k.watch.self) {
			if err := k.src.touch(ctx, c, name); err != nil {
				return err
			}
		}
	}
	asked := time.Now()
	consumers, err := c.XInfoConsumers(ctx, cfg.Stream, cfg.Group).Result()
	if err == nil {
		k.watch.observe(consumers, asked, time.Now())
	}
	return err
}

// tend acts on what the survey found.
func (k *keeper) tend(ctx context.Context, c redis.UniversalClient) error {
	cfg, log, waiting := &k.src.cfg, k.state.Log, false
	var foreigners, strangers []string
	for _, p := range k.watch.peers {
		var err error
		switch {
		case k.watch.dead(p) && p.pending > 0:
			waiting = true // until a survey shows that it holds nothing
			err = k.claim(ctx, c, p)
		case k.watch.dead(p) && p.silence >= cfg.ForgetAfter:
			err = k.forget(ctx, c, p)
		case strings.HasPrefix(p.name, badgePrefix):
		case p.alive() && k.state.Sole && !k.state.Leased:
			k.refuse(p)
			return nil
		case !k.isAdmitted() && k.watch.inDoubt(p):
			waiting = true
			log.Info("reading waits to learn whether another consumer of the Redis group is dead",
				cfg.attrs("consumer", p.name, "pending", p.pending, "patience", k.watch.patience(p))...)
		case p.alive() && p.foreign && p.idle < cfg.ClaimAfter:
			foreigners = append(foreigners, p.name)
		case p.alive() && !p.foreign && k.state.Deduped && !k.state.Leased:
			strangers = append(strangers, p.name)
		}
		if err != nil {
			return err
		}
	}
	if len(foreigners) > 0 {
		log.Warn("consumers that are not Tocsin read from the Redis group, and take a share of its events",
			cfg.attrs("consumers", foreigners)...)
	}
	if len(strangers) > 0 {
		log.Warn("other runners read from the Redis group and share no store with this one, so duplicates get past dedupe; give them all one --store",
			cfg.attrs("consumers", strangers)...)
	}
	if !waiting {
		k.admit()
	}
	return nil
}

// claim takes over p's entries, unless it stirs meanwhile.
func (k *keeper) claim(ctx context.Context, c redis.UniversalClient, p peer) error {
	cfg := &k.src.cfg
	for {
		counts, err := c.Eval(ctx, claimScript, []string{cfg.Stream},
			cfg.Group, p.name, k.watch.patience(p).Milliseconds(), k.watch.self, claimPage).Int64Slice()
		if err != nil {
			return err // if only the reply was lost, the next sweep finds the entries
		}
		held, claimed := int(counts[0]), int(counts[1])
		cfg.reportTrimmedPending(k.state, held-claimed)
		if claimed > 0 {
			k.claimed.Store(true)
			k.state.Log.Info("claimed the entries of a dead Redis consumer", cfg.attrs("consumer", p.name, "entries", claimed)...)
		}
		if held < claimPage {
			return nil
		}
	}
}

func (k *keeper) forget(ctx context.Context, c redis.UniversalClient, p peer) error {
	cfg := &k.src.cfg
	removed, err := c.Eval(ctx, forgetScript, []string{cfg.Stream}, cfg.Group, p.name).Int()
	if removed > 0 {
		k.state.Log.Info("removed a long-dead consumer from the Redis group", cfg.attrs("consumer", p.name)...)
	}
	return err
}

func (k *keeper) refuse(p peer) {
	advice := "give every replica the same shared --store, so that they take turns"
	if p.foreign {
		advice = "it is not Tocsin, so even a shared --store cannot make it take turns"
	}
	err := source.Fatal(fmt.Errorf("the rules need one reader to see every event, but consumer %q also reads group %q: %s; stop it, or use another group",
		p.name, k.src.cfg.Group, advice))
	k.refusal.Store(&err)
	k.admit()
}

func (k *keeper) refused() error {
	if err := k.refusal.Load(); err != nil {
		return *err
	}
	return nil
}

func (k *keeper) admit() {
	if !k.isAdmitted() {
		close(k.admitted)
	}
}

func (k *keeper) isAdmitted() bool {
	select {
	case <-k.admitted:
		return true
	default:
		return false
	}
}

// await returns nil once entries may be read.
func (k *keeper) await(ctx context.Context) error {
	if !k.isAdmitted() {
		select {
		case <-k.admitted:
		case <-k.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return k.refused()
}
