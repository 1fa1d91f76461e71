package canal

import (
	"encoding/json"
	"strings"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/encoding/wkt"

	"github.com/tocsin/tocsin/event"
)

// appendDocument unwraps an object or array that a text column holds. Blank text is an empty object.
func appendDocument(dst []byte, v event.Value) []byte {
	if isBlank(v) {
		return append(dst, "{}"...)
	}
	return unwrap(v).AppendJSON(dst)
}

// appendGeometry takes GeoJSON or WKT from a text column. Blank text is null.
func appendGeometry(dst []byte, v event.Value) []byte {
	if isBlank(v) {
		return event.OfNull().AppendJSON(dst)
	}
	if v = unwrap(v); v.Kind() == event.String {
		if shape, err := wkt.Unmarshal(strings.ToUpper(strings.Join(strings.Fields(v.Text()), " "))); err == nil {
			if text, err := json.Marshal(geoJSONOf(shape)); err == nil {
				return append(dst, text...)
			}
		}
	}
	return v.AppendJSON(dst)
}

func isBlank(v event.Value) bool {
	return v.Kind() == event.String && strings.TrimSpace(v.Text()) == ""
}

// unwrap leaves a scalar alone, as the text 42 cannot be told from a JSON column's "42".
func unwrap(v event.Value) event.Value {
	if v.Kind() == event.String {
		if inner, err := event.OfJSON(v.Text()); err == nil && (inner.Kind() == event.Object || inner.Kind() == event.Array) {
			return inner
		}
	}
	return v
}

// geoJSON does without orb's package for it, which links a database driver.
type geoJSON struct {
	Type        string       `json:"type"`
	Coordinates orb.Geometry `json:"coordinates,omitzero"`
	Geometries  []geoJSON    `json:"geometries,omitzero"`
}

func geoJSONOf(shape orb.Geometry) geoJSON {
	members, isCollection := shape.(orb.Collection)
	if !isCollection {
		return geoJSON{Type: shape.GeoJSONType(), Coordinates: shape}
	}
	collection := geoJSON{Type: shape.GeoJSONType(), Geometries: []geoJSON{}}
	for _, member := range members {
		collection.Geometries = append(collection.Geometries, geoJSONOf(member))
	}
	return collection
}
