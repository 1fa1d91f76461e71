package protocol

import (
	"strings"

	"github.com/tocsin/tocsin/event"
)

const (
	// defaultVocabulary begins the long form of a name that no context defines.
	defaultVocabulary = "https://uri.etsi.org/ngsi-ld/default-context/"
	// nullLD is what a deleted attribute has for a value.
	nullLD = "urn:ngsi-ld:null"
)

// addEntityLD adds an entity in the normalized, concise or key-values format, and
// reports whether there was room.
func (b *batch) addEntityLD(entity event.Value, known *Schema) bool {
	e := element{raw: entity}
	for name, v := range entity.Members() {
		switch name {
		case "@context":
		case "id", "@id":
			e.id = textOf(v)
		case "type", "@type":
			e.typ = typeLD(v, known)
		default:
			b.addAttributeLD(shortName(name), v)
		}
	}
	e.checkIdentity()
	return b.addElement(e)
}

// typeLD picks, of an entity's types, the first that is declared or else the first.
func typeLD(types event.Value, known *Schema) string {
	chosen := shortName(textOf(types))
	for t := range types.Elements() {
		if name := shortName(textOf(t)); known.types[name] != nil {
			return name
		} else if chosen == "" {
			chosen = name
		}
	}
	return chosen
}

func shortName(name string) string { return strings.TrimPrefix(name, defaultVocabulary) }

// addAttributeLD adds an attribute, and all else in it as its metadata.
func (b *batch) addAttributeLD(name string, sent event.Value) {
	value, instance := unwrapLD(sent)
	b.addField(field{fieldName: fieldName{attribute: name}, value: value})
	for key, v := range instance.Members() {
		if key = shortName(key); key != "" && key != "type" && !holdsValueLD(key) {
			value, _ := unwrapLD(v)
			b.addField(field{fieldName: fieldName{name, key}, value: value})
		}
	}
}

// unwrapLD returns an attribute's value, and the object around it if there is one.
// Of several instances it takes the one with no datasetId, or else the first.
func unwrapLD(sent event.Value) (value, instance event.Value) {
	if value = valueOfInstance(sent); value.Kind() != event.Missing {
		return plainLD(value), sent
	}
	for candidate := range sent.Elements() {
		v := valueOfInstance(candidate)
		if v.Kind() == event.Missing {
			return sent, event.Value{}
		}
		if value.Kind() == event.Missing || member(candidate, "datasetId").IsNull() {
			value, instance = v, candidate
		}
	}
	if value.Kind() == event.Missing || sent.Len() > 1 && member(instance, "type").IsNull() && !hasDatasets(sent) {
		return plainLD(sent), event.Value{}
	}
	return plainLD(value), instance
}

func hasDatasets(instances event.Value) bool {
	for instance := range instances.Elements() {
		if !member(instance, "datasetId").IsNull() {
			return true
		}
	}
	return false
}

// valueOfInstance returns a missing value unless v is a property or a relationship.
func valueOfInstance(v event.Value) (value event.Value) {
	for key, child := range v.Members() {
		if holdsValueLD(key) {
			value = child
		} else if t := child.Text(); key == "type" && !strings.HasSuffix(t, "Property") && !strings.HasSuffix(t, "Relationship") {
			return event.Value{}
		}
	}
	return value
}

func holdsValueLD(key string) bool {
	switch key {
	case "value", "object", "languageMap", "vocab", "json", "valueList", "objectList":
		return true
	default:
		return false
	}
}

// plainLD takes a typed literal, such as a DateTime, out of its object.
func plainLD(v event.Value) event.Value {
	if literal := member(v, "@value"); literal.Kind() != event.Missing {
		v = literal
	}
	if v.Text() == nullLD {
		return event.OfNull()
	}
	return v
}
