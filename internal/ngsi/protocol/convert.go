package protocol

import (
	"math"
	"strings"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/internal/timetext"
)

// convert returns v as an event holds type t, and reports whether it fits.
func convert(v event.Value, t scalar.Type) (event.Value, bool) {
	switch {
	case v.IsNull(), t == scalar.Dynamic:
		return v, true
	case t == scalar.String:
		return event.OfString(v.Text()), true
	}
	isText := v.Kind() == event.String
	if isText {
		v = event.OfString(strings.TrimSpace(v.Text()))
	}
	switch t {
	case scalar.Bool:
		return event.OfBool(strings.EqualFold(v.Text(), "true")), isText || v.Kind() == event.Bool
	case scalar.Int, scalar.Long:
		n, err := scalar.Convert(v, t)
		// Cepheus refuses the text "21.0", though JSON's 21.0 is as good as 21.
		return n, err == nil && (!isText || !strings.ContainsAny(v.Text(), ".eE"))
	case scalar.Date:
		return toDate(v)
	case scalar.Geometry:
		return toPoint(v)
	default:
		return toReal(v, t)
	}
}

// asSent converts an untyped field's text by the type that the message gives it,
// since NGSI v1 writes everything as text. What does not fit stays as it came.
func asSent(v event.Value, sentType string) event.Value {
	if v.Kind() == event.String {
		if converted, ok := convert(v, ngsi.TypeOf(sentType)); ok {
			return converted
		}
	}
	return v
}

// toReal keeps a number's digits wherever JSON allows them.
func toReal(v event.Value, t scalar.Type) (event.Value, bool) {
	f, ok := v.Float()
	if !ok || math.IsInf(f, 0) || t == scalar.Float && math.IsInf(float64(float32(f)), 0) {
		return v, false
	}
	if digits, err := event.OfJSON(v.Text()); err == nil {
		return digits, true
	}
	return event.OfFloat(f), true
}

// toDate takes ISO 8601 with a zone, or a JSON number that counts from 1970.
// Digits in text are refused, as they might be a date without its dashes.
func toDate(v event.Value) (event.Value, bool) {
	if v.Kind() == event.Number {
		at, ok := v.Time()
		return event.OfString(at.UTC().Format(time.RFC3339Nano)), ok && at.Year() >= 0 && at.Year() <= 9999
	}
	if at, ok := timetext.Instant(v.Text()); ok {
		return event.OfString(at.Format(time.RFC3339Nano)), true
	}
	return v, false
}

// toPoint takes "lat, lon", or a GeoJSON point, whose longitude comes first.
func toPoint(v event.Value) (event.Value, bool) {
	if v.Kind() == event.Object && member(v, "type").Text() == "Point" {
		var numbers []string
		for n := range member(v, "coordinates").Elements() {
			if numbers = append(numbers, n.Text()); len(numbers) == 2 {
				v = event.OfString(numbers[1] + ", " + numbers[0])
				break
			}
		}
	}
	lat, lon, _ := strings.Cut(v.Text(), ",")
	return v, isReal(lat) && isReal(lon)
}

func isReal(text string) bool {
	f, ok := event.OfString(strings.TrimSpace(text)).Float()
	return ok && !math.IsInf(f, 0)
}

// member returns an object's member, which is missing from any other value.
func member(object event.Value, name string) event.Value {
	for key, v := range object.Members() {
		if key == name {
			return v
		}
	}
	return event.Value{}
}
