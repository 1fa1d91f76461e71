package ngsi

import (
	"fmt"
	"strings"

	"github.com/tocsin/tocsin/event"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

// A dialect is all that differs between the versions.
type dialect interface {
	envelope() envelope

	// checkType and checkName refuse what cannot be declared.
	checkType(name string) error
	checkName(name string, ofMetadata bool) error

	// id and name return what a row's id and an undeclared member are called on the wire.
	id(text string) (string, error)
	name(member string, v event.Value) (string, error)
	// appendEntity uses row only as memory.
	appendEntity(dst []byte, row *event.Event, id string, values []value) ([]byte, error)

	// judge returns nil, [refusals], or an error for the whole request.
	judge(*httpsink.Reply) error
}

// An envelope is the request around a list of entities.
type envelope struct {
	operation   string
	open, close string
	// batch is how many entities share a request by default.
	batch int
	// sharedBytes, if not zero, is a lower limit for a request that several share.
	sharedBytes int
}

func dialectOf(version Version, e Entity) dialect {
	switch version {
	case V2:
		return v2{e}
	case LD:
		return ld{e}
	default:
		return v1{e}
	}
}

// escape returns text as it is if no character is forbidden. Otherwise it
// percent-encodes those that are, and the percent sign, so that it can be undone.
func escape(text string, forbidden func(rune) bool) string {
	if !strings.ContainsFunc(text, forbidden) {
		return text
	}
	var escaped []byte
	for _, r := range text {
		if r != '%' && !forbidden(r) {
			escaped = append(escaped, string(r)...)
			continue
		}
		for _, b := range []byte(string(r)) {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		}
	}
	return string(escaped)
}

// appendText appends a piece of JSON and then a string.
func appendText(dst []byte, before, text string) []byte {
	return event.AppendQuoted(append(dst, before...), text)
}

// separator returns what comes before the item of a list at an index.
func separator(index int) string {
	if index == 0 {
		return ""
	}
	return ","
}
