package canal_test

import (
	"encoding/json"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template/canal"
)

// FuzzColumn holds that no value of a converted column is refused, or spoils the message around it.
func FuzzColumn(f *testing.F) {
	for _, text := range []string{
		"5", "1803938400.123456789012", "-1.5e3", "2027-03-01 22:00:00", ` {"n": [1]} `, `{},"Node":"x"`,
		"point (13.4 52.52)", "MULTIPOLYGON(((0 0,1 0,1 1,0 0)))", "GEOMETRYCOLLECTION(POINT(1 2),LINESTRING EMPTY)",
	} {
		f.Add(text)
	}
	schema, err := canal.New(canal.Config{})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		values := []event.Value{event.OfString(text)}
		if bare, err := event.OfJSON(text); err == nil && bare.Kind() < event.Array {
			values = append(values, bare)
		}
		for _, v := range values {
			for _, column := range []string{"Severity", "LastChanged", "Details", "GeoPath"} {
				change, err := event.Parse([]byte(`{"row":{"` + column + `":` + v.String() + `}}`))
				if err != nil {
					t.Fatal(err)
				}
				message, err := schema.Render(nil, change)
				var parsed struct{ Event map[string]json.RawMessage }
				if err != nil || json.Unmarshal(message, &parsed) != nil || len(parsed.Event) != 1 || parsed.Event[column] == nil {
					t.Fatalf("%s of %s gives %s and %v", column, v, message, err)
				}
			}
		}
	})
}
