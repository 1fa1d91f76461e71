// Package scalar types and evaluates the expressions of statements, with the
// meaning that Java gives them.
//
// A value is an [event.Value] whose [Type] is known from the expression that
// made it. Any type admits null, which is tested with IsNull.
package scalar

import (
	"fmt"
	"maps"
	"strings"

	"github.com/tocsin/tocsin/internal/check"
)

// A Type says what an expression gives, and how its values are held.
type Type uint8

// The types. The numbers are in the order in which they widen.
const (
	Null     Type = iota // the literal null
	Bool                 // event.OfBool
	Int                  // event.OfInt, within 32 bits
	Long                 // event.OfInt
	Float                // event.OfFloat, rounded to 32 bits
	Double               // event.OfFloat
	String               // event.OfString
	Date                 // event.OfInt of the milliseconds since 1970
	Geometry             // "lat, lon" or WKT as a string, or a GeoJSON object
	Dynamic              // any value; see TypeOf
)

func (t Type) String() string {
	return [...]string{"null", "bool", "int", "long", "float", "double", "string", "date", "geometry", "dynamic"}[t]
}

// IsNumber reports whether t is int, long, float or double.
func (t Type) IsNumber() bool { return Int <= t && t <= Double }

// IsInteger reports whether t is int or long.
func (t Type) IsInteger() bool { return t == Int || t == Long }

var typeNames = map[string]Type{
	"bool": Bool, "boolean": Bool,
	"int": Int, "integer": Int, "short": Int, "byte": Int, "long": Long,
	"float": Float, "double": Double,
	"string": String, "date": Date,
	"geometry": Geometry, "geo:point": Geometry,
	"dynamic": Dynamic, "object": Dynamic,
}

// ParseType finds a type by its name or Java's, in any letter case.
func ParseType(name string) (Type, error) {
	short := strings.ToLower(name)
	for _, prefix := range []string{"java.lang.", "java.util."} {
		short = strings.TrimPrefix(short, prefix)
	}
	if t, ok := typeNames[short]; ok {
		return t, nil
	}
	return Null, fmt.Errorf("there is no type %q%s", name, check.Suggest(name, maps.Keys(typeNames)))
}

// commonType returns the type that holds values of both a and b, if there is one.
func commonType(a, b Type) (Type, bool) {
	a, b = min(a, b), max(a, b)
	switch {
	case a == b, a == Null, b == Dynamic:
		return b, true
	case a.IsInteger() && b == Float:
		return Double, true
	default:
		return b, a.IsNumber() && b.IsNumber()
	}
}

// assignable reports whether a value of one type may be stored as another
// without a cast. A dynamic value is checked when it is stored.
func assignable(from, to Type) bool {
	return from == to || from == Null || from == Dynamic || to == Dynamic ||
		from.IsNumber() && to.IsNumber() && from < to
}
