package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tocsin/tocsin/internal/document/documenttest"
)

// A cappedNGSI is a runner that tells an inbox of each entity with a text.
type cappedNGSI struct {
	*hook
	in   *inbox
	told []string
}

func startCappedNGSI(t *testing.T, mebibytes int64) *cappedNGSI {
	n := &cappedNGSI{in: startInbox(t)}
	documenttest.Files(t, fmt.Sprintf(`
sources:
  s:
    ngsi:
      address: 127.0.0.1:0
      any_subscription: true
      entities:
      - type: Thing
        attributes: [{name: text}, {name: first, jsonpath: "$[0]"}, {name: all, jsonpath: $..a}, {name: twice, jsonpath: $..a..b}]
sinks: {k: {http: {url: %q}}}
rules: [{from: Thing, when: text != null, send: [{to: k, body: {text: "{{text}}"}}]}]`, n.in.URL))
	n.hook = startHook(t, "")
	n.capAt(mebibytes)
	return n
}

// ask returns the status, the cause and the body of the answer, as one text.
func (n *cappedNGSI) ask(path, body string) string {
	header := http.Header{"Content-Type": {"application/json"}}
	if strings.HasPrefix(body, "<") {
		header.Set("Content-Type", "application/xml")
	}
	reply, err := n.exchange(path, body, header)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d %s%s", reply.status, reply.header.Get("Tocsin-Error"), reply.body)
}

// want also checks that the next event is delivered, and that nothing else was.
func (n *cappedNGSI) want(name, path, body string, status int, text string) {
	n.t.Helper()
	if got := n.ask(path, body); !strings.HasPrefix(got, fmt.Sprint(status, " ")) || !strings.Contains(got, text) {
		n.t.Errorf("%s: got %.300s, want %d with %q", name, got, status, text)
	}
	n.told = append(n.told, "after "+name)
	n.ask(updateV2, entitiesV2(fmt.Sprintf(`{"id":"a","text":%q}`, "after "+name)))
	n.in.await(n.t, len(n.told))
	n.in.want(n.t, n.told...)
}

const (
	updateV1 = "/v1/updateContext"
	updateV2 = "/v2/op/update?options=keyValues"
	// unheard is an entity that would be told of, if its request were taken.
	unheard = `{"id":"a","type":"Thing","text":"no"}`
)

func listOf(n int, item string) string { return strings.Repeat(item+",", n-1) + item }

func entitiesV2(list string) string { return `{"actionType":"append","entities":[` + list + `]}` }

func notified(list string) string { return `{"subscriptionId":"s","data":[` + list + `]}` }

func TestLimitsOfAnNGSIRequest(t *testing.T) {
	const (
		refusal = "50000 entities, with 250000 attributes"
		five    = `{"id":"a","type":"Thing","a":1,"b":1,"c":1,"d":1,"e":1}`
		inV1    = `{"id":"a","type":"Thing","attributes":[{"name":"a","value":1}]}`
	)
	elementsV1 := func(list string) string { return `{"updateAction":"APPEND","contextElements":[` + list + `]}` }
	describedV1 := func(metadata int) string {
		return elementsV1(strings.Replace(inV1, "1", `1,"metadatas":[`+listOf(metadata, `{"name":"m"}`)+`]`, 1))
	}
	n := startCappedNGSI(t, 300)
	n.want("most of both", updateV2, entitiesV2(listOf(50_000, five)), 204, "")
	n.want("too many entities", updateV2, entitiesV2(listOf(50_001, unheard)), 413, refusal)
	n.want("far too many entities", updateV2, entitiesV2(listOf(2e6, "1")), 413, refusal)
	n.want("too many attributes", updateV2, entitiesV2(listOf(49_999, five)+`,{"text":"no",`+five[1:]), 413, refusal)
	n.want("most in v1", updateV1, elementsV1(listOf(50_000, inV1)), 200, "All is OK")
	n.want("too many in v1", updateV1, elementsV1(listOf(50_001, inV1)), 413, refusal)
	n.want("most metadata", updateV1, describedV1(249_999), 200, "All is OK")
	n.want("too many metadata", updateV1, describedV1(250_000), 413, refusal)
	for _, path := range []string{"/v2/notify", "/ngsi-ld/v1/notify"} {
		n.want("most at "+path, path, notified(listOf(50_000, five)), 200, "")
		n.want("too many at "+path, path, notified(listOf(50_001, unheard)), 413, refusal)
	}
	n.stop(syscall.SIGTERM)
	wantText(t, command(t, 0, "dead", "list"), "0 waiting (0 B), 2 dead") // the notifications
}

func TestLimitsOfNGSIXML(t *testing.T) {
	const levels, elements = 6, 10 // around the value
	holding := func(value string) string {
		return `<updateContextRequest><contextElementList><contextElement><entityId type="Thing"><id>a</id></entityId>` +
			`<contextAttributeList><contextAttribute><name>a</name><contextValue>` + value + `</contextValue></contextAttribute>` +
			`</contextAttributeList></contextElement></contextElementList><updateAction>APPEND</updateAction></updateContextRequest>`
	}
	n := startCappedNGSI(t, 400)
	n.want("deepest", updateV1, holding(nested(64-levels, "<a>", "", "</a>")), 200, "All is OK")
	n.want("too deep", updateV1, holding(nested(65-levels, "<a>", "", "</a>")), 200, "more than 64 levels")
	n.want("far too deep", updateV1, strings.Repeat("<a>", 1e6), 200, "more than 64 levels")
	n.want("most elements", updateV1, holding(strings.Repeat("<a/>", 250_000-elements)), 200, "All is OK")
	n.want("most names", updateV1, holding(counted(250_000-elements, "<a%[1]d/>")), 200, "All is OK")
	n.want("too many elements", updateV1, holding(strings.Repeat("<a/>", 250_001-elements)), 200, "more than 250000 elements")
	n.want("far too many elements", updateV1, holding(strings.Repeat("<a/>", 1e6)), 200, "more than 250000 elements")
	n.want("a tag that is all attributes", updateV1, holding("<a"+strings.Repeat(` a=""`, 800_000)+"/>"), 200, "All is OK")
	n.want("entities that expand", updateV1, `<!DOCTYPE a [<!ENTITY a "a">]>`+holding("&a;"), 200, "DOCTYPE")
	n.stop(syscall.SIGTERM)
}

func TestLimitsOfAValueThatAJSONPathReads(t *testing.T) {
	const most = 1 << 20
	with := func(attribute, value string) string {
		return entitiesV2(`{"id":"a","` + attribute + `":` + value + `}`)
	}
	objects := "[" + listOf(most/8-300, `{"a":1}`) + "]"
	n := startCappedNGSI(t, 300)
	n.want("largest", updateV2, with("first", padded(most, `[1,"*"]`)), 204, "")
	n.want("too large", updateV2, with("first", padded(most+1, `[1,"*"]`)), 422, "more than 1048576 bytes")
	n.want("many matches far down", updateV2, with("all", nested(250, "[", objects, "]")), 204, "")
	n.want("matches that hold one another", updateV2, with("all", nested(250, `{"a":`, objects, "}")), 422, "more than 16777216 bytes")
	n.want("a search of each match", updateV2, with("twice", nested(250, `{"a":`, objects, "}")), 422, "too often")

	var senders sync.WaitGroup
	for range 16 {
		senders.Go(func() {
			if got := n.ask(updateV2, with("first", objects)); got != "204 " {
				t.Errorf("one of many at once: got %.300s", got)
			}
		})
	}
	senders.Wait()
	n.want("many at once", updateV2, with("first", "[1]"), 204, "")
	n.stop(syscall.SIGTERM)
}
