package protocol

import (
	"errors"
	"strings"

	"github.com/tocsin/tocsin/event"
)

func (b *batch) decodeUpdateV1(request event.Value) error {
	var action, list event.Value
	for key, v := range request.Members() {
		switch key {
		case "updateAction":
			action = v
		case "contextElements":
			list = v
		}
	}
	if err := checkList("contextElements", list); err != nil {
		return err
	}
	for item := range list.Elements() {
		e, err := b.decodeElementV1(item)
		if err != nil {
			return err
		}
		if !b.addElement(e) {
			return errTooMany
		}
	}
	switch a := action.Text(); {
	case a == "":
		return missingError{"updateAction", "string"}
	case a != "UPDATE" && a != "APPEND" && a != "DELETE":
		return errors.New("updateAction must be UPDATE, APPEND or DELETE")
	case len(b.elements) == 0:
		return missingError{"contextElements", "List<ContextElement>"}
	}
	return nil
}

func (b *batch) decodeNotifyV1(request event.Value) error {
	var originator, list event.Value
	for key, v := range request.Members() {
		switch key {
		case "subscriptionId":
			b.subscription = v.Text()
		case "originator":
			originator = v
		case "contextResponses":
			list = v
		}
	}
	switch err := checkList("contextResponses", list); {
	case err != nil:
		return err
	case b.subscription == "":
		return missingError{"subscriptionId", "string"}
	case originator.Text() == "":
		return missingError{"originator", "URI"}
	case list.Len() == 0:
		return missingError{"contextElementResponse", "List<ContextElementResponse>"}
	}
	for item := range list.Elements() {
		sent := member(item, "contextElement")
		e, err := b.decodeElementV1(sent)
		switch {
		case member(item, "statusCode").IsNull():
			e.err = missingError{"statusCode", "StatusCode"}
		case sent.IsNull():
			e.raw, e.err = item, missingError{"contextElement", "ContextElement"}
		case err != nil:
			e.err = err
		}
		if !b.addElement(e) {
			return errTooMany
		}
	}
	return nil
}

// decodeElementV1 returns an error for the wrong shape, and leaves in the element
// that of a missing parameter.
func (b *batch) decodeElementV1(item event.Value) (element, error) {
	e := element{raw: item}
	var id, typ, attributes event.Value
	for key, v := range item.Members() {
		switch key {
		case "id":
			id = v
		case "type":
			typ = v
		case "isPattern":
			e.pattern = strings.EqualFold(v.Text(), "true")
		case "attributes":
			attributes = v
		}
	}
	switch e.id, e.typ = id.Text(), typ.Text(); {
	case item.Kind() != event.Object && !item.IsNull():
		return e, wrongKind("a context element", item, "an object")
	case id.Kind() >= event.Array, typ.Kind() >= event.Array:
		return e, errors.New("the id and type of a context element must be text")
	case e.id == "":
		e.err = missingError{"id", "string"}
	case e.typ == "":
		e.err = missingError{"type", "string"}
	case attributes.Len() == 0:
		e.err = missingError{"contextAttributes", "List<ContextAttribute>"}
	}
	return e, b.decodeFieldsV1(attributes, "")
}

// decodeFieldsV1 adds a list of attributes or, given an attribute's name, of its metadata.
func (b *batch) decodeFieldsV1(list event.Value, attribute string) error {
	if err := checkList("attributes or metadatas", list); err != nil {
		return err
	}
	for item := range list.Elements() {
		if item.Kind() != event.Object {
			return wrongKind("an attribute or metadata", item, "an object")
		}
		var f field
		var metadata event.Value
		for key, v := range item.Members() {
			switch key {
			case "name":
				f.attribute = v.Text()
			case "type":
				f.typ = v.Text()
			case "value":
				f.value = v
			case "metadatas":
				metadata = v
			}
		}
		if attribute != "" {
			// With no name it describes nothing, and must not pass for its attribute.
			if f.attribute, f.metadata = attribute, f.attribute; f.metadata != "" {
				b.addField(f)
			}
		} else if b.addField(f); f.attribute != "" {
			if err := b.decodeFieldsV1(metadata, f.attribute); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkList(name string, v event.Value) error {
	if v.Kind() != event.Array && !v.IsNull() {
		return wrongKind(name, v, "an array")
	}
	return nil
}
