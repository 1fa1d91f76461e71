package queue_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/internal/queue"
)

type number int

func (n number) Before(other number) bool { return n < other }

func TestHeapAgreesWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var heap queue.Heap[number]
		var model []number
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				step := rapid.IntRange(1, 1000).Draw(t, "step")
				for i := range rapid.IntRange(0, 1500).Draw(t, "count") {
					heap.Push(number(i * step % 1009))
					model = append(model, number(i*step%1009))
				}
				slices.Sort(model)
			},
			"pop": func(t *rapid.T) {
				for range rapid.IntRange(0, len(model)).Draw(t, "count") {
					if got := heap.Pop(); got != model[0] {
						t.Fatalf("popped %d, want %d", got, model[0])
					}
					model = model[1:]
				}
			},
			"delete": func(t *rapid.T) {
				every := number(rapid.IntRange(2, 5).Draw(t, "every"))
				del := func(n number) bool { return n%every == 0 }
				heap.DeleteFunc(del)
				model = slices.DeleteFunc(model, del)
			},
			"": func(t *rapid.T) {
				if heap.Len() != len(model) {
					t.Fatalf("length %d, want %d", heap.Len(), len(model))
				}
			},
		})
	})
}

type item struct{ link queue.Link[item] }

func TestListsAgreeWithSlices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			items  [6]item
			lists  [2]queue.List[item]
			models [2][]*item
		)
		t.Repeat(map[string]func(*rapid.T){
			"move": func(t *rapid.T) {
				it := &items[rapid.IntRange(0, len(items)-1).Draw(t, "item")]
				for i := range models {
					models[i] = slices.DeleteFunc(models[i], func(other *item) bool { return other == it })
				}
				if to := rapid.IntRange(-1, 1).Draw(t, "to"); to < 0 {
					it.link.Leave()
				} else {
					lists[to].Push(it, &it.link)
					models[to] = append(models[to], it)
				}
			},
			"": func(t *rapid.T) {
				for i := range lists {
					if !slices.Equal(slices.Collect(lists[i].All()), models[i]) || lists[i].Len() != len(models[i]) {
						t.Fatalf("list %d differs from its model", i)
					}
				}
			},
		})
	})
}
