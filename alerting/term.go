package alerting

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tocsin/tocsin/alerting/store"
)

// A term is the work of every post, until the engine stops or a reload changes the posts.
type term struct {
	posts []post
	stop  context.CancelCauseFunc
	ended chan struct{}
	// next is the plan that a reload is waiting to put in place.
	next atomic.Pointer[plan]

	mu       sync.Mutex
	finished map[string]bool // by lease
}

// work runs one term after another until ctx is done.
func (e *Engine) work(ctx context.Context) error {
	for {
		t, working := e.beginTerm(ctx)
		group, working := errgroup.WithContext(working)
		for _, p := range t.posts {
			group.Go(func() error { return e.hold(working, t, p) })
		}
		err := group.Wait()
		t.stop(nil)
		close(t.ended)
		switch {
		case t.next.Load() == nil || ctx.Err() != nil: // a lease that was kept for nothing lapses
			return err
		case errors.Is(err, errDrainTimeout):
			e.log.Warn("the reload could not wait for every event; their sources will give them again", "error", err)
		case err != nil:
			return err
		}
	}
}

// beginTerm waits for a reload that is under way.
func (e *Engine) beginTerm(ctx context.Context) (*term, context.Context) {
	e.changing.Lock()
	defer e.changing.Unlock()
	t := &term{posts: e.plan().posts, ended: make(chan struct{}), finished: map[string]bool{}}
	for _, f := range e.plan().feeds {
		if state, _ := f.meter.now(); state != Reading { // which a reload does not interrupt
			f.meter.enter(Opening)
		}
	}
	ctx, t.stop = context.WithCancelCause(ctx)
	e.term = t
	return t, ctx
}

// finish notes that a post's sources have ended and all is delivered. The last one ends the term.
func (t *term) finish(p post) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.finished[p.lease] = true; len(t.finished) == len(t.posts) {
		t.stop(nil)
	}
}

// keeps reports whether the next term needs a lease, which no standby should then get.
func (t *term) keeps(lease store.Lease) bool {
	next := t.next.Load()
	return next != nil && slices.ContainsFunc(next.posts, func(p post) bool { return p.lease == lease.Name })
}
