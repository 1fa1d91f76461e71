package ngsitest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/ngsi"
)

var uri = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:([\w.~:/?#\[\]@!$&'()*+,;=-]|%[[:xdigit:]]{2})+$`)

func (s *Server) routeLD() {
	s.routes.HandleFunc("POST /ngsi-ld/v1/entityOperations/upsert", s.upsertLD)
	collection{s, ngsi.LD, "/ngsi-ld/v1/subscriptions", "expiresAt", parseSubscriptionLD, refuseLD}.route()
}

// problem leaves the status to be told from the type, as the standard does.
func problem(status int, detail string) object {
	kind := "BadRequestData"
	switch {
	case status == http.StatusNotFound:
		kind = "ResourceNotFound"
	case status == http.StatusConflict:
		kind = "AlreadyExists"
	case status >= http.StatusInternalServerError:
		kind = "InternalError"
	}
	return object{"type": "https://uri.etsi.org/ngsi-ld/errors/" + kind, "title": http.StatusText(status), "detail": detail}
}

func refuseLD(w http.ResponseWriter, status int, detail string) {
	reply(w, status, problem(status, detail))
}

func (s *Server) upsertLD(w http.ResponseWriter, r *http.Request) {
	request, err := decode[[]object](r.Body)
	if err != nil || len(request) == 0 {
		refuseLD(w, http.StatusBadRequest, "not a list of entities")
		return
	}
	var created, success []string
	var failures []object
	for _, members := range request {
		e, err := parseEntityLD(members)
		if code := s.refusal(e.ID); code != 0 {
			failures = append(failures, object{"entityId": e.ID, "error": problem(code, "refused "+e.ID)})
			continue
		}
		if slices.Contains(success, e.ID) {
			err = errors.New("the entity is in the request twice")
		}
		if err != nil {
			failures = append(failures, object{"entityId": e.ID, "error": problem(http.StatusBadRequest, err.Error())})
			continue
		}
		if success = append(success, e.ID); s.accept(r, ngsi.LD, e, r.FormValue("options") != "update") {
			created = append(created, e.ID)
		}
	}
	switch {
	case len(failures) > 0:
		reply(w, http.StatusMultiStatus, object{"success": success, "errors": failures})
	case len(created) > 0:
		reply(w, http.StatusCreated, created)
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}

func parseEntityLD(members object) (e Entity, err error) {
	if e = identify(members); !uri.MatchString(e.ID) || e.Type == "" {
		return e, errors.New("an entity needs a URI for its id, and a type")
	}
	e.Attributes, err = fromLD(members)
	return e, err
}

// fromLD takes sub-properties, unitCode and observedAt for metadata.
func fromLD(members object) (attributes Attributes, err error) {
	if len(members) > 0 {
		attributes = Attributes{}
	}
	for name, member := range members {
		if text, ok := member.(string); ok && (name == "unitCode" || name == "observedAt") {
			attributes[name] = Attribute{Value: text}
			continue
		}
		parts, _ := member.(object)
		var a Attribute
		a.Type, _ = parts["type"].(string)
		key := valueKey(a.Type)
		a.Value = parts[key]
		_, isObject := a.Value.(object)
		if a.Value == nil || strings.HasPrefix(name, "@") || a.Type != "Property" &&
			(a.Type != "GeoProperty" || !isObject) && (a.Type != "Relationship" || !uri.MatchString(a.Text())) {
			return nil, fmt.Errorf("%s is not a valid property or relationship", name)
		}
		delete(parts, "type")
		delete(parts, key)
		if a.Metadata, err = fromLD(parts); err != nil {
			return nil, err
		}
		attributes[name] = a
	}
	return attributes, nil
}

func valueKey(attributeType string) string {
	if attributeType == "Relationship" {
		return "object"
	}
	return "value"
}

func toLD(a Attribute) object {
	if a.Type != "GeoProperty" && a.Type != "Relationship" {
		a.Type = "Property"
	}
	members := object{"type": a.Type, valueKey(a.Type): a.Value}
	for name, m := range a.Metadata {
		if members[name] = toLD(m); name == "unitCode" || name == "observedAt" {
			members[name] = m.Value
		}
	}
	return members
}

func notificationLD(id string, entities []Entity) object {
	return object{
		"id": "urn:ngsi-ld:Notification:1", "type": "Notification", "subscriptionId": id,
		"notifiedAt": time.Now().UTC(), "data": flatten(entities, toLD),
	}
}

func parseSubscriptionLD(document []byte) (Subscription, error) {
	var sub struct {
		ID, Type     string
		Entities     []Selector
		Notification struct {
			Endpoint   struct{ URI string }
			Attributes []string
		}
		ExpiresAt time.Time
	}
	err := json.Unmarshal(document, &sub)
	if len(sub.Entities) > 0 && sub.Type != "Subscription" {
		err = errors.New(`the type must be "Subscription"`)
	}
	for _, e := range append(sub.Entities, Selector{ID: sub.ID}) {
		if e.ID != "" && !uri.MatchString(e.ID) {
			err = fmt.Errorf("%s is not a URI", e.ID)
		}
	}
	return Subscription{
		ID: sub.ID, Entities: sub.Entities, Attributes: sub.Notification.Attributes,
		URL: sub.Notification.Endpoint.URI, Expires: sub.ExpiresAt,
	}, err
}
