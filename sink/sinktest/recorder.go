package sinktest

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tocsin/tocsin/sink"
)

// A Recorder is a sink that keeps what it is sent, and fails or stalls on request.
// Its zero value accepts everything. It is safe for concurrent use, starts no
// goroutine, and works inside a testing/synctest bubble.
type Recorder struct {
	mu       sync.Mutex
	script   []error
	broken   error
	stalls   int
	attempts []Attempt
	accepted []sink.Notification
	changed  chan struct{} // nil while nobody waits
}

// An Attempt is one call to [Recorder.Send] that has ended.
type Attempt struct {
	sink.Notification
	// At is when the call began.
	At time.Time
	// Err is what it returned.
	Err error
}

// FailOnce returns a Recorder whose first attempt returns err.
func FailOnce(err error) *Recorder { return Script(err) }

// Script returns a Recorder whose first attempts have the given outcomes, nil for success.
func Script(outcomes ...error) *Recorder { return &Recorder{script: slices.Clone(outcomes)} }

// Break makes every attempt return err until mend is called. A script resumes after that.
func (r *Recorder) Break(err error) (mend func()) {
	r.change(func() { r.broken = err })
	return func() { r.change(func() { r.broken = nil }) }
}

// Stall makes every attempt wait until resume is called or its context ends.
func (r *Recorder) Stall() (resume func()) {
	r.change(func() { r.stalls++ })
	return sync.OnceFunc(func() { r.change(func() { r.stalls-- }) })
}

// Send implements [sink.Sink].
func (r *Recorder) Send(ctx context.Context, n sink.Notification) error {
	n.Args, n.Headers, n.Body = slices.Clone(n.Args), slices.Clone(n.Headers), slices.Clone(n.Body)
	a := Attempt{Notification: n, At: time.Now()}
	a.Err = r.await(ctx, func() bool { return r.stalls == 0 })
	r.change(func() {
		switch {
		case a.Err != nil:
		case r.broken != nil:
			a.Err = r.broken
		case len(r.script) > 0:
			a.Err, r.script = r.script[0], r.script[1:]
		}
		if r.attempts = append(r.attempts, a); a.Err == nil {
			r.accepted = append(r.accepted, n)
		}
	})
	return a.Err
}

// Attempts returns every attempt so far, in the order that they ended.
func (r *Recorder) Attempts() []Attempt {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.attempts)
}

// Delivered returns the notifications accepted so far, in order.
func (r *Recorder) Delivered() []sink.Notification {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.accepted)
}

// Bodies returns the bodies of [Recorder.Delivered] as text.
func (r *Recorder) Bodies() []string {
	var bodies []string
	for _, n := range r.Delivered() {
		bodies = append(bodies, string(n.Body))
	}
	return bodies
}

// Wait returns nil once n notifications in all have been accepted, or else the error of ctx.
func (r *Recorder) Wait(ctx context.Context, n int) error {
	return r.await(ctx, func() bool { return len(r.accepted) >= n })
}

func (r *Recorder) change(apply func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	apply()
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

// await waits until ready, which it calls under the lock, reports true.
func (r *Recorder) await(ctx context.Context, ready func() bool) error {
	for {
		r.mu.Lock()
		if ready() {
			r.mu.Unlock()
			return nil
		}
		if r.changed == nil {
			r.changed = make(chan struct{})
		}
		changed := r.changed
		r.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
