package http

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/signature"
	"github.com/tocsin/tocsin/sink"
)

var signingSecrets = []string{"whsec_" + strings.Repeat("b2xk", 8), "whsec_" + strings.Repeat("bmV3", 8)}

func TestFixedCredentials(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		r := newReceiver(t, func(w http.ResponseWriter, req *http.Request) {
			http.Error(w, req.Header.Get("Authorization"), http.StatusUnauthorized)
		})
		for want, auth := range map[string]*Auth{
			"Basic b3BzOnA6QCAl": {Basic: &BasicAuth{Username: "ops", Password: "p:@ %"}},
			"Bearer t0k":         {Bearer: "t0k\r\n"},
		} {
			cfg.URL, cfg.Auth = r.URL, auth
			wantError(t, open(t, cfg).Send(t.Context(), typical), true, "401 Unauthorized: REDACTED")
			if got := r.last().Header.Get("Authorization"); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}

func TestAuthMistakes(t *testing.T) {
	for _, c := range []struct {
		cfg  Config
		want string
	}{
		{Config{Auth: &Auth{}}, "auth: needs exactly one"},
		{Config{Auth: &Auth{Bearer: "t", Basic: &BasicAuth{Username: "u"}}}, "auth: needs exactly one"},
		{Config{Auth: &Auth{Bearer: "Bearer t"}}, "auth.bearer: must be the token alone"},
		{Config{Auth: &Auth{Basic: &BasicAuth{}}}, "auth.basic.username: is required"},
		{Config{Auth: &Auth{Basic: &BasicAuth{Username: "a:b"}}}, "auth.basic.username: cannot hold a colon"},
		{Config{Auth: &Auth{OAuth2: &OAuth2{}}}, "auth.oauth2.client_id: is required"},
		{Config{Auth: &Auth{OAuth2: &OAuth2{}}}, "auth.oauth2.client_secret: is required"},
		{Config{Auth: &Auth{OAuth2: &OAuth2{TokenURL: "localhost"}}}, "auth.oauth2.token_url: must start with"},
		{Config{Auth: &Auth{OAuth2: &OAuth2{Scopes: []string{"a"}, Params: map[string]string{"scope": "b"}}}}, "auth.oauth2.params.scope: cannot"},
		{Config{Auth: &Auth{Bearer: "t"}, Headers: map[string]string{"authorization": "x"}}, "with an Authorization header"},
		{Config{Auth: &Auth{Bearer: "t"}, URL: "http://u:p@localhost"}, "with a user or password in url"},
		{Config{Sign: &Sign{}}, "sign.secrets: needs at least one"},
		{Config{Sign: &Sign{Secrets: []string{"plain"}}}, "sign.secrets[0]: must be whsec_"},
	} {
		_, err := New(c.cfg)
		wantError(t, err, false, c.want)
	}
}

func TestSignaturesVerifyUnderEitherKey(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		r := newReceiver(t, nil)
		cfg.URL, cfg.Sign = r.URL, &Sign{Secrets: signingSecrets}
		s := open(t, cfg)
		forged := event.Fields{{Name: "Webhook-Id", Value: "other"}}
		dotted := sink.Notification{IdempotencyKey: "a.b"}
		for _, n := range []sink.Notification{typical, dotted, dotted, {Method: "GET", Body: []byte("unsent")}, {Headers: forged}} {
			deliver(t, s, n)
		}
		var ids []string
		for _, got := range r.all() {
			stamp := signature.Stamp{ID: got.Header.Get("Webhook-Id"), Timestamp: got.Header.Get("Webhook-Timestamp"), Signature: got.Header.Get("Webhook-Signature")}
			ids = append(ids, stamp.ID)
			for _, secret := range signingSecrets {
				keys, _ := signature.New("secrets", []string{secret})
				if err := keys.Verify(stamp, []byte(got.body), time.Now(), time.Minute); err != nil {
					t.Errorf("%+v: %v", stamp, err)
				}
			}
		}
		if ids[0] != typical.IdempotencyKey || ids[1] != ids[2] || ids[3] == ids[4] || ids[4] == "other" {
			t.Errorf("got the ids %q", ids)
		}
	})
}

func TestPreviewFetchesNoTokenAndShowsNoSecret(t *testing.T) {
	endpoint := newReceiver(t, issue())
	shown, err := open(t, Config{URL: endpoint.URL, Auth: grantAt(endpoint.URL), Sign: &Sign{Secrets: signingSecrets}}).Preview(typical)
	if err != nil || endpoint.opened.Load() != 0 {
		t.Fatalf("got %v, and %d connections", err, endpoint.opened.Load())
	}
	for name, want := range map[string]string{"Authorization": "Bearer REDACTED", "webhook-signature": "REDACTED", "webhook-id": typical.IdempotencyKey} {
		if got, _ := shown.Headers.Get(name); got != want {
			t.Errorf("%s is %q", name, got)
		}
	}
}

func TestCredentialsGoOnlyToNamedHosts(t *testing.T) {
	resolveToLoopback(t)
	r := newReceiver(t, issue())
	chosen := strings.Replace(r.URL, "127.0.0.1", "chosen.test", 1)
	for name, c := range map[string]struct {
		cfg Config
		url string
	}{
		"basic":         {Config{Auth: &Auth{Basic: &BasicAuth{Username: "u"}}}, chosen},
		"bearer":        {Config{Auth: &Auth{Bearer: "t"}}, chosen},
		"oauth2":        {Config{Auth: grantAt(r.URL)}, chosen},
		"secret name":   {Config{Headers: map[string]string{"X-Api-Key": "k"}}, chosen},
		"secret shape":  {Config{Headers: map[string]string{"X-Acme": "a1b2c3d4e5f6g7h8i9j0k1"}}, chosen},
		"body's secret": {Config{Secrets: []string{"k"}}, chosen},
		"userinfo":      {Config{}, strings.Replace(chosen, "://", "://u:p@", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			// The range lets the name past the address guard, as if it were public.
			cfg, n := c.cfg, sink.Notification{URL: c.url}
			cfg.Proxy, cfg.AllowHosts = "none", []string{"127.0.0.0/8"}
			before := len(r.all())
			for _, cfg.URL = range []string{"", "http://chosen.test:1", strings.Replace(chosen, "http", "https", 1)} {
				s := open(t, cfg)
				wantError(t, s.Send(t.Context(), n), true, "pass --allow-host chosen.test")
				_, err := s.Preview(n)
				wantError(t, err, true, "it would be sent the")
			}
			if len(r.all()) != before {
				t.Fatal("a request arrived")
			}

			deliver(t, open(t, cfg), sink.Notification{URL: c.url, TrustedHost: true})
			deliver(t, open(t, cfg), sink.Notification{URL: strings.Replace(c.url, "chosen.test", "127.0.0.1", 1)})
			cfg.URL = chosen + "/elsewhere"
			deliver(t, open(t, cfg), n)
			cfg.URL, cfg.AllowHosts = "", []string{"Chosen.Test"}
			deliver(t, open(t, cfg), n)
		})
	}

	t.Run("nothing to leak", func(t *testing.T) {
		deliver(t, open(t, Config{
			URL: "http://u:p@localhost:1", Proxy: "none", AllowHosts: []string{"127.0.0.1"},
			Headers: map[string]string{"X-Team": "ops"}, Sign: &Sign{Secrets: signingSecrets},
		}), sink.Notification{URL: chosen})
		if got := fmt.Sprint(r.last().Header); strings.Contains(got, "Authorization") {
			t.Errorf("got %s", got)
		}
	})
}

func TestAnActionsCredentialsGoOnlyToNamedHosts(t *testing.T) {
	resolveToLoopback(t)
	r := newReceiver(t, nil)
	n := sink.Notification{
		URL:            strings.Replace(r.URL, "127.0.0.1", "chosen.test", 1),
		Headers:        event.Fields{{Name: "Authorization", Value: "Bearer t0k"}},
		HasCredentials: true,
	}
	cfg := Config{Proxy: "none", AllowHosts: []string{"127.0.0.0/8"}}
	wantError(t, open(t, cfg).Send(t.Context(), n), true, "the action's credentials; to permit that, pass --allow-host chosen.test")
	if opened := r.opened.Load(); opened != 0 {
		t.Fatalf("opened %d connections", opened)
	}

	cfg.AllowHosts = []string{"chosen.test"}
	deliver(t, open(t, cfg), n)
	if got := r.last().Header.Get("Authorization"); got != "Bearer t0k" {
		t.Errorf("the named host got %q", got)
	}
}
