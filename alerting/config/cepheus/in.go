package cepheus

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"slices"

	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/netguard"
)

// Address returns where a configuration with that host listens: on its port, and on
// every interface unless it names loopback.
func Address(host string) (string, error) {
	u, err := url.Parse(host)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return "", errors.New("must be a URL such as http://localhost:8080")
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	switch name := u.Hostname(); {
	case !netguard.IsLoopback(name):
		return ":" + port, nil
	case net.ParseIP(name) == nil:
		return net.JoinHostPort("127.0.0.1", port), nil
	default:
		return net.JoinHostPort(name, port), nil
	}
}

// sources returns the one that takes every type. As in Cepheus, that includes those that go out.
func (t *translator) sources(file *document.Node, in, out []entity) *document.Node {
	var entities []*document.Node
	for _, e := range in {
		var providers []*document.Node
		for _, p := range e.endpoints {
			providers = append(providers, nativeEndpoint(p))
		}
		entities = append(entities, e.native("name", "type", "jsonpath").With(listOf(e.Need("providers").Place, "providers", providers)))
	}
	for _, e := range out {
		if !slices.ContainsFunc(in, func(other entity) bool { return other.kind == e.kind }) {
			entities = append(entities, e.native("name", "type"))
		}
	}
	host := file.Need("host")
	address, err := Address(host.Value())
	t.report(host.Locate(err))
	settings := document.NewMap(file.Place, "ngsi",
		document.NewText(host.Place, "address", address), host, document.NewList(file.Need("in").Place, "entities", entities...))
	if entities == nil {
		settings = settings.With(document.NewBool(file.Place, "declared_only", true))
	}
	return document.NewMap(file.Place, "sources", document.NewMap(file.Place, SourceName, settings))
}
