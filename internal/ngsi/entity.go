package ngsi

import (
	"strings"

	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// An Entity declares a type of entity.
type Entity struct {
	Type string `yaml:"type,omitempty" validate:"required"`
	// ID is what a source subscribes to, and a sink's id for a row that has none.
	ID string `yaml:"id,omitempty"`
	// Pattern says that ID is a regular expression.
	Pattern    bool        `yaml:"pattern,omitempty"`
	Attributes []Attribute `yaml:"attributes,omitempty" validate:"dive"`
}

// An Attribute declares one value of an entity.
type Attribute struct {
	Name string `yaml:"name,omitempty" validate:"required"`
	// Type is string, int, long, float, double, boolean (or bool), date or
	// geo:point. Under any other name a value is not converted.
	Type string `yaml:"type,omitempty"`
	// JSONPath picks a part of an incoming value.
	JSONPath string     `yaml:"jsonpath,omitempty"`
	Metadata []Metadata `yaml:"metadata,omitempty" validate:"dive"`
}

// Metadata declares a value that describes an attribute. Its fields are as in [Attribute].
type Metadata struct {
	Name     string `yaml:"name,omitempty" validate:"required"`
	Type     string `yaml:"type,omitempty"`
	JSONPath string `yaml:"jsonpath,omitempty"`
}

// Member returns the name that an attribute's metadata has in a flat event.
func Member(attribute, metadata string) string { return attribute + "_" + metadata }

// TypeOf returns how values of a declared type are held: see [scalar.Convert].
// As in Cepheus, letter case counts, and an unknown name is [scalar.Dynamic].
func TypeOf(declared string) scalar.Type {
	switch declared {
	case "string", "int", "long", "float", "double", "boolean", "bool", "date", "geo:point":
		t, _ := scalar.ParseType(declared) // it knows all of these
		return t
	default:
		return scalar.Dynamic
	}
}

// ForbiddenInV2 are the characters that NGSI v2 takes only in an attribute of type TextUnrestricted.
const ForbiddenInV2 = `<>"'=;()`

// IsV2Name reports whether NGSI v2 takes text as an id, a type or a name.
func IsV2Name(text string) bool {
	return text != "" && len(text) <= 256 && !strings.ContainsAny(text, ForbiddenInV2+"&?/#") &&
		!strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
