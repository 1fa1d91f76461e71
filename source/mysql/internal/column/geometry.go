package column

import (
	"encoding/binary"
	"math"

	"github.com/go-mysql-org/go-mysql/utils"
)

// The types of well-known binary.
const (
	point = iota + 1
	lineString
	polygon
	multiPoint
	multiLineString
	multiPolygon
	collection
)

const (
	sridSize   = 4
	maxNesting = 32
)

var shapeNames = [...]string{"", "Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection"}

// appendGeometry writes a stored geometry as GeoJSON, or reports that it is malformed.
// No axes are swapped: MySQL stores longitude first whichever way it was written,
// and MariaDB knows only x and y.
func appendGeometry(dst []byte, stored string) ([]byte, bool) {
	if len(stored) <= sridSize {
		return append(dst, "null"...), true
	}
	w := wkb{in: utils.StringToByteSlice(stored[sridSize:])}
	dst = w.geometry(dst, 0)
	return dst, !w.malformed
}

// A wkb reads well-known binary, which both servers store little-endian.
type wkb struct {
	in        []byte
	malformed bool
}

func (w *wkb) take(size int) uint64 {
	if len(w.in) < size {
		w.malformed = true
		return 0
	}
	var bits [8]byte
	w.in = w.in[copy(bits[:size], w.in):]
	return binary.LittleEndian.Uint64(bits[:])
}

func (w *wkb) header() uint64 {
	order, shape := w.take(1), w.take(4)
	if order != 1 || shape < point || shape > collection {
		w.malformed = true
		return point
	}
	return shape
}

func (w *wkb) geometry(dst []byte, depth int) []byte {
	shape := w.header()
	dst = append(append(dst, `{"type":"`...), shapeNames[shape]...)
	if shape == collection {
		dst = append(dst, `","geometries":`...)
	} else {
		dst = append(dst, `","coordinates":`...)
	}
	return append(w.contents(dst, shape, depth), '}')
}

func (w *wkb) contents(dst []byte, shape uint64, depth int) []byte {
	w.malformed = w.malformed || depth > maxNesting
	dst = append(dst, '[')
	if shape == point {
		dst = append(appendFloat(dst, math.Float64frombits(w.take(8)), 64), ',')
		return append(appendFloat(dst, math.Float64frombits(w.take(8)), 64), ']')
	}
	for i := range w.take(4) {
		if w.malformed {
			break
		}
		if i > 0 {
			dst = append(dst, ',')
		}
		switch shape {
		case lineString, polygon: // a list of the shape before it, without headers
			dst = w.contents(dst, shape-1, depth)
		case multiPoint, multiLineString, multiPolygon:
			dst = w.contents(dst, w.header(), depth+1)
		default:
			dst = w.geometry(dst, depth+1)
		}
	}
	return append(dst, ']')
}
