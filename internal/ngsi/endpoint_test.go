package ngsi_test

import (
	"testing"

	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/ngsi"
)

func TestAnOperationGoesBetweenPathAndQuery(t *testing.T) {
	for _, c := range []struct{ url, operation, want string }{
		{"http://b.example", "/v2", "http://b.example/v2"},
		{"http://b.example/orion/#top", "/v2", "http://b.example/orion/v2"},
		{"http://b.example/?key=1", "/v2", "http://b.example/v2?key=1"},
		{"http://b.example?key=1", "/upsert?options=update", "http://b.example/upsert?options=update&key=1"},
	} {
		if got := ngsi.URLOf(ngsi.Endpoint{URL: c.url}, c.operation); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestOnlyCepheusOwnTypesAreConverted(t *testing.T) {
	for name, want := range map[string]scalar.Type{
		"bool": scalar.Bool, "geo:point": scalar.Geometry, "date": scalar.Date,
		"Double": scalar.Dynamic, "integer": scalar.Dynamic, "": scalar.Dynamic,
	} {
		if got := ngsi.TypeOf(name); got != want {
			t.Errorf("%q is %s, want %s", name, got, want)
		}
	}
}
