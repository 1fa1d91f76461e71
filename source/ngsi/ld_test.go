package ngsi_test

import (
	"testing"

	"github.com/tocsin/tocsin/source/ngsi"
)

const notifyLD = "/ngsi-ld/v1/notify?subscriptionId=s1"

func TestLDAttributes(t *testing.T) {
	r := receive(t, ngsi.Config{})
	for sent, want := range map[string]string{
		`{"type":"Property","value":3.5,"unitCode":"TNE","error":{"type":"Property","value":0.1}}`: `3.5,"p_unitCode":"TNE","p_error":0.1`,
		`{"type":"Relationship","object":"urn:farm:1"}`:                                            `"urn:farm:1"`,
		`{"type":"Property","value":{"@type":"DateTime","@value":"2027-02-03T04:05:06Z"}}`:         `"2027-02-03T04:05:06Z"`,
		`{"type":"Property","value":"urn:ngsi-ld:null"}`:                                           `null`,
		`{"type":"LanguageProperty","languageMap":{"fr":"blé"}}`:                                   `{"fr":"blé"}`,
		`[{"type":"Property","value":1,"datasetId":"urn:d"},{"type":"Property","value":2}]`:        `2`,
		`[{"value":1,"datasetId":"urn:d"},{"value":2,"datasetId":"urn:e"}]`:                        `1,"p_datasetId":"urn:d"`,
		`{"value":4}`:               `4`,
		`[{"value":1},{"value":2}]`: `[{"value":1},{"value":2}]`,
		`{"type":"box","value":4}`:  `{"type":"box","value":4}`,
		`[1,2]`:                     `[1,2]`,
		`"a"`:                       `"a"`,
	} {
		r.post(notifyLD, dataOf(`{"@context":["x"],"id":"urn:s:1","type":"Silo","p":`+sent+`}`), "Content-Type", "application/ld+json").wantExactly(t, "")
		r.wantEvents(`{"id":"urn:s:1","type":"Silo","p":` + want + `}`)
	}
}

func TestLDNamesTypesAndPoints(t *testing.T) {
	const long, point = "https://uri.etsi.org/ngsi-ld/default-context/", `{"type":"Point","coordinates":[2.5,48.1]}`
	r, want := receive(t, declaring(ngsi.Attribute{Name: "at", Type: "geo:point"})), `Silo {"id":"urn:s:1","at":"48.1, 2.5"}`
	r.post(notifyLD, dataOf(`{"id":"urn:s:1","type":["Building","`+long+`Silo"],"`+long+`at":{"type":"GeoProperty","value":`+point+`}},`+
		`{"type":"Silo"},{"id":"urn:s:1","type":"Silo","at":`+point+`}`)).wantExactly(t, "")
	r.wantEvents(want, `dead {"type":"Silo"}`, want)
}
