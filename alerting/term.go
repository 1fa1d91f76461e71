package alerting

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/source"
)

// A term is the work of every post, until the engine stops or a reload changes the posts.
type term struct {
	posts []post
	ctx   context.Context
	stop  context.CancelCauseFunc
	ended chan struct{}

	mu       sync.Mutex
	finished map[string]bool        // by lease
	kept     map[string]store.Lease // through a reload; each term hands it to the next
}

// work runs one term after another until ctx is done.
func (e *Engine) work(ctx context.Context) error {
	kept := map[string]store.Lease{}
	defer e.release(ctx, kept, nil)
	for {
		t := e.beginTerm(ctx, kept)
		e.release(ctx, kept, t.posts)
		group, working := errgroup.WithContext(t.ctx)
		for _, p := range t.posts {
			group.Go(func() error { return e.hold(working, t, p) })
		}
		err := group.Wait()
		t.stop(nil)
		close(t.ended)
		switch {
		case !source.Resuming(t.ctx) || ctx.Err() != nil:
			return err
		case errors.Is(err, errDrainTimeout):
			e.log.Warn("the reload could not wait for every event; their sources will give them again", "error", err)
		case err != nil:
			return err
		}
	}
}

// release gives up the kept leases that none of the posts needs.
func (e *Engine) release(ctx context.Context, kept map[string]store.Lease, posts []post) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	for name, lease := range kept {
		if !slices.ContainsFunc(posts, func(p post) bool { return p.lease == name }) {
			_ = e.store.Release(ctx, lease) // or else it lapses
			delete(kept, name)
		}
	}
}

// beginTerm waits for a reload that is under way.
func (e *Engine) beginTerm(ctx context.Context, kept map[string]store.Lease) *term {
	e.changing.Lock()
	defer e.changing.Unlock()
	t := &term{posts: e.plan().posts, ended: make(chan struct{}), finished: map[string]bool{}, kept: kept}
	for _, f := range e.plan().feeds {
		if state, _ := f.meter.now(); state != Reading && state != Ended { // which a reload does not interrupt
			f.meter.enter(Opening)
		}
	}
	t.ctx, t.stop = context.WithCancelCause(ctx)
	e.term = t
	return t
}

// finish notes that a post's sources have ended and all is delivered. The last one ends the term.
func (t *term) finish(p post) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.finished[p.lease] = true; len(t.finished) == len(t.posts) {
		t.stop(nil)
	}
}

// keep reports whether a shift's lease is held on to for the next term, so that no standby gets it.
func (t *term) keep(lease store.Lease) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !source.Resuming(t.ctx) {
		delete(t.kept, lease.Name)
		return false
	}
	t.kept[lease.Name] = lease
	return true
}
