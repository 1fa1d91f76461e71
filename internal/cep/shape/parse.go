// Package shape reads geometries and relates them on a plane.
//
// X is the latitude and Y the longitude, in WKT too, as in Cepheus. GeoJSON has
// its own order, which is reversed on the way in.
package shape

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/encoding/wkt"
	"github.com/paulmach/orb/project"

	"github.com/tocsin/tocsin/event"
)

// Limits on a shape. Relating two takes time by the product of their points.
const (
	MaxPoints = 10_000
	maxBytes  = 100 * MaxPoints
)

// A Shape is a geometry taken apart. It never changes.
type Shape struct {
	// point is all there is to a shape with no parts, which so needs no allocation.
	point orb.Point
	*parts
}

// parts has points, lines or polygons, but never two of these.
type parts struct {
	bound    orb.Bound
	vertices []orb.Point
	paths    []orb.LineString // lines, or the rings of polygons
	polygons orb.MultiPolygon
}

// Point returns the point that s is, if it is one.
func (s Shape) Point() (orb.Point, bool) { return s.point, s.parts == nil }

// ParsePoint reads "lat, lon".
func ParsePoint(text string) (Shape, bool) {
	first, second, _ := strings.Cut(text, ",")
	x, okX := event.OfString(strings.TrimSpace(first)).Float()
	if !okX {
		return Shape{}, false
	}
	y, okY := event.OfString(strings.TrimSpace(second)).Float()
	return Shape{point: orb.Point{x, y}}, okY && finite(orb.Point{x, y})
}

func finite(p orb.Point) bool {
	return math.Abs(p.X()) <= math.MaxFloat64 && math.Abs(p.Y()) <= math.MaxFloat64
}

var errUnknown = errors.New(`write "lat, lon", or WKT or GeoJSON for points, lines or polygons`)

// Parse reads "lat, lon", WKT or GeoJSON.
func Parse(text string) (Shape, error) {
	if s, ok := ParsePoint(text); ok {
		return s, nil
	}
	if len(text) > maxBytes {
		return Shape{}, fmt.Errorf("it is %d bytes, over the limit of %d", len(text), maxBytes)
	}
	parse := parseWKT
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "{") {
		parse = parseGeoJSON
	}
	g, err := parse(text)
	if err != nil {
		return Shape{}, errUnknown
	}
	return takeApart(g)
}

var barePoint = regexp.MustCompile(`[^(), ]+ [^(), ]+`)

func parseWKT(text string) (orb.Geometry, error) {
	text = strings.ToUpper(strings.Join(strings.Fields(text), " "))
	if strings.Contains(text, "COLLECTION") {
		return nil, errUnknown
	}
	if list, ok := strings.CutPrefix(text, "MULTIPOINT"); ok && strings.Count(list, "(") == 1 {
		text = "MULTIPOINT" + barePoint.ReplaceAllString(list, "($0)") // orb reads only this form
	}
	return wkt.Unmarshal(strings.NewReplacer(" ,", ",", "( ", "(", " )", ")").Replace(text))
}

// parseGeoJSON does without orb's package for it, which links a database driver.
func parseGeoJSON(text string) (orb.Geometry, error) {
	var object struct {
		Type        string
		Coordinates json.RawMessage
	}
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		return nil, err
	}
	decode, ok := map[string]func([]byte) (orb.Geometry, error){
		"Point": coordinates[orb.Point], "MultiPoint": coordinates[orb.MultiPoint],
		"LineString": coordinates[orb.LineString], "MultiLineString": coordinates[orb.MultiLineString],
		"Polygon": coordinates[orb.Polygon], "MultiPolygon": coordinates[orb.MultiPolygon],
	}[object.Type]
	if !ok || shortPosition.Match(object.Coordinates) {
		return nil, errUnknown
	}
	return decode(object.Coordinates)
}

// shortPosition finds what encoding/json would fill up with zeros.
var shortPosition = regexp.MustCompile(`\[[^\[,]*\]|null`)

func coordinates[G orb.Geometry](data []byte) (orb.Geometry, error) {
	var g G
	if err := json.Unmarshal(data, &g); err != nil {
		return nil, err
	}
	return project.Geometry(g, swap), nil
}

func swap(p orb.Point) orb.Point { return orb.Point{p[1], p[0]} }

// Why a ring is not one.
var (
	ErrShortRing = errors.New("a polygon needs at least four points, the last the same as the first")
	ErrOpenRing  = errors.New("the last point of a polygon must be the same as the first")
)

func takeApart(g orb.Geometry) (Shape, error) {
	var p parts
	switch g := g.(type) {
	case orb.Point:
		p.vertices = []orb.Point{g}
	case orb.MultiPoint:
		p.vertices = g
	case orb.LineString:
		p.paths = []orb.LineString{g}
	case orb.MultiLineString:
		p.paths = g
	case orb.Polygon:
		p.polygons = orb.MultiPolygon{g}
	case orb.MultiPolygon:
		p.polygons = g
	}
	for _, polygon := range p.polygons {
		if len(polygon) == 0 {
			return Shape{}, ErrShortRing
		}
		for _, ring := range polygon {
			if len(ring) < 4 {
				return Shape{}, ErrShortRing
			} else if !ring.Closed() {
				return Shape{}, ErrOpenRing
			}
			p.paths = append(p.paths, orb.LineString(ring))
		}
	}
	for _, path := range p.paths {
		if len(path) < 2 {
			return Shape{}, errors.New("a line needs at least two points")
		}
		p.vertices = append(p.vertices, path...)
	}
	p.bound = orb.MultiPoint(p.vertices).Bound()
	switch count := len(p.vertices); {
	case count == 0:
		return Shape{}, errors.New("it has no points")
	case count > MaxPoints:
		return Shape{}, fmt.Errorf("it has %d points, over the limit of %d", count, MaxPoints)
	case slices.ContainsFunc(p.vertices, func(v orb.Point) bool { return !finite(v) }):
		return Shape{}, errors.New("its coordinates are not all numbers")
	case count == 1:
		return Shape{point: p.vertices[0]}, nil
	default:
		return Shape{parts: &p}, nil
	}
}
