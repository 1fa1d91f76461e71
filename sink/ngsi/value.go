package ngsi

import (
	"errors"
	"fmt"
	"math"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/cep/shape"
)

// A value is an attribute or metadata of one row. It is not null.
type value struct {
	event.Value
	name string
	// declared is the type's name in the configuration, if it has one.
	declared string
	held     scalar.Type
	metadata []value
}

func (v value) blame(err error) error { return fmt.Errorf("%.80s: %w", v.name, err) }

// appendNative appends v as v2 and NGSI-LD have it, with numbers and booleans as such.
func (v value) appendNative(dst []byte) ([]byte, error) {
	if f := scalar.FloatOf(v.Value); v.held.IsNumber() && (math.IsNaN(f) || math.IsInf(f, 0)) {
		return nil, fmt.Errorf("%v cannot be a JSON number", f)
	}
	return scalar.AppendJSON(dst, v.held, v.Value), nil
}

var errNotPoint = errors.New("a geo:point must be a single point")

// latLon returns a point as "lat, lon": the very text, if that is how it came.
func (v value) latLon() (string, error) {
	if _, ok := shape.ParsePoint(v.Text()); ok {
		return v.Text(), nil
	}
	lat, lon, err := v.point()
	return lat.Text() + ", " + lon.Text(), err
}

func (v value) point() (lat, lon event.Value, err error) {
	s, err := shape.Parse(v.Text())
	if err != nil {
		return lat, lon, fmt.Errorf("is not a location: %w", err)
	}
	p, ok := s.Point()
	if !ok {
		return lat, lon, errNotPoint
	}
	return event.OfFloat(p.X()), event.OfFloat(p.Y()), nil
}

// appendGeoJSON appends an object as it is, and a point in text with its longitude first.
func (v value) appendGeoJSON(dst []byte) ([]byte, error) {
	if v.Kind() == event.Object {
		return v.AppendJSON(dst), nil
	}
	lat, lon, err := v.point()
	dst = lon.AppendJSON(append(dst, `{"type":"Point","coordinates":[`...))
	return append(lat.AppendJSON(append(dst, ',')), "]}"...), err
}
