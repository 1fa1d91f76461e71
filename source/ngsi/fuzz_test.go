package ngsi_test

import (
	"encoding/json"
	"encoding/xml"
	"net/http"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/source/ngsi"
)

// A dialect is one version of the protocol in one encoding.
type dialect struct {
	contentType  string
	paths, seeds []string
}

func dialects() []dialect {
	return []dialect{
		{"application/json", []string{updatePath, notifyPath}, []string{
			updateOf(silo("a", `{"a":[1,"\"",null]},"metadatas":[{"name":"unit","value":1e9}]`)), notificationOf(silo("a", `"1"`), "null"),
		}},
		{"application/xml", []string{updatePath, notifyPath}, []string{
			xmlUpdateOf(xmlSilo("a", "<a>1</a><a><b/></a>")), xml.Header + xmlNotificationOf(xmlSilo("&lt;", "1")),
		}},
		{"application/json", []string{"/v2/notify", "/v2/op/update"}, []string{
			dataOf(normalizedSilo + `,[1,"1,2",{"a":1}]`), keyValuesSilo, `{"actionType":"append","entities":[` + normalizedSilo + `]}`,
		}},
		{"application/ld+json", []string{notifyLD}, []string{
			dataOf(`{"id":"u","type":["Silo"],"fill":[{"value":1,"datasetId":"d","unit":{"@value":1}}],"sealed":{"type":"Point","coordinates":[1,2]}}`),
		}},
	}
}

// FuzzPost holds every event and reply to being well formed, whatever is posted.
func FuzzPost(f *testing.F) {
	all := dialects()
	for i, d := range all {
		for _, seed := range d.seeds {
			f.Add(uint(i), seed)
		}
	}
	receivers := []*receiver{receive(f, ngsi.Config{}), receive(f, declaring(
		ngsi.Attribute{Name: "fill", Type: "double", Metadata: []ngsi.Metadata{{Name: "unit", Type: "date"}}},
		ngsi.Attribute{Name: "sealed", Type: "geo:point"},
		ngsi.Attribute{Name: "p", JSONPath: "$..a"},
	))}
	f.Fuzz(func(t *testing.T, i uint, body string) {
		d := all[i%uint(len(all))]
		for _, r := range receivers {
			for _, path := range d.paths {
				for _, accept := range []string{"application/json", "application/xml"} {
					wantWellFormed(t, r.post(path, body, "Content-Type", d.contentType, "Accept", accept))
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
