package ngsi_test

import (
	"net/http"
	"testing"

	"github.com/tocsin/tocsin/source/ngsi"
)

const (
	normalizedSilo = `{"id":"S1","type":"Silo","fill":{"type":"Text","value":"3.5","metadata":{"unit":{"type":"Text","value":"t"}}},"sealed":{"type":"None","value":null}}`
	keyValuesSilo  = `{"id":"S1","type":"Silo","fill":3.5,"sealed":true}`

	fromNormalized = `Silo {"id":"S1","fill":3.5,"fill_unit":"t","sealed":null}`
	fromKeyValues  = `Silo {"id":"S1","fill":3.5,"fill_unit":null,"sealed":true}`
)

func dataOf(entities string) string { return `{"subscriptionId":"s1","data":[` + entities + `]}` }

func TestV2NotificationFormats(t *testing.T) {
	r := receive(t, silos())
	for _, c := range []struct{ format, body, want string }{
		{"normalized", dataOf(normalizedSilo), fromNormalized},
		{"keyValues", dataOf(keyValuesSilo), fromKeyValues},
		{"values", dataOf(`[3.5,true]`), fromKeyValues},
		{"simplifiedNormalized", normalizedSilo, fromNormalized},
		{"simplifiedKeyValues", keyValuesSilo, fromKeyValues},
	} {
		for _, format := range []string{c.format, ""} {
			r.post("/v2/notify", c.body, "Ngsiv2-AttrsFormat", format).wantExactly(t, "")
			r.wantEvents(c.want)
		}
	}
}

func TestV2KeyValuesAreNotUnwrapped(t *testing.T) {
	const entity = `{"id":"a","type":"T","p":{"value":1}}`
	r := receive(t, ngsi.Config{})
	r.post("/v2/notify", dataOf(entity), "Ngsiv2-AttrsFormat", "keyValues")
	r.post("/v2/op/update?options=forcedUpdate,keyValues", `{"actionType":"update","entities":[`+entity+`]}`)
	r.post("/v2/notify", dataOf(`{"id":"a","p":{"x":1}}`))
	r.wantEvents(entity, entity, `{"id":"a","type":"Thing","p":{"x":1}}`)
}

func TestV2ValuesNeedAnEntity(t *testing.T) {
	cfg := silos()
	cfg.Entities[0].Pattern = true
	r := receive(t, cfg)
	r.post("/v2/notify", dataOf(`[3.5,true]`))
	r.post("/v2/notify?type=Silo&id=S1", dataOf(`[3.5],[3.5,true]`))
	r.wantEvents("dead [3.5,true]", "dead [3.5]", fromKeyValues)
}

func TestV2BadEntitiesDropNoOthers(t *testing.T) {
	const bad = `{"id":"S2","type":"Silo","fill":"x"}`
	r := receive(t, silos())
	r.post("/v2/op/notify", dataOf(bad+`,1,`+keyValuesSilo)).wantExactly(t, "")
	r.wantEvents("dead "+bad, "dead 1", fromKeyValues)
	r.post("/v2/notify", `{}`).want(t, http.StatusBadRequest, "data must be an array")
	r.wantEvents("dead {}")

	update := func(entities string) response {
		return r.post("/v2/op/update", `{"actionType":"append","entities":[`+entities+`]}`)
	}
	update(normalizedSilo).want(t, http.StatusNoContent, "")
	update(bad+","+keyValuesSilo).want(t, http.StatusUnprocessableEntity,
		`{"error":"PartialUpdate","description":"entity 1 (S2): Failed to parse value x for attribute fill"}`)
	update(`{}`).want(t, http.StatusUnprocessableEntity, `"Unprocessable"`)
	update(`{`).want(t, http.StatusBadRequest, `"ParseError"`)
	r.post("/v2/op/update", `{"actionType":"merge","entities":[]}`).want(t, http.StatusBadRequest, `"BadRequest"`)
	r.wantEvents(fromNormalized, fromKeyValues)
}
