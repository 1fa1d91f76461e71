package ngsi_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/source/ngsi"
)

const badRequest = `{"code":"400","reasonPhrase":"Bad request","details":"Bad request"}`

func TestUpdateIsEchoedAsText(t *testing.T) {
	r := receive(t, silos())
	r.post(updatePath, "\uFEFF"+`{"updateAction":"DELETE","extra":1,"contextElements":[{"attributes":[
		{"metadatas":[{"name":"unit","type":"string","value":"t"}],"name":"fill","type":"double","value":3.5},
		{"name":"sealed","value":true},
		{"name":"log","type":"x","value":{"a\"1":[1, null,false,"2"]}}],"id":"S\"1","type":"Silo","isPattern":false}]}`+"\r\n",
	).wantExactly(t, `{"contextResponses":[{"contextElement":{"id":"S\"1","type":"Silo","isPattern":"false","attributes":[`+
		`{"name":"fill","type":"double","value":"3.5","metadatas":[{"name":"unit","type":"string","value":"t"}]},`+
		`{"name":"sealed","type":null,"value":"true","metadatas":[]},`+
		`{"name":"log","type":"x","value":{"a\"1":["1", null,"false","2"]},"metadatas":[]}]},"statusCode":`+okStatus+`}]}`)
	r.wantEvents(`Silo {"id":"S\"1","fill":3.5,"fill_unit":"t","sealed":true}`)
}

func TestABadElementOfAnUpdateDropsNoOther(t *testing.T) {
	r := receive(t, silos())
	a := r.post(updatePath, updateOf(silo("a", `"full"`), silo("b", "null"), strings.Replace(silo("c", "1"), "Silo", "Barn", 1), silo("d", "2")))
	for i, details := range []string{
		"Failed to parse value full for attribute fill", "Value cannot be null for attribute fill", "Event type named 'Barn' has not been defined",
	} {
		if got, want := a.at("contextResponses["+"012"[i:i+1]+"].statusCode"), `{"code":"472","reasonPhrase":"Invalid parameter","details":"`+details+`"}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if a.at("contextResponses[3].statusCode") != okStatus || a.at("errorCode") != "" {
		t.Errorf("got %s", a.body)
	}
	r.wantEvents(`Silo {"id":"d","fill":2,"fill_unit":null,"sealed":null}`)
}

func TestABadElementOfANotificationIsADeadLetter(t *testing.T) {
	r, good := receive(t, silos()), `Silo {"id":"b","fill":2,"fill_unit":null,"sealed":null}`
	r.post(notifyPath, notificationOf(silo("b", "2"))).wantExactly(t, `{"responseCode":`+okStatus+`}`)
	r.wantEvents(good)
	r.post(notifyPath, notificationOf(silo("a", `"x"`), silo("b", "2"))).wantExactly(t,
		`{"responseCode":{"code":"500","reasonPhrase":"event processing error","details":"Failed to parse value x for attribute fill"}}`)
	r.wantEvents("dead "+silo("a", `"x"`), good)
	r.post(notifyPath, notificationOf(silo("", "1"), "7", silo("b", "2"))).want(t, http.StatusOK, `"code":"471"`)
	r.wantEvents("dead "+silo("", "1"), "dead 7", good)
	r.post(notifyPath, `{"cut`).wantExactly(t, `{"responseCode":`+badRequest+`}`)
	r.wantEvents(`dead {"cut`)
}

func TestAnUnknownSubscriptionIsRefused(t *testing.T) {
	cfg := silos()
	cfg.AnySubscription = false
	r := receive(t, cfg)
	r.post(notifyPath, notificationOf(silo("a", "1"))).wantExactly(t, `{"responseCode":{"code":"470","reasonPhrase":"Subscription ID not found",`+
		`"details":"The subscription ID specified s1 does not correspond to an active subscription"}}`)
	for _, path := range []string{"/v2/notify", "/ngsi-ld/v1/notify"} {
		r.post(path, `{"subscriptionId":"s1","data":[{"id":"a","type":"Silo"}]}`).want(t, http.StatusNotFound, "s1")
	}
	r.wantEvents()
}

func TestMissingParameters(t *testing.T) {
	const envelope = `{"subscriptionId":"s","originator":"o","contextResponses":`
	for _, c := range []struct{ path, body, name, typ string }{
		{updatePath, `{}`, "updateAction", "string"},
		{updatePath, updateOf(), "contextElements", "List<ContextElement>"},
		{updatePath, updateOf(silo("a", "1"), `{"id":""}`), "id", "string"},
		{updatePath, updateOf(`{"id":"a"}`), "type", "string"},
		{updatePath, updateOf(`{"id":"a","type":"Silo","attributes":[]}`), "contextAttributes", "List<ContextAttribute>"},
		{notifyPath, `{}`, "subscriptionId", "string"},
		{notifyPath, `{"subscriptionId":"s"}`, "originator", "URI"},
		{notifyPath, envelope + `[]}`, "contextElementResponse", "List<ContextElementResponse>"},
		{notifyPath, envelope + `[{}]}`, "statusCode", "StatusCode"},
		{notifyPath, envelope + `[{"statusCode":{}}]}`, "contextElement", "ContextElement"},
	} {
		r := receive(t, silos())
		status := `{"code":"471","reasonPhrase":"Missing parameter","details":"The parameter ` + c.name + ` of type ` + c.typ + ` is missing in the request"}`
		if a := r.post(c.path, c.body); c.path == notifyPath {
			a.wantExactly(t, `{"responseCode":`+status+`}`)
		} else {
			a.wantExactly(t, `{"errorCode":`+status+`,"contextResponses":null}`)
			r.wantEvents()
		}
	}
}

func TestUnreadableUpdates(t *testing.T) {
	r := receive(t, silos())
	for body, cause := range map[string]string{
		"":                               "byte 1",
		"[]":                             "must be an object",
		`{"contextElements":{}}`:         "contextElements must be an array",
		`{"updateAction":"append"}`:      "updateAction must be",
		updateOf(`{"attributes":[1]}`):   "must be an object",
		updateOf(`{"id":{},"type":"T"}`): "must be text",
		updateOf(silo("\xff", "1")):      "not UTF-8",
		strings.Repeat("[", 1000):        "nested",
	} {
		a := r.post(updatePath, body)
		if a.wantExactly(t, `{"errorCode":`+badRequest+`,"contextResponses":null}`); !strings.Contains(a.header.Get("Tocsin-Error"), cause) {
			t.Errorf("%.40q: got the cause %s, want %s", body, a.header.Get("Tocsin-Error"), cause)
		}
	}
	r.wantEvents()
}

func TestUnsupportedOperations(t *testing.T) {
	r := receive(t, ngsi.Config{})
	for name, shape := range map[string]string{
		"queryContext": `{"errorCode":%}`, "registerContext": `{"errorCode":%}`, "unsubscribeContext": `{"statusCode":%}`,
		"subscribeContext": `{"subscribeError":{"errorCode":%}}`, "updateContextSubscription": `{"subscribeError":{"errorCode":%}}`,
	} {
		r.post("/NGSI10/"+name, `{"subscriptionId":"s"}`).wantExactly(t,
			strings.Replace(shape, "%", `{"code":"403","reasonPhrase":"Forbidden","details":"Request is not allowed"}`, 1))
		r.post("/v1/"+name, `{`).wantExactly(t, strings.Replace(shape, "%", badRequest, 1))
	}
	r.post("/v1/subscribeContext", "<subscribeContextRequest/>", "Content-Type", "text/xml", "Accept", "text/xml").want(t, http.StatusOK,
		"<subscribeContextResponse><subscribeError><errorCode><code>403</code>")
	r.wantEvents()
}
