package ngsi

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/compact"
	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/internal/service"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

// v2 writes the batch update of NGSI v2.
type v2 struct{ entity Entity }

func (v2) envelope() envelope {
	return envelope{operation: "/v2/op/update", open: `{"actionType":"append","entities":[`, close: "]}", batch: 100}
}

var (
	serviceV2     = regexp.MustCompile(`^\w{0,50}$`)
	servicePathV2 = regexp.MustCompile(`^(/\w{1,50}){0,10}/?$`)
)

// checkTenantV2 reports at the start what would otherwise make every update a dead letter.
func checkTenantV2(e Endpoint) error {
	var errs []error
	if !serviceV2.MatchString(strings.TrimSpace(e.Service)) {
		errs = append(errs, check.Fieldf("service", "must be at most 50 letters, digits and underscores in NGSI v2"))
	}
	if !servicePathV2.MatchString(strings.TrimSpace(e.ServicePath)) {
		errs = append(errs, check.Fieldf("service_path",
			"must start with / and have at most 10 levels of 50 letters, digits and underscores in NGSI v2"))
	}
	return errors.Join(errs...)
}

func (v2) checkType(name string) error {
	if !ngsi.IsV2Name(name) {
		return fmt.Errorf("must be at most 256 ASCII characters in NGSI v2, with no space and none of %s&?/#", ngsi.ForbiddenInV2)
	}
	return nil
}

func (d v2) checkName(name string, ofMetadata bool) error {
	if !ofMetadata && isReservedInV2(name) {
		return fmt.Errorf("cannot be %q in NGSI v2", name)
	}
	return d.checkType(name)
}

func isReservedInV2(name string) bool {
	return name == "id" || name == "type" || name == "geo:distance" || name == "*"
}

func (v2) id(text string) (string, error) {
	text = escape(text, func(r rune) bool { return !ngsi.IsV2Name(string(r)) })
	if !ngsi.IsV2Name(text) {
		return "", fmt.Errorf("would be %d characters long, and NGSI v2 takes 1 to 256", len(text))
	}
	return text, nil
}

func (d v2) name(member string, _ event.Value) (string, error) {
	if isReservedInV2(member) {
		return member + "_", nil
	}
	return d.id(member)
}

func (d v2) appendEntity(dst []byte, _ *event.Event, id string, values []value) (_ []byte, err error) {
	dst = appendText(appendText(dst, `{"id":`, id), `,"type":`, d.entity.Type)
	for _, v := range values {
		valueType := typeV2(v)
		if holdsForbidden(v.Value) && v.held != scalar.Geometry && valueType != geoJSON {
			valueType = "TextUnrestricted"
		}
		if dst, err = openV2(append(dst, ','), valueType, v); err == nil {
			dst, err = appendMetadataV2(dst, v.metadata)
		}
		if err != nil {
			return nil, v.blame(err)
		}
		dst = append(dst, '}')
	}
	return append(dst, '}'), nil
}

// appendMetadataV2 escapes what is forbidden, since TextUnrestricted does not exempt metadata.
func appendMetadataV2(dst []byte, metadata []value) (_ []byte, err error) {
	if len(metadata) == 0 {
		return dst, nil
	}
	dst = append(dst, `,"metadata":{`...)
	for i, m := range metadata {
		if m.held != scalar.Geometry && holdsForbidden(m.Value) {
			m.Value = escapeStrings(m.Value)
		}
		if dst, err = openV2(append(dst, separator(i)...), typeV2(m), m); err != nil {
			return nil, m.blame(err)
		}
		dst = append(dst, '}')
	}
	return append(dst, '}'), nil
}

const geoJSON = "geo:json"

// openV2 appends a name, a type and a value, and leaves their object open.
func openV2(dst []byte, valueType string, v value) ([]byte, error) {
	dst = append(appendText(event.AppendQuoted(dst, v.name), `:{"type":`, valueType), `,"value":`...)
	switch {
	case valueType == geoJSON:
		return v.appendGeoJSON(dst)
	case v.held == scalar.Geometry:
		text, err := v.latLon()
		return event.AppendQuoted(dst, text), err
	default:
		return v.appendNative(dst)
	}
}

// typeV2 translates Cepheus' names, to which a v2 broker gives no meaning.
func typeV2(v value) string {
	switch {
	case v.held == scalar.Geometry, v.held == scalar.Dynamic && v.declared != "":
		return v.declared
	case v.held == scalar.Date:
		return "DateTime"
	case v.Kind() == event.Number:
		return "Number"
	case v.Kind() == event.Bool:
		return "Boolean"
	case v.Kind() == event.String:
		return "Text"
	default:
		return "StructuredValue"
	}
}

func isForbidden(r rune) bool { return strings.ContainsRune(ngsi.ForbiddenInV2, r) }

// holdsForbidden reads JSON as text, in one pass however deep it is.
func holdsForbidden(v event.Value) bool {
	if v.Kind() < event.Array {
		return v.Kind() == event.String && strings.ContainsAny(v.Text(), ngsi.ForbiddenInV2)
	}
	for _, quoted := range jsonStrings(v.Text()) {
		if strings.ContainsAny(unquote(quoted), ngsi.ForbiddenInV2) {
			return true
		}
	}
	return false
}

// escapeStrings returns v with the forbidden characters of its strings and keys percent-encoded.
func escapeStrings(v event.Value) event.Value {
	var out []byte
	text, kept := v.String(), 0
	for at, quoted := range jsonStrings(text) {
		out = event.AppendQuoted(append(out, text[kept:at]...), escape(unquote(quoted), isForbidden))
		kept = at + len(quoted)
	}
	escaped, _ := event.OfJSON(string(append(out, text[kept:]...))) // it is still JSON
	return escaped
}

// jsonStrings yields the strings and keys of valid JSON, as they are written, and where they start.
func jsonStrings(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := 0; i < len(text); i++ {
			if start := i; text[i] == '"' {
				if i = compact.ClosingQuote(text, i); !yield(start, text[start:i+1]) {
					return
				}
			}
		}
	}
}

func unquote(quoted string) string {
	v, _ := event.OfJSON(quoted) // it is a part of valid JSON
	return v.Text()
}

func (v2) judge(r *httpsink.Reply) error {
	if r.Err() == nil {
		return nil
	}
	reply := service.Decode[struct{ Error, Description string }](r)
	return r.Explain(strings.Trim(reply.Error+": "+reply.Description, ": "))
}
