package ngsi_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/source/ngsi"
)

// wantFill checks what an attribute makes of a value. Nothing is wanted of one that must be refused.
func wantFill(t *testing.T, a ngsi.Attribute, sent, want string) {
	t.Helper()
	a.Name = "fill"
	r := receive(t, declaring(a))
	if reply := r.post(updatePath, updateOf(silo("a", sent))); want == "" {
		reply.want(t, http.StatusOK, `"code":"472"`)
		r.wantEvents()
	} else {
		r.wantEvents(`Silo {"id":"a","fill":` + want + `}`)
	}
}

func TestValuesTakeTheConfiguredType(t *testing.T) {
	for typ, cases := range map[string]map[string]string{
		"string":  {`21.50`: `"21.50"`, `true`: `"true"`, `" a "`: `" a "`, `{"a":1}`: `"{\"a\":1}"`},
		"int":     {`"21"`: `21`, `21.0`: `21`, `"21.0"`: ``, `21.5`: ``, `"2147483648"`: ``, `""`: ``, `true`: ``},
		"long":    {`"9007199254740993"`: `9007199254740993`, `"+7"`: `7`, `"9223372036854775808"`: ``},
		"float":   {`"0.1"`: `0.1`, `1e39`: ``},
		"double":  {`"21.0"`: `21.0`, `"1.0E7"`: `1.0E7`, `" .5 "`: `0.5`, `21`: `21`, `"NaN"`: ``, `1e999`: ``, `"1,5"`: ``, `[1]`: ``},
		"boolean": {`"TRUE"`: `true`, `"yes"`: `false`, `false`: `false`, `1`: ``},
		"bool":    {`"true"`: `true`, `true`: `true`},
		"date": {
			`"2027-02-03T04:05:06Z"`: `"2027-02-03T04:05:06Z"`, `"2027-02-03T04:05:06.078+0100"`: `"2027-02-03T04:05:06.078+01:00"`,
			`1800000000`: `"2027-01-15T08:00:00Z"`, `"2027-02-03T04:05:06"`: ``, `"20270203"`: ``,
		},
		"geo:point": {
			`"48.10,2.5"`: `"48.10,2.5"`, `{"type":"Point","coordinates":[2.5,48.1]}`: `"48.1, 2.5"`,
			`"48.1"`: ``, `"1, 2, 3"`: ``, `{"type":"Point"}`: ``,
		},
		"Number": {`"21"`: `"21"`, `[1]`: `[1]`},
	} {
		for sent, want := range cases {
			t.Run(typ+" "+sent, func(t *testing.T) { wantFill(t, ngsi.Attribute{Type: typ}, sent, want) })
		}
	}
}

func TestJSONPath(t *testing.T) {
	const sent = `{"raw":["16.2","t"],"big":9007199254740993,"probes":{"c":{"v":3},"a":{"v":1},"b":{"v":2}}}`
	for _, c := range []struct{ path, typ, want string }{
		{"$.raw[0]", "double", "16.2"},
		{"raw[-1]", "string", `"t"`},
		{"$['big']", "long", "9007199254740993"},
		{"$..v", "", "[1,2,3]"},
		{"$.raw[0:1]", "", `["16.2"]`},
		{"$.probes[?(@.v > 2)].v", "int", "3"},
		{"$.probes.*.v", "int", ""},
		{"$.none[*]", "", "[]"},
		{"$.raw[1,0]", "", `["t","16.2"]`},
	} {
		t.Run(c.path, func(t *testing.T) { wantFill(t, ngsi.Attribute{Type: c.typ, JSONPath: c.path}, sent, c.want) })
	}
	wantFill(t, ngsi.Attribute{JSONPath: "$[0]"}, `["`+strings.Repeat("x", 1<<20)+`"]`, "")
}

func TestJSONPathOnMetadataAndXML(t *testing.T) {
	r := receive(t, declaring(ngsi.Attribute{Name: "fill", Type: "double", JSONPath: "$.raw[0]", Metadata: []ngsi.Metadata{{Name: "unit", JSONPath: "$.short"}}}))
	r.post(updatePath, updateOf(silo("a", `{"raw":["16.2","x"]},"metadatas":[{"name":"unit","value":{"short":"t"}}]`)))
	r.post(updatePath, xmlUpdateOf(strings.Replace(xmlSilo("a", "<raw>16.2</raw><raw>x</raw>"), ">t<", "><short>t</short><", 1)), asXML...)
	r.wantEvents(`Silo {"id":"a","fill":16.2,"fill_unit":"t"}`, `Silo {"id":"a","fill":16.2,"fill_unit":"t"}`)
}

func TestAJSONPathThatFindsNothing(t *testing.T) {
	const internal = `{"code":"500","reasonPhrase":"Receiver internal error","details":"An unknown error at the receiver has occured"}` //nolint:misspell // as Cepheus spells it
	r, bad, good := receive(t, declaring(ngsi.Attribute{Name: "fill", JSONPath: "$.v"})), silo("a", `"{\"v\":1}"`), silo("b", `{"v":2}`)
	a := r.post(updatePath, updateOf(bad, good))
	if a.want(t, http.StatusOK, "the jsonpath $.v of attribute fill finds nothing"); a.at("errorCode") != internal {
		t.Errorf("got %s", a.body)
	}
	r.post(notifyPath, notificationOf(bad, good)).wantExactly(t, `{"responseCode":`+internal+`}`)
	r.wantEvents(`Silo {"id":"b","fill":2}`, "dead "+bad, `Silo {"id":"b","fill":2}`)
}

func TestNamesThatClash(t *testing.T) {
	body := updateOf(`{"id":"a","type":"Silo","attributes":[{"name":"id","value":"x"},{"name":"type","value":"y"},{"name":"p_q","value":"attribute"},
		{"name":"p","type":"int","value":"1","metadatas":[{"name":"q","value":"metadata"},{"name":"r","value":null},{"value":"nameless"}]}]}`)
	declared := receive(t, declaring(
		ngsi.Attribute{Name: "p", Metadata: []ngsi.Metadata{{Name: "q"}, {Name: "r", Type: "int"}}}, ngsi.Attribute{Name: "p_q"}, ngsi.Attribute{Name: "id"},
	))
	declared.post(updatePath, body)
	declared.wantEvents(`Silo {"id":"a","p":1,"p_r":null,"p_q":"attribute"}`)
	open := receive(t, ngsi.Config{})
	open.post(updatePath, body)
	open.wantEvents(`{"id":"a","type":"Silo","p_q":"attribute","p":1,"p_r":null}`)
}

func TestWithNothingDeclared(t *testing.T) {
	body := notificationOf(`{"id":"a","type":"Barn","attributes":[{"name":"t","type":"float","value":"n/a"},{"name":"on","type":"boolean","value":"true"}]}`)
	r := receive(t, ngsi.Config{})
	r.post(notifyPath, body).want(t, http.StatusOK, okStatus)
	r.wantEvents(`{"id":"a","type":"Barn","t":"n/a","on":true}`)

	r = receive(t, ngsi.Config{DeclaredOnly: true})
	r.post(notifyPath, body).want(t, http.StatusOK, `"code":"470"`)
	r.post(updatePath, updateOf(silo("a", "1"))).want(t, http.StatusOK, `"code":"472"`)
	r.wantEvents()
}
