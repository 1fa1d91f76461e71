package noise

import (
	"cmp"
	"slices"
)

// timers is a [container/heap] of entries, which unlike a plain queue lets one move or leave.
type timers []*entry

// compare breaks ties by name, so that the order does not depend on the heap's history.
func compare(a, b *entry) int {
	if c := a.due.Compare(b.due); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(a.ID.Rule, b.ID.Rule), cmp.Compare(a.ID.Key, b.ID.Key))
}

func (t timers) sorted() []*entry { return slices.SortedFunc(slices.Values(t), compare) }

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return compare(t[i], t[j]) < 0 }

func (t timers) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].index, t[j].index = i, j
}

func (t *timers) Push(x any) {
	e := x.(*entry)
	e.index, *t = len(*t), append(*t, e)
}

func (t *timers) Pop() any {
	last := len(*t) - 1
	e := (*t)[last]
	e.index, *t = -1, slices.Delete(*t, last, last+1)
	return e
}
