// Package ranged keeps items in the order of a value, so that a condition such as
// "a.price > b.limit" need not be tested on each of them.
package ranged

import (
	"cmp"
	"iter"

	"github.com/tidwall/btree"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// An Index only narrows a search: the conditions must still be tested on what it
// yields. It reports no errors, and yields the items whose test would fail with one.
type Index[T any] struct {
	bounds
	tree *btree.BTreeG[entry[T]]
}

// A Place is where an index has an item. The zero Place is nowhere.
type Place struct {
	value  event.Value // null if it could not be computed
	serial uint64
}

type entry[T any] struct {
	Place
	item T
}

// bounds say that own, a value of an item, lies between two that the seeker gives.
type bounds struct {
	own       scalar.Expr
	tree      ast.Expr // of own
	low, high *scalar.Expr
	// eitherWay is set if low may turn out to be the higher.
	eitherWay bool
}

// Sides compiles two sides of a comparison. It reports false unless own depends on
// an item alone, and given only on what is known before one is sought.
type Sides func(own, given ast.Expr) (_, _ scalar.Expr, ok bool)

// New returns an empty index for conditions that must all hold, or nil if none is of use.
func New[T any](conditions []ast.Expr, compile Sides) *Index[T] {
	var b bounds
	for _, condition := range conditions {
		b.narrow(condition, compile)
	}
	if b.tree == nil {
		return nil
	}
	less := func(x, y entry[T]) bool {
		return cmp.Or(scalar.Compare(b.own.Type, x.value, y.value), cmp.Compare(x.serial, y.serial)) < 0
	}
	return &Index[T]{b, btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})}
}

func (b *bounds) narrow(condition ast.Expr, compile Sides) {
	if between, ok := condition.(*ast.Between); ok && !between.Not && (b.low == nil || b.high == nil) {
		both := bounds{eitherWay: true}
		if both.set(&both.low, between.X, between.Low, compile) && both.set(&both.high, between.X, between.High, compile) {
			*b = both
		}
	} else if lesser, greater, ok := ast.Ordering(condition); ok {
		_ = b.set(&b.low, greater, lesser, compile) || b.set(&b.high, lesser, greater, compile)
	}
}

// set fills a bound that is missing, unless the other is a bound on something else.
func (b *bounds) set(bound **scalar.Expr, own, given ast.Expr, compile Sides) bool {
	if *bound != nil || b.tree != nil && !ast.SameValue(b.tree, own) {
		return false
	}
	x, y, ok := compile(own, given)
	if !ok || y.IsConstant() {
		return false
	}
	x, y, err := scalar.Comparable(x, y)
	if err != nil || b.tree != nil && x.Type != b.own.Type {
		return false
	}
	b.own, b.tree, *bound = x, own, &y
	return true
}

// Add files the item that expressions now read, under a serial number above zero that no
// other has. One whose value is null can meet no bound, and is left out.
func (ix *Index[T]) Add(memory *event.Event, serial uint64, item T) Place {
	at := Place{event.OfNull(), serial}
	if v, err := ix.own.Eval(memory); err == nil && v.IsNull() {
		return Place{}
	} else if err == nil {
		at.value = scalar.Detach(v)
	}
	ix.tree.Set(entry[T]{at, item})
	return at
}

// Remove forgets the item at a place.
func (ix *Index[T]) Remove(at Place) {
	if at.serial != 0 {
		ix.tree.Delete(entry[T]{Place: at})
	}
}

// Candidates yields the items that may meet the bounds as they are now, in no order
// that means anything. The index must not change meanwhile.
func (ix *Index[T]) Candidates(memory *event.Event) iter.Seq[T] {
	return func(yield func(T) bool) {
		t, low, high := ix.own.Type, limit(ix.low, memory), limit(ix.high, memory)
		switch {
		case !ix.eitherWay:
		case low.IsNull() || high.IsNull():
			low, high = event.OfNull(), event.OfNull()
		case scalar.Compare(t, low, high) > 0:
			low, high = high, low
		}
		wanted := true
		if !low.IsNull() {
			ix.tree.Scan(func(e entry[T]) bool {
				if e.value.IsNull() {
					wanted = yield(e.item)
				}
				return wanted && e.value.IsNull()
			})
		}
		if wanted {
			ix.tree.Ascend(entry[T]{Place: Place{value: low}}, func(e entry[T]) bool {
				return (high.IsNull() || scalar.Compare(t, e.value, high) <= 0) && yield(e.item)
			})
		}
	}
}

// limit returns null for a bound that rules nothing out.
func limit(bound *scalar.Expr, memory *event.Event) event.Value {
	if bound != nil {
		if v, err := bound.Eval(memory); err == nil && !v.IsNull() {
			return v
		}
	}
	return event.OfNull()
}
