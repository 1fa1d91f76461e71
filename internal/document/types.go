package document

import (
	"iter"
	"maps"
	"reflect"
	"slices"
)

// Fields yields each key that [Decode] takes for the struct t, with the index of
// the field that it sets, in the order of their declaration.
func Fields(t reflect.Type) iter.Seq2[string, []int] {
	fields := fieldsOf(t)
	return func(yield func(string, []int) bool) {
		for _, key := range slices.SortedFunc(maps.Keys(fields), func(a, b string) int { return slices.Compare(fields[a].index, fields[b].index) }) {
			if !yield(key, slices.Clone(fields[key].index)) {
				return
			}
		}
	}
}

// Target returns the type that [Decode] reads for a t, which may be a pointer or a [Located].
func Target(t reflect.Type) reflect.Type {
	if l, ok := reflect.TypeAssert[locator](reflect.New(t)); ok {
		return Target(l.locate(nil).Type())
	}
	if t.Kind() == reflect.Pointer {
		return Target(t.Elem())
	}
	return t
}
