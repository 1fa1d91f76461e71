package webhook_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/signature"
	"github.com/tocsin/tocsin/source/webhook"
)

func TestEveryLayoutGivesTheSameEvents(t *testing.T) {
	onBothTransports(t, webhook.Config{}, func(t *testing.T, h *hook) {
		seen := h.settleAll()
		rapid.Check(t, func(rt *rapid.T) {
			var want []string
			for _, fields := range rapid.SliceOfN(rapid.MapOf(rapid.String(), rapid.String()), 1, 4).Draw(rt, "events") {
				data, _ := json.Marshal(fields)
				want = append(want, string(data))
			}
			gap := rapid.SampledFrom([]string{"\n", "\r\n", " \r\n\r\n\t"}).Draw(rt, "gap")
			body := gap + strings.Join(want, gap)
			if rapid.Bool().Draw(rt, "array") {
				body = "[" + strings.Join(want, ","+gap) + "]" + gap
			}
			body = rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(rt, "mark") + body
			encoding := rapid.SampledFrom([]string{"", "gzip"}).Draw(rt, "encoding")
			if encoding != "" {
				body = zip(body)
			}
			var reader io.Reader = strings.NewReader(body)
			if rapid.Bool().Draw(rt, "chunked") {
				reader = io.MultiReader(reader)
			}
			a := h.send(http.MethodPost, "/", reader, "Content-Encoding", encoding)
			if got := dataOf(seen()); a.status != http.StatusOK || !slices.Equal(got, want) {
				rt.Fatalf("got %v and %q, want %q", a, got, want)
			}
		})
	})
}

func TestBadInputIsRefusedWhole(t *testing.T) {
	onBothTransports(t, webhook.Config{}, func(t *testing.T, h *hook) {
		seen := h.settleAll()
		for body, cause := range map[string]string{
			"":                           "the body is empty",
			" \r\n":                      "the body is empty",
			"a=1&b=2":                    "line 1, column 1: invalid JSON",
			"{\n \"é\": x\n}":            "line 2, column 7: invalid JSON",
			"{}\r\n\r\n{\"a\":}\r\n{}":   "line 3, column 6: invalid JSON",
			"{}\n[{}]":                   "line 2: an event must be a JSON object (found: array)",
			`[{},{"a":1,},{}]`:           "element 2, line 1, column 12: invalid JSON",
			`[{},{}`:                     "line 1, column 7: invalid JSON",
			`[{},{},"x"]`:                "element 3: an event must be a JSON object (found: string)",
			"7":                          "must be a JSON object",
			"{}\n{\"a\":\"caf\xe9\"}":    "line 2, column 10: the text is not UTF-8",
			strings.Repeat("[", 100_000): "invalid JSON",
		} {
			h.post(body).want(t, http.StatusBadRequest, cause)
		}
		h.post("{}", "Content-Encoding", "gzip").want(t, http.StatusBadRequest, "not valid gzip")
		lines := zip("{}\n{}\n")
		h.post(lines[:len(lines)-4], "Content-Encoding", "gzip").want(t, http.StatusBadRequest, "not valid gzip")
		h.post("{}", "Content-Encoding", "br").want(t, http.StatusUnsupportedMediaType, "gzip")
		h.post(strings.Repeat("{}\n", 50_001)).want(t, http.StatusRequestEntityTooLarge, "more than 50000 events")
		h.post("[]").want(t, http.StatusOK, "")
		answerOn(h.dial("POST / HTTP/1.1\r\nHost: h\r\n\r\n")).want(t, http.StatusBadRequest, "the body is empty")
		for _, cutShort := range []string{
			"Content-Length: 30000\r\n\r\n" + strings.Repeat("{}\n", 5000),
			"Transfer-Encoding: chunked\r\n\r\n3\r\n{}\n\r\n",
			"Transfer-Encoding: chunked\r\n\r\n6\r\n{}\n",
		} {
			c := h.dial("POST / HTTP/1.1\r\nHost: h\r\n" + cutShort)
			_ = c.CloseWrite()
			answerOn(c).want(t, http.StatusBadRequest, "cut short")
		}
		if got := seen(); len(got) > 0 {
			t.Errorf("%d events got through", len(got))
		}
	})
}

func TestSizeLimit(t *testing.T) {
	const limit = 40_000
	onBothTransports(t, webhook.Config{MaxBytes: limit}, func(t *testing.T, h *hook) {
		seen := h.settleAll()
		for size, status := range map[int]int{limit: http.StatusOK, limit + 1: http.StatusRequestEntityTooLarge, 8 << 20: http.StatusRequestEntityTooLarge} {
			h.post(zip(padded(size)), "Content-Encoding", "gzip").want(t, status, "")
			if size <= limit+1 {
				h.post(padded(size)).want(t, status, "")
				h.send(http.MethodPost, "/", io.MultiReader(strings.NewReader(padded(size)))).want(t, status, "")
			}
		}
		if got := dataOf(seen()); !slices.Equal(got, slices.Repeat([]string{padded(limit)}, 3)) {
			t.Errorf("got %d events, want three whole ones", len(got))
		}
	})
}

func TestAClientThatWritesBeforeItReadsLearnsOfTheLimit(t *testing.T) {
	h := open(t, webhook.Config{})
	c := h.dial(fmt.Sprintf("POST / HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n\r\n%s", 6<<20, padded(6<<20)))
	answerOn(c).want(t, http.StatusRequestEntityTooLarge, "4194304 bytes")
}

func TestPathMethodAndOrigin(t *testing.T) {
	onBothTransports(t, webhook.Config{Path: "/events", Methods: []string{"post", "PUT"}}, func(t *testing.T, h *hook) {
		seen := h.settleAll()
		h.send(http.MethodPost, "/other", strings.NewReader("{}")).want(t, http.StatusNotFound, "")
		a := h.send(http.MethodGet, "/events", nil)
		if a.want(t, http.StatusMethodNotAllowed, ""); a.header.Get("Allow") != "POST, PUT" {
			t.Errorf("Allow is %q", a.header.Get("Allow"))
		}
		h.post("{}", "Origin", "https://elsewhere.example", "Sec-Fetch-Site", "cross-site").want(t, http.StatusForbidden, "origin")
		h.post("{}", "Origin", "null").want(t, http.StatusForbidden, "origin")
		h.post("{}", "Origin", h.url).want(t, http.StatusForbidden, "origin") // as after DNS rebinding
		h.post("{}", "Origin", h.url, "Sec-Fetch-Site", "same-origin").want(t, http.StatusOK, "")
		h.send(http.MethodPut, "/events?a=b", strings.NewReader("{}")).want(t, http.StatusOK, "")
		if got := seen(); len(got) != 2 {
			t.Errorf("got %d events, want 2", len(got))
		}
	})
}

func TestAHeaderThatWouldBeHiddenIsNotKept(t *testing.T) {
	for name, kept := range map[string]bool{"X-Auth-Key": false, "X-Jwt": false, "X-Credential": false, "Idempotency-Key": true, "X-Author": true} {
		if _, err := webhook.New(webhook.Config{NoListener: true, Headers: []string{name}}); (err == nil) != kept {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTokenAndHeaders(t *testing.T) {
	onBothTransports(t, webhook.Config{Token: "sesame\n", Headers: []string{"X-Kind", "X-Absent"}}, func(t *testing.T, h *hook) {
		seen := h.settleAll()
		for _, wrong := range []string{"", "Bearer", "Bearer sesam", "Basic sesame", "sesame"} {
			h.post("{}", "Authorization", wrong).want(t, http.StatusUnauthorized, "token")
		}
		h.post("{}", "Authorization", "bearer sesame", "x-kind", "push", "Cookie", "a=b").want(t, http.StatusOK, "")
		h.post("{}", "Authorization", "Bearer sesame", "x-kind", "pull").want(t, http.StatusOK, "")
		if got := seen(); len(got) != 2 || !slices.Equal(got[0].Headers, event.Fields{{Name: "X-Kind", Value: "push"}}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestSignatures(t *testing.T) {
	secret := func(c string) string {
		return "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(c, 32)))
	}
	sign := func(c string, age time.Duration, body string) []string {
		keys, err := signature.New("", []string{secret(c)})
		if err != nil {
			t.Fatal(err)
		}
		s := keys.Sign("msg_1", time.Now().Add(-age), []byte(body))
		return []string{"webhook-id", s.ID, "webhook-timestamp", s.Timestamp, "webhook-signature", s.Signature}
	}
	onBothTransports(t, webhook.Config{Secrets: []string{secret("a"), secret("b")}}, func(t *testing.T, h *hook) {
		seen := h.settleAll()
		h.post("{}").want(t, http.StatusUnauthorized, "missing")
		h.post("{}", sign("c", 0, "{}")...).want(t, http.StatusUnauthorized, "no signature")
		h.post("{} ", sign("a", 0, "{}")...).want(t, http.StatusUnauthorized, "no signature")
		h.post("{}", sign("a", time.Hour, "{}")...).want(t, http.StatusUnauthorized, "too far")
		h.post("{}", sign("b", 0, "{}")...).want(t, http.StatusOK, "")
		h.post(zip("{}"), append(sign("a", 0, zip("{}")), "Content-Encoding", "gzip")...).want(t, http.StatusOK, "")
		if got := seen(); len(got) != 2 || got[0].ID == "" || got[0].ID != got[1].ID {
			t.Errorf("got %+v", got)
		}
	})
}

func TestIDsFollowKeyAndBody(t *testing.T) {
	onBothTransports(t, webhook.Config{}, func(t *testing.T, h *hook) {
		seen := h.settleAll()
		ids := func(body, key string) (ids []string) {
			h.post(body, "Idempotency-Key", key).want(t, http.StatusOK, "")
			for _, m := range seen() {
				ids = append(ids, m.ID)
			}
			return ids
		}
		first := ids("[{},{}]", "a")
		if again := ids("[{},{}]", "a"); !slices.Equal(first, again) {
			t.Errorf("a repeat changed %q to %q", first, again)
		}
		all := slices.Concat(first, ids("[{},{}]", "b"), ids(`[{},{"n":1}]`, "a"))
		if slices.Sort(all); len(slices.Compact(all)) != 6 {
			t.Errorf("want six distinct IDs, got %q", all)
		}
		if got := ids("{}", ""); !slices.Equal(got, []string{""}) {
			t.Errorf("with no key, got %q", got)
		}
	})
}
