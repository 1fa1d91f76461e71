package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/ngsi"
)

// updateV2 answers /v2/op/update as Orion does.
func (x *exchange) updateV2() Answer {
	object, err := x.body.object()
	if err != nil {
		return x.rejectWith("ParseError", err)
	}
	query, _ := url.ParseQuery(x.query)
	keyValues := slices.Contains(strings.Split(query.Get("options"), ","), "keyValues")
	if err := x.decodeUpdateV2(object, keyValues); err != nil {
		return x.rejectWith("BadRequest", err)
	}
	if refusal := x.submit(); refusal != nil {
		return *refusal
	}
	var failures []string
	for i := range x.elements {
		if e := &x.elements[i]; e.err != nil {
			failures = append(failures, fmt.Sprintf("entity %d (%s): %v", i+1, excerpt(e.id), e.err))
		}
	}
	switch len(failures) {
	case 0:
		return Answer{Status: httpNoContent}
	case len(x.elements):
		return errorReply(httpUnprocessable, "Unprocessable", strings.Join(failures, "; "))
	default:
		return errorReply(httpUnprocessable, "PartialUpdate", strings.Join(failures, "; "))
	}
}

func (b *batch) decodeUpdateV2(request event.Value, keyValues bool) error {
	switch member(request, "actionType").Text() {
	case "append", "appendStrict", "update", "replace", "delete", "APPEND", "APPEND_STRICT", "UPDATE", "REPLACE", "DELETE":
	default:
		return errors.New("actionType must be append, appendStrict, update, replace or delete")
	}
	entities := member(request, "entities")
	if entities.Kind() != event.Array {
		return wrongKind("entities", entities, "an array")
	}
	for entity := range entities.Elements() {
		if !b.addEntityV2(entity, keyValues) {
			return errTooMany
		}
	}
	return nil
}

// notification answers one in NGSI v2 or NGSI-LD.
func (x *exchange) notification() Answer {
	object, err := x.body.object()
	if err != nil {
		return x.rejectWith("ParseError", err)
	}
	if err := x.decodeNotification(object); err != nil {
		return x.rejectWith("BadRequest", err)
	}
	// One that names no subscription is as good as an update, which anybody may send.
	if !x.schema.configured() || x.subscription != "" && !x.admit() {
		return errorReply(httpNotFound, "NotFound", "the subscription "+excerpt(x.subscription)+" is not an active one")
	}
	if refusal := x.submit(); refusal != nil {
		return *refusal
	}
	return Answer{Status: httpOK}
}

func (x *exchange) decodeNotification(object event.Value) error {
	format := x.server.Header("Ngsiv2-AttrsFormat")
	keyValues := format == "keyValues" || format == "simplifiedKeyValues"
	x.subscription = member(object, "subscriptionId").Text()
	data := member(object, "data")
	if x.version == ngsi.V2 && (strings.HasPrefix(format, "simplified") || x.subscription == "" && !member(object, "id").IsNull()) {
		if x.subscription = ""; !x.addEntityV2(object, keyValues) {
			return errTooMany
		}
		return nil
	}
	if data.Kind() != event.Array {
		return wrongKind("data", data, "an array")
	}
	query, _ := url.ParseQuery(x.query)
	for entity := range data.Elements() {
		var room bool
		switch {
		case x.version == ngsi.LD:
			room = x.addEntityLD(entity, x.schema)
		case entity.Kind() == event.Array:
			room = x.addValuesV2(entity, query)
		default:
			room = x.addEntityV2(entity, keyValues)
		}
		if !room {
			return errTooMany
		}
	}
	return nil
}

// addEntityV2 reports whether there was room. Even in the normalized format, an
// attribute that is not an object is taken for its value.
func (b *batch) addEntityV2(entity event.Value, keyValues bool) bool {
	e := element{raw: entity}
	for name, v := range entity.Members() {
		switch {
		case name == "id":
			e.id = textOf(v)
		case name == "type":
			e.typ = textOf(v)
		case keyValues || v.Kind() != event.Object:
			b.addField(field{fieldName: fieldName{attribute: name}, value: v})
		default:
			if metadata, ok := b.addNormalizedV2(fieldName{attribute: name}, v); ok {
				for key, m := range metadata.Members() {
					if key != "" {
						b.addNormalizedV2(fieldName{name, key}, m)
					}
				}
			}
		}
	}
	e.typ = cmp.Or(e.typ, "Thing") // Orion's default
	e.checkIdentity()
	return b.addElement(e)
}

// addNormalizedV2 adds a field and returns its metadata, if it has any. What has
// neither a value nor a type is a value itself, sent with no word of its format.
func (b *batch) addNormalizedV2(name fieldName, sent event.Value) (metadata event.Value, ok bool) {
	f := field{fieldName: name}
	var foreign bool
	for key, v := range sent.Members() {
		switch key {
		case "value":
			f.value = v
		case "type":
			f.typ = v.Text()
		case "metadata":
			metadata = v
		default:
			foreign = true
		}
	}
	if sent.Kind() != event.Object || foreign && f.value.Kind() == event.Missing {
		f, metadata = field{fieldName: name, value: sent}, event.Value{}
	}
	b.addField(f)
	return metadata, metadata.Len() > 0
}

// addValuesV2 adds an entity in the values format, which holds no names. The
// attributes are the declared ones, in order, and the query or the schema says whose.
func (x *exchange) addValuesV2(values event.Value, query url.Values) bool {
	e := element{raw: values, id: query.Get("id"), typ: query.Get("type")}
	if x.schema.open {
		x.addField(field{fieldName: fieldName{attribute: "values"}, value: values})
		return x.addElement(e)
	}
	if e.typ == "" && len(x.schema.types) == 1 {
		e.typ = x.schema.Types()[0]
	}
	var names []fieldName
	if t := x.schema.types[e.typ]; t != nil {
		if len(t.ids) == 1 {
			e.id = cmp.Or(e.id, t.ids[0])
		}
		for _, c := range t.columns {
			if c.metadata == "" {
				names = append(names, c.fieldName)
			}
		}
	}
	switch {
	case e.id == "" || e.typ == "":
		e.err = errors.New("the values format does not say which entity this is; add ?type=TYPE&id=ID to the subscription's URL")
	case values.Len() != len(names):
		e.err = fmt.Errorf("there are %d values, and the type %s has %d declared attributes", values.Len(), excerpt(e.typ), len(names))
	default:
		for v := range values.Elements() {
			x.addField(field{fieldName: names[0], value: v})
			names = names[1:]
		}
	}
	return x.addElement(e)
}

func (e *element) checkIdentity() {
	if e.raw.Kind() != event.Object {
		e.err = wrongKind("an entity", e.raw, "an object")
	} else if e.id == "" || e.typ == "" {
		e.err = errors.New("an entity needs an id and a type, as text")
	}
}

// textOf returns nothing for an array or object.
func textOf(v event.Value) string {
	if v.Kind() >= event.Array {
		return ""
	}
	return v.Text()
}

func (x *exchange) rejectWith(name string, cause error) Answer {
	if refusal := x.reject(cause); refusal != nil {
		return *refusal
	}
	return errorReply(httpBadRequest, name, cause.Error())
}

func errorReply(code int, name, description string) Answer {
	text := event.AppendQuoted([]byte(`{"error":"`+name+`","description":`), description)
	return Answer{Status: code, ContentType: jsonType, Body: string(text) + "}"}
}
