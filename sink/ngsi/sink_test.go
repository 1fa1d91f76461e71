package ngsi_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/ngsi/ngsitest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/ngsi"
	"github.com/tocsin/tocsin/sink/sinktest"
)

func TestConformance(t *testing.T) {
	eachVersion(t, func(t *testing.T, version ngsi.Version) {
		sinktest.Run(t, func(t *testing.T) sinktest.Fixture {
			broker := ngsitest.New(t)
			return sinktest.Fixture{
				Open: func() (sink.Sink, error) { return ngsi.New(tanks(broker, version)) },
				Received: func() (bodies [][]byte, err error) {
					for _, e := range broker.Updates() {
						body, _ := json.Marshal(map[string]string{"text": e.Attributes["text"].Text()})
						bodies = append(bodies, body)
					}
					return bodies, nil
				},
				Break: broker.Down,
				Stall: broker.Stall,
			}
		})
	})
}

func TestAnUpdateKeepsTheAttributesThatItLeavesOut(t *testing.T) {
	eachVersion(t, func(t *testing.T, version ngsi.Version) {
		broker := ngsitest.New(t)
		out := open(t, tanks(broker, version))
		for _, body := range []string{`{"a":1,"b":1}`, `{"id":null,"a":2,"b":null}`, `{"id":"","c":3}`, `{"a":null}`, `{}`} {
			send(t, out, body)
		}
		got := broker.Entity("urn:t:0").Attributes
		if got["a"].Text()+got["b"].Text()+got["c"].Text() != "213" || len(broker.Requests()) != 3 {
			t.Errorf("after %d requests the broker has %v", len(broker.Requests()), got)
		}
		if shown, err := out.Preview(row(`{"a":null}`)); err != nil || shown.URL != "" || shown.Body != nil {
			t.Errorf("the preview of nothing is %+v, %v", shown, err)
		}
	})
}

func TestReplies(t *testing.T) {
	element := func(status string) string {
		return `{"contextResponses":[{"contextElement":{"id":"urn:t:0"},"statusCode":` + status + `}]}`
	}
	problem := func(members string) string { return `{"errors":[{"entityId":"urn:t:0","error":{` + members + `}}]}` }
	for _, c := range []struct {
		version             ngsi.Version
		status              int
		body, outcome, text string
	}{
		{ngsi.V1, 200, ``, delivered, ""},
		{ngsi.V1, 200, `{"errorCode":{"code":"200"},"contextResponses":null}`, delivered, ""},
		{ngsi.V1, 200, `{"errorCode":{"code":"471","reasonPhrase":"Missing","details":"id"}}`, dead, "inside an HTTP 200: 471: Missing: id"},
		{ngsi.V1, 200, "\ufeff\r\n" + `{"errorCode":{"code":500}}`, retried, "500"},
		{ngsi.V1, 200, `{"orionError":{"code":"400","details":"no s3cret-word"}}`, dead, "no REDACTED"},
		{ngsi.V1, 200, element(`{"code":"472","details":{"at":"s3cret-word"}}`), dead, `{"at":"REDACTED"}`},
		{ngsi.V1, 200, element(`{"code":"503"}`), retried, "503"},
		{ngsi.V1, 200, element(`{"code":"429"}`), paused, "429"},
		{ngsi.V1, 200, `{"contextResponses":[{"con`, retried, "does not say"},
		{ngsi.V1, 200, `{"a":"` + strings.Repeat("x", 70<<10) + `"}`, dead, "within its first 64 KiB"},
		{ngsi.V1, 200, `<p>` + strings.Repeat("x", 70<<10), delivered, ""},
		{ngsi.V1, 200, `{"contextResponses":[{"contextElement":{"id":7},"statusCode":{"code":200}}]}`, delivered, ""},
		{ngsi.V1, 401, `unknown s3cret-word`, dead, "401 Unauthorized: unknown REDACTED"},
		{ngsi.V2, 422, `{"error":"Unprocessable","description":"why"}`, dead, "Unprocessable: why"},
		{ngsi.V2, 502, `<html>`, retried, "<html>"},
		{ngsi.LD, 400, `{"title":"Bad","detail":"why"}`, dead, "Bad: why"},
		{ngsi.LD, 207, `{"success":["urn:t:0"],"errors":[]}`, delivered, ""},
		{ngsi.LD, 207, problem(`"type":"https://uri.etsi.org/ngsi-ld/errors/BadRequestData","detail":"why"`), dead, "why"},
		{ngsi.LD, 207, problem(`"type":"https://uri.etsi.org/ngsi-ld/errors/LdContextNotAvailable"`), retried, "207"},
		{ngsi.LD, 207, problem(`"status":403`), dead, "403"},
		{ngsi.LD, 207, `{}`, retried, "does not say"},
	} {
		broker := ngsitest.New(t)
		broker.Inject(answer(c.status, c.body))
		cfg := tanks(broker, c.version)
		cfg.Token = "s3cret-word"
		expect(t, open(t, cfg).Send(t.Context(), row(`{"a":1}`)), c.outcome, c.text)
	}
}

func TestRefusesWhatCannotBeAnEntity(t *testing.T) {
	broker := ngsitest.New(t)
	cfg := tanks(broker, ngsi.V2)
	cfg.Entity.ID = ""
	out := open(t, cfg)
	for want, n := range map[string]sink.Notification{
		"is not JSON":           row(`hot`),
		"must be a JSON object": row(`[1]`),
		"has no id":             row(`{"a":1}`),
		"a string or a number":  row(`{"id":[],"a":1}`),
		"300 characters long":   row(`{"id":"` + strings.Repeat(" ", 100) + `","a":1}`),
		"an empty name":         row(`{"id":"t","":1}`),
		`the attribute "type_"`: row(`{"id":"t","type":1,"type_":2}`),
		"max_bytes is 1048576":  row(`{"id":"t","a":"` + strings.Repeat("x", 1<<20) + `"}`),
		"posts only to its":     {URL: broker.URL},
		"or Host header":        {Headers: event.Fields{{Name: "host", Value: "localhost"}}},
		"no url, method":        {Method: http.MethodPut},
	} {
		expect(t, out.Send(t.Context(), n), dead, want)
		_, err := out.Preview(n)
		expect(t, err, dead, want)
	}
	if got := broker.Requests(); len(got) > 0 {
		t.Errorf("the broker got %v", got)
	}
}

func TestNewReportsEveryMistake(t *testing.T) {
	attributes := []ngsi.Attribute{
		{Name: "type"}, {Name: "a", JSONPath: "$.b", Metadata: []ngsi.Metadata{{Name: "m=", Type: "t t"}}}, {Name: "a"}, {},
	}
	const ofAttributes = " entity.attributes[0].name entity.attributes[1].jsonpath entity.attributes[1].metadata[0].name" +
		" entity.attributes[1].metadata[0].type entity.attributes[2].name"
	for want, cfg := range map[string]ngsi.Config{
		"url entity.type":                 {},
		"version batch url token context": {Endpoint: ngsi.Endpoint{URL: "orion", Version: "3", Token: "s3cret\nword", Context: "c"}, Entity: ngsi.Entity{Type: "T"}, Batch: -1},
		"url entity.attributes[3].name service service_path entity.type" + ofAttributes: {
			Endpoint: ngsi.Endpoint{Version: ngsi.V2, Service: "a b", ServicePath: "test/example"}, Entity: ngsi.Entity{Type: "T T", Attributes: attributes},
		},
		"url entity.attributes[3].name service_path context" + ofAttributes: {
			Endpoint: ngsi.Endpoint{Version: ngsi.LD, ServicePath: "/a", Context: "c"}, Entity: ngsi.Entity{Type: "T", Attributes: attributes},
		},
	} {
		_, err := ngsi.New(cfg)
		var fields []string
		for _, mistake := range check.Split(err) {
			field, _, _ := strings.Cut(mistake.Error(), ":")
			fields = append(fields, field)
		}
		if got := strings.Join(fields, " "); got != want || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got\n%v\nwant mistakes in %s", err, want)
		}
	}
}

func BenchmarkSend(b *testing.B) {
	for _, version := range []ngsi.Version{ngsi.V1, ngsi.V2, ngsi.LD} {
		b.Run(string(version), func(b *testing.B) {
			const taken = `{"contextResponses":[{"contextElement":{"id":"T7"},"statusCode":{"code":"200"}}]}`
			broker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { answer(http.StatusOK, taken)(w, r) }))
			defer broker.Close()
			level := ngsi.Attribute{Name: "level", Type: "double", Metadata: []ngsi.Metadata{{Name: "unit", Type: "string"}}}
			out := open(b, ngsi.Config{
				Endpoint: ngsi.Endpoint{URL: broker.URL, Version: version}, Entity: ngsi.Entity{Type: "Tank", Attributes: []ngsi.Attribute{level}},
			})
			var senders atomic.Int64
			b.ReportAllocs()
			b.SetParallelism(32)
			b.RunParallel(func(pb *testing.PB) {
				n := row(fmt.Sprintf(`{"id":"T%d","level":3.5,"level_unit":"m"}`, senders.Add(1)))
				for pb.Next() {
					if err := out.Send(b.Context(), n); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}
