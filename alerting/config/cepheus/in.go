package cepheus

import (
	"slices"

	"github.com/tocsin/tocsin/alerting/internal/cepheushost"
	"github.com/tocsin/tocsin/internal/document"
)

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
	address, err := cepheushost.Address(host.Value())
	t.report(host.Locate(err))
	settings := document.NewMap(file.Place, "ngsi",
		document.NewText(host.Place, "address", address), host, document.NewList(file.Need("in").Place, "entities", entities...))
	if entities == nil {
		settings = settings.With(document.NewBool(file.Place, "declared_only", true))
	}
	return document.NewMap(file.Place, "sources", document.NewMap(file.Place, cepheushost.SourceName, settings))
}
