package queue

// Ordered is what a [Heap] holds.
type Ordered[T any] interface{ Before(T) bool }

// A Heap hands out its earliest item first. Its zero value is empty.
type Heap[T Ordered[T]] struct {
	// Growing one slice of a million items would need twice their memory.
	pages  [][]T
	length int
}

const pageSize = 1 << 10

// Len returns the number of items.
func (h *Heap[T]) Len() int { return h.length }

// Peek returns the earliest item. There must be one.
func (h *Heap[T]) Peek() T { return *h.at(0) }

// Push adds an item.
func (h *Heap[T]) Push(item T) {
	i := h.length
	if i/pageSize == len(h.pages) {
		h.pages = append(h.pages, make([]T, 0, min(i, pageSize)))
	}
	h.pages[i/pageSize] = append(h.pages[i/pageSize], item)
	h.length++
	for parent := (i - 1) / 2; i > 0 && item.Before(*h.at(parent)); parent = (i - 1) / 2 {
		*h.at(i), i = *h.at(parent), parent
	}
	*h.at(i) = item
}

// Pop removes the earliest item. There must be one.
func (h *Heap[T]) Pop() T {
	first := h.Peek()
	if last := h.dropLast(); h.length > 0 {
		h.sink(0, last)
	}
	return first
}

// All yields the items in no order. The heap must not change meanwhile.
func (h *Heap[T]) All(yield func(T) bool) {
	for i := range h.length {
		if !yield(*h.at(i)) {
			return
		}
	}
}

// DeleteFunc removes the items for which del reports true. It sees each once.
func (h *Heap[T]) DeleteFunc(del func(T) bool) {
	for i := h.length - 1; i >= 0; i-- {
		if del(*h.at(i)) {
			if last := h.dropLast(); i < h.length {
				*h.at(i) = last
			}
		}
	}
	for i := h.length/2 - 1; i >= 0; i-- {
		h.sink(i, *h.at(i))
	}
}

func (h *Heap[T]) at(i int) *T { return &h.pages[i/pageSize][i%pageSize] }

func (h *Heap[T]) dropLast() (last T) {
	h.length--
	page, i := h.length/pageSize, h.length%pageSize
	last, h.pages[page][i] = h.pages[page][i], last
	h.pages[page] = h.pages[page][:i]
	clear(h.pages[page+1:])
	h.pages = h.pages[:page+1]
	return last
}

// sink puts item in the hole at i, or as far below it as it belongs.
func (h *Heap[T]) sink(i int, item T) {
	for child := 2*i + 1; child < h.length; child = 2*i + 1 {
		if child+1 < h.length && (*h.at(child + 1)).Before(*h.at(child)) {
			child++
		}
		if !(*h.at(child)).Before(item) {
			break
		}
		*h.at(i), i = *h.at(child), child
	}
	*h.at(i) = item
}
