package ngsi_test

import (
	"encoding/xml"
	"net/http"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/source/ngsi"
)

func xmlSilo(id, fill string) string {
	return `<contextElement><entityId type="Silo" isPattern="false"><id>` + id + `</id></entityId><contextAttributeList>` +
		`<contextAttribute><name>fill</name><type>double</type><contextValue>` + fill + `</contextValue>` +
		`<metadata><contextMetadata><name>unit</name><type>string</type><value>t</value></contextMetadata></metadata>` +
		`</contextAttribute></contextAttributeList></contextElement>`
}

func xmlUpdateOf(element string) string {
	return `<updateContextRequest><contextElementList>` + element + `</contextElementList><updateAction>APPEND</updateAction></updateContextRequest>`
}

func xmlNotificationOf(element string) string {
	return `<notifyContextRequest><subscriptionId>s1</subscriptionId><originator>localhost</originator><contextResponseList><contextElementResponse>` +
		element + `<statusCode><code>200</code></statusCode></contextElementResponse></contextResponseList></notifyContextRequest>`
}

func TestXMLRequestsAndReplies(t *testing.T) {
	const ok = `<code>200</code><reasonPhrase>OK</reasonPhrase><details>All is OK</details>`
	r, both := receive(t, silos()), []string{"Content-Type", "application/xml", "Accept", "application/json;q=0.5, application/xml"}
	element, want := xmlSilo("S1", "3.5"), `Silo {"id":"S1","fill":3.5,"fill_unit":"t","sealed":null}`
	r.post(updatePath, xmlUpdateOf(element), both...).wantExactly(t, xml.Header+`<updateContextResponse><contextResponseList><contextElementResponse>`+
		element+`<statusCode>`+ok+`</statusCode></contextElementResponse></contextResponseList></updateContextResponse>`)
	r.post(notifyPath, xmlNotificationOf(element), both...).wantExactly(t, xml.Header+`<notifyContextResponse><responseCode>`+ok+`</responseCode></notifyContextResponse>`)
	typed := "\uFEFF" + xml.Header + "<!-- by hand -->" + strings.ReplaceAll(xmlUpdateOf(xmlSilo(" S1 ", "\r\n <![CDATA[3.5]]>\r\n")), "><c", ">\r\n <c")
	r.post(updatePath, typed, asXML...).want(t, http.StatusOK, okStatus) // JSON, by default
	r.wantEvents(want, want, want)
}

func TestCharsets(t *testing.T) {
	const latin = `<?xml version="1.0" encoding="ISO-8859-1"?>`
	r, want := receive(t, declaring()), `Silo {"id":"blé"}`
	r.post(updatePath, latin+xmlUpdateOf(xmlSilo("bl\xe9", "1")), asXML...)
	r.post(updatePath, latin+xmlUpdateOf(xmlSilo("bl\xe9", "1")), "Content-Type", "application/xml;charset=iso-8859-1")
	r.post(updatePath, updateOf(silo("bl\xe9", "1")), "Content-Type", "application/json; charset=ISO-8859-1")
	r.post(updatePath, updateOf(silo("a", "1")), "Content-Type", "application/json; charset=runes").want(t, http.StatusOK, badRequest)
	r.wantEvents(want, want, want)
}

func TestXMLIsLimited(t *testing.T) {
	r := receive(t, silos())
	for body, cause := range map[string]string{
		`<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>`:       "DOCTYPE",
		strings.Repeat("<a>", 100_000):                   "64 levels",
		"<a>" + strings.Repeat("<b/>", 250_000) + "</a>": "250000 elements",
		"<a/><a/>": "one XML element",
		"{}":       "one XML element",
		"<a>\n<b>": "line 2",
	} {
		a := r.post(updatePath, body, asXML...)
		if a.want(t, http.StatusOK, badRequest); !strings.Contains(a.header.Get("Tocsin-Error"), cause) {
			t.Errorf("%.40q: got the cause %s, want %s", body, a.header.Get("Tocsin-Error"), cause)
		}
	}
}

func TestStructuredValuesInXMLReplies(t *testing.T) {
	r := receive(t, ngsi.Config{})
	for value, want := range map[string]string{
		`{"raw":[1,"<b>"],"at":{"x":true}}`: `<raw>1</raw><raw>&lt;b&gt;</raw><at><x>true</x></at>`,
		`{"a><b":1}`:                        `{&#34;a&gt;&lt;b&#34;:1}`,
	} {
		r.post(updatePath, updateOf(silo("a", value)), "Accept", "application/xml").want(t, http.StatusOK, "<contextValue>"+want+"</contextValue>")
	}
}

func TestXMLGivesTheSameEventsAsJSON(t *testing.T) {
	r := receive(t, ngsi.Config{})
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[-0-9a.eE<>&"'\\ \né]{0,8}`).Draw(t, "value")
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(text))
		r.post(updatePath, updateOf(`{"id":"a","type":"Silo","attributes":[{"name":"fill","type":"double","value":`+event.OfString(text).String()+
			`,"metadatas":[{"name":"unit","type":"string","value":"t"}]}]}`))
		a := r.post(updatePath, xmlUpdateOf(xmlSilo("a", escaped.String())), "Content-Type", "application/xml", "Accept", "application/xml")
		if got := r.taken(); len(got) != 2 || string(got[0].Data) != string(got[1].Data) {
			t.Fatalf("got %+v", got)
		}
		var reply struct {
			Value string `xml:"contextResponseList>contextElementResponse>contextElement>contextAttributeList>contextAttribute>contextValue"`
		}
		if err := xml.Unmarshal([]byte(a.body), &reply); err != nil || reply.Value != text {
			t.Fatalf("got %s: %v", a.body, err)
		}
	})
}
