package ngsi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/cep/shape"
	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/internal/service"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

// ld writes the batch upsert of NGSI-LD.
type ld struct{ entity Entity }

func (ld) envelope() envelope {
	// Without the option, the attributes that an update leaves out would be deleted.
	return envelope{operation: "/ngsi-ld/v1/entityOperations/upsert?options=update", open: "[", close: "]", batch: 100}
}

func isForbiddenInLD(r rune) bool {
	return isForbidden(r) || r == '@' || unicode.IsSpace(r) || unicode.IsControl(r)
}

func (ld) checkType(name string) error {
	if strings.ContainsFunc(name, isForbiddenInLD) {
		return fmt.Errorf("can have no space and none of %s@ in NGSI-LD", ngsi.ForbiddenInV2)
	}
	return nil
}

func (d ld) checkName(name string, ofMetadata bool) error {
	if isReservedInLD(name) || ofMetadata && (name == "value" || name == "object") {
		return fmt.Errorf("cannot be %q in NGSI-LD", name)
	}
	return d.checkType(name)
}

func isReservedInLD(name string) bool {
	switch name {
	case "id", "type", "scope", "createdAt", "modifiedAt", "deletedAt":
		return true
	default:
		return false
	}
}

// isLocation reports whether NGSI-LD keeps a name for a GeoProperty.
func isLocation(name string) bool {
	return name == "location" || name == "observationSpace" || name == "operationSpace"
}

var uri = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:(?:[\w.~:/?#@!$&*+,-]|%[[:xdigit:]]{2})+$`)

func (d ld) id(text string) (string, error) {
	if uri.MatchString(text) {
		return text, nil
	}
	return "urn:ngsi-ld:" + escape(d.entity.Type, isReservedInURN) + ":" + escape(text, isReservedInURN), nil
}

func isReservedInURN(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-._~:", r)
}

func (ld) name(member string, v event.Value) (string, error) {
	taken := isReservedInLD(member)
	if isLocation(member) {
		s, err := shape.Parse(v.Text())
		_, isPoint := s.Point()
		taken = err != nil || !isPoint && v.Kind() != event.Object
	}
	if taken {
		return member + "_", nil
	}
	return escape(member, isForbiddenInLD), nil
}

func (d ld) appendEntity(dst []byte, _ *event.Event, id string, values []value) ([]byte, error) {
	return closeLD(appendText(appendText(dst, `{"id":`, id), `,"type":`, d.entity.Type), values, false)
}

// closeLD appends the attributes of an entity or of another attribute, and closes its object.
func closeLD(dst []byte, values []value, areMetadata bool) (_ []byte, err error) {
	for _, v := range values {
		dst = append(appendText(dst, ",", v.name), ':')
		if areMetadata && (v.name == "unitCode" || v.name == "observedAt" || v.name == "datasetId") {
			dst, err = v.appendNative(dst) // the standard has these as plain text
		} else if dst, err = openLD(dst, v); err == nil {
			dst, err = closeLD(dst, v.metadata, true)
		}
		if err != nil {
			return nil, v.blame(err)
		}
	}
	return append(dst, '}'), nil
}

func openLD(dst []byte, v value) (_ []byte, err error) {
	switch {
	case v.declared == "Relationship":
		if !uri.MatchString(v.Text()) {
			return nil, errors.New("a Relationship must be a URI")
		}
		return appendText(dst, `{"type":"Relationship","object":`, v.Text()), nil
	case v.held == scalar.Geometry, v.declared == geoJSON, v.declared == "GeoProperty", v.declared == "" && isLocation(v.name):
		return v.appendGeoJSON(append(dst, `{"type":"GeoProperty","value":`...))
	case v.held == scalar.Date, v.declared == "DateTime":
		dst, err = v.appendNative(append(dst, `{"type":"Property","value":{"@type":"DateTime","@value":`...))
		return append(dst, '}'), err
	default:
		return v.appendNative(append(dst, `{"type":"Property","value":`...))
	}
}

// A problem is an error of NGSI-LD.
type problem struct {
	Type, Title, Detail, Status loose
}

func (p problem) String() string { return strings.Trim(string(p.Title+": "+p.Detail), ": ") }

// code falls back on the status that the standard gives the problem's type.
// One that it does not know may pass, and so is retried.
func (p problem) code() int {
	if status := p.Status.code(); status >= http.StatusBadRequest {
		return status
	}
	switch path.Base(string(p.Type)) {
	case "InvalidRequest", "BadRequestData":
		return http.StatusBadRequest
	case "ResourceNotFound", "NonexistentTenant":
		return http.StatusNotFound
	case "AlreadyExists", "Conflict":
		return http.StatusConflict
	case "OperationNotSupported":
		return http.StatusUnprocessableEntity
	default:
		return http.StatusInternalServerError
	}
}

func (ld) judge(r *httpsink.Reply) error {
	if r.Err() != nil {
		return r.Explain(service.Decode[problem](r).String())
	}
	if r.Status != http.StatusMultiStatus {
		return nil
	}
	reply, err := decode[struct {
		Success []loose
		Errors  []struct {
			EntityID string
			Error    problem
		}
	}](r)
	if err != nil || len(reply.Success)+len(reply.Errors) == 0 {
		return cmp.Or(err, errUnreadable)
	}
	var refused refusals
	for _, e := range reply.Errors {
		refused = append(refused, refusal{e.EntityID, inside(r, e.Error.code(), e.Error.String())})
	}
	return refused.orNil()
}
