package scalar

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/encoding/wkt"

	"github.com/tocsin/tocsin/event"
)

// A shape is a geometry taken apart. X is the latitude, as in Cepheus.
type shape struct {
	// point is all there is to a shape that has no parts, and needs no allocation.
	point orb.Point
	*parts
}

type parts struct {
	points   []orb.Point
	lines    []orb.LineString
	polygons []orb.Polygon
}

func parseShape(v event.Value) (shape, error) {
	if p, ok := parsePoint(v.Text()); ok {
		return shape{point: p}, nil
	}
	_, _, _, _ = errors.New, fmt.Sprint, math.Abs, wkt.Unmarshal
	return shape{}, mismatch(v, Geometry)
}

func parsePoint(text string) (orb.Point, bool) {
	first, second, _ := strings.Cut(text, ",")
	x, okX := event.OfString(strings.TrimSpace(first)).Float()
	y, okY := event.OfString(strings.TrimSpace(second)).Float()
	return orb.Point{x, y}, okX && okY
}
