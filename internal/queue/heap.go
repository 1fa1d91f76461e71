package queue

import "slices"

// Ordered is what a [Heap] holds.
type Ordered[T any] interface{ Before(T) bool }

// A Heap hands out its earliest item first. Its zero value is empty.
type Heap[T Ordered[T]] struct{ items []T }

// Len returns the number of items.
func (h *Heap[T]) Len() int { return len(h.items) }

// Peek returns the earliest item. There must be one.
func (h *Heap[T]) Peek() T { return h.items[0] }

// Push adds an item.
func (h *Heap[T]) Push(item T) {
	h.items = append(h.items, item)
	for i := len(h.items) - 1; i > 0; {
		parent := (i - 1) / 2
		if !h.items[i].Before(h.items[parent]) {
			return
		}
		h.items[i], h.items[parent], i = h.items[parent], h.items[i], parent
	}
}

// Pop removes the earliest item. There must be one.
func (h *Heap[T]) Pop() T {
	var zero T
	first, last := h.items[0], len(h.items)-1
	h.items[0], h.items[last] = h.items[last], zero
	h.items = h.items[:last]
	h.sink(0)
	h.shrink()
	return first
}

// DeleteFunc removes the items for which del reports true. It sees each once.
func (h *Heap[T]) DeleteFunc(del func(T) bool) {
	h.items = slices.DeleteFunc(h.items, del)
	for i := len(h.items)/2 - 1; i >= 0; i-- {
		h.sink(i)
	}
	h.shrink()
}

func (h *Heap[T]) sink(i int) {
	for child := 2*i + 1; child < len(h.items); child = 2*i + 1 {
		if child+1 < len(h.items) && h.items[child+1].Before(h.items[child]) {
			child++
		}
		if !h.items[child].Before(h.items[i]) {
			return
		}
		h.items[i], h.items[child], i = h.items[child], h.items[i], child
	}
}

// shrink gives back the memory of a peak.
func (h *Heap[T]) shrink() {
	if cap(h.items) > 1024 && len(h.items) < cap(h.items)/4 {
		h.items = slices.Clone(h.items)
	}
}
