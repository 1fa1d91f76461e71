package admin_test

import (
	"cmp"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/alerting/admin"
)

func TestWhoIsServed(t *testing.T) {
	open, locked := must(admin.New(admin.Config{})), must(admin.New(admin.Config{Token: "sesame\n"}))
	newPlant(t, open, "")
	newPlant(t, locked, "")
	const elsewhere, bearer = "192.0.2.7:4000", "Authorization: Bearer sesame"
	for name, c := range map[string]struct {
		h                   *admin.Handler
		request, peer, host string
		headers             []string
		want                int
	}{
		"loopback":                  {open, "GET /api/flow", "", "127.0.0.1:8081", nil, 200},
		"IPv6 loopback":             {open, "GET /api/flow", "[::1]:4000", "[::1]:8081", nil, 200},
		"another machine":           {open, "GET /api/flow", elsewhere, "", nil, 403},
		"its page":                  {open, "GET /", elsewhere, "", nil, 403},
		"a peer with no address":    {open, "GET /api/flow", "@", "", nil, 403},
		"another Host":              {open, "GET /api/flow", "", "localhost.example.com", nil, 403},
		"a proxy":                   {open, "GET /api/flow", "", "", []string{"X-Forwarded-For: 127.0.0.1"}, 403},
		"a standard proxy":          {open, "GET /api/flow", "", "", []string{"Forwarded: for=192.0.2.7"}, 403},
		"a write from here":         {open, "POST /api/purge", "", "", []string{"Sec-Fetch-Site: same-origin"}, 200},
		"a write from another port": {open, "POST /api/purge", "", "", []string{"Sec-Fetch-Site: same-site"}, 403},
		"an old browser's":          {open, "POST /api/purge", "", "", []string{"Origin: http://example.com"}, 403},
		"a write by GET":            {open, "GET /api/purge", "", "", nil, 405},
		"the token":                 {locked, "GET /api/flow", elsewhere, "example.com", []string{bearer, "Via: 1.1 proxy"}, 200},
		"no token, on loopback":     {locked, "GET /api/tenants", "", "", nil, 401},
		"a wrong token":             {locked, "GET /api/flow", "", "", []string{bearer + "s"}, 401},
		"the token in the URL":      {locked, "GET /api/flow?token=sesame&access_token=sesame", "", "", nil, 401},
		"an escaped path":           {locked, "GET /assets/..%2fapi%2fflow", "", "", nil, 401},
		"the page that asks for it": {locked, "GET /", elsewhere, "", nil, 200},
		"the token, cross-origin":   {locked, "POST /api/purge", "", "", []string{bearer, "Sec-Fetch-Site: cross-site"}, 403},
	} {
		method, target, _ := strings.Cut(c.request, " ")
		r := local(method, target, `{"all": true}`)
		r.RemoteAddr, r.Host = cmp.Or(c.peer, r.RemoteAddr), cmp.Or(c.host, r.Host)
		for _, line := range c.headers {
			name, value, _ := strings.Cut(line, ": ")
			r.Header.Set(name, value)
		}
		w := serve(c.h, r)
		if w.Code != c.want || !strings.HasPrefix(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: status %d, want %d: %.100s", name, w.Code, c.want, w.Body)
		}
	}
}

func TestAnyMountWorks(t *testing.T) {
	h := must(admin.New(admin.Config{}))
	for _, prefix := range []string{"/admin", "/a/b.c", "/api/admin"} {
		mux := http.NewServeMux()
		mux.Handle(prefix, h)
		mux.Handle(prefix+"/", h)
		for _, mounted := range []http.Handler{mux, http.StripPrefix(prefix, h)} {
			w := serve(mounted, local("GET", prefix+"?tenant=east", ""))
			if got, want := w.Header().Get("Location"), "./"+path.Base(prefix)+"/?tenant=east"; got != want {
				t.Errorf("%s redirects to %q, want %q", prefix, got, want)
			}
			for file, want := range map[string]string{"/": "text/html", "/assets/main.js": "text/javascript", "/api/tenants": "application/json"} {
				if w := serve(mounted, local("GET", prefix+file, "")); w.Code != http.StatusOK || !strings.HasPrefix(w.Header().Get("Content-Type"), want) {
					t.Errorf("%s%s: status %d, type %s", prefix, file, w.Code, w.Header().Get("Content-Type"))
				}
			}
		}
	}
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := admin.New(admin.Config{Token: " \n", HistoryBytes: 10, EventBytes: -1})
	for _, field := range []string{"token", "history_bytes", "event_bytes"} {
		if err == nil || !strings.Contains(err.Error(), field+": ") {
			t.Errorf("%s is not named in %v", field, err)
		}
	}
}
