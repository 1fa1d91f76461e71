package protocol

import (
	"errors"
	"maps"
	"slices"

	"github.com/theory/jsonpath/spec"
)

// maxSteps is twice what one search takes that visits and matches all of the
// largest value. Only a search of each match of another can take more.
const maxSteps = 2 * maxSelectedBytes

var errTooFar = errors.New("goes through the value too often")

// A walk follows a jsonpath, and takes an object's members in the order of their names.
// The library's own walk has no set order unless it copies each node's whole path,
// which for a deep value takes a thousand times its size.
type walk struct {
	root  any
	found []any
	steps int
}

func follow(path *spec.PathQuery, root any) ([]any, error) {
	w := walk{root: root, found: []any{root}}
	for _, segment := range path.Segments() {
		from := w.found
		w.found = nil
		for _, node := range from {
			w.visit(segment, node)
		}
	}
	if w.steps > maxSteps {
		return nil, errTooFar
	}
	return w.found, nil
}

func (w *walk) visit(segment *spec.Segment, node any) {
	if w.steps++; w.steps > maxSteps {
		return
	}
	for _, selector := range segment.Selectors() {
		among := node
		switch selector.(type) {
		case spec.WildcardSelector, *spec.FilterSelector:
			among = children(node)
		}
		matches := selector.Select(among, w.root)
		w.found, w.steps = append(w.found, matches...), w.steps+len(matches)
	}
	if segment.IsDescendant() {
		for _, child := range children(node) {
			w.visit(segment, child)
		}
	}
}

func children(node any) []any {
	object, ok := node.(map[string]any)
	if !ok {
		items, _ := node.([]any)
		return items
	}
	members := make([]any, 0, len(object))
	for _, name := range slices.Sorted(maps.Keys(object)) {
		members = append(members, object[name])
	}
	return members
}
