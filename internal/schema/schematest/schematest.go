// Package schematest puts a JSON Schema before an independent validator.
package schematest

import (
	"bytes"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tocsin/tocsin/internal/document"
)

// Compile fails the test unless text is a valid schema.
func Compile(t *testing.T, text []byte) *jsonschema.Schema {
	t.Helper()
	const name = "urn:tocsin:schema"
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(name, decode(t, text)); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile(name)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// Validate returns what the schema finds wrong with a YAML document.
func Validate(t *testing.T, schema *jsonschema.Schema, yaml string) error {
	t.Helper()
	root, err := document.Parse("document", []byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	return schema.Validate(decode(t, root.AppendJSON(nil)))
}

func decode(t *testing.T, json []byte) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(json))
	if err != nil {
		t.Fatal(err)
	}
	return value
}
