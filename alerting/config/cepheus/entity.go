package cepheus

import (
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/ngsi"
)

// An entity is an item of in or out, with those of its parts that are whole.
type entity struct {
	*document.Node
	kind       string
	attributes []attribute
	// endpoints are its providers or brokers, each an object.
	endpoints []*document.Node
}

type attribute struct {
	*document.Node
	metadata []*document.Node
}

func (t *translator) entities(written *document.Node, endpoints string) (all []entity) {
	for _, item := range t.list(written) {
		if t.object(item, "id type attributes", "isPattern "+endpoints); item.Kind != document.Map {
			continue
		}
		e := entity{Node: item, kind: item.Get("type").Value(), attributes: t.attributes(item.Get("attributes"))}
		for _, endpoint := range t.list(item.Get(endpoints)) {
			if endpoint.Kind == document.String {
				endpoint = document.NewMap(endpoint.Place, "", endpoint.As("url"))
			}
			if t.object(endpoint, "url", "serviceName servicePath authToken version context") {
				e.endpoints = append(e.endpoints, endpoint)
			}
		}
		if e.kind != "" {
			all = append(all, e)
		}
	}
	return all
}

func (t *translator) attributes(written *document.Node) (all []attribute) {
	if written != nil && written.Kind == document.List && len(written.Children) == 0 {
		t.report(written.Errorf("must not be empty"))
	}
	for _, item := range t.list(written) {
		if !t.object(item, "name type", "jsonpath metadata") {
			continue
		}
		a := attribute{Node: item}
		for _, m := range t.list(item.Get("metadata")) {
			if t.object(m, "name type", "jsonpath") {
				a.metadata = append(a.metadata, m)
			}
		}
		all = append(all, a)
	}
	return all
}

// native returns e as a driver declares it, with only the given keys of each value.
func (e entity) native(keys ...string) *document.Node {
	pick := func(value *document.Node) *document.Node {
		picked := document.NewMap(value.Place, "")
		for _, key := range keys {
			picked = picked.With(value.Get(key))
		}
		return picked
	}
	var attributes []*document.Node
	for _, a := range e.attributes {
		var metadata []*document.Node
		for _, m := range a.metadata {
			metadata = append(metadata, pick(m))
		}
		attributes = append(attributes, pick(a.Node).With(listOf(a.Place, "metadata", metadata)))
	}
	return document.NewMap(e.Place, "entity",
		e.Get("type"), e.Get("id"), e.Get("isPattern").As("pattern"), listOf(e.Need("attributes").Place, "attributes", attributes))
}

// listOf returns nil in place of an empty list.
func listOf(at document.Place, key string, items []*document.Node) *document.Node {
	if len(items) == 0 {
		return nil
	}
	return document.NewList(at, key, items...)
}

func nativeEndpoint(written *document.Node) *document.Node {
	return document.NewMap(written.Place, "",
		written.Get("url"), written.Get("version"),
		written.Get("serviceName").As("service"), written.Get("servicePath").As("service_path"),
		written.Get("authToken").As("token"), written.Get("context"),
	)
}

// streams declares each type's fields. The entries of one type pool theirs.
func (t *translator) streams(at document.Place, entities []entity) *document.Node {
	streams := document.NewMap(at, "streams")
	for _, e := range entities {
		fields := streams.Get(e.kind).Get("fields")
		if fields == nil {
			fields = document.NewMap(e.Place, "fields", document.NewText(e.Place, "id", "string"))
		}
		var more []*document.Node
		for _, field := range t.fields(e) {
			if earlier := fields.Get(field.Key); earlier == nil {
				more = append(more, field.Node)
			} else if field.Key != "id" && ngsi.TypeOf(earlier.Text) != ngsi.TypeOf(field.Text) {
				t.report(field.named.Errorf("%s of %s has another type at %s", field.Key, e.kind, earlier.Position()))
			}
		}
		streams = streams.With(document.NewMap(e.Place, e.kind, fields.With(more...)))
	}
	return streams
}

// A field is a type, under the name that statements know it by.
type field struct {
	*document.Node
	named document.Place
}

// fields lets an attribute hide metadata of the same name.
func (t *translator) fields(e entity) (fields []field) {
	taken := map[string]bool{}
	add := func(name string, value *document.Node) {
		if taken[name] {
			return
		}
		taken[name] = true
		declared := value.Get("type")
		if ngsi.TypeOf(declared.Text) == scalar.Dynamic {
			t.warn(declared.Place, "is none of string, int, long, float, double, boolean, date and geo:point, so values are not converted")
			declared = document.NewText(declared.Place, "", "dynamic")
		}
		fields = append(fields, field{declared.As(name), value.Get("name").Place})
	}
	for _, a := range e.attributes {
		add(a.Get("name").Text, a.Node)
	}
	for _, a := range e.attributes {
		for _, m := range a.metadata {
			add(ngsi.Member(a.Get("name").Text, m.Get("name").Text), m)
		}
	}
	return fields
}
