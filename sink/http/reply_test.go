package http

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
)

func verdict(err error) string {
	wait, slowDown := sink.RetryDelay(err)
	switch {
	case err == nil:
		return "delivered"
	case sink.IsPermanent(err):
		return "permanent"
	case slowDown:
		return "wait " + wait.String()
	default:
		return "retry"
	}
}

func TestStatuses(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		cfg.URL = newReceiver(t, func(w http.ResponseWriter, r *http.Request) {
			status, _ := strconv.Atoi(r.FormValue("status"))
			w.Header().Set("Retry-After", r.FormValue("after"))
			w.WriteHeader(status)
		}).URL
		for _, c := range []struct {
			status      int
			after, want string
			retried     []string
		}{
			{200, "", "delivered", nil}, {204, "5", "delivered", nil}, {304, "", "permanent", nil},
			{400, "5", "permanent", nil}, {404, "", "permanent", nil},
			{408, "", "retry", nil}, {425, "", "retry", nil}, {500, "", "retry", nil}, {503, "soon", "retry", nil},
			{429, "", "wait 0s", nil}, {429, "7", "wait 7s", nil}, {503, "120", "wait 2m0s", nil},
			{404, "", "retry", []string{"404"}}, {401, "3", "wait 3s", []string{"4xx"}},
			{500, "", "permanent", []string{"404"}}, {429, "", "wait 0s", []string{}},
		} {
			cfg.RetryStatuses = c.retried
			err := open(t, cfg).Send(t.Context(), sink.Notification{
				Args: event.Fields{{Name: "status", Value: strconv.Itoa(c.status)}, {Name: "after", Value: c.after}},
			})
			if got := verdict(err); got != c.want {
				t.Errorf("%+v: got %s", c, got)
			}
			if status, ok := errors.AsType[*StatusError](err); err != nil && (!ok || status.Status != c.status) {
				t.Errorf("%+v: %v does not hold the status", c, err)
			}
		}
	})
}

func TestParseRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"90": 90 * time.Second, "1.5": 1500 * time.Millisecond, strings.Repeat("9", 400): time.Hour,
		"Tue, 01 Jan 2030 00:02:00 GMT": 2 * time.Minute, "Wed, 02 Jan 2030 00:00:00 GMT": time.Hour,
		"Mon, 31 Dec 2029 00:00:00 GMT": 0, "-1": 0, "NaN": 0, "1.2.3": 0, "": 0,
	} {
		if got, asked := parseRetryAfter(value, now); got != want || asked != (want > 0) {
			t.Errorf("%q: got %v, %v, want %v", value, got, asked, want)
		}
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		elsewhere := newReceiver(t, nil)
		cfg.URL = newReceiver(t, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL+"/s3cret", http.StatusFound)
		}).URL
		err := open(t, cfg).Send(t.Context(), sink.Notification{})
		wantError(t, err, true, "302 Found: redirects are not followed; use the final URL, at "+elsewhere.URL)
		if elsewhere.opened.Load() != 0 || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("followed or quoted the redirect: %v", err)
		}
	})
}

func TestErrorsHoldNoSecret(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		r := newReceiver(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			w.WriteHeader(http.StatusForbidden)
			zipped := gzip.NewWriter(w)
			defer zipped.Close()
			_, password, _ := r.BasicAuth()
			fmt.Fprintln(zipped, "no\n\x1bentry", r.URL.Path, r.FormValue("v"), r.FormValue("token"), password,
				r.Header.Get("Authorization"), r.Header.Get("X-Team"), r.Header.Get("X-Api-Key"))
		})
		cfg.URL = strings.Replace(r.URL, "://", "://ops:s3cret1@", 1) + "/hook/s3cret2?v=s3cret%2F3"
		cfg.Headers = map[string]string{"X-Team": "s3cret4"}
		s := open(t, cfg)
		n := sink.Notification{Args: event.Fields{{Name: "token", Value: "s3cret 5"}}, Headers: event.Fields{{Name: "X-Api-Key", Value: "s3cret6"}}}
		want := r.URL + ": 403 Forbidden: no entry" + strings.Repeat(" REDACTED", 7)
		if err := s.Send(t.Context(), n); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}

		r.Close()
		err := s.Send(t.Context(), n)
		if wantError(t, err, false, r.URL+": "); strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%v holds a secret", err)
		}
	})
}

func TestGzipBombIsBounded(t *testing.T) {
	url := newReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.WriteHeader(http.StatusBadRequest)
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		_, _ = io.WriteString(zipped, strings.Repeat("a", 4<<20))
	}).URL
	err := open(t, Config{URL: url, Judge: func(r *Reply) error {
		if body, whole := r.Body(); len(body) != maxReplyBody || whole {
			t.Errorf("the body has %d bytes, whole: %v", len(body), whole)
		}
		return r.Err()
	}}).Send(t.Context(), sink.Notification{})
	wantError(t, err, true, "Bad Request: "+strings.Repeat("a", excerptLength)+"…")
}

func TestEndlessReplyIsStillASuccess(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		t.Parallel()
		r := newReceiver(t, func(w http.ResponseWriter, r *http.Request) {
			for r.URL.Path == "/flood" && r.Context().Err() == nil {
				_, _ = w.Write(make([]byte, 32<<10))
			}
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		})
		cfg.Timeout = time.Hour
		s := open(t, cfg)
		deliver(t, s, sink.Notification{URL: r.URL + "/flood", TrustedHost: true})
		deliver(t, s, sink.Notification{URL: r.URL + "/silence", TrustedHost: true})
	})
}
