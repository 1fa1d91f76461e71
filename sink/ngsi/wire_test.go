package ngsi_test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/internal/ngsi/ngsitest"
	"github.com/tocsin/tocsin/sink/ngsi"
)

func TestWritesEachVersion(t *testing.T) {
	eachVersion(t, func(t *testing.T, version ngsi.Version) {
		want := map[ngsi.Version]struct {
			target, body string
			headers      map[string]string
		}{
			ngsi.V1: {
				"/ngsi10/updateContext?",
				`{"contextElements":[{"id":"T7","type":"Tank","isPattern":"false","attributes":[` +
					`{"name":"level","type":"double","value":"3.0","metadatas":[{"name":"unit","type":"string","value":"m"}]},` +
					`{"name":"open","type":"boolean","value":"false","metadatas":[]}]}],"updateAction":"APPEND"}`,
				map[string]string{"Fiware-Service": "city", "Fiware-ServicePath": "/north", "Link": ""},
			},
			ngsi.V2: {
				"/v2/op/update?",
				`{"actionType":"append","entities":[{"id":"T7","type":"Tank",` +
					`"level":{"type":"Number","value":3,"metadata":{"unit":{"type":"Text","value":"m"}}},"open":{"type":"Boolean","value":false}}]}`,
				map[string]string{"Fiware-Service": "city", "Fiware-ServicePath": "/north"},
			},
			ngsi.LD: {
				"/ngsi-ld/v1/entityOperations/upsert?options=update",
				`[{"id":"urn:ngsi-ld:Tank:T7","type":"Tank",` +
					`"level":{"type":"Property","value":3,"unit":{"type":"Property","value":"m"}},"open":{"type":"Property","value":false}}]`,
				map[string]string{
					"NGSILD-Tenant": "city", "Fiware-Service": "",
					"Link": `<https://models.example/c.jsonld>; rel="http://www.w3.org/ns/json-ld#context"; type="application/ld+json"`,
				},
			},
		}[version]
		broker := ngsitest.New(t)
		cfg := tanks(broker, version,
			ngsi.Attribute{Name: "level", Type: "double", Metadata: []ngsi.Metadata{{Name: "by", Type: "string"}, {Name: "unit", Type: "string"}}},
			ngsi.Attribute{Name: "heat", Type: "double", Metadata: []ngsi.Metadata{{Name: "unit", Type: "string"}}},
			ngsi.Attribute{Name: "open", Type: "boolean"})
		cfg.URL, cfg.Service, cfg.ServicePath, cfg.Token = cfg.URL+"/", "city", "/north", "s3cret-word"
		if version == ngsi.LD {
			cfg.ServicePath, cfg.Context = "", "https://models.example/c.jsonld"
		}
		out := open(t, cfg)
		const body = `{"id":"T7","level":3,"level_unit":"m","level_by":null,"heat":null,"heat_unit":"C","open":false,"other":1}`
		send(t, out, body)

		got := broker.Requests()[0]
		if target := got.Path + "?" + got.Query; target != want.target || got.Body != want.body {
			t.Errorf("got  %s %s\nwant %s %s", target, got.Body, want.target, want.body)
		}
		want.headers["X-Auth-Token"], want.headers["Accept"], want.headers["Content-Type"] = cfg.Token, "application/json", "application/json"
		for name, value := range want.headers {
			if got.Header.Get(name) != value {
				t.Errorf("%s is %q, want %q", name, got.Header.Get(name), value)
			}
		}
		shown, err := out.Preview(row(body))
		if token, _ := shown.Headers.Get("X-Auth-Token"); err != nil || string(shown.Body) != want.body || token != "REDACTED" {
			t.Errorf("the preview has %s and the token %q: %v", shown.Body, token, err)
		}
	})
}

func TestValues(t *testing.T) {
	const (
		point   = `{"coordinates":[2.5,48.1],"type":"Point"}`
		polygon = `{"coordinates":[[[0,0],[1,0],[1,1],[0,0]]],"type":"Polygon"}`
	)
	// Each want is a type and a value in JSON, or else a part of the error.
	for _, c := range []struct{ declared, value, v1, v2, ld string }{
		{"double", `1e7`, `double "1.0E7"`, `Number 10000000`, `Property 10000000`},
		{"double", `"0.0001"`, `double "1.0E-4"`, `Number 0.0001`, `Property 0.0001`},
		{"double", `"NaN"`, `double "NaN"`, "NaN cannot be a JSON number", "NaN cannot be a JSON number"},
		{"float", `16.2`, `float "16.2"`, `Number 16.2`, `Property 16.2`},
		{"long", `9007199254740993`, `long "9007199254740993"`, `Number 9007199254740993`, `Property 9007199254740993`},
		{"int", `1.5`, "x: 1.5 is not an int", "x: 1.5 is not an int", "x: 1.5 is not an int"},
		{"bool", `"true"`, `bool "true"`, `Boolean true`, `Property true`},
		{"string", `7`, `string "7"`, `Text "7"`, `Property "7"`},
		{"string", `"hot (very)"`, `string "hot (very)"`, `TextUnrestricted "hot (very)"`, `Property "hot (very)"`},
		{
			"date", `"2026-03-01T09:00:00.25+01:00"`, `date "2026-03-01T08:00:00Z"`, `DateTime "2026-03-01T08:00:00.25Z"`,
			`Property {"@type":"DateTime","@value":"2026-03-01T08:00:00.25Z"}`,
		},
		{"geo:point", `"48.10,2.5"`, `geo:point "48.10,2.5"`, `geo:point "48.10,2.5"`, `GeoProperty ` + point},
		{"geo:point", point, `geo:point "48.1, 2.5"`, `geo:point "48.1, 2.5"`, `GeoProperty ` + point},
		{"geo:point", `"POINT (48.1 2.5)"`, `geo:point "48.1, 2.5"`, `geo:point "48.1, 2.5"`, `GeoProperty ` + point},
		{"geo:point", polygon, "a single point", "a single point", `GeoProperty ` + polygon},
		{"geo:json", `"48.1, 2.5"`, `geo:json "48.1, 2.5"`, `geo:json ` + point, `GeoProperty ` + point},
		{"geo:json", `"here"`, `geo:json "here"`, "is not a location", "is not a location"},
		{"Relationship", `"urn:s:1"`, `Relationship "urn:s:1"`, `Relationship "urn:s:1"`, `Relationship "urn:s:1"`},
		{"Relationship", `"s1"`, `Relationship "s1"`, `Relationship "s1"`, "must be a URI"},
		{"", `1.50`, `double "1.50"`, `Number 1.50`, `Property 1.50`},
		{"", `2`, `long "2"`, `Number 2`, `Property 2`},
		{"", `true`, `boolean "true"`, `Boolean true`, `Property true`},
		{"", `{"a":["b"]}`, `object {"a":["b"]}`, `StructuredValue {"a":["b"]}`, `Property {"a":["b"]}`},
		{"", `[{"a\u003d":1}]`, `object [{"a=":1}]`, `TextUnrestricted [{"a=":1}]`, `Property [{"a=":1}]`},
	} {
		for version, want := range map[ngsi.Version]string{ngsi.V1: c.v1, ngsi.V2: c.v2, ngsi.LD: c.ld} {
			t.Run(string(version)+" "+c.declared+" "+c.value, func(t *testing.T) {
				broker := ngsitest.New(t)
				cfg := tanks(broker, version)
				if c.declared != "" {
					cfg.Entity.Attributes = []ngsi.Attribute{{Name: "x", Type: c.declared}}
				}
				if err := open(t, cfg).Send(t.Context(), row(`{"x":`+c.value+`}`)); err != nil {
					expect(t, err, dead, want)
					return
				}
				got := broker.Entity("urn:t:0").Attributes["x"]
				if value, _ := json.Marshal(got.Value); got.Type+" "+string(value) != want {
					t.Errorf("got %s %s, want %s", got.Type, value, want)
				}
			})
		}
	}
}

func TestNamesThatAVersionForbids(t *testing.T) {
	for _, c := range []struct {
		version    ngsi.Version
		body, want string
	}{
		{ngsi.V1, `{"id":"a b","type":"x"}`, `{"id":"a b","type":"Tank","isPattern":"false","attributes":[{"name":"type"`},
		{ngsi.V2, `{"id":"é/1%","type":1,"a=b":2}`, `{"id":"%C3%A9%2F1%25","type":"Tank","type_":{"type":"Number","value":1},"a%3Db":`},
		{ngsi.V2, `{"id":7,"a%b":1}`, `{"id":"7","type":"Tank","a%b":`},
		{ngsi.LD, `{"id":"a b","@at":1,"type":2}`, `{"id":"urn:ngsi-ld:Tank:a%20b","type":"Tank","%40at":{"type":"Property","value":1},"type_":`},
		{ngsi.LD, `{"id":"https://t.example/1","location":"hall"}`, `{"id":"https://t.example/1","type":"Tank","location_":{"type":"Property"`},
		{ngsi.LD, `{"location":"48.1, 2.5"}`, `"location":{"type":"GeoProperty","value":{"type":"Point","coordinates":[2.5,48.1]}}`},
	} {
		broker := ngsitest.New(t)
		send(t, open(t, tanks(broker, c.version)), c.body)
		if got := broker.Requests()[0].Body; !strings.Contains(got, c.want) {
			t.Errorf("%s became %s, want %s in it", c.body, got, c.want)
		}
	}
}

func TestNGSILDHasPlainMetadata(t *testing.T) {
	broker := ngsitest.New(t)
	level := ngsi.Attribute{Name: "level", Metadata: []ngsi.Metadata{{Name: "unitCode"}, {Name: "observedAt", Type: "date"}}}
	send(t, open(t, tanks(broker, ngsi.LD, level)), `{"level":1,"level_unitCode":"MTR","level_observedAt":1772352000}`)
	const want = `{"type":"Property","value":1,"unitCode":"MTR","observedAt":"2026-03-01T08:00:00Z"}`
	if got := broker.Requests()[0].Body; !strings.Contains(got, want) {
		t.Errorf("got %s, want %s in it", got, want)
	}
}

func TestAnyTextArrivesAndCanBeReadBack(t *testing.T) {
	eachVersion(t, func(t *testing.T, version ngsi.Version) {
		broker := ngsitest.New(t)
		out := open(t, tanks(broker, version, ngsi.Attribute{Name: "x", Type: "string", Metadata: []ngsi.Metadata{{Name: "m"}}}))
		text := rapid.StringOfN(rapid.OneOf(rapid.RuneFrom([]rune(`<>"'=;()&?/#%\: a0`)), rapid.Rune()), 1, 20, -1)
		rapid.Check(t, func(t *rapid.T) {
			given := map[string]string{"id": text.Draw(t, "id"), "x": text.Draw(t, "x"), "x_m": text.Draw(t, "m")}
			body, _ := json.Marshal(given)
			if err := out.Send(t.Context(), row(string(body))); err != nil {
				t.Fatal(err)
			}
			e := broker.Entity(out.OrderKey(row(string(body))))
			if e.Attributes["x"].Value != given["x"] {
				t.Fatalf("the broker has %+v", e)
			}
			for member, got := range map[string]string{
				"id": strings.TrimPrefix(e.ID, "urn:ngsi-ld:Tank:"), "x_m": e.Attributes["x"].Metadata["m"].Text(),
			} {
				if decoded, _ := url.PathUnescape(got); got != given[member] && decoded != given[member] {
					t.Fatalf("%s became %q", member, got)
				}
			}
		})
	})
}
