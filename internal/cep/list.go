package cep

import "iter"

// A list is doubly linked through links that its values hold, so that a value
// can be in several lists at the cost of no allocation.
type list[T any] struct {
	head, tail *link[T]
	len        int
}

type link[T any] struct {
	prev, next *link[T]
	value      T
}

func (l *list[T]) push(at *link[T], value T) {
	*at = link[T]{prev: l.tail, value: value}
	if l.tail == nil {
		l.head = at
	} else {
		l.tail.next = at
	}
	l.tail = at
	l.len++
}

func (l *list[T]) remove(at *link[T]) {
	if at.prev == nil {
		l.head = at.next
	} else {
		at.prev.next = at.next
	}
	if at.next == nil {
		l.tail = at.prev
	} else {
		at.next.prev = at.prev
	}
	at.prev, at.next = nil, nil
	l.len--
}

// all yields the values in order. The one that was yielded may be removed.
func (l *list[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) {
		for at := l.head; at != nil; {
			next := at.next
			if !yield(at.value) {
				return
			}
			at = next
		}
	}
}

// reuse empties a scratch slice, and lets go of one that a burst made large.
func reuse[S ~[]T, T any](scratch S) S {
	const largest = 1 << 16
	if cap(scratch) > largest {
		return nil
	}
	return scratch[:0]
}
