package source

import (
	"cmp"
	"slices"
	"time"
)

// A submission is one call, whose messages have the handles from first up to end.
type submission struct {
	first, end uint64
	left       int
	err        error
	done       chan struct{} // gets a token when left reaches zero
	timer      *time.Timer   // Offer's
	settled    func(error)   // ends one that went direct
}

// goDirect takes the engine's short cut, unless that would pass others who wait.
func (p *Push) goDirect(messages []Message) *submission {
	direct := p.direct.Load()
	if len(messages) != 1 || direct == nil || *direct == nil || p.queued.Load() || p.isClosed() {
		return nil
	}
	s := p.newSubmission()
	if !(*direct)(messages[0], s.settled) {
		p.spare.Put(s)
		return nil
	}
	return s
}

func (p *Push) newSubmission() *submission {
	s, ok := p.spare.Get().(*submission)
	if !ok {
		s = &submission{done: make(chan struct{}, 1)}
		s.settled = func(err error) {
			s.err = err
			s.done <- struct{}{}
		}
	}
	return s
}

func (p *Push) enqueue(messages []Message) *submission {
	s := p.newSubmission()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isClosed() {
		s.err, messages = ErrClosed, nil
	}
	p.queued.Store(true)
	s.first, s.left = p.nextHandle, len(messages)
	for _, m := range messages {
		m.Handle = p.nextHandle
		p.nextHandle++
		p.queue, p.unsettled[m.Handle] = append(p.queue, m), s
	}
	if s.end = p.nextHandle; s.left == 0 {
		s.done <- struct{}{}
	}
	select {
	case p.arrived <- struct{}{}:
	default:
	}
	return s
}

func (p *Push) outcomeOrClosed(s *submission) error {
	if len(s.done) == 0 {
		return ErrClosed
	}
	<-s.done
	return p.finish(s)
}

// finish returns the outcome of a submission whose token has been taken, and recycles it.
func (p *Push) finish(s *submission) error {
	err := s.err
	s.err = nil
	p.spare.Put(s)
	return err
}

// settle records a message's outcome, unless it has one. The caller holds p.mu.
func (p *Push) settle(handle uint64, err error) {
	s, ok := p.unsettled[handle]
	if !ok {
		return
	}
	delete(p.unsettled, handle)
	if s.err == nil {
		s.err = err
	}
	if s.left--; s.left == 0 {
		s.done <- struct{}{}
	}
}

// unread returns where the unread messages of s are. The caller holds p.mu.
func (p *Push) unread(s *submission) (from, to int) {
	byHandle := func(m Message, handle uint64) int { return cmp.Compare(m.Handle, handle) }
	from, _ = slices.BinarySearchFunc(p.queue, s.first, byHandle)
	to, _ = slices.BinarySearchFunc(p.queue, s.end, byHandle)
	return from, to
}

// withdraw ends a submission whose caller is leaving, so that only waiting
// callers hold memory. An outcome that came first wins over cause.
func (p *Push) withdraw(s *submission, cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for handle := s.first; handle < s.end; handle++ {
		p.settle(handle, cause)
	}
	from, to := p.unread(s)
	p.queue = slices.Delete(p.queue, from, to)
}

// recall fails the unread messages of s, if there are at least so many.
func (p *Push) recall(s *submission, atLeast int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	from, to := p.unread(s)
	if to-from < atLeast {
		return
	}
	for i := from; i < to; i++ {
		p.settle(p.queue[i].Handle, ErrUnread)
	}
	p.queue = slices.Delete(p.queue, from, to)
}
