package shape

import (
	"math"
	"slices"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/geo"
	"github.com/paulmach/orb/planar"
)

// touching is the distance, about a ten-thousandth of a millimetre, within which
// a point is on a line. It absorbs the rounding of points computed along one.
const touching = 1e-12

// A place is where a point lies in relation to a shape.
type place uint8

const (
	outside place = iota
	onBoundary
	inside
)

func (s Shape) eachVertex(yield func(orb.Point) bool) {
	if s.parts == nil {
		yield(s.point)
		return
	}
	for _, v := range s.vertices {
		if !yield(v) {
			return
		}
	}
}

// eachEdge yields a lone point as an edge of no length.
func (s Shape) eachEdge(yield func(from, to orb.Point) bool) {
	if s.dimension() == 0 {
		for v := range s.eachVertex {
			if !yield(v, v) {
				return
			}
		}
		return
	}
	for _, path := range s.paths {
		for i := range len(path) - 1 {
			if !yield(path[i], path[i+1]) {
				return
			}
		}
	}
}

func (s Shape) dimension() int {
	switch {
	case s.parts == nil || len(s.paths) == 0:
		return 0
	case len(s.polygons) == 0:
		return 1
	default:
		return 2
	}
}

func (s Shape) locate(p orb.Point) place {
	if s.parts != nil && !s.bound.Pad(touching).Contains(p) {
		return outside
	}
	for from, to := range s.eachEdge {
		if !onEdge(from, to, p) {
			continue
		}
		if s.dimension() == 2 || s.dimension() == 1 && s.endsAt(p) {
			return onBoundary
		}
		return inside
	}
	if s.dimension() == 2 && planar.MultiPolygonContains(s.polygons, p) {
		return inside
	}
	return outside
}

func onEdge(from, to, p orb.Point) bool {
	return planar.DistanceFromSegmentSquared(from, to, p) <= touching*touching
}

// endsAt reports whether an odd number of lines end at p: where two meet, or one closes, there is no end.
func (s Shape) endsAt(p orb.Point) (odd bool) {
	for _, line := range s.paths {
		odd = odd != ((line[0] == p) != (line[len(line)-1] == p))
	}
	return odd
}

// crossing returns how far along the edge from a to b it crosses that from c to d.
func crossing(a, b, c, d orb.Point) (along float64, ok bool) {
	sideA, sideB := side(c, d, a), side(c, d, b)
	return sideA / (sideA - sideB), sideA*sideB < 0 && side(a, b, c)*side(a, b, d) < 0
}

// side is positive on one side of the line through a and b, and negative on the other.
func side(a, b, p orb.Point) float64 { return (b[0]-a[0])*(p[1]-a[1]) - (b[1]-a[1])*(p[0]-a[0]) }

func interpolate(a, b orb.Point, along float64) orb.Point {
	return orb.Point{a[0] + along*(b[0]-a[0]), a[1] + along*(b[1]-a[1])}
}

// foot returns how far along the edge from a to b its nearest point to p is,
// with Y shrunk by the given scale.
func foot(a, b, p orb.Point, scale float64) float64 {
	dx, dy := b[0]-a[0], (b[1]-a[1])*scale
	if dx == 0 && dy == 0 {
		return 0
	}
	return max(0, min(1, ((p[0]-a[0])*dx+(p[1]-a[1])*scale*dy)/(dx*dx+dy*dy)))
}

// Intersects reports whether a and b have a point in common.
func Intersects(a, b Shape) bool {
	switch {
	case b.parts == nil:
		return a.locate(b.point) != outside
	case a.parts == nil:
		return b.locate(a.point) != outside
	case !a.bound.Pad(touching).Intersects(b.bound):
		return false
	case a.holdsVertexOf(b), b.holdsVertexOf(a):
		return true
	}
	for from, to := range a.eachEdge {
		for c, d := range b.eachEdge {
			if _, ok := crossing(from, to, c, d); ok {
				return true
			}
		}
	}
	return false
}

func (s Shape) holdsVertexOf(other Shape) bool {
	return slices.ContainsFunc(other.vertices, func(v orb.Point) bool { return s.locate(v) != outside })
}

// Covers reports whether no point of b is outside a.
func Covers(a, b Shape) bool {
	covers, _ := enclose(a, b)
	return covers
}

// Contains reports whether a covers b, and b does not lie wholly on a's boundary.
func Contains(a, b Shape) bool {
	covers, enters := enclose(a, b)
	return covers && enters
}

func enclose(a, b Shape) (covers, enters bool) {
	if b.parts == nil {
		at := a.locate(b.point)
		return at != outside, at == inside
	}
	if a.dimension() < b.dimension() {
		return false, false
	}
	visited := a.survey(b)
	for _, polygon := range b.polygons { // it may fill a hole exactly
		visited[a.locate(interiorPoint(polygon))] = true
	}
	if visited[outside] || b.dimension() == 2 && b.survey(a)[inside] { // or have one within it
		return false, false
	}
	return true, visited[inside]
}

// survey tells which places of s the points and edges of other pass through.
// An edge is cut wherever it meets s, so that each piece lies in one place.
func (s Shape) survey(other Shape) (visited [inside + 1]bool) {
	var room [16]float64
	for from, to := range other.eachEdge {
		cuts := append(room[:0], 0, 1)
		for c, d := range s.eachEdge {
			if along, ok := crossing(from, to, c, d); ok {
				cuts = append(cuts, along)
			}
			for _, end := range [...]orb.Point{c, d} {
				if onEdge(from, to, end) {
					cuts = append(cuts, foot(from, to, end, 1))
				}
			}
		}
		slices.Sort(cuts)
		cuts = slices.Compact(cuts)
		for i := range len(cuts) - 1 {
			visited[s.locate(interpolate(from, to, (cuts[i]+cuts[i+1])/2))] = true
		}
	}
	return visited
}

// interiorPoint looks along a line between the polygon's two lowest levels of
// vertices, which is inside it from the first edge that it meets to the second.
func interiorPoint(polygon orb.Polygon) orb.Point {
	bound := polygon.Bound()
	next := bound.Top()
	for _, ring := range polygon {
		for _, v := range ring {
			if v.Y() > bound.Bottom() {
				next = min(next, v.Y())
			}
		}
	}
	y := (bound.Bottom() + next) / 2
	first, second := bound.Right(), bound.Right()
	for _, ring := range polygon {
		for i, to := range ring[1:] {
			if from := ring[i]; (from.Y() < y) != (to.Y() < y) {
				x := interpolate(from, to, (y-from.Y())/(to.Y()-from.Y())).X()
				first, second = min(first, x), min(second, max(first, x))
			}
		}
	}
	return orb.Point{(first + second) / 2, y}
}

// Distance returns the least distance between a and b on a plane, in the unit of their coordinates.
func Distance(a, b Shape) float64 {
	return gap(a, b, planar.DistanceFromSegment)
}

// Metres returns the least distance between a and b over a sphere of the Earth's equatorial radius.
func Metres(a, b Shape) float64 {
	return gap(a, b, func(from, to, p orb.Point) float64 {
		// The plane is cut open at the meridian opposite the edge.
		p[1] -= 360 * math.Round((p[1]-(from[1]+to[1])/2)/360)
		nearest := interpolate(from, to, foot(from, to, p, math.Cos(p.X()*math.Pi/180)))
		return geo.DistanceHaversine(swap(nearest), swap(p))
	})
}

func gap(a, b Shape, toEdge func(from, to, p orb.Point) float64) float64 {
	if Intersects(a, b) {
		return 0
	}
	least := math.Inf(1)
	for range 2 {
		for p := range a.eachVertex {
			for from, to := range b.eachEdge {
				least = min(least, toEdge(from, to, p))
			}
		}
		a, b = b, a
	}
	return least
}
