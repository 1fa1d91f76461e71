package redact_test

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/internal/redact"
)

func TestURL(t *testing.T) {
	for in, want := range map[string]string{
		"https://crm.example/hook?action=DELETE&a=%7e+b":         "https://crm.example/hook?action=DELETE&a=%7e+b",
		"redis://:pw@db.example:6379/0":                          "redis://REDACTED@db.example:6379/0",
		"https://crm.example/a@b?api_key=1&author=me&sig=x#frag": "https://crm.example/a@b?api_key=REDACTED&author=me&sig=REDACTED#REDACTED",
		"https://chat.example/services/T01/B02/letters":          "https://chat.example/services/T01/B02/REDACTED",
		"https://chat.example/api/webhooks/12/short?wait=true":   "https://chat.example/api/webhooks/12/REDACTED?wait=true",
		"https://chat.example/bot12:short/sendMessage":           "https://chat.example/bot12:REDACTED/sendMessage",
		"https://ping.example/0a1b2c3d4e5f6a7b8c9d0e1f/fail":     "https://ping.example/REDACTED/fail",
		"https://fn.example/?code=0a1b2c3d4e5f6a7b8c9d&code=404": "https://fn.example/?code=REDACTED&code=404",
		"https://fn.example?0a1b2c3d4e5f6a7b8c9d":                "https://fn.example?REDACTED",
		"https://user:pass/word@crm.example":                     "REDACTED",
		"user:password@tcp(db.example)/app":                      "REDACTED",
	} {
		if got := redact.URL(in); got != want {
			t.Errorf("URL(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestOrigin(t *testing.T) {
	if got := redact.Origin("https://u:p@crm.example:8443/a?b#c"); got != "https://crm.example:8443" {
		t.Errorf("got %q", got)
	}
}

func TestHeader(t *testing.T) {
	for _, c := range [][3]string{
		{"Authorization", "Bearer abc", "Bearer REDACTED"},
		{"Authorization", "abc def", "REDACTED"},
		{"X-Custom", "basic abc", "basic REDACTED"},
		{"X-Api-Key", "abc", "REDACTED"},
		{"Cookie", "a=b", "REDACTED"},
		{"Idempotency-Key", "abc", "abc"},
		{"X-Monkey", "abc", "abc"},
	} {
		if got := redact.Header(c[0], c[1]); got != c[2] {
			t.Errorf("Header(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestExcerpt(t *testing.T) {
	var secrets redact.Secrets
	secrets.Add("abcdef")
	secrets.Add("defghi")
	secrets.Add("x/y&z")
	secrets.AddHeader("Authorization", "Basic b3BzOmh1bnRlcjI=")
	secrets.AddTarget("/v1/t0ps3cret?token=q1&page=2")
	for _, c := range []struct {
		text string
		cut  bool
		want string
	}{
		{"overlap abcdefghi!", false, "overlap REDACTED!"},
		{"ends in abcd", true, "ends in REDACTED…"},
		{`x\/y\u0026z x%2Fy%26z x/y&amp;z`, false, "REDACTED REDACTED REDACTED"},
		{"wrong password hunter2", false, "wrong password REDACTED"},
		{"v1 has no t0ps3cret for q1 on page 2", false, "v1 has no REDACTED for REDACTED on page 2"},
		{"a\r\n\x1b[31m\u202e b\xff", false, "a [31m b"},
		{strings.Repeat("é", 60), false, strings.Repeat("é", 50) + "…"},
	} {
		if got := secrets.Excerpt(c.text, c.cut, 50); got != c.want {
			t.Errorf("Excerpt(%q) = %q, want %q", c.text, got, c.want)
		}
	}
}

func TestNoPieceOfASecretSurvivesAnyCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[x-z][x-z/+= ]{1,30}`).Draw(t, "secret")
		quoted := rapid.SampledFrom([]string{secret, url.QueryEscape(secret)}).Draw(t, "quoted")
		text := strings.Repeat(" ", rapid.IntRange(4050, 4100).Draw(t, "padding")) + quoted
		var secrets redact.Secrets
		secrets.Add(secret)
		if got := secrets.Excerpt(text, false, 200); strings.ContainsAny(got, "xyz") {
			t.Fatalf("excerpt is %q", got)
		}
	})
}

func TestAURLIsHiddenInEveryFormThatIsSent(t *testing.T) {
	for rawURL, echo := range map[string]string{
		"https://ops:pw@crm.example":        "b3BzOnB3",
		"https://ops:p%2Fw@crm.example":     "p/w",
		"https://t0k@crm.example":           "t0k",
		"https://crm.example/hooks/abcdef1": "abcdef1",
		"https://crm.example/?key=k1":       "k1",
		"https://ops:p%w@crm.example":       "https://ops:p%w@crm.example",
	} {
		var secrets redact.Secrets
		secrets.AddURL(rawURL)
		cause := &url.Error{Op: "Post", URL: rawURL, Err: errors.New("crm.example says " + echo)}
		err := secrets.Clean(redact.WithoutURL(cause), 100)
		if err.Error() != "crm.example says REDACTED" || !errors.Is(err, cause.Err) {
			t.Errorf("%s: got %v", rawURL, err)
		}
	}
}
