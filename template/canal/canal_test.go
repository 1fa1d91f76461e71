package canal_test

import (
	"encoding/json"
	"fmt"
	"log"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template/canal"
)

func Example() {
	schema, err := canal.New(canal.Config{Severities: map[string]string{"4": "Warning"}})
	if err != nil {
		log.Fatal(err)
	}
	change, err := event.Parse([]byte(`{"op": "delete", "at": "2027-03-01T22:00:00Z",
		"row": {"EventID": 18446744073709551615, "Severity": 4, "LastChanged": 1803938400.250}}`))
	if err != nil {
		log.Fatal(err)
	}
	message, _ := schema.Render(nil, change)
	fmt.Println(string(message))
	// Output:
	// {"@timestamp":"2027-03-01T22:00:00Z","_domain":"fault","_type":"event","_version":"5.0.0","_deleted":true,"event":{"EventID":18446744073709551615,"Severity":"Warning","LastChanged":"2027-03-01T22:00:00.25Z"}}
}

// convert returns the JSON that a column's JSON becomes.
func convert(t rapid.TB, column, value string) string {
	schema, err := canal.New(canal.Config{Times: []string{"Cleared"}, JSON: []string{"Tags"}, Geometries: []string{"Area"}})
	if err != nil {
		t.Fatal(err)
	}
	change, err := event.Parse(fmt.Appendf(nil, `{"op":"insert","row":{%q:%s}}`, column, value))
	if err != nil {
		t.Fatal(err)
	}
	message, err := schema.Render(nil, change)
	var parsed struct{ Event map[string]json.RawMessage }
	if err != nil || json.Unmarshal(message, &parsed) != nil {
		t.Fatalf("got %s and %v", message, err)
	}
	return string(parsed.Event[column])
}

func TestColumns(t *testing.T) {
	for _, c := range [][3]string{
		{"Severity", `5`, `"Critical"`},
		{"Severity", `"0"`, `"Normal"`},
		{"Severity", `9`, `"9"`},
		{"Severity", `"Major"`, `"Major"`},
		{"Severity", `null`, `null`},
		{"OrigSeverity", `1`, `1`},
		{"Duration", `12345678901234567.890`, `12345678901234567.890`},
		{"Summary", `"{\"a\": 1}\n"`, `"{\"a\": 1}\n"`},
		{"LastChanged", `1803938400.123456789012`, `"2027-03-01T22:00:00.123456789012Z"`},
		{"LastChanged", `1803938400.000`, `"2027-03-01T22:00:00Z"`},
		{"LastChanged", `1803938400010.5`, `"2027-03-01T22:00:00.0105Z"`},
		{"LastChanged", `1.8039384e9`, `"2027-03-01T22:00:00Z"`},
		{"LastChanged", `0.000`, `"1970-01-01T00:00:00Z"`},
		{"LastChanged", `-1.5`, `"1969-12-31T23:59:58.5Z"`},
		{"LastReported", `"1803938400"`, `"2027-03-01T22:00:00Z"`},
		{"LastReported", `"2027-03-01T23:00:00.120000+01:00"`, `"2027-03-01T22:00:00.12Z"`},
		{"FirstReported", `"2027-03-01 22:00:00.000001"`, `"2027-03-01T22:00:00.000001Z"`},
		{"FirstReported", `"soon"`, `"soon"`},
		{"FirstReported", `null`, `null`},
		{"Cleared", `1803938400`, `"2027-03-01T22:00:00Z"`},
		{"Details", `{"n":1.10}`, `{"n":1.10}`},
		{"Details", `" {\"n\":9007199254740993} "`, `{"n":9007199254740993}`},
		{"Details", `""`, `{}`},
		{"Details", `"42"`, `"42"`},
		{"Details", `"{},\"Node\":\"x\""`, `"{},\"Node\":\"x\""`},
		{"Tags", `"[1]"`, `[1]`},
		{"GeoLocation", `"{\"type\":\"Point\",\"coordinates\":[1,2]}"`, `{"type":"Point","coordinates":[1,2]}`},
		{"GeoLocation", `"point (13.4  52.52)"`, `{"type":"Point","coordinates":[13.4,52.52]}`},
		{"GeoLocation", `"POINT(0 0)"`, `{"type":"Point","coordinates":[0,0]}`},
		{"GeoLocation", `"POINT(NaN 0)"`, `"POINT(NaN 0)"`},
		{"GeoLocation", `""`, `null`},
		{"GeoPath", `"LINESTRING(0 0, 1 2)"`, `{"type":"LineString","coordinates":[[0,0],[1,2]]}`},
		{"Area", `"GEOMETRYCOLLECTION(POINT(1 2))"`, `{"type":"GeometryCollection","geometries":[{"type":"Point","coordinates":[1,2]}]}`},
	} {
		if got := convert(t, c[0], c[1]); got != c[2] {
			t.Errorf("%s %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestEpochsKeepEveryDigit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := time.Unix(rapid.Int64Range(1e8, 9e9).Draw(t, "seconds"), rapid.Int64Range(0, 1e9-1).Draw(t, "nanos")).UTC()
		digits := fmt.Sprint(at.UnixNano())
		point := len(digits) - 3*rapid.IntRange(0, 3).Draw(t, "unit")
		epoch := strings.TrimSuffix(digits[:point]+"."+digits[point:], ".")
		if got, want := convert(t, "LastChanged", epoch), `"`+at.Format(time.RFC3339Nano)+`"`; got != want {
			t.Fatalf("%s: got %s, want %s", epoch, got, want)
		}
	})
}

func TestAnyTextMakesJSON(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"POINT", "MULTI", "POLYGON", "LINESTRING", "GEOMETRYCOLLECTION", "EMPTY", "(", ")", "1 2", " ", ",", ".", "{", "}", `"`, "0", "\\"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		for _, column := range []string{"Severity", "LastChanged", "Details", "GeoPath"} {
			if convert(t, column, event.OfString(text).String()) == "" {
				t.Fatalf("%s is lost", column)
			}
		}
	})
}

func TestMistakes(t *testing.T) {
	_, err := canal.New(canal.Config{Severities: map[string]string{"high": "x", "3": ""}, Times: []string{"A"}, JSON: []string{"A"}})
	for _, want := range []string{`the level "high"`, "no name for level 3", "among the times"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	schema, _ := canal.New(canal.Config{})
	other, _ := event.Parse([]byte(`{"EventID": 1}`))
	if _, err := schema.Render(nil, other); err == nil {
		t.Error("an event with no row was rendered")
	}
}
