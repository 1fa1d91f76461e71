package http

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
)

func grantAt(url string) *Auth {
	return &Auth{OAuth2: &OAuth2{
		TokenURL: url + "/token", ClientID: "tocsin", ClientSecret: "s3c ret/+",
		Scopes: []string{"a", "b"}, Params: map[string]string{"audience": "crm"},
	}}
}

// issue hands out token-1, token-2 and so on.
func issue() http.HandlerFunc {
	var issued atomic.Int64
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"token-%d","token_type":"bearer","expires_in":3600}`, issued.Add(1))
	}
}

func TestARevokedTokenIsReplacedOnceForAllSends(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		endpoint := newReceiver(t, issue())
		r := newReceiver(t, func(w http.ResponseWriter, req *http.Request) {
			if req.Header.Get("Authorization") != "Bearer token-2" {
				w.WriteHeader(http.StatusUnauthorized)
			}
		})
		cfg.URL, cfg.Auth = r.URL, grantAt(endpoint.URL)
		s := open(t, cfg)
		var sends sync.WaitGroup
		for range 16 {
			sends.Go(func() {
				if err := s.Send(t.Context(), typical); err != nil {
					t.Error(err)
				}
			})
		}
		sends.Wait()
		asked := endpoint.last()
		user, password, _ := asked.BasicAuth()
		got := fmt.Sprintln(len(endpoint.all()), asked.RequestURI, user, password, asked.body)
		if got != "2 /token tocsin s3c+ret%2F%2B audience=crm&grant_type=client_credentials&scope=a+b\n" {
			t.Errorf("got %s", got)
		}
	})
}

func TestAFreshTokenThatIsRefusedGetsTheUsualVerdict(t *testing.T) {
	endpoint := newReceiver(t, issue())
	r := newReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "not token-1 or token-2", http.StatusUnauthorized)
	})
	s := open(t, Config{URL: r.URL, Auth: grantAt(endpoint.URL)})
	wantError(t, s.Send(t.Context(), typical), true, "401 Unauthorized: not REDACTED or REDACTED")
	own := sink.Notification{Headers: event.Fields{{Name: "Authorization", Value: "own"}}}
	wantError(t, s.Send(t.Context(), own), true, "401")
	if len(r.all()) != 3 || len(endpoint.all()) != 2 || r.last().Header.Get("Authorization") != "own" {
		t.Errorf("got %d requests and %d tokens", len(r.all()), len(endpoint.all()))
	}
}

func TestTokenFailuresAreRetriedAndHoldNoSecret(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		r := newReceiver(t, nil)
		for _, c := range []struct{ status, body, want string }{
			{"401 No", `{"error":"invalid_client","error_description":"not s3c ret/+"}`, "401 Unauthorized: invalid_client not REDACTED"},
			{"500 No", `{"access_token":"s3c"}`, "500 Internal Server Error"},
			{"429 No\r\nRetry-After: 7", "", "429 Too Many Requests"},
			{"307 Go\r\nLocation: " + r.URL, "", "307 Temporary Redirect: redirects are not followed"},
			{"200 OK", `{"access_token":"s3c\r\nX: y"}`, "the reply holds no usable access token"},
			{"200 OK", `<p>s3c`, "the reply holds no usable access token"},
			{"200 OK", strings.Repeat("s3c", maxReplyBody), "the reply is incomplete or longer than 64 KiB"},
			{"?", "", ""},
		} {
			at := answerOnce(t, "HTTP/1.1 "+c.status+"\r\nConnection: close\r\n\r\n"+c.body)
			cfg.URL, cfg.Auth = r.URL, grantAt(at)
			err := open(t, cfg).Send(t.Context(), typical)
			wantError(t, err, false, "no OAuth2 token from "+at+": "+c.want)
			if wait, _ := sink.RetryDelay(err); strings.Contains(err.Error(), "s3c") || (wait == 7*time.Second) != strings.HasPrefix(c.status, "429") {
				t.Errorf("got %v, and a wait of %v", err, wait)
			}
		}
		if r.opened.Load() != 0 {
			t.Error("the receiver was called")
		}
	})
}

func TestTokenRequestObeysContextAndTimeout(t *testing.T) {
	endpoint := newReceiver(t, func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
	cfg := Config{URL: endpoint.URL, Auth: grantAt(endpoint.URL), Timeout: time.Hour}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	if err := open(t, cfg).Send(ctx, typical); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	cfg.Timeout = 20 * time.Millisecond
	wantError(t, open(t, cfg).Send(t.Context(), typical), false, "no OAuth2 token from "+endpoint.URL+": no reply within 20ms")
}

func TestTokenRequestUsesTheSinksTLSAndProxy(t *testing.T) {
	r := unstartedReceiver(t, issue())
	r.StartTLS()
	proxy, asked := newProxy(t, r)
	deliver(t, open(t, Config{URL: "http://localhost/hook", Auth: grantAt(r.URL), Proxy: proxy.String(), TLS: trust(t, r)}), typical)
	wantAsked(t, asked, "CONNECT "+r.Listener.Addr().String())
	wantError(t, open(t, Config{URL: r.URL, Auth: grantAt(r.URL)}).Send(t.Context(), typical), false, "certificate")
}

func TestServerNameIsNotExpectedOfAnotherHostsTokenEndpoint(t *testing.T) {
	endpoint, r := unstartedReceiver(t, issue()), newReceiver(t, nil)
	endpoint.StartTLS()
	cfg := Config{URL: r.byName(), Auth: grantAt(endpoint.URL), TLS: trust(t, endpoint)}
	cfg.TLS.ServerName = "receiver.test"
	deliver(t, open(t, cfg), typical)
	cfg.URL = r.URL
	wantError(t, open(t, cfg).Send(t.Context(), typical), false, "not receiver.test")
}

// slowTokens takes a second over each fetch of a token that lasts an hour.
type slowTokens struct {
	tokenCache
	fetches atomic.Int64
	down    atomic.Bool
}

func newSlowTokens() *slowTokens {
	s := new(slowTokens)
	s.fetch = func(ctx context.Context) (*token, error) {
		number := s.fetches.Add(1)
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Second):
		}
		if s.down.Load() {
			return nil, io.EOF
		}
		return &token{header: fmt.Sprint(number), expiry: time.Now().Add(time.Hour)}, nil
	}
	return s
}

func (s *slowTokens) want(ctx context.Context, t *testing.T, want string) {
	t.Helper()
	if got, err := s.get(ctx); err == nil && got.header != want || err != nil && err.Error() != want {
		t.Errorf("got %v and %v, want %s", got, err, want)
	}
}

func TestTokenIsRenewedBeforeItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ctx := newSlowTokens(), t.Context()
		s.want(ctx, t, "1")
		time.Sleep(58 * time.Minute)
		s.want(ctx, t, "1")
		time.Sleep(time.Minute)
		go s.want(ctx, t, "2")
		synctest.Wait()
		s.want(ctx, t, "1") // nobody else waits for a renewal
		time.Sleep(59*time.Minute + 30*time.Second)

		s.down.Store(true)
		s.want(ctx, t, "2")
		s.want(ctx, t, "2")
		time.Sleep(time.Minute)
		var sends sync.WaitGroup
		for range 8 {
			sends.Go(func() { s.want(ctx, t, "EOF") })
		}
		if sends.Wait(); s.fetches.Load() != 4 {
			t.Errorf("fetched %d times, want 4", s.fetches.Load())
		}
	})
}

func TestASendThatGivesUpFailsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowTokens()
		// The first fetches, and the second waits.
		for _, patience := range []time.Duration{2 * time.Millisecond, time.Millisecond} {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			t.Cleanup(cancel)
			go s.want(ctx, t, "context deadline exceeded")
			synctest.Wait()
		}
		s.want(t.Context(), t, "2")
	})
}

// styleOf says where a token request names its client.
func styleOf(r received) string {
	_, _, basic := r.BasicAuth()
	return fmt.Sprintf("basic=%t form=%t", basic, strings.Contains(r.body, "client_id=tocsin"))
}

func TestTheSecretMovesToTheFormOnlyAfterARefusal(t *testing.T) {
	for status, want := range map[int]int{200: 2, 400: 2, 401: 2, 500: 2, 307: 1, 429: 1, 503: 1} {
		endpoint := newReceiver(t, func(w http.ResponseWriter, req *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			if _, _, basic := req.BasicAuth(); basic {
				fmt.Fprint(w, `{"error":"invalid_scope"}`)
			} else {
				fmt.Fprint(w, `{"error":"invalid_client"}`)
			}
		})
		err := open(t, Config{URL: endpoint.URL, Auth: grantAt(endpoint.URL)}).Send(t.Context(), typical)
		if len(endpoint.all()) != want {
			t.Errorf("%d: asked %d times, want %d", status, len(endpoint.all()), want)
		}
		if want == 2 {
			wantError(t, err, false, "invalid_scope; with the secret in the form: "+statusLine(status)+": invalid_client")
		}
	}
}

func TestTheStyleThatWorksIsKept(t *testing.T) {
	for secret, want := range map[string]string{
		"s3cret": "basic=true form=false, basic=false form=true, basic=false form=true, ",
		"":       "basic=false form=true, basic=false form=true, ",
	} {
		grant := issue()
		endpoint := newReceiver(t, func(w http.ResponseWriter, req *http.Request) {
			if req.FormValue("client_id") == "" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			grant(w, req)
		})
		auth := grantAt(endpoint.URL)
		auth.OAuth2.ClientSecret, auth.OAuth2.Params = secret, map[string]string{"client_assertion": "signed"}
		s, got := open(t, Config{URL: endpoint.URL, Auth: auth}), ""
		for range 2 {
			if _, err := s.issuer.request(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		for _, r := range endpoint.all() {
			got += styleOf(r) + ", "
		}
		if got != want {
			t.Errorf("secret %q: got %s", secret, got)
		}
	}
}

func TestAReceiverThatRefusesEveryTokenDoesNotCostOneForEachDelivery(t *testing.T) {
	endpoint := newReceiver(t, issue())
	r := newReceiver(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	s := open(t, Config{URL: r.URL, Auth: grantAt(endpoint.URL)})
	for range 5 {
		wantError(t, s.Send(t.Context(), typical), true, "401")
	}
	if len(endpoint.all()) != 2 || len(r.all()) != 6 {
		t.Errorf("got %d tokens and %d requests", len(endpoint.all()), len(r.all()))
	}
}

func TestARefusedReplacementIsDroppedAfterAPauseOrOnceItHasWorked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ctx := newSlowTokens(), t.Context()
		refuse := func(next string) {
			t.Helper()
			s.drop(s.current)
			s.want(ctx, t, next)
		}
		s.want(ctx, t, "1")
		refuse("2")
		refuse("2")
		time.Sleep(replacementPause)
		refuse("3")
		s.current.accepted.Store(true)
		refuse("4")
	})
}

func TestARenewalWaitsAsLongAsItIsAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ctx, refusals := newSlowTokens(), t.Context(), 0
		s.want(ctx, t, "1")
		s.fetch = func(context.Context) (*token, error) {
			refusals++
			return nil, sink.RetryAfter(io.EOF, 30*time.Second)
		}
		time.Sleep(59 * time.Minute)
		for range 50 {
			s.want(ctx, t, "1")
			time.Sleep(time.Second)
		}
		if refusals != 2 {
			t.Errorf("asked %d times in 50s, want 2", refusals)
		}
	})
}

func TestATokenThatNeverExpiresIsKept(t *testing.T) {
	r := newReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token":"t","expires_in":-1}`)
	})
	s := open(t, Config{URL: r.URL, Auth: grantAt(r.URL)})
	deliver(t, s, typical)
	if deliver(t, s, typical); len(r.all()) != 3 {
		t.Errorf("got %d requests, want a token's and two deliveries", len(r.all()))
	}
}
