package protocol

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/source"
)

// longestText keeps the fuzzer going: it stops to shrink each new input, which takes
// the square of its length in runs.
const longestText = 128

// A form is a kind of request. The fuzzer gets only what stands for the * in its body.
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

// An inspector is a server that takes everything, and fails its test for an event that is not JSON.
type inspector struct {
	*testing.T
	inXML bool
}

func (in inspector) Header(name string) string {
	if in.inXML && name == "Accept" {
		return xmlType
	}
	return ""
}

func (inspector) Hold(int) *Answer                               { return nil }
func (inspector) Admit(string, func() uint64) (known, twin bool) { return true, false }

func (in inspector) Offer(messages []source.Message) *Answer {
	for _, m := range messages {
		if m.Err == nil && !json.Valid(m.Data) {
			in.Errorf("got the event %s", m.Data)
		}
	}
	return nil
}

func isWellFormed(a Answer) bool {
	if !strings.HasPrefix(a.ContentType, xmlType) {
		return a.ContentType == "" || json.Valid([]byte(a.Body))
	}
	for decoder := xml.NewDecoder(strings.NewReader(a.Body)); ; {
		if _, err := decoder.Token(); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// FuzzPost holds every event and answer to being well formed, whatever is posted.
func FuzzPost(f *testing.F) {
	open, _ := NewSchema(nil, true)
	declared, err := NewSchema([]ngsi.Entity{{Type: "T", ID: "a", Attributes: []ngsi.Attribute{
		{Name: "n", Type: "double", Metadata: []ngsi.Metadata{{Name: "d", Type: "date"}}},
		{Name: "g", Type: "geo:point"}, {Name: "p", JSONPath: "$..a"}, {Name: "i", Type: "int"}, {Name: "b", Type: "bool"}, {Name: "s", Type: "string"},
	}}}, false)
	if err != nil {
		f.Fatal(err)
	}
	schemas, all := map[bool]*Schema{false: open, true: declared}, forms()
	for i, form := range all {
		f.Add(uint8(i), true, false, form.seed)
		f.Add(uint8(i), false, true, form.seed)
	}
	f.Fuzz(func(t *testing.T, i uint8, isDeclared, inXML bool, text string) {
		if len(text) > longestText {
			return
		}
		form := all[int(i)%len(all)]
		route, routed := RouteOf(form.path)
		body, expected := route.Expect(form.contentType)
		body.Data = []byte(strings.Replace(form.body, "*", text, 1))
		if a := schemas[isDeclared].Answer(Request{Route: route, Body: body, Server: inspector{t, inXML}}); !routed || !expected || !isWellFormed(a) {
			t.Errorf("got %+v", a)
		}
	})
}
