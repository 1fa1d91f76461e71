package ngsi_test

import (
	"encoding/json"
	"encoding/xml"
	"net/http"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/source/ngsi"
)

// fuzz holds every event and reply to being well formed, whatever is posted.
func fuzz(f *testing.F, contentType string, paths []string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	receivers := []*receiver{receive(f, ngsi.Config{}), receive(f, declaring(
		ngsi.Attribute{Name: "fill", Type: "double", Metadata: []ngsi.Metadata{{Name: "unit", Type: "date"}}},
		ngsi.Attribute{Name: "sealed", Type: "geo:point"},
		ngsi.Attribute{Name: "p", JSONPath: "$..a"},
	))}
	f.Fuzz(func(t *testing.T, body string) {
		for _, r := range receivers {
			for _, path := range paths {
				for _, accept := range []string{"application/json", "application/xml"} {
					wantWellFormed(t, r.post(path, body, "Content-Type", contentType, "Accept", accept))
				}
			}
			for _, m := range r.taken() {
				if m.Err == nil && !json.Valid(m.Data) {
					t.Errorf("got the event %s", m.Data)
				}
			}
		}
	})
}

func wantWellFormed(t *testing.T, a response) {
	t.Helper()
	switch kind := a.header.Get("Content-Type"); {
	case a.status >= http.StatusInternalServerError,
		strings.Contains(kind, "json") && !json.Valid([]byte(a.body)),
		strings.Contains(kind, "xml") && xml.Unmarshal([]byte(a.body), new(struct{})) != nil:
		t.Errorf("got %d %s", a.status, a.body)
	}
}

func FuzzV1JSON(f *testing.F) {
	fuzz(f, "application/json", []string{updatePath, notifyPath},
		updateOf(silo("a", `{"a":[1,"\"",null]},"metadatas":[{"name":"unit","value":1e9}]`)), notificationOf(silo("a", `"1"`), "null"))
}

func FuzzV1XML(f *testing.F) {
	fuzz(f, "application/xml", []string{updatePath, notifyPath},
		xmlUpdateOf(xmlSilo("a", "<a>1</a><a><b/></a>")), xml.Header+xmlNotificationOf(xmlSilo("&lt;", "1")))
}

func FuzzV2(f *testing.F) {
	fuzz(f, "application/json", []string{"/v2/notify", "/v2/op/update"},
		dataOf(normalizedSilo+`,[1,"1,2",{"a":1}]`), keyValuesSilo, `{"actionType":"append","entities":[`+normalizedSilo+`]}`)
}

func FuzzLD(f *testing.F) {
	fuzz(f, "application/ld+json", []string{notifyLD},
		dataOf(`{"id":"u","type":["Silo"],"fill":[{"value":1,"datasetId":"d","unit":{"@value":1}}],"sealed":{"type":"Point","coordinates":[1,2]}}`))
}
