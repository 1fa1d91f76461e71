package receive

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/internal/ngsi/subscribe"
	"github.com/tocsin/tocsin/source"
)

// A form is a kind of request. The fuzzer gets only what stands for the * in its
// body, since the time that it takes to shrink a finding grows with the square of its length.
type form struct{ path, contentType, body, seed string }

func forms() []form {
	const (
		v1, v2     = "/v1/updateContext", "/v2/op/update"
		updateV1   = `{"updateAction":"APPEND","contextElements":[*]}`
		notifyV1   = `{"subscriptionId":"s","originator":"o","contextResponses":[*]}`
		notify     = `{"subscriptionId":"s","data":[*]}`
		updateXML  = `<r><updateAction>APPEND</updateAction><contextElementList><contextElement>*</contextElement></contextElementList></r>`
		notifyXML  = `<r><subscriptionId>s</subscriptionId><originator>o</originator><contextResponseList><contextElementResponse>*</contextElementResponse></contextResponseList></r>`
		elementXML = `<entityId type="T"><id>a</id></entityId><contextAttributeList><contextAttribute>*</contextAttribute></contextAttributeList>`
	)
	in := func(outer, inner string) string { return strings.Replace(outer, "*", inner, 1) }
	attributeV1, attributeXML := in(updateV1, `{"id":"a","type":"T","attributes":[{*}]}`), in(updateXML, elementXML)
	entity := in(notify, `{"id":"a","type":"T",*}`)
	all := []form{
		{v1, jsonType, "*", in(updateV1, "{}")},
		{v1, jsonType, updateV1, `{"id":1,"type":"T","attributes":[{}],"isPattern":true}`},
		{v1, jsonType, attributeV1, `"name":"n","value":"1","metadatas":[{"name":"d"}]`},
		{v1, jsonType + ";charset=latin1", attributeV1, "\"name\":\"\xe9\",\"type\":\"int\",\"value\":\"1\""},
		{notifyPathV1, jsonType, notifyV1, `{"statusCode":{},"contextElement":{"id":"a"}}`},
		{v1, xmlType, "*", `<?xml version="1.0" encoding="latin1"?><a/>`},
		{v1, xmlType, updateXML, `<entityId type="T"><id>&lt;</id></entityId>`},
		{v1, xmlType, in(attributeXML, "<name>p</name><contextValue>*</contextValue>"), "<a>1</a><a><b/></a>"},
		{v1, xmlType, in(attributeXML, "<name>n</name><metadata><contextMetadata>*</contextMetadata></metadata>"), "<name>d</name><value/>"},
		{notifyPathV1, xmlType, notifyXML, "<statusCode/><contextElement/>"},
		{v2, jsonType, "*", `{"actionType":"append","entities":[{"id":"a"}]}`},
		{notifyPathV2, jsonType, "*", `{"id":"a","type":"T","n":1}`},
		{notifyPathV2, jsonType, notify, `[1,"1,2",{"a":1},1,true,"s"]`},
		{notifyPathV2, jsonType, entity, `"n":{"value":1,"metadata":{"d":{"value":1e9}}}`},
		{notifyPathLD, jsonType, notify, `{"@id":"u","type":["T"],"@context":1}`},
		{notifyPathLD, jsonType, entity, `"n":[{"value":1,"datasetId":"d","d":{"@value":1}}]`},
		{notifyPathLD, jsonType, entity, `"g":{"type":"Point","coordinates":[1,2]}`},
	}
	for _, seed := range []string{`n "1.5"`, `g "1, 2"`, `p {"a":[1,"\"",null]}`, "i 21", `b "True"`, "s []"} {
		name, value, _ := strings.Cut(seed, " ")
		all = append(all, form{v1, jsonType, in(attributeV1, `"name":"`+name+`","value":*`), value})
	}
	return all
}

// serve returns a server that takes entities, or everything, and tells take of each event.
func serve(f *testing.F, take func(source.Message), entities ...ngsi.Entity) *httpserve.Server {
	rc, err := New(Config{
		Entities: entities, Everything: entities == nil, Subscriptions: subscribe.New(subscribe.Config{}), AnySubscription: true,
		Offer: func(_ context.Context, messages []source.Message) error {
			for _, m := range messages {
				take(m)
			}
			return nil
		},
	})
	if err != nil {
		f.Fatal(err)
	}
	server, err := httpserve.New(httpserve.Config{}, rc.Handle)
	if err == nil {
		err = server.Open(f.Context(), slog.New(slog.DiscardHandler))
	}
	if err != nil {
		f.Fatal(err)
	}
	return server
}

// FuzzPost holds every event and reply to being well formed, whatever is posted.
func FuzzPost(f *testing.F) {
	var malformed []byte
	take := func(m source.Message) {
		if m.Err == nil && !json.Valid(m.Data) {
			malformed = m.Data
		}
	}
	servers := map[bool]*httpserve.Server{false: serve(f, take), true: serve(f, take, ngsi.Entity{Type: "T", ID: "a", Attributes: []ngsi.Attribute{
		{Name: "n", Type: "double", Metadata: []ngsi.Metadata{{Name: "d", Type: "date"}}},
		{Name: "g", Type: "geo:point"}, {Name: "p", JSONPath: "$..a"}, {Name: "i", Type: "int"}, {Name: "b", Type: "bool"}, {Name: "s", Type: "string"},
	}})}
	accept, all := map[bool]string{false: jsonType, true: xmlType}, forms()
	for i, form := range all {
		f.Add(uint8(i), true, false, form.seed)
		f.Add(uint8(i), false, true, form.seed)
	}
	f.Fuzz(func(t *testing.T, i uint8, declared, inXML bool, text string) {
		form, w := all[int(i)%len(all)], httptest.NewRecorder()
		body := strings.Replace(form.body, "*", text, 1)
		malformed = nil
		servers[declared].ServeHTTP(w, &http.Request{
			Method: http.MethodPost, URL: &url.URL{Path: form.path},
			Header: http.Header{"Content-Type": {form.contentType}, "Accept": {accept[inXML]}},
			Body:   io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
		})
		switch kind := w.Header().Get("Content-Type"); {
		case malformed != nil:
			t.Errorf("got the event %s", malformed)
		case w.Code >= http.StatusInternalServerError,
			strings.Contains(kind, "json") && !json.Valid(w.Body.Bytes()),
			strings.Contains(kind, "xml") && xml.Unmarshal(w.Body.Bytes(), new(struct{})) != nil:
			t.Errorf("got %d %s", w.Code, w.Body)
		}
	})
}
