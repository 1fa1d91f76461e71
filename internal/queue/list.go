// Package queue has a list and a heap that, unlike the standard library's, are
// typed and allocate nothing for an item.
package queue

import "iter"

// A List is a queue from which any item can leave. Its zero value is empty.
type List[T any] struct {
	front, back *Link[T]
	length      int
}

// A Link is an item's place in at most one [List]. Make it a field of the item.
type Link[T any] struct {
	list           *List[T]
	previous, next *Link[T]
	item           *T
}

// Len returns the number of items.
func (l *List[T]) Len() int { return l.length }

// Front returns the oldest item, or nil.
func (l *List[T]) Front() *T {
	if l.front == nil {
		return nil
	}
	return l.front.item
}

// Push adds item at the back, taking its link from any list that it is in.
func (l *List[T]) Push(item *T, link *Link[T]) {
	link.Leave()
	*link = Link[T]{list: l, previous: l.back, item: item}
	if l.back == nil {
		l.front = link
	} else {
		l.back.next = link
	}
	l.back = link
	l.length++
}

// All yields the items from the front. The one yielded may leave the list.
func (l *List[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for link := l.front; link != nil; {
			next := link.next
			if !yield(link.item) {
				return
			}
			link = next
		}
	}
}

// In reports whether the item is in l.
func (k *Link[T]) In(l *List[T]) bool { return k.list == l }

// Leave takes the item out of its list, if it is in one.
func (k *Link[T]) Leave() {
	l := k.list
	if l == nil {
		return
	}
	if k.previous == nil {
		l.front = k.next
	} else {
		k.previous.next = k.next
	}
	if k.next == nil {
		l.back = k.previous
	} else {
		k.next.previous = k.previous
	}
	l.length--
	*k = Link[T]{}
}
