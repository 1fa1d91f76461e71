// Package ngsi holds what the NGSI source and sink share: the versions, the
// address of a provider or broker, and the declaration of an entity.
package ngsi

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/tocsin/tocsin/internal/check"
)

// A Version is a generation of the protocol.
type Version string

// The versions.
const (
	V1 Version = "v1"
	V2 Version = "v2"
	LD Version = "ld"
)

// An Endpoint is a provider or a broker. A file may give just its URL.
type Endpoint struct {
	// URL is the server's root, to which each operation's path is added.
	URL string `yaml:"url,omitempty" validate:"required"`
	// Version is v1, v2 or ld. It defaults to v1.
	Version Version `yaml:"version,omitempty" validate:"omitempty,oneof=v1 v2 ld"`
	// Service is the tenant: Fiware-Service, or NGSILD-Tenant.
	Service string `yaml:"service,omitempty"`
	// ServicePath is Fiware-ServicePath, which NGSI-LD does not have.
	ServicePath string `yaml:"service_path,omitempty"`
	// Token is X-Auth-Token, and is kept secret.
	Token string `yaml:"token,omitempty"`
	// Context is the URL of a JSON-LD context, for NGSI-LD only.
	Context string `yaml:"context,omitempty"`
}

// UnmarshalText makes e the v1 endpoint at a URL.
func (e *Endpoint) UnmarshalText(text []byte) error {
	*e = Endpoint{URL: string(text)}
	return nil
}

// What follows are not methods, since hosts see Endpoint through aliases.

// VersionOf returns e's version, or the default.
func VersionOf(e Endpoint) Version { return cmp.Or(e.Version, V1) }

// CheckEndpoint reports the mistakes that e's validate tags cannot.
func CheckEndpoint(e Endpoint) error {
	var errs []error
	if e.URL != "" && !isWebURL(e.URL) {
		errs = append(errs, check.Fieldf("url", "must be a URL that starts with http:// or https://"))
	}
	for _, h := range [][2]string{{"service", e.Service}, {"service_path", e.ServicePath}, {"token", e.Token}} {
		if !httpguts.ValidHeaderFieldValue(strings.TrimSpace(h[1])) {
			errs = append(errs, check.Fieldf(h[0], "holds a line break or another control character"))
		}
	}
	if e.Version == LD && e.ServicePath != "" && e.ServicePath != "/" {
		errs = append(errs, check.Fieldf("service_path", "cannot be set with version ld, which has no service paths"))
	}
	switch {
	case e.Context == "":
	case e.Version != LD:
		errs = append(errs, check.Fieldf("context", "needs version ld"))
	case !isWebURL(e.Context) || strings.ContainsAny(e.Context, "<> "):
		errs = append(errs, check.Fieldf("context", "must be a URL that starts with http:// or https://"))
	}
	return errors.Join(errs...)
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

// URLOf returns the URL of an operation at e, given its path and any query.
func URLOf(e Endpoint, operation string) string {
	root, _, _ := strings.Cut(e.URL, "#")
	root, query, _ := strings.Cut(root, "?")
	at := strings.TrimRight(root, "/") + operation
	switch {
	case query == "":
		return at
	case strings.Contains(operation, "?"):
		return at + "&" + query
	default:
		return at + "?" + query
	}
}

// HeadersOf returns those of every request to e, the token among them. Content-Type
// is left to the request, as Orion refuses one that has it and no body.
func HeadersOf(e Endpoint) map[string]string {
	headers := map[string]string{"Accept": "application/json"}
	set := func(name, value string) {
		if value = strings.TrimSpace(value); value != "" {
			headers[name] = value
		}
	}
	set("X-Auth-Token", e.Token)
	if e.Version != LD {
		set("Fiware-Service", e.Service)
		set("Fiware-ServicePath", e.ServicePath)
		return headers
	}
	set("NGSILD-Tenant", e.Service)
	if e.Context != "" {
		set("Link", "<"+e.Context+`>; rel="http://www.w3.org/ns/json-ld#context"; type="application/ld+json"`)
	}
	return headers
}
