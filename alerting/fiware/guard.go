package fiware

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/tocsin/tocsin/internal/bearer"
	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/netguard"
)

// A guard stands before the configuration API, which can send data anywhere.
type guard struct {
	token *bearer.Token
}

func newGuard(token string) guard { return guard{bearer.New(token)} }

func (g guard) String() string {
	if g.token == nil {
		return "loopback callers"
	}
	return "callers with the token"
}

// admit returns the refusal of a request, or nil.
func (g guard) admit(r *httpserve.Request) *httpserve.Reply {
	switch site := r.Header("Sec-Fetch-Site"); {
	case r.Header("Origin") != "", site != "" && site != "none": // none is an address that was typed
		return new(failure(http.StatusForbidden, "Forbidden", "web pages cannot use the configuration API"))
	case g.token == nil && !isLocal(r):
		return new(failure(http.StatusForbidden, "Forbidden",
			"the configuration API answers only direct calls from and to a loopback address, unless TOCSIN_ADMIN_TOKEN is set"))
	case g.token != nil && !g.token.In(r.Header("Authorization")) && !g.token.Is(r.Header("X-Auth-Token")):
		return new(failure(http.StatusUnauthorized, "Unauthorized", "the token is missing or wrong").With("WWW-Authenticate", "Bearer"))
	}
	return nil
}

// isLocal looks at Host as well, which gives away a page whose name has been rebound
// to loopback, and at the marks of a proxy, which calls on behalf of anyone.
func isLocal(r *httpserve.Request) bool {
	return r.Peer.IsLoopback() && netguard.IsLoopback((&url.URL{Host: r.Host}).Hostname()) &&
		!slices.ContainsFunc([]string{"Forwarded", "X-Forwarded-For", "X-Real-Ip", "Via"}, func(name string) bool { return r.Header(name) != "" })
}
