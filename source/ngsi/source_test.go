package ngsi_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/httpserve"
	ngsireceive "github.com/tocsin/tocsin/internal/ngsi/receive"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/ngsi"
	"github.com/tocsin/tocsin/source/sourcetest"
)

func TestConformance(t *testing.T) {
	sourcetest.Run(t, func(t *testing.T) sourcetest.Fixture {
		src := newSource(t, ngsi.Config{Address: anyPort})
		return sourcetest.Fixture{
			Open: func() (source.Source, error) { return src, nil },
			Publish: func(_ context.Context, data []byte) error {
				e, err := event.Parse(data)
				if err != nil {
					return err
				}
				client := receiver{url: "http://" + src.Addr().String()}
				element := `{"id":"a","type":"T","attributes":[{"name":"text","value":` + e.Get(event.MustPath("text")).String() + `}]}`
				if a := client.post(updatePath, updateOf(element)); a.at("contextResponses[0].statusCode.code") != "200" {
					return errors.New(a.body)
				}
				return nil
			},
		}
	})
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := ngsi.New(ngsi.Config{Address: "nowhere", MaxBytes: 1 << 30, Host: "http://127.0.0.1:1", Entities: []ngsi.Entity{
		{Attributes: []ngsi.Attribute{{}}},
		{Type: "Silo", ID: "S1", Providers: []ngsi.Provider{{URL: "ftp://hunter2"}}, Attributes: []ngsi.Attribute{
			{Name: "fill", Type: "int"},
			{Name: "a", JSONPath: "$BAD", Metadata: []ngsi.Metadata{{Name: "m", JSONPath: "$["}}},
		}},
		{Type: "Silo", Attributes: []ngsi.Attribute{{Name: "fill", Type: "double"}}},
	}})
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Fatalf("got %v", err)
	}
	for _, want := range []string{
		"address: ", "max_bytes: ", "entities[0].type: ", "entities[0].attributes[0].name: ", "entities[1].providers[0].url: ",
		"entities[1].attributes[1].jsonpath: invalid jsonpath expression for attribute a",
		"entities[1].attributes[1].metadata[0].jsonpath: invalid jsonpath expression for metadata a/m",
		"entities[2].attributes[0].name: attribute fill of Silo is declared earlier",
	} {
		if strings.Count("\n"+err.Error(), "\n"+want) != 1 {
			t.Errorf("want %q once in:\n%v", want, err)
		}
	}
}

func TestEntitiesOfOneTypeShareAStream(t *testing.T) {
	r := receive(t, ngsi.Config{Entities: []ngsi.Entity{
		{Type: "Silo", ID: "S1", Attributes: []ngsi.Attribute{{Name: "fill", Type: "int"}}},
		{Type: "Barn"},
		{Type: "Silo", ID: "S2", Attributes: []ngsi.Attribute{{Name: "grain"}, {Name: "fill", Type: "int"}}},
	}})
	if got := source.Router(r).Streams(); !slices.Equal(got, []string{"Barn", "Silo"}) {
		t.Errorf("got the streams %v", got)
	}
	r.post(updatePath, updateOf(silo("S9", `"4"`)))
	r.wantEvents(`Silo {"id":"S9","fill":4,"grain":null}`)
}

func TestSendersTryAgainUnlessEventsAreSettled(t *testing.T) {
	requests := map[string]string{
		updatePath:           updateOf(silo("S1", "1")),
		notifyPath:           notificationOf(silo("S1", "1")),
		"/v2/op/update":      `{"actionType":"append","entities":[{"id":"S1","type":"Silo"}]}`,
		"/v2/notify":         `{"subscriptionId":"s1","data":[{"id":"S1","type":"Silo"}]}`,
		"/ngsi-ld/v1/notify": `not even JSON, which must be stored as a dead letter`,
	}
	r := receive(t, silos())
	r.mu.Lock()
	r.outcome = errors.New("the store at hunter2 is full")
	r.mu.Unlock()
	for _, text := range []string{"send them again", "not taking events"} {
		for path, body := range requests {
			a := r.post(path, body)
			if a.want(t, http.StatusServiceUnavailable, text); a.header.Get("Retry-After") == "" || strings.Contains(a.body, "hunter2") {
				t.Errorf("%s: got %v", path, a)
			}
		}
		r.stopReading()
	}
}

func TestAStandbyAnswers(t *testing.T) {
	src := newSource(t, ngsi.Config{Address: anyPort})
	if err := source.Listener(src).Listen(t.Context(), slog.New(slog.DiscardHandler)); err != nil {
		t.Fatal(err)
	}
	client := receiver{url: "http://" + src.Addr().String()}
	client.post(updatePath, updateOf(silo("S1", "1"))).want(t, http.StatusServiceUnavailable, "not taking events")
}

func TestPathsMethodsAndTypes(t *testing.T) {
	cfg := silos()
	cfg.Address, cfg.MaxBytes = anyPort, 1000
	r, body := receive(t, cfg), updateOf(silo("S1", "1"))
	for _, path := range []string{"/v1/updateContext", "/ngsi10/updateContext", "/NGSI10/updateContext/"} {
		r.post(path, body, "Content-Type", "Application/JSON; charset=UTF-8", "Fiware-Service", "any!").want(t, http.StatusOK, okStatus)
		r.wantEvents(`Silo {"id":"S1","fill":1,"fill_unit":null,"sealed":null}`)
	}
	for _, path := range []string{"/", "/v1/contextEntities", "/V1/updateContext", "/v2/updateContext", "/v1/updateContext/x"} {
		r.post(path, body).want(t, http.StatusNotFound, "")
	}
	r.post(updatePath, body, "Content-Type", "text/plain").want(t, http.StatusUnsupportedMediaType, "application/json")
	r.post("/v2/op/update", "<a/>", asXML...).want(t, http.StatusUnsupportedMediaType, "")
	r.post(updatePath, body+strings.Repeat(" ", 1000)).want(t, http.StatusRequestEntityTooLarge, "1000")
	w := httptest.NewRecorder()
	if r.ServeHTTP(w, httptest.NewRequest(http.MethodGet, updatePath, nil)); w.Code != http.StatusMethodNotAllowed {
		t.Errorf("GET got %d", w.Code)
	}
	r.wantEvents()
}

func TestCountsAreLimited(t *testing.T) {
	r := receive(t, ngsi.Config{})
	for path, body := range map[string]string{
		updatePath:      updateOf(strings.Repeat("{},", 50_000) + "{}"),
		"/v2/op/update": `{"actionType":"append","entities":[{` + strings.Repeat(`"a":1,`, 250_001) + `"id":"a"}]}`,
	} {
		r.post(path, body).want(t, http.StatusRequestEntityTooLarge, "50000 entities")
	}
	r.wantEvents()
}

func TestARequestThatCanNeverFitIsNotAskedForAgain(t *testing.T) {
	r := receive(t, declaring(ngsi.Attribute{Name: strings.Repeat("n", 100_000)}))
	r.post(updatePath, updateOf(slices.Repeat([]string{silo("a", "1")}, 1000)...)).want(t, http.StatusRequestEntityTooLarge, "in parts")
	r.wantEvents()
}

func TestOneListenerRoutesBySubscription(t *testing.T) {
	behind := receive(t, silos())
	front, err := httpserve.New(httpserve.Config{Address: anyPort}, func(r *httpserve.Request) httpserve.Reply {
		if id, refusal := ngsireceive.SubscriptionID(r); refusal != nil {
			return *refusal
		} else if id == "s1" {
			return ngsireceive.PartsOf(behind).Server.Serve(r)
		}
		return ngsireceive.Unconfigured(r)
	})
	if err != nil {
		t.Fatal(err)
	}
	defer front.Close()
	if err := front.Open(t.Context(), slog.New(slog.DiscardHandler)); err != nil {
		t.Fatal(err)
	}
	client, body := receiver{url: "http://" + front.Addr().String()}, notificationOf(silo("S1", "2"))
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(body))
	_ = w.Close()
	client.post(notifyPath, zipped.String(), "Content-Encoding", "gzip").want(t, http.StatusOK, okStatus)
	behind.wantEvents(`Silo {"id":"S1","fill":2,"fill_unit":null,"sealed":null}`)

	client.post(notifyPath, strings.Replace(body, "s1", "s2", 1)).want(t, http.StatusOK, `"code":"470"`)
	client.post(notifyPath, "{").want(t, http.StatusOK, `"code":"400"`)
	client.post(updatePath, updateOf(silo("S1", "2"))).want(t, http.StatusOK, `"code":"472"`)
	client.post("/v2/notify", `{"id":"S1","type":"Silo"}`).want(t, http.StatusNotFound, "NotFound")
	behind.stopReading()
	client.post(notifyPath, body).want(t, http.StatusServiceUnavailable, "")
}
