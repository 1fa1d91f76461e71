package webhook

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/signature"
)

// A guard demands each proof that it was given the means to check.
type guard struct {
	token *[sha256.Size]byte // hashed, so that comparing does not give away its length
	keys  *signature.Keys
}

func newGuard(token string, secrets []string) (g guard, err error) {
	if token != "" {
		g.token = new(hashToken(token))
	}
	if len(secrets) > 0 {
		g.keys, err = signature.New("secrets", secrets)
	}
	return g, err
}

func hashToken(token string) [sha256.Size]byte {
	return sha256.Sum256([]byte(strings.TrimSpace(token)))
}

// admit returns the refusal of a request, or nil. It decompresses nothing.
func (g guard) admit(r *httpserve.Request) *httpserve.Reply {
	if g.token != nil {
		scheme, token, _ := strings.Cut(r.Header("Authorization"), " ")
		if got := hashToken(token); !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], g.token[:]) != 1 {
			return new(httpserve.Text(http.StatusUnauthorized, "the bearer token is missing or wrong").With("WWW-Authenticate", "Bearer"))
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
