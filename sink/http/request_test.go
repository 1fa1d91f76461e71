package http

import (
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
)

func TestTarget(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		r, s := newReceiver(t, nil), open(t, cfg)
		for rest, want := range map[string]string{
			"":                     "/?k=a%26b",
			"?":                    "/?k=a%26b",
			"//a/../b%2Fc/./":      "//a/../b%2Fc/./?k=a%26b",
			"/p?z=%7e+1&a&z=|;%zz": "/p?z=%7e+1&a&z=|;%zz&k=a%26b",
			"/p?a=1&":              "/p?a=1&k=a%26b",
			"/p?a=?#frag":          "/p?a=?&k=a%26b",
			"/é 100%\r\nX?q=a b":   "/%C3%A9%20100%25%0D%0AX?q=a%20b&k=a%26b",
		} {
			deliver(t, s, sink.Notification{URL: r.URL + rest, TrustedHost: true, Args: event.Fields{{Name: "k", Value: "a&b"}}})
			if got := r.last().RequestURI; got != want {
				t.Errorf("%q went as %q, want %q", rest, got, want)
			}
		}
	})
}

func TestMethodsAndBodies(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	onBothTransports(t, func(t *testing.T, cfg Config) {
		r := newReceiver(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok")) })
		cfg.URL = r.URL
		s := open(t, cfg)
		for _, c := range []struct{ method, body, wantMethod, wantBody string }{
			{"", "b", "POST", "b"}, {"get", "b", "GET", ""}, {"Head", "b", "HEAD", ""}, {"put", large, "PUT", large},
			{"patch", "", "PATCH", ""}, {"delete", "b", "DELETE", "b"}, {"options", "", "OPTIONS", ""},
		} {
			deliver(t, s, sink.Notification{Method: c.method, Body: []byte(c.body), ContentType: "text/plain"})
			got := r.last()
			if got.Method != c.wantMethod || got.body != c.wantBody || (got.Header.Get("Content-Type") == "") != (c.wantBody == "") {
				t.Errorf("%q went as %s with %d bytes and %v", c.method, got.Method, len(got.body), got.Header)
			}
		}
		if opened := r.opened.Load(); cfg.Client == nil && opened != 1 {
			t.Errorf("opened %d connections, want 1", opened)
		}
	})
}

func TestHeaders(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		r := newReceiver(t, nil)
		cfg.URL = strings.Replace(r.URL, "://", "://ops:p%40ss@", 1)
		cfg.Headers = map[string]string{
			"content-type": "text/csv", "Host": "crm.example", "User-Agent": "", "X-Team": "net", "X-Token": "t\n", "Content-Length": "99",
		}
		deliver(t, open(t, cfg), sink.Notification{
			IdempotencyKey: "id-1", Body: []byte("a,b"), ContentType: "application/json",
			Headers: event.Fields{{Name: "x-team", Value: "ops\r\nX-Admin: 1"}, {Name: "Transfer-Encoding", Value: "chunked"}},
		})
		want := http.Header{
			"Accept-Encoding": {"gzip"}, "Authorization": {"Basic b3BzOnBAc3M="}, "Content-Length": {"3"},
			"Content-Type": {"text/csv"}, "Idempotency-Key": {"id-1"}, "X-Team": {"ops  X-Admin: 1"}, "X-Token": {"t"},
		}
		if got := r.last(); !reflect.DeepEqual(got.Header, want) || got.Host != "crm.example" || got.body != "a,b" {
			t.Errorf("got %q at %s with %v", got.body, got.Host, got.Header)
		}
	})
}

func TestEventTextStaysText(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		r := newReceiver(t, nil)
		cfg.URL = r.URL + "/hook?own=1"
		s := open(t, cfg)
		text := rapid.OneOf(rapid.String(), rapid.StringMatching("[\r\n\x00 :&=#%+a]*"))
		rapid.Check(t, func(rt *rapid.T) {
			name, value := "_"+text.Draw(rt, "name"), text.Draw(rt, "value")
			err := s.Send(t.Context(), sink.Notification{
				Args: event.Fields{{Name: name, Value: value}}, Headers: event.Fields{{Name: "X-Value", Value: value}}, Body: []byte("b"),
			})
			if err != nil {
				rt.Fatal(err)
			}
			got := r.last()
			if !reflect.DeepEqual(got.URL.Query(), url.Values{"own": {"1"}, name: {value}}) || len(got.Header) != 4 || got.body != "b" {
				rt.Fatalf("got %s with %v and %q", got.RequestURI, got.Header, got.body)
			}
		})
	})
}

func TestRefusesWhatCannotBeSent(t *testing.T) {
	s := open(t, Config{})
	for want, n := range map[string]sink.Notification{
		"no URL":                      {},
		"must start with http://":     {URL: "file:///s3cret"},
		"http:// or https://":         {URL: "crm.example/s3cret?to=http://a.example"},
		"has no valid host":           {URL: "http:///s3cret"},
		"malformed host":              {URL: "http://ops:s3cret@a b/"},
		"port outside":                {URL: "http://crm.example:70000/s3cret"},
		"must be an HTTP method":      {URL: "http://crm.example/s3cret", Method: "connect"},
		"not a valid header name":     {URL: "http://crm.example", Headers: event.Fields{{Name: "A\r\nB"}}},
		"Host header is not a valid ": {URL: "http://crm.example", Headers: event.Fields{{Name: "host", Value: "a b"}}},
	} {
		_, err := s.Preview(n)
		if wantError(t, err, true, want); err != nil && strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%v quotes the URL", err)
		}
	}
}
