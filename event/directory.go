package event

import (
	"hash/maphash"
	"math/bits"
	"slices"
)

const (
	// fewChildren are quicker to walk through than to list.
	fewChildren = 32
	// fewWalks through a container cost about what listing it does.
	fewWalks = 4
)

// A directory lists the children of large containers, so that many look-ups in
// one do not each walk through it.
type directory struct {
	listings map[int32]listing // by container
	cells    []int32
	// seed keeps an event's author from choosing keys that collide.
	seed maphash.Seed
}

// A listing's cells are an array's elements in order, or a hash table of an object's members.
type listing struct{ walks, from, to int }

func (d *directory) reset() {
	if len(d.listings) > 0 {
		clear(d.listings)
		d.cells = d.cells[:0]
	}
}

// listed returns a container's cells, or nil while it is cheaper to walk.
func (e *Event) listed(container int32) []int32 {
	if e.index.nodes[container].length <= fewChildren {
		return nil
	}
	return e.visit(container)
}

// visit counts a look-up in a large container, and lists it once that pays.
func (e *Event) visit(container int32) []int32 {
	d := &e.directory
	if d.listings == nil {
		d.listings, d.seed = map[int32]listing{}, maphash.MakeSeed()
	}
	l := d.listings[container]
	if l.walks <= fewWalks {
		if l.walks++; l.walks > fewWalks {
			l.from = len(d.cells)
			e.list(&e.index.nodes[container])
			l.to = len(d.cells)
		}
		d.listings[container] = l
	}
	if l.walks <= fewWalks {
		return nil
	}
	return d.cells[l.from:l.to]
}

// list appends a container's cells to the directory.
func (e *Event) list(container *node) {
	size := int(container.length)
	if container.kind == Object {
		size = 2 << bits.Len(uint(size))
	}
	from := len(e.directory.cells)
	e.directory.cells = slices.Grow(e.directory.cells, size)[:from+size]
	cells := e.directory.cells[from:]
	clear(cells)
	for at := container.last; at > 0; at = e.index.nodes[at].previous {
		if container.kind == Array {
			size--
			cells[size] = at
		} else if cell := e.cellOf(cells, e.key(at)); *cell == 0 { // of repeated keys the last counts
			*cell = at
		}
	}
}

// cellOf returns the cell that holds the member with the given key, or else an empty one.
func (e *Event) cellOf(cells []int32, key string) *int32 {
	for i, mask := maphash.String(e.directory.seed, key), uint64(len(cells)-1); ; i++ { //nolint:gosec // never empty
		if cell := &cells[i&mask]; *cell == 0 || e.index.hasKey(&e.index.nodes[*cell], key) {
			return cell
		}
	}
}
