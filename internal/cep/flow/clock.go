package flow

import (
	"cmp"
	"container/heap"
)

// A Phase orders the timers of one statement that are due together.
type Phase uint8

// Rows leave before patterns match, and both come before output. The timers of
// what statements share fire before those of any statement.
const (
	Expiry Phase = iota
	Match
	Output
	Shared
)

// A Timer calls Fire once when it comes due. It is meant to be embedded, and must
// not be copied while it is set. Timers of one instant, statement and phase fire
// in the order in which they were set.
type Timer struct {
	Fire  func()
	Phase Phase

	at    int64
	turn  uint64
	owner *Context
	place int // in the heap, from 1
}

// IsSet reports whether t is waiting to fire.
func (t *Timer) IsSet() bool { return t.place > 0 }

// At returns the time that t was last set for.
func (t *Timer) At() int64 { return t.at }

// Set makes t fire at a time, in place of any that it was set for. After a long
// stop it may fire late, so one that repeats counts from [Context.Now].
func (c *Context) Set(t *Timer, at int64) { c.set(t, at, c.Clock.turns+1) }

func (c *Context) set(t *Timer, at int64, turn uint64) {
	c.Stop(t)
	t.at, t.turn, t.owner = at, turn, c
	c.Clock.turns = max(c.Clock.turns, turn)
	heap.Push(&c.Clock.waiting, t)
}

// Stop keeps t from firing, if it is set.
func (c *Context) Stop(t *Timer) {
	if t.IsSet() {
		heap.Remove(&c.Clock.waiting, t.place-1)
	}
}

// SaveTimer writes whether t is set, and for when.
func (c *Context) SaveTimer(e *Encoder, t *Timer) {
	if e.Bool(t.IsSet()); t.IsSet() {
		e.Int(t.at)
		e.Uint(t.turn)
	}
}

// LoadTimer sets t as it was when it was saved, its turn included.
func (c *Context) LoadTimer(d *Decoder, t *Timer) {
	if d.Bool() {
		c.set(t, d.Int(), d.Uint())
	}
}

// A Clock holds the time, in milliseconds since 1970, and the timers that wait for it.
type Clock struct {
	now     int64
	turns   uint64
	waiting timers
}

// Now returns the time.
func (c *Clock) Now() int64 { return c.now }

// Move sets the time, and fires nothing.
func (c *Clock) Move(now int64) { c.now = now }

// Next returns when the first timer is due.
func (c *Clock) Next() (at int64, ok bool) {
	if len(c.waiting) == 0 {
		return 0, false
	}
	return c.waiting[0].at, true
}

// Waiting counts the timers that are set.
func (c *Clock) Waiting() int { return len(c.waiting) }

// Due returns the first timer that is due, still set, and its owner, or nil.
func (c *Clock) Due() (*Timer, *Context) {
	if len(c.waiting) == 0 || c.waiting[0].at > c.now {
		return nil, nil
	}
	return c.waiting[0], c.waiting[0].owner
}

// timers is a heap.
type timers []*Timer

func (h timers) Len() int { return len(h) }

func (h timers) Less(i, j int) bool {
	a, b := h[i], h[j]
	if a.at != b.at {
		return a.at < b.at
	}
	if (a.Phase == Shared) != (b.Phase == Shared) {
		return a.Phase == Shared
	}
	return cmp.Or(cmp.Compare(a.owner.Order, b.owner.Order), cmp.Compare(a.Phase, b.Phase), cmp.Compare(a.turn, b.turn)) < 0
}

func (h timers) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i+1, j+1
}

func (h *timers) Push(x any) {
	t := x.(*Timer)
	*h = append(*h, t)
	t.place = len(*h)
}

func (h *timers) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h, t.place = nil, (*h)[:last], 0
	return t
}
