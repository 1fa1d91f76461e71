package webhook

import (
	"net/http"
	"time"

	"github.com/tocsin/tocsin/internal/bearer"
	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/signature"
)

// A guard demands each proof that it was given the means to check.
type guard struct {
	token *bearer.Token
	keys  *signature.Keys
}

func newGuard(token string, secrets []string) (g guard, err error) {
	if g.token = bearer.New(token); len(secrets) > 0 {
		g.keys, err = signature.New("secrets", secrets)
	}
	return g, err
}

// admit returns the refusal of a request, or nil. It decompresses nothing.
func (g guard) admit(r *httpserve.Request) *httpserve.Reply {
	if g.token != nil && !g.token.In(r.Header("Authorization")) {
		return new(httpserve.Text(http.StatusUnauthorized, "the bearer token is missing or wrong").With("WWW-Authenticate", "Bearer"))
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
