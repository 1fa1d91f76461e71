package ngsi_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/ngsi"
	"github.com/tocsin/tocsin/source/sourcetest"
)

const (
	anyPort    = "127.0.0.1:0"
	updatePath = "/v1/updateContext"
	notifyPath = "/ngsi10/notifyContext"
	okStatus   = `{"code":"200","reasonPhrase":"OK","details":"All is OK"}`
)

var asXML = []string{"Content-Type", "application/xml"}

// silos declares one type, and takes notifications from anybody.
func silos() ngsi.Config {
	return declaring(
		ngsi.Attribute{Name: "fill", Type: "double", Metadata: []ngsi.Metadata{{Name: "unit", Type: "string"}}},
		ngsi.Attribute{Name: "sealed", Type: "bool"},
	)
}

func declaring(attributes ...ngsi.Attribute) ngsi.Config {
	return ngsi.Config{AnySubscription: true, Entities: []ngsi.Entity{{Type: "Silo", ID: "S1", Attributes: attributes}}}
}

// silo returns an element of NGSI v1 whose fill is the given JSON.
func silo(id, fill string) string {
	return `{"id":"` + id + `","type":"Silo","attributes":[{"name":"fill","type":"Text","value":` + fill + `}]}`
}

func updateOf(elements ...string) string {
	return `{"contextElements":[` + strings.Join(elements, ",") + `],"updateAction":"APPEND"}`
}

func notificationOf(elements ...string) string {
	items := make([]string, len(elements))
	for i, e := range elements {
		items[i] = `{"contextElement":` + e + `,"statusCode":{"code":"200"}}`
	}
	return `{"subscriptionId":"s1","originator":"localhost","contextResponses":[` + strings.Join(items, ",") + `]}`
}

// A receiver is an open source, a stand-in for its engine, and a client.
type receiver struct {
	*ngsi.Source
	t           testing.TB
	url         string // empty with no listener
	stopReading context.CancelFunc

	mu      sync.Mutex
	seen    []source.Message
	outcome error
}

func newSource(t testing.TB, cfg ngsi.Config) *ngsi.Source {
	t.Helper()
	src, err := ngsi.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = src.Close() })
	return src
}

// receive opens a source, which listens only if it is given an address.
func receive(t testing.TB, cfg ngsi.Config) *receiver {
	t.Helper()
	cfg.NoListener = cfg.Address == ""
	r := &receiver{Source: newSource(t, cfg), t: t}
	var reading context.Context
	reading, r.stopReading = context.WithCancel(t.Context())
	if err := r.Open(reading, sourcetest.NewState(t)); err != nil {
		t.Fatal(err)
	}
	if !cfg.NoListener {
		r.url = "http://" + r.Addr().String()
	}
	go func() {
		for one := make([]source.Message, 1); ; {
			if _, err := r.Read(reading, one); err != nil {
				return
			}
			r.mu.Lock()
			r.seen = append(r.seen, one[0])
			_ = r.Ack(reading, []source.Result{{Message: one[0], Err: r.outcome}})
			r.mu.Unlock()
		}
	}()
	return r
}

// taken returns what was read since its last call.
func (r *receiver) taken() (messages []source.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	messages, r.seen = r.seen, nil
	return messages
}

// wantEvents takes each as its stream and data, or as "dead" and its data.
func (r *receiver) wantEvents(want ...string) {
	r.t.Helper()
	var got []string
	for _, m := range r.taken() {
		if m.Err != nil {
			m.Stream = "dead"
		}
		got = append(got, strings.TrimSpace(m.Stream+" "+string(m.Data)))
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("got the events\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

type response struct {
	status int
	body   string
	header http.Header
}

// post sends JSON, unless headers, which are names and values in turn, say otherwise.
func (r *receiver) post(path, body string, headers ...string) response {
	req, _ := http.NewRequest(http.MethodPost, r.url+path, strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	if r.url == "" {
		w := httptest.NewRecorder()
		r.ServeHTTP(w, req)
		return response{w.Code, w.Body.String(), w.Header()}
	}
	req.Close = true
	resp, err := (&http.Client{Timeout: 20 * time.Second}).Do(req)
	if err != nil {
		return response{body: err.Error()}
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return response{resp.StatusCode, string(text), resp.Header}
}

func (a response) want(t testing.TB, status int, part string) {
	t.Helper()
	if a.status != status || !strings.Contains(a.body, part) {
		t.Errorf("got %d %.600s\nwant %d with %s", a.status, a.body, status, part)
	}
}

func (a response) wantExactly(t testing.TB, body string) {
	t.Helper()
	if a.status != http.StatusOK || a.body != body {
		t.Errorf("got %d %s\nwant 200 %s", a.status, a.body, body)
	}
}

func (a response) at(path string) string {
	e, err := event.Parse([]byte(a.body))
	if err != nil {
		return err.Error()
	}
	return e.Get(event.MustPath(path)).Text()
}
