package ngsitest_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/ngsi/ngsitest"
)

const upsert = "/ngsi-ld/v1/entityOperations/upsert"

// post returns the reply's status and body.
func post(t *testing.T, url, body string) string {
	t.Helper()
	resp, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	reply, _ := io.ReadAll(resp.Body)
	return resp.Status + " " + string(reply)
}

func TestRefusesWhatTheVersionsForbid(t *testing.T) {
	s := ngsitest.New(t)
	v2 := func(members string) string {
		return `{"actionType":"append","entities":[{"type":"T",` + members + `}]}`
	}
	for _, c := range []struct{ path, body, want string }{
		{"/v1/updateContext", `{"contextElements":[{"id":"a","type":"T"}],"updateAction":"APPEND"}`, `"471"`},
		{"/v2/op/update", v2(`"id":"a b"`), "400"},
		{"/v2/op/update", v2(`"id":"a","x":{"type":"Text","value":["("]}`), "400"},
		{"/v2/op/update", v2(`"id":"a","x":{"value":1,"metadata":{"m":{"type":"TextUnrestricted","value":"="}}}`), "400"},
		{"/v2/op/update", strings.Repeat(" ", ngsitest.MaxRequest+1), "413"},
		{upsert, `[{"id":"a","type":"T"}]`, "207"},
		{upsert, `[{"id":"urn:a","type":"T","x":{"type":"Property","value":null}}]`, "207"},
	} {
		if got := post(t, s.URL+c.path, c.body); !strings.Contains(got, c.want) || len(s.Updates()) > 0 {
			t.Errorf("%.100s got %s, want %s", c.body, got, c.want)
		}
	}
}

func TestAnUpsertWithoutTheOptionReplaces(t *testing.T) {
	s := ngsitest.New(t)
	for _, name := range []string{"x", "y"} {
		post(t, s.URL+upsert, `[{"id":"urn:a","type":"T","`+name+`":{"type":"Property","value":1}}]`)
	}
	if got := s.Entity("urn:a").Attributes; len(got) != 1 || got["y"].Text() != "1" {
		t.Errorf("got %v, want only y", got)
	}
}

func TestNotifiesInTheSubscribersVersion(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}))
	defer echo.Close()
	const chosen = `"entities":[{"type":"T","idPattern":"a$"}]`
	for _, c := range []struct{ path, body, want string }{
		{"/v1/subscribeContext", `{"entities":[{"id":"a$","type":"T","isPattern":"true"}],"reference":"HERE"}`, `{"name":"x","type":"double","value":"1.5"}`},
		{"/v2/subscriptions", `{"subject":{` + chosen + `},"notification":{"http":{"url":"HERE"}}}`, `"x":{"type":"double","value":1.5}`},
		{"/ngsi-ld/v1/subscriptions", `{"type":"Subscription",` + chosen + `,"notification":{"endpoint":{"uri":"HERE"}}}`, `"x":{"type":"Property","value":1.5}`},
	} {
		s := ngsitest.New(t)
		post(t, s.URL+c.path, strings.Replace(c.body, "HERE", echo.URL, 1))
		values := ngsitest.Attributes{"x": {Type: "double", Value: 1.5}}
		got := s.Publish(ngsitest.Entity{ID: "urn:a", Type: "T", Attributes: values}, ngsitest.Entity{ID: "urn:b", Type: "T", Attributes: values})
		if len(got) != 1 || !strings.Contains(got[0].Body, c.want) || strings.Contains(got[0].Body, "urn:b") {
			t.Errorf("%s: got %+v, want %s for urn:a alone", c.path, got, c.want)
		}
	}
}
