package bloblang

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/event"
)

// A draft is a value that assignments change. Only the containers on their paths
// are taken apart; the rest stays JSON text. It reuses its memory from run to run.
type draft struct {
	key string
	// value is the whole of a draft that is not open.
	value event.Value
	// An open draft is an array, or an object whose children are in order of key.
	open     bool
	kind     event.Kind
	children []draft
}

func (d *draft) become(v event.Value) {
	d.value, d.kind, d.open, d.children = v, v.Kind(), false, d.children[:0]
}

// unfold takes an array or object apart. Null becomes an object.
func (d *draft) unfold(f *frame) {
	if d.open {
		return
	}
	if d.value.IsNull() {
		d.kind = event.Object
	} else if d.kind >= event.Array {
		f.work += f.size(d.value)
		for i, child := range f.children(d.value) {
			d.insert(i, child.Key).become(child.Value)
		}
	}
	d.open = d.kind >= event.Array
}

func (d *draft) insert(i int, key string) *draft {
	last := len(d.children)
	d.children = slices.Grow(d.children, 1)[:last+1]
	spare := d.children[last].children
	copy(d.children[i+1:], d.children[i:])
	d.children[i] = draft{key: key, children: spare[:0]}
	return &d.children[i]
}

// find returns the place of a child of an open draft, or where it would go.
func (d *draft) find(key string) (int, bool) {
	if d.kind == event.Array {
		i, err := strconv.Atoi(key)
		return i, err == nil && 0 <= i && i < len(d.children)
	}
	for low, high := 0, len(d.children); ; { // slices.BinarySearchFunc would copy each draft
		middle := (low + high) / 2
		if low == high {
			return low, false
		}
		switch order := strings.Compare(d.children[middle].key, key); {
		case order < 0:
			low = middle + 1
		case order > 0:
			high = middle
		default:
			return middle, true
		}
	}
}

// set assigns to a path, making the objects on the way. In an array, "-" is a new last element.
func (d *draft) set(f *frame, path []string, v event.Value) error {
	for _, key := range path {
		if d.unfold(f); !d.open {
			return fmt.Errorf("cannot set %q inside %s", key, describe(d.kind))
		}
		switch i, found := d.find(key); {
		case found:
			d = &d.children[i]
		case d.kind == event.Object:
			f.work += len(d.children) - i
			d = d.insert(i, key)
		case key == "-":
			d = d.insert(len(d.children), "")
		default:
			return fmt.Errorf("cannot set %q in an array of %d", key, len(d.children))
		}
	}
	d.become(v)
	return nil
}

// remove deletes what is at a path, if anything. It passes through arrays only if told to.
func (d *draft) remove(f *frame, path []string, inArrays bool) {
	if d.kind < event.Array || d.kind == event.Array && !inArrays {
		return
	}
	d.unfold(f)
	switch i, found := d.find(path[0]); {
	case !found:
	case len(path) > 1:
		d.children[i].remove(f, path[1:], inArrays)
	default:
		f.work += len(d.children) - i
		d.children = slices.Delete(d.children, i, i+1)
	}
}

// get returns the value at a path.
func (d *draft) get(f *frame, path []string) (event.Value, error) {
	switch {
	case !d.open:
		v, err := f.lookUp(d.value, path)
		if len(path) > 0 {
			v = orNull(v)
		}
		return v, err
	case len(path) == 0:
		return f.json(d.appendJSON)
	}
	if i, found := d.find(path[0]); found {
		return d.children[i].get(f, path[1:])
	}
	return event.OfNull(), nil
}

func (d *draft) appendJSON(dst []byte) []byte {
	if !d.open {
		return d.value.AppendJSON(dst)
	}
	return appendContainer(dst, d.kind, len(d.children), func(dst []byte, i int) []byte {
		return d.children[i].appendJSON(appendKey(dst, d.kind, d.children[i].key))
	})
}
