package webhook

import (
	"encoding/base64"
	"net/http"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/bearer"
	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/signature"
)

// A guard demands each proof that it was given the means to check.
type guard struct {
	token *bearer.Token
	login *bearer.Token // as basic authentication encodes it
	keys  *signature.Keys
}

func newGuard(cfg *Config) (g guard, err error) {
	if cfg.Username != "" {
		g.login = bearer.New(base64.StdEncoding.EncodeToString([]byte(cfg.Username + ":" + cfg.Password)))
	}
	if g.token = bearer.New(cfg.Token); len(cfg.Secrets) > 0 {
		g.keys, err = signature.New("secrets", cfg.Secrets)
	}
	return g, err
}

// admit returns the refusal of a request, or nil. It decompresses nothing.
func (g guard) admit(r *httpserve.Request) *httpserve.Reply {
	if g.token != nil && !g.token.In(r.Header("Authorization")) {
		return new(httpserve.Text(http.StatusUnauthorized, "the bearer token is missing or wrong").With("WWW-Authenticate", "Bearer"))
	}
	if g.login != nil {
		if scheme, presented, _ := strings.Cut(r.Header("Authorization"), " "); !strings.EqualFold(scheme, "Basic") || !g.login.Is(presented) {
			return new(httpserve.Text(http.StatusUnauthorized, "the user name or password is missing or wrong").With("WWW-Authenticate", `Basic realm="events"`))
		}
	}
	if g.keys == nil {
		return nil
	}
	body, refusal := r.Raw()
	if refusal != nil {
		return refusal
	}
	stamp := signature.Stamp{
		ID: r.Header(signature.IDHeader), Timestamp: r.Header(signature.TimestampHeader), Signature: r.Header(signature.SignatureHeader),
	}
	if err := g.keys.Verify(stamp, body, time.Now(), signature.DefaultSkew); err != nil {
		return new(httpserve.Text(http.StatusUnauthorized, err.Error()))
	}
	return nil
}
